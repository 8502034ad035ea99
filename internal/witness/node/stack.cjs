// Whose code a script is, where it came from, and stacks in terms of the sources.
"use strict";

const { AsyncLocalStorage } = require("async_hooks");
const path = require("path");
const { home, readStart, watch } = require("./journal.cjs");
const { originOf, pathOf, readMap } = require("./sourcemap.cjs");

/** @typedef {"runtime" | "dependency" | "repository" | "own"} Owner */
/** @typedef {{file: string, line?: number, function?: string, start?: number}} Frame */
/** A loaded file. Its `file` is a place's if it is a copy of that. @typedef {{file: string, owner: Owner, map?: import("./sourcemap.cjs").SourceMap}} Script */

const placeFiles = new Set(watch.places.map(([file]) => file));
/** @type {Map<string, Script>} */
const scripts = new Map();
/** The stacks that compiled evaluated texts, by their hashes. @type {Map<string, Frame[]>} */
const compilers = new Map();
/** The stack of the statement that began the work now under way. @type {AsyncLocalStorage<Frame[] | undefined>} */
const origin = new AsyncLocalStorage();

/** @param {string} url */
const isFile = (url) => url.startsWith("/") || url.startsWith("file://");
/** @param {string} url */
const isInline = (url) => /^\[(eval|stdin|worker eval)\]$|\/\[(eval|stdin)\d*\]$/.test(url);

/** @param {string} file @returns {Owner} */
function ownerOf(file) {
  if (file === "<inline>" || watch.own.includes(file)) return "own";
  if (file.startsWith(home + "/")) return "runtime";
  if (watch.packages.some((prefix) => file.startsWith(prefix) && !file.includes("/node_modules/", prefix.length - 1)))
    return "repository";
  return file.startsWith(watch.root) && !file.includes("/node_modules/", watch.root.length - 1)
    ? "repository"
    : "dependency";
}

/** @param {string} file */
const stem = (file) => path.basename(file).split(".")[0];

/** The place's file that a file is a copy of, or the reproducer's TypeScript that it was built from. @param {string} file */
function original(file) {
  if (placeFiles.has(file) || watch.own.includes(file)) return file;
  const built =
    ownerOf(file) === "repository" && watch.own.find((own) => /\.[cm]?tsx?$/.test(own) && stem(own) === stem(file));
  try {
    const isCopy = (/** @type {string} */ other) =>
      stem(other) === stem(file) && readStart(other, 1 << 24) === readStart(file, 1 << 24);
    return [...placeFiles].find(isCopy) || built || file;
  } catch {
    return built || file;
  }
}

/** @param {string} url @param {string} [mapURL] @returns {Script} */
function scriptAt(url, mapURL) {
  const loaded = isInline(url) ? "<inline>" : isFile(url) ? pathOf(url, "/") : "";
  const known = scripts.get(loaded);
  if (known && !mapURL) return known;
  /** @type {Script} */
  const script = { file: loaded.startsWith("/") ? original(loaded) : loaded, owner: "runtime" };
  if (loaded) script.owner = ownerOf(script.file);
  const map = mapURL && (script.owner === "repository" || script.owner === "own") ? readMap(loaded, mapURL) : undefined;
  // A place that lies in a built file is meant there.
  if (map && (map.sources.includes(script.file) || !placeFiles.has(script.file))) {
    script.map = map;
    if (map.sources.length > 0 && map.sources.every((source) => watch.own.includes(source))) script.owner = "own";
  }
  scripts.set(loaded, script);
  return script;
}

/** The source's file and line, from 1, of a position in a script, from 0. @param {Script} script @param {number} line @param {number} column */
function sourceOf(script, line, column) {
  const found = script.map && originOf(script.map, line, column);
  return found ? { file: found.file, line: found.line + 1 } : { file: script.file, line: script.map ? 0 : line + 1 };
}

/** @returns {any[]} */
function callSites(limit = 96) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, {
      prepareStackTrace: (/** @type {Error} */ _, /** @type {unknown[]} */ sites) => sites,
      stackTraceLimit: limit,
    });
    return /** @type {any} */ (new Error().stack);
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** @param {any} site @returns {Frame[]} */
function framesAt(site) {
  const script = scriptAt(site.getFileName() || "");
  // Evaluated text acts for the code that compiled it.
  if (script.owner === "runtime")
    return (!site.getFileName()?.startsWith("node:") && compilers.get(site.getScriptHash?.())) || [];
  const here = sourceOf(script, site.getLineNumber() - 1, site.getColumnNumber() - 1);
  const isTopLevel =
    site.getEnclosingLineNumber() === 1 && site.getEnclosingColumnNumber() === 1 && !site.getFunctionName();
  const start = isTopLevel
    ? 0
    : sourceOf(script, site.getEnclosingLineNumber() - 1, site.getEnclosingColumnNumber() - 1).line;
  return [{ ...here, function: site.getFunctionName() || "", start }];
}

/** @param {Frame} frame */
const isRepository = (frame) => ownerOf(frame.file) === "repository";

/** Where the caller is lost, a stack goes on with the statement that set the work going, if that is known. */
function stack() {
  const sites = callSites();
  const frames = sites.flatMap(framesAt);
  // A script that only awaits a library's promise may have had it from the repository, and import() leaves no trace.
  const isOwn = sites.some((site) => !site.isAsync() && framesAt(site).some((frame) => ownerOf(frame.file) === "own"));
  const isImported =
    sites.some((site) => site.getTypeName() === "ModuleJob") &&
    ![process.argv[1], "<inline>"].includes(frames.at(-1)?.file || "");
  if (frames.some(isRepository) || (isOwn && !isImported)) return frames;
  return frames.filter((frame) => ownerOf(frame.file) !== "own").concat(origin.getStore() || []);
}

/** The runtime's functions at the top of the stack, each after its module's name. */
function runtimeCalls() {
  const sites = callSites();
  const end = sites.findIndex((site) => framesAt(site).length > 0);
  return sites
    .slice(0, Math.max(end, 0))
    .filter((site) => site.getFileName()?.startsWith("node:"))
    .map((site) => `${site.getFileName().slice(5)}.${site.getFunctionName()}`);
}

module.exports = {
  callSites,
  compilers,
  framesAt,
  isFile,
  isInline,
  isRepository,
  origin,
  ownerOf,
  runtimeCalls,
  scriptAt,
  sourceOf,
  stack,
};
