// Text that the program compiles. The debugger hears of eval and Function, which cannot be wrapped.
"use strict";

const { post, removeBreakpoint, sourceText } = require("./inspector.cjs");
const { afford, quietly, timed } = require("./journal.cjs");
const { sink } = require("./sinks.cjs");
const { callSites, compilers, framesAt, isFile, isRepository, stack } = require("./stack.cjs");

/** The stacks that made each vm.Script, by its text. The debugger hears of one only when it runs. @type {Map<string, import("./stack.cjs").Frame[]>} */
const unbound = new Map();

/** @param {any} parsed */
function evaluated({ scriptId, hash, url, length }) {
  const text = timed || /^node:|-wrapper$|^wasm:/.test(url) || length === 0 ? "" : sourceText(scriptId);
  if (text === "" || text.includes("__proofgate")) return;
  if (compilers.size > 4096) compilers.clear();
  compilers.set(hash, unbound.get(text) || stack().slice(0, 16));
  if (!unbound.has(text)) sink("eval", url ? "vm.run" : "eval", text);
}

function watchScripts() {
  const vm = require("vm");
  /** @param {any[]} args */
  const note = ([text, options]) => {
    if (typeof text !== "string" || isFile(String(options?.filename ?? options))) return;
    if (unbound.size > 256) unbound.clear();
    unbound.set(text, stack().slice(0, 16));
    sink("eval", "vm.Script", text);
  };
  /** @type {any} */
  const watched = new Proxy(vm.Script, {
    construct: (target, args, kind) => (
      quietly(() => note(args)),
      Reflect.construct(target, args, kind === watched ? target : kind)
    ),
  });
  Object.assign(vm, { Script: watched });
}

/** @type {string | undefined} */
let patternBreakpoint;

/** A wrapper around RegExp would not be the constructor of its instances. */
function watchPatterns() {
  patternBreakpoint ??= post("Debugger.setBreakpointOnFunctionCall", {
    objectId: post("Runtime.evaluate", { expression: "RegExp", silent: true })?.result.objectId,
    condition: "globalThis.__proofgate?.compiledPattern(arguments[0])",
  })?.breakpointId;
}

/** Libraries compile patterns all the time, and each call is slow while it is watched. @param {unknown} pattern */
function compiledPattern(pattern) {
  quietly(() => {
    if (!afford("patterns", 300)) removeBreakpoint(patternBreakpoint);
    else if (callSites(12).flatMap(framesAt).slice(0, 1).some(isRepository)) sink("regexp", "RegExp", pattern);
  });
}

module.exports = { compiledPattern, evaluated, watchPatterns, watchScripts };
