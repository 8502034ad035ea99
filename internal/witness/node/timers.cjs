// Work that the repository's code puts off.
"use strict";

const timers = require("timers");
const { afford, explore, log, spent, wrap } = require("./journal.cjs");
const { callSites, framesAt, isRepository } = require("./stack.cjs");

/** Those that were set once the input had come, with their ids in the log. @type {Map<any, number>} */
const pending = new Map();
let count = 0;

/** @param {unknown} delay @param {unknown} [timer] */
function set(delay, timer) {
  const [caller] = callSites(9).flatMap(framesAt);
  if (!caller || !isRepository(caller) || !afford(`timer ${caller.file}:${caller.line}`, 32)) return;
  const milliseconds = typeof delay === "number" || typeof delay === "string" ? Math.round(Number(delay)) : 0;
  if (timer && spent.has("input seen")) pending.set(timer, count + 1);
  log("timer", { id: ++count, due: Date.now() + Math.min(milliseconds || 0, 1e9), stack: [caller] });
}

function watchTimers() {
  if (explore) return;
  const nothing = () => {};
  for (const owner of [globalThis, timers]) {
    wrap(owner, "setTimeout", nothing, ([, delay], _, timer) => set(delay, timer));
    wrap(owner, "setImmediate", nothing, (_, __, timer) => set(0, timer));
    wrap(owner, "setInterval", ([, delay]) => set(delay));
    wrap(owner, "clearTimeout", ([timer]) => pending.has(timer) && log("cancel", { id: pending.get(timer) }));
  }
  wrap(require("timers/promises"), "setTimeout", ([delay]) => set(delay));
}

/** A process that exits waits for none. */
function noticeAbandoned() {
  if ([...pending.keys()].some((timer) => !timer._destroyed)) log("abandoned");
}

module.exports = { noticeAbandoned, watchTimers };
