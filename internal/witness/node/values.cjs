// Values as text, and the values that a statement's text names, without running any of the program's code.
"use strict";

const { lstatSync } = require("fs");
const { isAnyArrayBuffer, isMap, isProxy, isRegExp, isSet, isStringObject } = require("util").types;
const { readStart, watch } = require("./journal.cjs");

/** The functions that were passed to the repository's code, which are callbacks and no stand-ins. @type {WeakSet<object>} */
const passed = new WeakSet();

/** A stored property. @param {any} owner @param {string} key @returns {PropertyDescriptor | undefined} */
function property(owner, key) {
  for (let holder = Object(owner); holder && !isProxy(holder); holder = Object.getPrototypeOf(holder)) {
    const found = Object.getOwnPropertyDescriptor(holder, key);
    if (found) return found;
  }
  return undefined;
}

/** @param {any} value @returns {string} */
const kindOf = (value) => String(property(property(value, "constructor")?.value, "name")?.value);
/** These hold every input of a request, whichever of them a statement uses. @param {any} value */
const isExchange = (value) => Boolean(property(value, "rawHeaders") || property(value, "_headerSent"));

/** @param {any} value @returns {string | undefined} */
function textOf(value) {
  let text = value;
  if (typeof value === "object" && value !== null && !isProxy(value)) {
    if (ArrayBuffer.isView(value))
      text = Buffer.from(value.buffer, value.byteOffset, Math.min(value.byteLength, 1 << 20)).toString();
    else if (isAnyArrayBuffer(value)) text = textOf(new Uint8Array(value));
    else if (isStringObject(value)) text = String.prototype.valueOf.call(value);
    else if (isRegExp(value) || value instanceof URL || value instanceof URLSearchParams) text = String(value);
  }
  if (typeof text !== "string") return undefined;
  const start = watch.input && text.length > 4096 ? Math.max(text.indexOf(watch.input) - 1024, 0) : 0;
  return text.slice(start, start + 4096);
}

/** @param {any} item @param {number} depth @returns {[unknown, number][]} */
function partsOf(item, depth) {
  /** @type {[unknown, number][]} */
  const parts = [];
  if (isMap(item) || isSet(item)) {
    for (const pair of (isMap(item) ? Map : Set).prototype.entries.call(item)) {
      if (parts.push([pair[0], depth], [pair[1], depth]) > 128) break;
    }
    return parts;
  }
  const isList = Array.isArray(item) || Object.prototype.toString.call(item) === "[object Arguments]";
  const isPlain = isList || ["Object", "undefined"].includes(kindOf(item));
  const keys = isList
    ? Array.from({ length: Math.min(item.length, 64) }, (_, i) => String(i))
    : Object.keys(item).slice(0, 64);
  for (const key of isPlain || depth < 2 ? keys : []) {
    if (isPlain && !isList) parts.push([key, depth]);
    parts.push([Object.getOwnPropertyDescriptor(item, key)?.value, isPlain ? depth : depth + 1]);
  }
  return parts;
}

/** @param {unknown[]} values @param {boolean} [arePassed] */
function describe(values, arePassed) {
  /** @type {Set<string>} */
  const found = new Set();
  for (const value of values) {
    /** Each item comes with the number of objects that it lies in. @type {[any, number][]} */
    const queue = [[value, 0]];
    const limit = found.size + 48;
    for (const [item, depth] of queue) {
      const text = textOf(item);
      if (found.size >= limit) break;
      if (text !== undefined) found.add(text);
      // An object's numbers are mostly times and handles, which differ from run to run.
      else if (typeof item === "number" || typeof item === "bigint") found.add(depth === 0 ? String(item) : "");
      else if (typeof item === "function" && arePassed && depth === 0) passed.add(item);
      else if (typeof item === "object" && item && queue.length < 256 && item !== globalThis && item !== process) {
        if (!isProxy(item) && !isExchange(item)) queue.push(...partsOf(item, depth));
      }
    }
  }
  found.delete("");
  return [...found];
}

