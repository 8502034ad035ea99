// How far the program gets at each place. A breakpoint's condition reports, so the program seldom has to pause.
"use strict";

const { noteMock, noticeStandIns } = require("./standins.cjs");
const { locationsFrom, post, removeBreakpoint, setBreakpoint, sourceLines, valueOf } = require("./inspector.cjs");
const { afford, explore, log, logState, spent, timed, watch } = require("./journal.cjs");
const { callSites, framesAt, origin, scriptAt, sourceOf, stack } = require("./stack.cjs");
const { chainsOf, describe, evaluate, holdsInput } = require("./values.cjs");

/** @typedef {import("./inspector.cjs").Location} Location */
/** @typedef {import("./values.cjs").Scope} Scope */
/** @typedef {import("./values.cjs").Chain} Chain */
/** @typedef {{index: number, file: string, first: number, last: number, start: number, end: number, ran: boolean, running?: Stop}} Place */
/** A place in one loaded script. @typedef {{place: Place, script: import("./stack.cjs").Script, lines: string[], code: string, chains?: Chain[], stops: Stop[]}} Copy */
/**
 * A breakpoint. Its role is known once it has been hit: outside the function, in it, or in a callback that it defines.
 * @typedef {{copy: Copy, location: Location, line: number, number: number, id?: string, role?: "outside" | "body" | "callback", parameters?: Chain[]}} Stop
 */

/** @type {Place[]} */
const places = watch.places.map(([file, first, last, start, end], index) => ({
  index,
  file,
  first,
  last,
  start,
  end,
  ran: false,
}));
/** @type {Stop[]} */
const stops = [];
/** The breakpoints that ran hot, and wait for the next pause to go. @type {Set<Stop>} */
const hot = new Set();
/** @type {Stop[]} */
const removed = [];
/** @type {Stop | undefined} */
let returning;
/** @type {{numbers: number[], scope: Scope, frames: import("./stack.cjs").Frame[]} | undefined} */
let postponed;

let catching = false;

/** @param {boolean} wanted */
function pauseOnExceptions(wanted) {
  if (catching !== wanted) post("Debugger.setPauseOnExceptions", { state: wanted ? "all" : "none" });
  catching = wanted;
}

/** The armed stops at each location. V8 allows one breakpoint there, and places may share a function. @type {Map<string, Stop[]>} */
const armed = new Map();

/** @param {Stop} stop */
function arm(stop, wanted = true) {
  const key = [stop.location.scriptId, stop.location.lineNumber, stop.location.columnNumber].join();
  const all = (armed.get(key) || []).filter((other) => other !== stop);
  removeBreakpoint(stop.id || all[0]?.id);
  stop.id = undefined;
  // One statement ends before the next begins.
  if (wanted) all.splice(inStatement(stop.copy.place, stop.line) ? all.length : 0, 0, stop);
  armed.set(key, all);
  if (all.length === 0) return;
  const reports = all.map(({ number }) => `__proofgate(${number}, (__name) => eval(__name))`);
  const id = setBreakpoint(stop.location, `typeof __proofgate === "undefined" || !!(${reports.join(" | ")})`);
  for (const one of all) one.id = id;
}

/**
 * The part of a script that was made from some lines of a file.
 * @param {import("./stack.cjs").Script} script @param {string} scriptId @param {string} file @param {number} first @param {number} last
 * @returns {[Location, Location] | undefined}
 */
function rangeOf(script, scriptId, file, first, last) {
  /** @param {number} lineNumber @param {number} columnNumber */
  const at = (lineNumber, columnNumber) => ({ scriptId, lineNumber, columnNumber });
  if (!script.map) return script.file === file ? [at(first - 1, 0), at(last - 1, 1 << 30)] : undefined;
  const source = script.map.sources.indexOf(file);
  /** @type {[Location, Location] | undefined} */
  let range;
  (source < 0 ? [] : script.map.lines()).forEach((segments, line) =>
    segments.forEach(([column, from, fromLine], i) => {
      if (from === source && first <= fromLine + 1 && fromLine + 1 <= last)
        range = [range?.[0] || at(line, column), at(line, segments[i + 1]?.[0] ?? 1 << 30)];
    }),
  );
  return range;
}

/** @param {string[]} lines @param {{lineNumber: number, columnNumber: number}} from @param {Location} to */
function textBetween(lines, from, to) {
  const part = lines.slice(from.lineNumber, to.lineNumber + 1);
  part[part.length - 1] = part.at(-1)?.slice(0, to.columnNumber) || "";
  return part.join("\n").slice(from.columnNumber, from.columnNumber + 4096);
}

/** Where functions begin and end, near enough. @param {Location[]} locations @param {Location} start */
function edgesOfFunctions(locations, start) {
  /** @param {Location} location */
  const key = (location) => `${location.lineNumber}:${location.columnNumber}`;
  const topLevel = new Set(locationsFrom(start, undefined, true).map(key));
  const isEdge = (/** @type {Location | undefined} */ other) =>
    !other || other.type === "return" || topLevel.has(key(other));
  return locations.filter((location, i) => location.type === "return" || isEdge(locations[i - 1]));
}

