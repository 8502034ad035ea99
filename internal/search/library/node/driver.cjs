// Makes the tries of a plan one after another, and appends a line about each to the plan's report.
"use strict";

const { appendFileSync, readFileSync } = require("fs");
const { format } = require("util");
const describe = require("./describe.cjs");
const { show } = require("./helpers.cjs");

const MAX_TEXT = 16384;
const { exit, cpuUsage, chdir, getActiveResourcesInfo } = process;
const { setTimeout, setImmediate } = require("timers/promises");
const witness = Reflect.get(globalThis, Symbol.for("proofgate"));
const pristine = Object.getOwnPropertyDescriptors(Object.prototype);

const plan = JSON.parse(readFileSync(process.argv[2], "utf8"));
const root = process.cwd();
const { modules, calls } = require(root + "/proofgate_calls.cjs");
let text = "";
let uncaught = false;
// It shrinks whenever it runs out, so that a function which never ends does not cost its time with every try.
let patience = 1500;

const atWork = () => getActiveResourcesInfo().filter((kind) => /Req|Process|Pipe|Socket|Connect/.test(kind)).length;

/** Waits for the result, and for the files, children and sockets that the call started. @param {Promise<unknown>} result @param {number} before */
async function settle(result, before) {
  let settled = false;
  result.then(() => (settled = true));
  await setImmediate();
  let idle = 0;
  for (const end = performance.now() + patience; atWork() > before || (!settled && idle++ < 10); await setTimeout(2)) {
    if (performance.now() > end) return void (patience = Math.max(100, patience / 2));
  }
}

function takePollution() {
  const added = Object.getOwnPropertyNames(Object.prototype).filter((name) => !Object.hasOwn(pristine, name));
  for (const name of added) Reflect.deleteProperty(Object.prototype, name);
  Object.defineProperties(Object.prototype, pristine);
  return added;
}

async function main() {
  console.log = (...parts) => void (text = (text + format(...parts) + "\n").slice(0, MAX_TEXT));
  Reflect.set(process, "exit", () => {
    throw new Error("it ends the process");
  });
  process.on("uncaughtException", (error) => {
    uncaught = true;
    console.log("failed:", String(error));
  });
  process.argv.length = 2;
  /** @type {unknown[]} */
  const loaded = [];
  for (const load of modules) loaded.push(await load().catch((/** @type {unknown} */ error) => (console.log("failed:", String(error)), {})));
  const shapes = new Map();
  for (const [index, attempt] of plan.tries.entries()) {
    witness?.begin(String(index));
    const [start, before] = [cpuUsage(), atWork()];
    const [module, call] = calls[attempt.call];
    let result;
    await settle(show(async () => (result = await call(loaded[module], attempt.input))), before);
    const { user, system } = cpuUsage(start);
    const polluted = takePollution();
    const members = plan.depth > 0 ? describe(result, plan.depth) : [];
    const key = members.map((member) => member.path + member.name).join();
    const known = shapes.has(key);
    if (!known) shapes.set(key, index);
    const lingers = getActiveResourcesInfo().some((kind) => /Timeout|Server/.test(kind));
    const line = { text, uncaught, polluted, lingers, cpu: Math.round((user + system) / 1000), like: shapes.get(key), members: known ? [] : members };
    appendFileSync(plan.report, JSON.stringify(line) + "\n");
    [text, uncaught] = ["", false];
    if (process.cwd() !== root) chdir(root);
  }
}

main().finally(() => exit(0));
