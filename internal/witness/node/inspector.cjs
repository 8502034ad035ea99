// The process's own debugger. In its own thread, it answers at once.
"use strict";

const session = new (require("inspector").Session)();

/** @typedef {{scriptId: string, lineNumber: number, columnNumber: number, type?: string}} Location */

/** @param {string} method @param {object} [params] @returns {any} the result, or undefined */
function post(method, params) {
  let answer;
  session.post(method, params, (_, result) => (answer = result));
  return answer;
}

/**
 * The places in a script where it can stop, in order. V8 gives at most a thousand at a time.
 * @param {Location} start @param {Location} [end] @param {boolean} [restrictToFunction] @returns {Location[]}
 */
function locationsFrom(start, end, restrictToFunction) {
  /** @type {Location[]} */
  const found = post("Debugger.getPossibleBreakpoints", { start, end, restrictToFunction })?.locations || [];
  const last = found[999];
  return last
    ? found.concat(locationsFrom({ ...last, columnNumber: last.columnNumber + 1 }, end, restrictToFunction))
    : found;
}

/** @param {Location} location @param {string} [condition] @returns {string | undefined} */
const setBreakpoint = (location, condition) => post("Debugger.setBreakpoint", { location, condition })?.breakpointId;
/** @param {string | undefined} breakpointId */
const removeBreakpoint = (breakpointId) => breakpointId && post("Debugger.removeBreakpoint", { breakpointId });
/** @param {string} scriptId @returns {string} */
const sourceText = (scriptId) => post("Debugger.getScriptSource", { scriptId })?.scriptSource || "";
/** @param {string} scriptId */
const sourceLines = (scriptId) => sourceText(scriptId).split(/\r\n|[\n\r\u2028\u2029]/);

/** What the program's side of the debugger hands over. @type {{value?: unknown}} */
const tray = {};

/** @param {{objectId?: string, value?: unknown} | undefined} remote @returns {any} */
function valueOf(remote) {
  if (!remote?.objectId) return remote?.value;
  post("Runtime.callFunctionOn", {
    objectId: remote.objectId,
    functionDeclaration: "function () { __proofgate.tray.value = this; }",
    silent: true,
  });
  const { value } = tray;
  tray.value = undefined;
  return value;
}

module.exports = {
  locationsFrom,
  post,
  removeBreakpoint,
  session,
  setBreakpoint,
  sourceLines,
  sourceText,
  tray,
  valueOf,
};