/** @param {import("./stack.cjs").Script} script @param {string} scriptId */
function watchPlaces(script, scriptId) {
  for (const place of places) {
    const range = rangeOf(
      script,
      scriptId,
      place.file,
      place.first || place.start || 1,
      place.last || place.end || 1 << 30,
    );
    if (!range) continue;
    const lines = sourceLines(scriptId);
    const statement = place.start ? rangeOf(script, scriptId, place.file, place.start, place.end) : undefined;
    // The body of a callback is not the statement's own.
    const code = statement ? textBetween(lines, ...statement).replace(/(=>|\))\s*\{\s*\n[^]*/, "") : "";
    /** @type {Copy} */
    const copy = { place, script, lines, code, stops: [] };
    let locations = locationsFrom(...range);
    const isWhole = !place.last && !place.start;
    if (isWhole) locations = edgesOfFunctions(locations, range[0]);
    for (const location of locations) {
      const { file, line } = sourceOf(script, location.lineNumber, location.columnNumber);
      const isWithin = isWhole || (place.last ? place.first <= line && line <= place.last : inStatement(place, line));
      const isNew =
        isWhole ||
        timed ||
        inStatement(place, line) ||
        location.type === "return" ||
        line !== copy.stops.at(-1)?.line ||
        line === place.first;
      if (file === place.file && isWithin && isNew) copy.stops.push({ copy, location, line, number: 0 });
    }
    // A minified file has too many on one line, and a place without any could never be said to run.
    const count = copy.stops.filter((stop) => !place.start || inStatement(place, stop.line)).length;
    if (copy.stops.length > 1000 || (count === 0 && !isWhole)) continue;
    for (const stop of copy.stops) {
      stop.number = stops.push(stop) - 1;
      arm(stop);
    }
    log("seen", { place: place.index });
  }
}

/** @param {Place} place @param {number} line */
const inStatement = (place, line) => place.start <= line && line <= place.end;

/** @param {Stop} stop */
const isEnd = (stop) => stop.location.type === "return";

/** A function's first and last lines may hold code that is outside it. @param {Stop} stop */
function learnRole(stop) {
  const { place, script, lines } = stop.copy;
  const sites = callSites().filter((site) => scriptAt(site.getFileName() || "").file === script.file);
  const start = (sites[0] && framesAt(sites[0])[0].start) || 0;
  const isOutside = place.last ? start < place.first || start === 0 : !place.start && start === 0;
  stop.role = isOutside
    ? "outside"
    : place.start && start >= place.start && start > place.first && stop.line > start
      ? "callback"
      : "body";
  const from = {
    lineNumber: sites[0]?.getEnclosingLineNumber() - 1,
    columnNumber: sites[0]?.getEnclosingColumnNumber() - 1,
  };
  const isFirst = stop.role === "body" && (!place.last || !stop.copy.stops.some((other) => other.parameters));
  if (isFirst && start)
    stop.parameters = chainsOf(textBetween(lines, from, stop.location).replace(/(=>|\)\s*\{)[^]*/, ""));
}

/** @param {Place} place @param {string} op @param {string[]} values @param {() => object} [more] */
function logValues(place, op, values, more) {
  const wanted = afford(op + place.index, 24) || (holdsInput(values) && afford(`${op}${place.index} input`, 8));
  if (holdsInput(values)) afford("input seen", 0);
  if (wanted) logState(op, { place: place.index, values, ...more?.() });
  return wanted;
}

/** @param {Stop} stop @param {Scope} scope */
function begin(stop, scope) {
  const { copy } = stop;
  copy.place.ran = true;
  copy.chains ||= chainsOf(copy.code).slice(0, 64);
  /** @type {[string, Function][]} */
  const called = [];
  const used = copy.chains
    .filter((chain) => !chain.assigned)
    .map((chain) => {
      const [value, owner] = evaluate(chain, scope);
      if (typeof owner === "string") return owner;
      if (typeof value !== "function") return value;
      called.push([chain.text, value]);
      // A method uses its object, but a module's function does not use the module.
      return owner && !Object.hasOwn(owner, chain.steps.at(-1)?.[2] || "") ? owner : undefined;
    });
  const values = describe(used);
  for (const [name, value] of called) noteMock(name, value, values);
  /** @type {import("./stack.cjs").Frame[]} */
  let frames = [];
  if (logValues(copy.place, "statement", values, () => ({ stack: (frames = stack()) }))) {
    copy.place.running = stop;
    if (!explore && !timed && afford("exceptions", 4)) pauseOnExceptions(true);
    if (postponed) postponed.frames.push(...frames);
    else if (!timed) origin.enterWith(frames);
  }
}

