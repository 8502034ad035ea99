// Lists what can be called on a module or a result.
"use strict";

/** @typedef {{name: string, optional: boolean}} Param */
/** @typedef {{path: string[], name: string, params: Param[], variadic: boolean, constructs: boolean}} Member */

const MAX_MEMBERS = 800;
const stream = require("stream");
const runtimeClasses = [stream.EventEmitter, stream.Stream, stream.Readable, stream.Writable, stream.Duplex, stream.Transform];
const runtimePrototypes = new Set([...runtimeClasses, Buffer, require("http").IncomingMessage, require("child_process").ChildProcess].map((c) => c.prototype));

/** @param {Function} fn */
const sourceOf = (fn) => Function.prototype.toString.call(fn);

/** @param {string} source @returns {Param[]} */
function paramsOf(source) {
  if (source.startsWith("class")) source = source.slice(source.search(/\bconstructor\s*\(|$/));
  source = source.slice(0, 2000).replace(/\/\*[^]*?\*\/|\/\/.*/g, "");
  const lone = /^(?:async\s+)?([\w$]+)\s*=>/.exec(source);
  if (lone) return [{ name: lone[1], optional: false }];
  const params = [""];
  let depth = 0;
  for (const char of source.slice(source.indexOf("(") + 1)) {
    depth += Number("([{".includes(char)) - Number(")]}".includes(char));
    if (depth < 0) break;
    if (char === "," && depth === 0) params.push("");
    else params[params.length - 1] += char.trim();
  }
  const nameOf = (/** @type {string} */ text) => ({ "{": "options", "[": "list" })[text[0]] ?? /[\w$]*/.exec(text.replace("...", ""))?.[0] ?? "";
  return params.filter(Boolean).map((text) => ({ name: nameOf(text), optional: /=|^\.\.\./.test(text) }));
}

/** @type {WeakMap<Function, Omit<Member, "path">>} */
const signatures = new WeakMap();

/** @param {Function} fn */
function signatureOf(fn) {
  let signature = signatures.get(fn);
  if (!signature) {
    const source = sourceOf(fn);
    const hasMethods = Object.getOwnPropertyNames(fn.prototype ?? {}).length > 1;
    const name = typeof fn.name === "string" ? fn.name : "";
    const constructs = source.startsWith("class") || (/^[A-Z]/.test(name) && (hasMethods || /\bthis\b/.test(source)));
    const variadic = /\barguments\b|^[^{]*\.\.\.|\[native code\]/.test(source);
    signatures.set(fn, (signature = { name, params: paramsOf(source), variadic, constructs }));
  }
  return signature;
}

/** The public names of a value and of its classes, but for the runtime's. @param {any} value */
function namesOf(value) {
  const names = new Set(Array.isArray(value) || ArrayBuffer.isView(value) ? [] : Object.getOwnPropertyNames(value).slice(0, MAX_MEMBERS));
  for (let above = Object.getPrototypeOf(value); above && !runtimePrototypes.has(above); above = Object.getPrototypeOf(above)) {
    const maker = Object.hasOwn(above, "constructor") && above.constructor;
    if (typeof maker === "function" && sourceOf(maker).endsWith("[native code] }")) break;
    for (const name of Object.getOwnPropertyNames(above)) names.add(name);
  }
  if (value instanceof stream.Stream && "end" in value) names.add("end");
  return [...names].filter((name) => !/^(_|(constructor|prototype|caller|arguments|super_)$)/.test(name));
}

/** @param {unknown} root @param {number} depth @returns {Member[]} */
module.exports = function describe(root, depth) {
  const members = [];
  const seen = new Set();
  /** @type {[any, string[]][]} */
  const queue = [[root, []]];
  for (const [value, path] of queue) {
    if (Object(value) !== value || seen.has(value) || members.length >= MAX_MEMBERS) continue;
    seen.add(value);
    if (typeof value === "function") members.push({ path, ...signatureOf(value) });
    for (const name of path.length < depth && queue.length < 10 * MAX_MEMBERS ? namesOf(value) : []) {
      try {
        queue.push([value[name], [...path, name]]);
      } catch {
        // A getter that throws leads nowhere.
      }
    }
  }
  return members;
};
