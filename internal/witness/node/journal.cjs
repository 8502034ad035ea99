// The settings and the log.
"use strict";

// Tests replace these with fakes.
const { closeSync, constants, fstatSync, lstatSync, openSync, readdirSync, readSync, writeSync } = require("fs");
// That module is slow to load, and only a worker thread has such stubs.
const threadId = "disabled" in process.abort ? require("worker_threads").threadId : 0;
const { stringify } = JSON;

const home = require("path").dirname(__dirname);

/** The start of a file, read past the functions that the witness watches. @param {string} file @param {number} limit */
function readStart(file, limit) {
  const fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const buffer = Buffer.allocUnsafe(Math.min(fstatSync(fd).size || 4096, limit));
    return buffer.toString("utf8", 0, readSync(fd, buffer));
  } finally {
    closeSync(fd);
  }
}

/**
 * @type {{root: string, own: string[], packages: string[], places: [string, number, number, number, number][],
 *   canaries: string[], secrets: string[], names: string[], port: number, input: string, mode: string, plugins: string[], limit: number}}
 */
const watch = JSON.parse(readStart(home + "/watch", 1 << 24));
const explore = watch.mode === "explore";
const timed = watch.mode === "timed";
// A worker thread counts as a process of its own.
const pid = process.pid + threadId * 2 ** 22;

/** @type {Map<unknown, number>} */
const spent = new Map();
/** The running children's process ids, and the sinks that started them. @type {Map<number, number>} */
const children = new Map();
const inherited = new Set(Object.getOwnPropertyNames(Object.prototype));
let busy = false;

/** Counts one more of something, and says whether it is within its share. @param {unknown} key @param {number} share */
function afford(key, share) {
  const count = (spent.get(key) || 0) + 1;
  spent.set(key, count);
  return count <= share;
}

/** @param {string} op @param {Record<string, unknown>} [fields] */
function log(op, fields) {
  const line = stringify({ __proto__: null, op, pid, ...fields }) + "\n";
  const fd = openSync(home + "/log", constants.O_WRONLY | constants.O_APPEND);
  try {
    if (fstatSync(fd).size < watch.limit) writeSync(fd, line);
  } finally {
    closeSync(fd);
  }
}

/** @param {string[]} prefixes @param {"mtimeNs" | "atimeNs"} clock */
function stateOf(prefixes, clock) {
  let total = 0;
  for (const prefix of prefixes) {
    const folder = prefix.slice(0, prefix.lastIndexOf("/") + 1);
    try {
      for (const name of readdirSync(folder).filter((name) => (folder + name).startsWith(prefix))) {
        const status = lstatSync(folder + name, { bigint: true });
        total += Number(status.mode + status.size + (status[clock] % 10n ** 12n));
      }
    } catch {
      // There is no such directory yet.
    }
  }
  return total;
}

const state = () => [stateOf(watch.canaries, "mtimeNs"), stateOf(watch.secrets, "atimeNs")];

/** Logs an event with the state of the watched files, after the end of any child. @param {string} op @param {Record<string, unknown>} [fields] */
function logState(op, fields) {
  noticeEnds();
  log(op, { state: state(), ...fields });
}

/** @param {number} child */
function noticeEnd(child) {
  const id = children.get(child);
  if (children.delete(child)) log("end", { id, state: state() });
}

/** Node hears of a child's end only when its event loop turns. */
function noticeEnds() {
  for (const child of children.keys()) {
    try {
      if (readStart(`/proc/${child}/stat`, 512).includes(") Z ")) noticeEnd(child);
    } catch {
      // The child's exit event will tell.
    }
  }
}

function noticePollution() {
  const values = Object.getOwnPropertyNames(Object.prototype).filter((name) => !inherited.has(name));
  values.forEach((name) => inherited.add(name));
  if (values.length > 0) log("polluted", { values });
}

function leaveOut() {
  if (afford("partial", 1)) log("partial");
}

/** Runs an observer, which the program must not notice. @template T @param {() => T} observer @returns {T | undefined} */
function quietly(observer) {
  if (busy) return undefined;
  busy = true;
  try {
    return observer();
  } catch (error) {
    if (process.env.PROOFGATE_WITNESS_DEBUG) writeSync(2, String(/** @type {Error} */ (error).stack) + "\n");
    try {
      if (afford("blind", 1)) log("blind", { lang: "node" });
    } catch {
      // Without a log, nothing is seen.
    }
    return undefined;
  } finally {
    busy = false;
  }
}

/**
 * A proxy keeps the function's name, length and other properties.
 * @param {any} owner @param {string} name
 * @param {(args: any[], self: any) => void} before
 * @param {(args: any[], self: any, result: any) => void} [after]
 */
function wrap(owner, name, before, after) {
  if (typeof owner?.[name] !== "function") return;
  const value = new Proxy(owner[name], {
    apply(target, self, args) {
      quietly(() => before(args, self));
      const result = Reflect.apply(target, self, args);
      if (after) quietly(() => after(args, self, result));
      return result;
    },
  });
  wrappers.add(value);
  const enumerable = Object.prototype.propertyIsEnumerable.call(owner, name);
  Reflect.defineProperty(owner, name, { value, enumerable, writable: true, configurable: true }) ||
    Reflect.set(owner, name, value);
}

/** @type {WeakSet<object>} */
const wrappers = new WeakSet();

module.exports = {
  afford,
  children,
  explore,
  home,
  leaveOut,
  log,
  logState,
  noticeEnd,
  noticeEnds,
  noticePollution,
  quietly,
  readStart,
  spent,
  threadId,
  timed,
  watch,
  wrap,
  wrappers,
};
