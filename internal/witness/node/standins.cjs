// The reproducer's functions and mocks, where it put them in place of the repository's or the runtime's.
"use strict";

const { isProxy } = require("util").types;
const { afford, explore, log, wrap, wrappers } = require("./journal.cjs");
const { isRepository, ownerOf, stack } = require("./stack.cjs");
const { describe, passed, property } = require("./values.cjs");

/** The text of the reproducer's scripts, as they run. @type {string[]} */
const ownTexts = [];
/** The properties and strings that they mention, as they must to replace something. @type {Set<string>} */
const ownNames = new Set();
const BUILT_IN = ["child_process", "crypto", "dns", "fs", "fs/promises", "http", "https", "net", "os", "path", "vm"];

/** @param {string} text */
function noteOwnScript(text) {
  ownTexts.push(text);
  for (const [, assigned, quoted] of text.matchAll(/\.([\w$]+)\s*=(?![=>])|["'`]([\w$]+)["'`]/g))
    ownNames.add(assigned || quoted);
}

/** @param {any} value */
const isMock = (value) =>
  !wrappers.has(value) &&
  (isProxy(value)
    ? /\bmock\b/.test(ownTexts.join())
    : ["_isMockFunction", "isSinonProxy"].some((mark) => property(value, mark)));

/** @param {any} value */
function isOwn(value) {
  const text = Function.prototype.toString.call(value);
  return !text.includes("[native code]") && ownTexts.some((own) => own.includes(text));
}

/** @param {"standin" | "handed"} op @param {string} name @param {string[]} values */
function logCall(op, name, values, depth = 0, kind = "") {
  const frames = afford(`${op} ${name}`, 8) ? stack().slice(depth) : [];
  const caller = frames.find((frame) => ownerOf(frame.file) !== "dependency");
  if (!caller || !isRepository(caller)) return;
  afford("stood in", 0);
  log(op, { call: name, kind, stack: frames, values });
}

/**
 * A test runner keeps its modules to itself, but a mock shows when a statement is about to call it.
 * @param {string} name @param {Function} value @param {string[]} used by the statement
 */
function noteMock(name, value, used) {
  if (explore || !isMock(value)) return;
  if (passed.has(value)) logCall("handed", name, used);
  else if (!isProxy(value)) logCall("standin", name, []);
}

/** A call of the paused function by the repository. @param {string} name @param {unknown[]} args @param {any} self the caller's */
function logHanded(name, args, self) {
  const key = name.slice(name.lastIndexOf(".") + 1);
  let overrides = false;
  for (let holder = Object(self); holder && !isProxy(holder); holder = Object.getPrototypeOf(holder)) {
    const method = Object.getOwnPropertyDescriptor(holder, key)?.value;
    const text = typeof method === "function" && !isOwn(method) ? Function.prototype.toString.call(method) : "{}";
    overrides ||= !/native code|not implemented|abstract|\{\s*\}$/i.test(text);
  }
  logCall("handed", name, describe(args), 1, overrides ? "override" : "");
}

/** @param {object} holder @param {string} key @param {string} name */
function watchIfReplaced(holder, key, name) {
  const value = Object.getOwnPropertyDescriptor(holder, key)?.value;
  const isPlain = [String, eval].includes(value) && value.name !== key;
  if (typeof value === "function" && !passed.has(value) && (isPlain || isMock(value) || isOwn(value)))
    wrap(holder, key, (args) => logCall("standin", name, describe(args)));
}

/** Looks through modules and their classes for what does not belong there, and watches it. */
function noticeStandIns() {
  if (explore || ownTexts.length === 0 || !afford("stand-ins sought", 64)) return;
  for (const [file, entry] of ownTexts.some((text) => text.includes(".cache")) ? Object.entries(require.cache) : []) {
    if (!entry || ["own", "runtime"].includes(ownerOf(file))) continue;
    // The script may have put a whole module in the cache, without naming its functions.
    Object.keys(isProxy(entry.exports) ? {} : Object(entry.exports))
      .slice(0, 64)
      .forEach((name) => ownNames.add(name));
    watchIfReplaced(entry, "exports", require("path").basename(file));
  }
  const loaded = /** @type {string[]} */ (/** @type {any} */ (process).moduleLoadList);
  const builtIn = new Map(
    BUILT_IN.filter((name) => loaded.includes("NativeModule " + name)).map((name) => [require(name), name]),
  );
  const modules = [
    globalThis,
    ...builtIn.keys(),
    ...Object.entries(require.cache).flatMap(([file, module]) =>
      ["own", "runtime"].includes(ownerOf(file)) ? [] : [module?.exports],
    ),
  ].filter((module) => Object(module) === module && !isProxy(module));
  const classes = modules.flatMap((module) => [
    module,
    ...Object.keys(module)
      .slice(0, 64)
      .map((key) => property(module, key)?.value),
  ]);
  const prototypes = classes.flatMap((value) =>
    typeof value === "function" && !isOwn(value) ? [property(value, "prototype")?.value] : [],
  );
  for (const holder of [...modules, ...prototypes].filter((holder) => holder && !isProxy(holder))) {
    const home = builtIn.get(holder);
    for (const name of ownNames) watchIfReplaced(holder, name, home ? `${home}.${name}` : name);
  }
}

module.exports = { logHanded, noteMock, noteOwnScript, noticeStandIns };
