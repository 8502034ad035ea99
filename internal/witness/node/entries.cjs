// Data that is passed into the repository's code. The debugger steps from the reproducer's calls to see where they lead.
"use strict";

const {
  locationsFrom,
  post,
  removeBreakpoint,
  setBreakpoint,
  sourceLines,
  sourceText,
  valueOf,
} = require("./inspector.cjs");
const { afford, explore, leaveOut, log } = require("./journal.cjs");
const { logHanded, noteOwnScript, noticeStandIns } = require("./standins.cjs");
const { sourceOf } = require("./stack.cjs");
const { describe, fileText, holdsInput, lookUp } = require("./values.cjs");

/** @typedef {import("./inspector.cjs").Location} Location */

/** The scripts of the reproducer and the repository, by the debugger's ids. @type {Map<string, import("./stack.cjs").Script & {lines?: string[]}>} */
const known = new Map();
/** The reproducer's lines whose calls went into the repository. @type {Set<string>} */
const entering = new Set();
let lastLine = "";

/** @param {string} kind @param {string[]} values @param {import("./stack.cjs").Frame} [into] */
function logEntry(kind, values, into) {
  if (holdsInput(values)) afford("input seen", 0);
  if (afford("entry " + kind, 64) || (holdsInput(values) && afford("entry with input", 16)))
    log("entry", { kind, values, stack: into && [into] });
  else if (kind === "call") leaveOut();
}

/** @param {import("./stack.cjs").Script} script @param {string} scriptId */
function watchCalls(script, scriptId) {
  if (explore) return;
  if (script.owner !== "own") {
    known.set(scriptId, script);
    return noticeStandIns();
  }
  const lines = sourceLines(scriptId);
  known.set(scriptId, { ...script, lines });
  noteOwnScript(sourceText(scriptId));
  // Where a function returns, it shows whether the repository called it. The last return is the script's own.
  const calls = locationsFrom({ scriptId, lineNumber: 0, columnNumber: 0 }).filter(
    (location, i, all) => isCall(location, lines) || (location.type === "return" && i < all.length - 1),
  );
  if (calls.length > 1000) leaveOut();
  calls.slice(0, 1000).forEach((location) => setBreakpoint(location));
}

/** Loading and printing lead nowhere, and are slow to step through. @param {Location} location @param {string[]} lines */
function isDull({ lineNumber, columnNumber }, lines) {
  const line = lines[lineNumber] || "";
  return (
    /^(await )?(require\(|import\(|console\.)/.test(line.slice(columnNumber, columnNumber + 20)) ||
    /(console|stdout)\.$/.test(line.slice(0, columnNumber).slice(-8))
  );
}

/** @param {Location} location @param {string[]} lines */
function isCall(location, lines) {
  const text = lines[location.lineNumber]?.slice(location.columnNumber, location.columnNumber + 100) || "";
  return (
    !isDull(location, lines) &&
    (location.type === "call" || /^(return |await |new |throw |\(0, ?[\w$.]+\))*[\w$]*\s*[(`]/.test(text))
  );
}

/** The arguments and variables of a paused function. @param {any} frame */
function variablesOf(frame) {
  const local = frame.scopeChain.find((/** @type {any} */ scope) => scope.type === "local");
  const listed = valueOf(
    post("Debugger.evaluateOnCallFrame", { callFrameId: frame.callFrameId, expression: "arguments", silent: true })
      ?.result,
  );
  // An arrow function sees the arguments of its module.
  const args =
    Object.prototype.toString.call(listed) === "[object Arguments]" && listed[2]?.exports === undefined
      ? [...listed]
      : [];
  const variables = valueOf(local?.object) || {};
  return [...args, ...Object.keys(variables).map((name) => lookUp((key) => variables[key], name))];
}

/** @param {any} frame @param {import("./stack.cjs").Script} script */
function entered(frame, script) {
  const { lineNumber, columnNumber } = frame.functionLocation || frame.location;
  const isModule = !frame.scopeChain.some((/** @type {any} */ scope) => scope.type === "local");
  if (isModule || (lineNumber === 0 && columnNumber === 0 && !frame.functionName)) return;
  const values = describe(variablesOf(frame), true).concat(describe([valueOf(frame.this)]));
  const files = values.slice(0, 16).flatMap((text) => (text.length < 512 ? fileText(text) : []));
  logEntry("call", values.concat(files), {
    ...sourceOf(script, lineNumber, columnNumber),
    function: frame.functionName,
  });
  entering.add(lastLine);
  noticeStandIns();
}

/** Says how to go on from a pause. @param {any} pause @param {boolean} stepping whether the last command was a step into */
function pausedInCall(pause, stepping) {
  const frame = pause.callFrames[0];
  const { scriptId, lineNumber, columnNumber } = frame.location;
  const script = known.get(scriptId);
  if (!script?.lines) {
    if (!script || !stepping) return "resume";
    entered(frame, script);
    // V8 optimises a function that it has stepped into only after its last breakpoint goes.
    removeBreakpoint(setBreakpoint(frame.location));
    return "resume";
  }
  lastLine = `${scriptId}:${lineNumber}`;
  const caller = known.get(pause.callFrames[1]?.location.scriptId);
  if (caller && !caller.lines) logHanded(frame.functionName, variablesOf(frame), valueOf(pause.callFrames[1].this));
  if (!afford("pauses", 600)) leaveOut();
  else if (afford(`${lastLine}:${columnNumber}`, entering.has(lastLine) ? 16 : 2)) {
    // What a function of the script returns may be an argument of a call that has had its breakpoint.
    return isCall(frame.location, script.lines) || (caller?.lines && !isDull(frame.location, script.lines))
      ? "stepInto"
      : "resume";
  } else if (entering.has(lastLine)) leaveOut();
  pause.hitBreakpoints?.forEach(removeBreakpoint);
  return "resume";
}

module.exports = { logEntry, pausedInCall, watchCalls };
