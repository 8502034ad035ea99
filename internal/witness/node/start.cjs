// Connects the debugger and the wrappers, and loads the plugins.
"use strict";

const { statSync } = require("fs");
const Module = require("module");
const { logEntry, pausedInCall, watchCalls } = require("./entries.cjs");
const { compiledPattern, evaluated, watchPatterns, watchScripts } = require("./evaluated.cjs");
const { post, session, sourceText, tray } = require("./inspector.cjs");
const { explore, leaveOut, log, logState, noticePollution, quietly, threadId, timed, watch } = require("./journal.cjs");
const { watchLibrary } = require("./libraries.cjs");
const { watchNetwork } = require("./network.cjs");
const { hit, isDone, lookAway, pausedAtPlace, postpone, renew, watchPlaces } = require("./places.cjs");
const { watchFiles, watchProcesses } = require("./sinks.cjs");
const { pathOf } = require("./sourcemap.cjs");
const { callSites, framesAt, isFile, isInline, isRepository, scriptAt, sourceOf } = require("./stack.cjs");
const { noticeAbandoned, watchTimers } = require("./timers.cjs");
const { describe, property } = require("./values.cjs");

/** @type {[string, (exported: any) => void][]} */
const actions = [];
const UNSTEPPED = ["^node:", "/proofgate-witness/"];
const started = Date.now();
let stepping = false;
let dependencies = 0;
let sqlite = false;

/** What plugins and drivers may use. */
const witness = {
  /** @param {string} name @param {unknown} data */
  note: (name, data) => void quietly(() => log("note", { text: name, data })),
  /** @param {string} label */
  begin: (label) => void quietly(() => (noticePollution(), renew(), logState("begin", { text: label }))),
  /** @param {string} suffix @param {(exported: any) => void} act */
  onLoad: (suffix, act) => void actions.push([suffix, act]),
  calledByRepository: () => callSites().flatMap(framesAt).slice(0, 1).some(isRepository),
};

/** @param {() => void} act */
function runPlugin(act) {
  try {
    act();
  } catch (error) {
    witness.note("plugin failed", String(error));
  }
}

/** To step through a test runner or a framework would take seconds, so a step now ends where it enters one. */
function stepLess() {
  post("Debugger.setBlackboxPatterns", { patterns: UNSTEPPED });
  // Under a step, V8 goes through the whole heap for each function that has baseline code.
  if (!timed) require("v8").setFlagsFromString("--no-sparkplug");
}

/** @param {any} parsed */
function loaded(parsed) {
  if (!isFile(parsed.url) && !isInline(parsed.url)) return evaluated(parsed);
  const script = scriptAt(parsed.url, parsed.sourceMapURL);
  if (script.owner === "runtime") return;
  if (script.file !== "<inline>") {
    const file = pathOf(parsed.url, "/");
    const isNew = script.owner === "repository" && (statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0) > started;
    log("load", { text: script.file, values: [file], kind: isNew ? "new" : "" });
  }
  if (script.owner === "dependency" && ++dependencies === 64 && !explore) stepLess();
  if (script.owner === "dependency") return;
  watchPlaces(script, parsed.scriptId);
  watchCalls(script, parsed.scriptId);
  const text = sourceText(parsed.scriptId);
  if (script.owner === "repository" && /\bRegExp\(/.test(text)) watchPatterns();
  // Loading it for a program that does not would print a warning.
  if (!sqlite && text.includes("node:sqlite") && Module.isBuiltin("node:sqlite")) {
    sqlite = true;
    watchLibrary("node:sqlite", require("node:sqlite"));
  }
}

/** @param {any} pause */
function paused(pause) {
  const next = quietly(() => {
    pausedAtPlace(pause);
    const step = pausedInCall(pause, stepping);
    if (!isDone()) return step;
    lookAway();
    leaveOut();
    return "disable";
  });
  stepping = next === "stepInto";
  post("Debugger." + (next || "resume"));
}

/** @param {any} error */
function uncaught(error) {
  if (process.listenerCount("uncaughtException") > 0) return;
  const lines = [
    ...String(error?.stack).matchAll(/^\s+at (?:async )?(?:(.*?) \()?((?:file:\/)?\/.*?):(\d+):(\d+)\)?$/gm),
  ];
  const frames = lines.flatMap(([, name, file, line, column]) => {
    const script = scriptAt(file);
    return script.owner === "runtime"
      ? []
      : [{ ...sourceOf(script, Number(line) - 1, Number(column) - 1), function: name }];
  });
  log("uncaught", {
    text: describe([property(error, "name")?.value, property(error, "message")?.value ?? error]).join(": "),
    stack: frames,
  });
}

function startDebugger() {
  /** @param {number} number @param {import("./values.cjs").Scope} scope */
  const report = (number, scope) => quietly(() => (stepping ? postpone : hit)(number, scope));
  // Jest gives its contexts the globals that have names.
  const value = Object.assign(report, { tray, compiledPattern });
  Object.defineProperty(globalThis, "__proofgate", { value, configurable: true });
  session.connect();
  post("Debugger.enable");
  const tested = watch.packages
    .map((prefix) => `(?!${prefix.replace(/.*\/node_modules\//, "").replace(/[^\w/@-]/g, ".")})`)
    .join("");
  post("Debugger.setBlackboxPatterns", { patterns: [...UNSTEPPED, `/node_modules/${tested}(?!.*/node_modules/)`] });
  session.on("Debugger.scriptParsed", ({ params }) => quietly(() => loaded(params)));
  session.on("Debugger.scriptFailedToParse", ({ params }) => isFile(params.url) || quietly(() => evaluated(params)));
  session.on("Debugger.paused", ({ params }) => paused(params));
}

function watchModules() {
  const prototype = /** @type {any} */ (Module.prototype);
  prototype.load = new Proxy(prototype.load, {
    apply(load, module, [file]) {
      const result = Reflect.apply(load, module, [file]);
      quietly(() => watchLibrary(file, module.exports));
      for (const [suffix, act] of actions) if (file.endsWith(suffix)) runPlugin(() => act(module.exports));
      return result;
    },
  });
}

function noteProgram() {
  try {
    const { file, owner } = scriptAt(require.resolve(process.argv[1]));
    if (owner === "repository" && !process.execArgv.some((flag) => /^(-e|-p|--eval|--print)/.test(flag)))
      logEntry("program", process.argv.slice(2), { file });
  } catch {
    // There is no main file.
  }
}

quietly(() => {
  logState("start", { lang: "node", parent: threadId ? process.pid : process.ppid });
  process.on("exit", () => quietly(() => (noticePollution(), noticeAbandoned(), logState("exit"))));
  process.on("uncaughtExceptionMonitor", (error) => quietly(() => uncaught(error)));
  Object.defineProperty(globalThis, Symbol.for("proofgate"), { value: witness });
  if (!threadId && !explore) noteProgram();
  if (!timed) [watchFiles, watchProcesses, watchModules, watchScripts, watchTimers].forEach((start) => start());
  watchNetwork();
  Module.syncBuiltinESMExports();
  startDebugger();
});
for (const plugin of watch.plugins.filter((file) => file.endsWith(".cjs"))) runPlugin(() => require(plugin)(witness));