/** @param {string[]} texts */
const holdsInput = (texts) => watch.input !== "" && texts.some((text) => text.includes(watch.input));

/** The content of a small file. Reading a secret one would look like the effect. @param {string} file @returns {string[]} */
function fileText(file) {
  try {
    const status = lstatSync(file, { throwIfNoEntry: false });
    const isSecret = watch.secrets.some((secret) => file.includes(require("path").basename(secret)));
    return status?.isFile() && status.size > 0 && status.size <= 1 << 20 && !isSecret
      ? describe([readStart(file, 1 << 16)])
      : [];
  } catch {
    return [];
  }
}

const LITERAL = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
const STEP = String.raw`\s*\??\.\s*(?:get|header)\((${LITERAL})\)|\s*\??\.\s*([\w$]+)|(?:\?\.)?\[\s*(${LITERAL}|[\w$]+)\s*\]`;
const TOKEN = String.raw`\/\/.*|\/\*[^]*?\*\/|${LITERAL}|\x60(?:[^\x60\\]|\\.)*\x60|(?<![\w$]|[^.]\.)(?<root>[A-Za-z_$][\w$]*)(?<steps>(?:${STEP})*)`;
const KEYWORDS =
  "async await case class const delete do else export for function if in instanceof let new of return super switch throw typeof var void while yield";

/** @typedef {{root: string, steps: RegExpMatchArray[], assigned: boolean, text: string}} Chain */

/** The chains of names, properties and subscripts in some code. @param {string} code @returns {Chain[]} */
function chainsOf(code) {
  return [...code.matchAll(new RegExp(TOKEN, "g"))].flatMap((token) => {
    const { root, steps } = token.groups || {};
    if (token[0].startsWith("`")) return [...token[0].matchAll(/\$\{([^}]*)\}/g)].flatMap((hole) => chainsOf(hole[1]));
    const [before, after] = [code.slice(0, token.index), code.slice(token.index + token[0].length)];
    if (!root || KEYWORDS.split(" ").includes(root) || (/^\s*:/.test(after) && /[{,]\s*$/.test(before.slice(-80))))
      return [];
    const parsed = [...steps.matchAll(new RegExp(STEP, "g"))];
    const keys = parsed.flatMap((step) => chainsOf(step[3] || ""));
    return [{ root, steps: parsed, assigned: /^\s*\+?=(?![=>])/.test(after), text: token[0] }, ...keys];
  });
}

/** @typedef {(name: string) => any} Scope */

/** @param {Scope} scope @param {string} name */
function lookUp(scope, name) {
  try {
    return scope(name);
  } catch {
    return undefined;
  }
}

/** The value of a chain, and the object that it was found in. @param {Chain} chain @param {Scope} scope @returns {[any, any]} */
function evaluate(chain, scope) {
  let value = lookUp(scope, chain.root);
  let owner;
  for (const [, got, name, subscript] of chain.steps) {
    if (value === undefined || value === null) break;
    const index = got || subscript;
    const key = name || (/^["']/.test(index) ? index.slice(1, -1) : /^\d/.test(index) ? index : lookUp(scope, index));
    owner = value;
    if (typeof key !== "string" && typeof key !== "number") value = undefined;
    else if (!got) value = read(owner, String(key));
    else if (isMap(owner)) value = Map.prototype.get.call(owner, key);
    else if (owner instanceof URLSearchParams) value = URLSearchParams.prototype.get.call(owner, String(key));
    else value = isExchange(owner) ? read(read(owner, "headers"), String(key).toLowerCase()) : undefined;
  }
  return [value, owner];
}

/** Only the getters of requests and addresses are known to change nothing. @param {any} owner @param {string} key */
function read(owner, key) {
  const found = property(owner, key);
  if (!found?.get || !(isExchange(owner) || owner instanceof URL)) return found?.value;
  try {
    return found.get.call(owner);
  } catch {
    return undefined;
  }
}

module.exports = { chainsOf, describe, evaluate, fileText, holdsInput, lookUp, passed, property, textOf };