/** @param {Place} place @param {unknown[]} made */
function finish(place, made) {
  if (origin.getStore()) origin.enterWith(undefined);
  if (place.running) logState("done", { place: place.index, values: describe(made) });
  const wasLast = place.running && !places.some((other) => other !== place && other.running);
  if (wasLast) pauseOnExceptions(false);
  place.running = undefined;
}

/** Sees whether a running statement itself, or the runtime at its call, threw for a value's type. @param {any} pause */
function threw(pause) {
  const [top] = ["TypeError", "ReferenceError"].includes(pause.data?.className) ? stack() : [];
  const broken = places.filter(
    (place) => place.running && top?.file === place.file && inStatement(place, top.line || 0),
  );
  for (const place of broken) {
    logState("broke", { place: place.index });
    place.running = undefined;
  }
  if (!isRunning() || !afford("exceptions seen", 16)) pauseOnExceptions(false);
}

/** @param {Stop} stop @param {Scope} scope */
const assignedValues = (stop, scope) =>
  (stop.copy.place.running &&
    stop.copy.chains?.filter((chain) => chain.assigned).map((chain) => evaluate(chain, scope)[0])) ||
  [];

/** Reports a breakpoint, and says whether to pause. @param {number} number @param {Scope} scope */
function hit(number, scope) {
  const stop = stops[number];
  const { place } = stop.copy;
  if (!stop.role) learnRole(stop);
  if (stop.role === "outside") return false;
  if (stop.parameters) {
    logValues(
      place,
      "call",
      describe(
        stop.parameters.map((chain) => evaluate(chain, scope)[0]),
        true,
      ),
    );
    place.ran ||= !place.start;
    noticeStandIns();
  }
  const isStatement = inStatement(place, stop.line) && stop.role === "body";
  const isReturn = isEnd(stop);
  // A function may end on the statement's line without having run it.
  const onlyEnds = isReturn && stop.copy.stops.some((other) => !isEnd(other) && inStatement(place, other.line));
  if (isStatement && !onlyEnds && (place.running === stop || !place.running)) begin(stop, scope);
  if (isStatement && isReturn && place.running && !explore) returning = stop;
  else if (!isStatement || isReturn) finish(place, assignedValues(stop, scope));
  if (!isStatement && place.last && !(isReturn && stop.line === place.last) && afford("line" + place.index, 200))
    log("line", { place: place.index, line: stop.line });
  if (!afford(stop, timed ? 30 : isStatement ? 300 : 100)) hot.add(stop);
  // V8 does not pause for an exception in a statement whose last condition was false.
  return (isStatement && catching) || returning !== undefined || hot.size > 0 || isDone();
}

/** Under a step every call is slow, so the report waits for the pause. There, the program's context is out of reach. @param {number} number @param {Scope} scope */
function postpone(number, scope) {
  postponed ??= { numbers: [], scope, frames: [] };
  postponed.numbers.push(number);
  if (!timed && inStatement(stops[number].copy.place, stops[number].line)) origin.enterWith(postponed.frames);
  return true;
}

/** Whether a timed run has shown all that it can. */
const isDone = () =>
  timed && (hot.size > 0 || (places.every((place) => place.ran) && (spent.has("input seen") || watch.input === "")));

/** Does what a condition cannot. @param {any} pause */
function pausedAtPlace(pause) {
  if (pause.data?.className) threw(pause);
  if (postponed) for (const number of postponed.numbers) hit(number, postponed.scope);
  postponed = undefined;
  const asked = returning !== undefined || hot.size > 0 || isDone();
  const reached = stops.filter((stop) => pause.hitBreakpoints?.includes(stop.id));
  // The condition could not report, as in a context of its own.
  for (const stop of asked ? [] : reached.filter((stop) => !stop.role)) {
    log("blind", { place: stop.copy.place.index });
    stop.copy.stops.forEach((other) => arm(other, false));
  }
  if (returning) finish(returning.copy.place, [valueOf(pause.callFrames[0].returnValue)]);
  returning = undefined;
  for (const { copy } of timed ? [] : hot) {
    finish(copy.place, []);
    // V8 optimises no function that has a breakpoint.
    for (const stop of copy.stops.filter(
      (stop) => stop.id && (copy.place.ran || !inStatement(copy.place, stop.line)),
    )) {
      arm(stop, false);
      removed.push(stop);
    }
  }
  if (!timed) hot.clear();
}

function lookAway() {
  for (const place of places.filter((place) => !place.ran)) log("blind", { place: place.index });
}

/** Starts the limits again, for a search's next request or try. */
function renew() {
  spent.clear();
  removed.splice(0).forEach((stop) => arm(stop));
  for (const place of places) place.running = undefined;
}

const isRunning = () => places.some((place) => place.running);

module.exports = { hit, isDone, isRunning, lookAway, pausedAtPlace, postpone, renew, watchPlaces };
