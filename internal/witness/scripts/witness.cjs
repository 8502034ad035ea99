// Proofgate's witness: logs the calls that may cause a watched effect.
"use strict";

const childProcess = require("child_process");
const fs = require("fs");
const path = require("path");

/** @type {[string, string[], string[], number]} */
const WATCH = ["", [], [], 0];
const [logPath, canaries, secrets, port] = WATCH;
const names = [...canaries, ...secrets].map((file) => path.basename(file)).concat(port ? [String(port)] : []);
// Worker threads share a process id.
const id = `${process.pid}.${process.hrtime().join(".")}`;
const start = process.cwd();
// Tests replace these with fakes.
const { closeSync, fstatSync, lstatSync, openSync, statSync, writeSync } = fs;
const realpathSync = fs.realpathSync.native;
const { O_APPEND, O_CREAT, O_RDWR, O_WRONLY } = fs.constants;
let observing = false;
let previous = "";

/** @param {string} file */
const status = (file) => lstatSync(file, { bigint: true, throwIfNoEntry: false });

/** @param {Record<string, unknown>} fields */
function log(fields) {
  const state = canaries.map(status).map((s) => (s ? `${s.mode}:${s.size}:${s.mtimeNs}:${s.ino}` : ""));
  const line = JSON.stringify({ id, state: state.join(), ...fields }) + "\n";
  // A loop that polls would fill the log.
  if (line === previous) return;
  previous = line;
  const fd = openSync(logPath, O_WRONLY | O_APPEND);
  try {
    if (fstatSync(fd).size < 1 << 18) writeSync(fd, line);
  } finally {
    closeSync(fd);
  }
}

/** @param {string} op @param {string} name @param {Record<string, unknown>} [fields] */
function record(op, name, fields) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = 128;
    Error.prepareStackTrace = (_, sites) => sites.filter((site) => site.getFileName() !== __filename).map(String);
    log({ op, name, node: new Error().stack, main: process.argv[1] && resolve(process.argv[1]), ...fields });
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** Runs an observer, which the program must not notice. @param {() => void} observer */
function quietly(observer) {
  if (observing) return;
  observing = true;
  try {
    observer();
  } catch {
    // The call's own error, if any, follows.
  } finally {
    observing = false;
  }
}

/**
 * A proxy keeps the function's name, length and other properties.
 * @param {any} owner @param {string} name
 * @param {(args: any[]) => void} before @param {(args: any[], self: any) => void} [after]
 */
function wrap(owner, name, before, after) {
  if (typeof owner[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply(target, self, args) {
      quietly(() => before(args));
      const result = Reflect.apply(target, self, args);
      if (after) quietly(() => after(args, self));
      return result;
    },
  });
}

/** @param {any} file a path, a buffer or a file: URL @returns {string} */
function resolve(file) {
  const text = file.protocol === "file:" ? decodeURIComponent(file.pathname) : String(file);
  try {
    return realpathSync(text);
  } catch {
    const parent = path.dirname(text);
    return parent === text ? text : path.join(resolve(parent), path.basename(text));
  }
}

/** @param {any} file @param {string[]} watched @param {boolean} [wholeTree] */
function isNamed(file, watched, wholeTree) {
  if (watched.length === 0 || typeof file === "number") return false;
  const named = resolve(file) + "/";
  return watched.map((target) => resolve(target) + "/").some((target) => named.startsWith(target) || (wholeTree && target.startsWith(named)));
}

/** @param {any} file */
const writes = (file) => isNamed(file, canaries) && "change";
/** @param {any} file */
const alters = (file) => isNamed(file, canaries.filter(status)) && "change";
/** @param {any} file */
const removes = (file) => isNamed(file, canaries.filter(status), true) && "change";
/** @param {any} file */
const reads = (file) => secrets.some((secret) => String(file).includes(path.basename(secret))) && isNamed(file, secrets) && "read";

/** @param {any[]} args */
function opens([file, flags]) {
  const text = typeof flags === "string" ? flags : "";
  const bits = typeof flags === "number" ? flags : 0;
  if (/[wa]/.test(text) || bits & O_CREAT) return writes(file);
  return ((text.includes("+") || bits & (O_WRONLY | O_RDWR)) && alters(file)) || reads(file);
}

