// Calls that interpret their text: files, processes and connections.
"use strict";

const childProcess = require("child_process");
const fs = require("fs");
const path = require("path");
const { logEntry } = require("./entries.cjs");
const {
  afford,
  children,
  explore,
  leaveOut,
  log,
  logState,
  noticeEnd,
  noticeEnds,
  spent,
  watch,
  wrap,
} = require("./journal.cjs");
const { isRunning } = require("./places.cjs");
const { callSites, isRepository, runtimeCalls, stack } = require("./stack.cjs");
const { fileText, textOf } = require("./values.cjs");

const { O_CREAT, O_RDWR, O_WRONLY } = fs.constants;
const realpath = fs.realpathSync.native;
const watched = [...watch.canaries, ...watch.secrets];
const firstEnvironment = { ...process.env };
const COMMON = ["regexp", "read", "write", "connect", "redirect", "respond"];
/** The children that were given something watched and have not been waited for. @type {Set<number>} */
const suspects = new Set();
/** @type {Set<string>} */
const secretsOpened = new Set();
let sinks = 0;

/** @param {number} milliseconds */
const sleep = (milliseconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);

/** @param {unknown} value */
const isNamed = (value) => watch.names.some((name) => textOf(value)?.includes(name));

/** @param {number[]} pids @param {number} milliseconds */
function waitFor(pids, milliseconds) {
  for (let waited = 0; waited < milliseconds && (noticeEnds(), pids.some((pid) => children.has(pid))); waited += 2) {
    sleep(2);
  }
}

/** Linux notes a read only if the file has changed since the last, and by a coarse clock. */
function rearm() {
  try {
    for (const file of secretsOpened) {
      sleep(10);
      fs.chmodSync(file, fs.statSync(file).mode);
    }
    return secretsOpened.size > 0;
  } catch {
    return false;
  }
}

/**
 * Logs a call, and gives its id or 0.
 * @param {string} kind @param {string} call @param {unknown} value
 * @param {{named?: boolean, direct?: string, values?: string[], lasting?: boolean}} [fields]
 */
function sink(kind, call, value, fields = {}) {
  const text = textOf(value);
  const named = Boolean(fields.named || fields.direct) || isNamed(text);
  const isCommon = COMMON.includes(kind);
  if (text === undefined || (isCommon && !named && !explore && !isRunning())) return 0;
  const frames = stack();
  const caller = frames.find(isRepository);
  // With no frames, it is the runtime doing what an earlier call asked for.
  if (!caller && !(frames.length > 0 && named) && kind !== "shell" && kind !== "program") return 0;
  if (!afford(`${kind} ${caller?.file}:${caller?.line} ${named}`, named ? 64 : 16)) {
    if (named || (!isCommon && !watch.input)) leaveOut();
    return 0;
  }
  // Two calls that were given the attack can be told apart only if one ends before the other begins.
  const isSuspect = named && watched.length > 0 && !isCommon;
  if (isSuspect) waitFor([...suspects], 700);
  const more = { named, rearmed: isSuspect && rearm(), through: spent.has("stood in") ? runtimeCalls() : undefined };
  logState("sink", { id: ++sinks, kind, call, text, stack: frames, ...fields, ...more });
  return sinks;
}

/** @param {any} file a path, a buffer or a file: URL */
const nameOf = (file) => (file instanceof URL ? decodeURIComponent(file.pathname) : textOf(file));

/** @param {string} file @returns {string} */
function resolve(file) {
  try {
    return realpath(file);
  } catch {
    const parent = path.dirname(file);
    return parent === file ? file : path.join(resolve(parent), path.basename(file));
  }
}

/** @param {string} call @param {any} given @param {boolean} [wholeTree] */
function writes(call, given, wholeTree) {
  const file = nameOf(given);
  const real = file && watch.canaries.length > 0 ? resolve(file) : "";
  const direct =
    real && watch.canaries.some((canary) => real.startsWith(canary) || (wholeTree && canary.startsWith(real + "/")));
  sink("write", call, file, { direct: direct ? "canary" : "" });
}

/** Loading a module is no sink. @param {string | undefined} file */
const isSource = (file) =>
  /\.[cm]?[jt]sx?$|\/node_modules\/.*\.json$/.test(file || "") && !isRunning() && !isNamed(file);