/** @type {[string, (args: any[]) => string | false][]} */
const fileCalls = [
  ["open", opens],
  ["readFile createReadStream openAsBlob", ([file]) => reads(file)],
  ["writeFile appendFile createWriteStream mkdir", ([file]) => writes(file)],
  ["truncate chmod", ([file]) => alters(file)],
  ["unlink rm rmdir", ([file]) => removes(file)],
  ["rename", ([from, to]) => writes(to) || removes(from)],
  ["copyFile cp", ([from, to]) => writes(to) || reads(from)],
  ["link symlink", ([, to]) => writes(to)],
];

function watchFiles() {
  for (const [calls, effect] of fileCalls) {
    for (const call of calls.split(" ")) {
      for (const [owner, label, name] of /** @type {[object, string, string][]} */ ([[fs, "fs", call], [fs, "fs", call + "Sync"], [fs.promises, "fs.promises", call]])) {
        wrap(owner, name, (args) => {
          const op = effect(args);
          if (op) record(op, `${label}.${name}`);
        });
      }
    }
  }
}

/** @param {string} name @param {unknown[]} argv @param {any} options */
function spawned(name, argv, options) {
  const words = argv.slice(0, 64).map((word) => String(word).slice(0, 4096));
  const cwd = resolve(options.cwd || ".");
  /** @type {string[]} */
  const env = options.envPairs || Object.entries(options.env || process.env).map((entry) => entry.join("="));
  const paths = words.join(" ").split(/[\s'";]+/, 16).map((word) => path.resolve(cwd, word.slice(0, 255)));
  record("spawn", name, {
    argv: words,
    cwd,
    env: env.filter((entry) => names.some((part) => entry.includes(part))).slice(0, 16).map((entry) => entry.slice(0, 4096)),
    stdin: String(options.input || "").slice(0, 4096),
    files: paths.filter((file) => file.startsWith(start + "/") && isFile(file)),
  });
}

/** @param {string} file */
function isFile(file) {
  try {
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function watchProcesses() {
  // Every asynchronous way to start a process ends here, promisified ones too.
  wrap(childProcess.ChildProcess.prototype, "spawn", ([options]) => spawned("child_process.spawn", options.args, options), watchInput);
  wrap(childProcess, "execSync", ([command, options]) => spawned("child_process.execSync", ["sh", "-c", command], options || {}));
  for (const name of ["spawnSync", "execFileSync"]) {
    wrap(childProcess, name, ([file, ...rest]) => {
      const argv = [file, ...(rest.find(Array.isArray) || [])];
      const options = rest.find((item) => item && !Array.isArray(item)) || {};
      spawned("child_process." + name, options.shell ? ["sh", "-c", argv.join(" ")] : argv, options);
    });
  }
  require("diagnostics_channel").subscribe("worker_threads", () => quietly(() => record("spawn", "Worker")));
}

/** Watches what a shell is given on its standard input. @param {any[]} args @param {any} child */
function watchInput([options], child) {
  if (!child.stdin || !/(^|\/)\w*sh$/.test(options.file)) return;
  for (const name of ["write", "end"]) {
    wrap(child.stdin, name, ([input]) => input && spawned("child_process.stdin", options.args, { ...options, input }));
  }
}

function watchNetwork() {
  wrap(require("net").Socket.prototype, "connect", (args) => {
    const [target] = args.flat();
    if (Number(target.port || target) === port) record("connect", "net.connect");
  });
  // By the time that fetch connects, its caller is off the stack.
  wrap(globalThis, "fetch", ([resource]) => {
    if (Number(new URL(resource.url || resource).port) === port) record("connect", "fetch");
  });
}

quietly(() => {
  log({ op: "start", pid: process.pid, parent: process.ppid });
  if (canaries.length + secrets.length > 0) watchFiles();
  if (port) watchNetwork();
  watchProcesses();
});
require("module").syncBuiltinESMExports();