/** @param {string} call @param {any} given */
function reads(call, given) {
  const file = nameOf(given);
  if (!file || isSource(file)) return;
  const real = watch.secrets.length > 0 ? resolve(file) : "";
  const direct = real && watch.secrets.some((secret) => real.startsWith(secret)) && fs.existsSync(real);
  if (direct && !explore) secretsOpened.add(real);
  sink("read", call, file, { direct: direct ? "secret" : "" });
  if (!direct && !explore && afford("files", 16) && stack().slice(0, 1).some(isRepository)) {
    const values = fileText(file);
    if (values.length > 0) logEntry("file", values);
  }
}

/** @type {Record<string, (call: string, args: any[]) => void>} */
const fileCalls = {
  open(call, [file, flags]) {
    // The runtime's own readFile and writeFile have been logged.
    if (
      isSource(nameOf(file)) ||
      callSites()
        .slice(0, 8)
        .some((site) => site.getFileName() === "node:fs")
    )
      return;
    const changes =
      typeof flags === "number"
        ? flags & (O_CREAT | O_WRONLY | O_RDWR)
        : typeof flags === "string" && /[wa+]/.test(flags);
    (changes ? writes : reads)(call, file);
  },
  "readFile createReadStream openAsBlob": (call, [file]) => reads(call, file),
  "writeFile appendFile createWriteStream mkdir truncate chmod unlink": (call, [file]) => writes(call, file),
  "rm rmdir": (call, [file]) => writes(call, file, true),
  rename: (call, [from, to]) => (writes(call, from, true), writes(call, to)),
  "copyFile cp": (call, [from, to]) => (reads(call, from), writes(call, to)),
  "link symlink": (call, [, to]) => writes(call, to),
};

function watchFiles() {
  for (const [calls, observe] of Object.entries(fileCalls)) {
    for (const call of calls.split(" ")) {
      wrap(fs, call, (args) => observe("fs." + call, args));
      wrap(fs, call + "Sync", (args) => observe(`fs.${call}Sync`, args));
      wrap(fs.promises, call, (args) => observe("fs.promises." + call, args));
    }
  }
}

/** @param {string} call @param {unknown[]} argv @param {any} options @param {boolean} [lasting] */
function spawn(call, argv, options, lasting) {
  const words = argv.slice(0, 64).map((word) => textOf(word) ?? (typeof word === "object" ? "" : String(word)));
  /** @type {[string, unknown][]} */
  const environment =
    options.envPairs?.map((/** @type {string} */ pair) => pair.split(/=(.*)/s)) ||
    Object.entries(options.env || process.env);
  const given = environment.filter(([name, value]) => firstEnvironment[name] !== value).map(([, value]) => value);
  const named = [...words, ...given, options.input].some(isNamed);
  const flag = /(^|\/)(ba|da|z|a|k)?sh$/.test(words[0])
    ? words.slice(0, -1).findIndex((word) => /^-\w*c$/.test(word))
    : -1;
  return { named, id: sink(flag > 0 ? "shell" : "program", call, words[flag + 1], { named, values: words, lasting }) };
}

/** @param {any} child @param {{id: number, named: boolean}} started */
function spawned(child, { id, named }) {
  const { pid } = child;
  if (!id || !pid) return id && logState("end", { id });
  children.set(pid, id);
  log("child", { id, child: pid });
  wrap(child._handle, "onexit", () => noticeEnd(pid));
  if (!named || watched.length === 0) return;
  if ([...suspects].some((suspect) => children.has(suspect))) {
    waitFor([pid], 300);
    suspects.clear();
  }
  suspects.add(pid);
}

function watchProcesses() {
  let started = { id: 0, named: false };
  // Every asynchronous way to start a process ends here, promisified ones too.
  wrap(
    childProcess.ChildProcess.prototype,
    "spawn",
    ([options]) => (started = spawn("child_process.spawn", options.args || [], options, true)),
    (_, child) => spawned(child, started),
  );
  const ended = () => logState("end");
  wrap(
    childProcess,
    "execSync",
    ([command, options]) => spawn("child_process.execSync", ["sh", "-c", command], options || {}),
    ended,
  );
  for (const name of ["spawnSync", "execFileSync"]) {
    wrap(
      childProcess,
      name,
      ([file, ...rest]) => {
        const argv = [file, ...(rest.find(Array.isArray) || [])];
        const options = rest.find((item) => item && !Array.isArray(item)) || {};
        spawn(
          "child_process." + name,
          options.shell ? ["sh", "-c", argv.map((word) => textOf(word) ?? "").join(" ")] : argv,
          options,
        );
      },
      ended,
    );
  }
}

/** @param {string} call @param {unknown} address @param {unknown} port */
const connects = (call, address, port) =>
  sink("connect", call, address, { direct: watch.port && Number(port) === watch.port ? "callback" : "" });

module.exports = { connects, sink, watchFiles, watchProcesses };
