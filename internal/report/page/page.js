"use strict";

/**
 * The types of html.go.
 * @typedef {{label: string, lines: string[], code?: boolean, paste?: boolean}} Fact
 * @typedef {{cells: string[], output?: Fact[]}} Attempt
 * @typedef {{title: string, attack?: Fact[], trust?: Fact[], attempts?: Attempt[]}} Side
 * @typedef {{firstLine: number, lines: string[] | null}} Excerpt
 * @typedef {{rule: string, findingId: string, message: string, waiver?: string}} Violation
 * @typedef {{title: string, lines: string[], code?: string[]}} Note
 * @typedef {{provenance: string, error?: string, lead?: string, ladder: string[], violations?: Violation[],
 *   notes: Note[]}} Run
 * @typedef {{id: string, title: string, severity: string, verdict: string, outcome: string, change?: string,
 *   fires?: boolean, blocks?: boolean, place?: string, line?: number, endLine?: number, reached?: string[],
 *   fold?: string, summary?: Fact[], claim?: Fact[], excerpt?: Excerpt, comparison?: string[][], sides?: Side[],
 *   advice?: Fact[]}} Finding
 * @typedef {Node | string | undefined | false} Child
 */

const ROWS_AT_ONCE = 500;
const LINES_AT_ONCE = 50;
const FILTERS = /** @type {const} */ ([
  ["verdict", ["VERIFIED", "REFUTED", "UNVERIFIED"]],
  ["severity", ["critical", "high", "medium", "low", "info"]],
]);

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const [run, ...findings] = /** @type {[Run, ...Finding[]]} */ (
  (byId("data").textContent ?? "").trim().split("\n").map((line) => JSON.parse(line))
);
const findingsById = new Map(findings.map((finding) => [finding.id, finding]));
let matching = findings;
/** The folds that the reader has opened. @type {Set<string>} */
const unfolded = new Set();

/** Shows control characters and direction overrides, which could disguise text. @param {string} text */
function visible(text) {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
}

/**
 * Makes an element. Strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...Child} children
 */
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) {
    if (child) element.append(typeof child === "string" ? visible(child) : child);
  }
  return element;
}

/** @param {string} text */
function copyable(text) {
  const code = el("pre", "", text);
  const button = el("button", "", "Copy");
  button.onclick = async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  };
  return el("div", "copyable", code, button);
}

/** Sets what stands between backticks as code, where no attack can be quoted. @param {string} label @param {string} text */
function sentence(label, text) {
  const parts = text.split("`");
  if (parts.length % 2 === 0 || (label !== "Next" && label !== "Reach")) return el("p", "", text);
  return el("p", "", ...parts.map((part, index) => (index % 2 === 1 ? el("code", "", part) : part)));
}

/** @param {Fact[] | undefined} facts */
function factList(facts) {
  return facts && el("dl", "", ...facts.flatMap(({ label, lines, code, paste }) => {
    if (!code) return [el("dt", "", label), el("dd", "", ...lines.map((line) => sentence(label, line)))];
    const text = lines.join("\n");
    return [el("dt", "", label), el("dd", "", paste ? copyable(text) : el("pre", "", text))];
  }));
}

/** @param {string} title @param {...Child} content */
function block(title, ...content) {
  return content.some(Boolean) && el("section", "", el("h3", "", title), ...content);
}

/** @param {Finding} finding */
function ladder({ reached = [] }) {
  const top = run.ladder.indexOf(reached[reached.length - 1]);
  return el("ol", "ladder", ...run.ladder.map((state, rung) => {
    const standing = reached.includes(state) ? "reached" : rung < top ? "skipped" : "not reached";
    const name = state[0] + state.slice(1).toLowerCase().replaceAll("_", " ");
    const item = el("li", standing.replace(" ", "-"), name);
    item.title = item.ariaLabel = `${state}: ${standing}`;
    if (rung === top) item.ariaCurrent = "step";
    return item;
  }));
}

/** @param {Finding} finding */
function source({ excerpt, line = 0, endLine = 0 }) {
  if (!excerpt?.lines) return undefined;
  return el("pre", "source", ...excerpt.lines.map((text, offset) => {
    const number = excerpt.firstLine + offset;
    const row = el("span", line <= number && number <= Math.max(line, endLine) ? "marked" : "", text.trimEnd());
    row.dataset.line = String(number);
    return row;
  }));
}

/** @param {string[][] | undefined} rows */
function comparison(rows) {
  return rows && el("table", "",
    el("tr", "", el("td", ""), el("th", "", "Base"), el("th", "", "Head")),
    ...rows.map(([name, base, head]) =>
      el("tr", base === head ? "" : "differs", el("th", "", name), el("td", "", base), el("td", "", head))));
}

/** @param {string} answer */
const answerTone = (answer) => (answer === "fired" || answer === "not-fired" ? answer : "inconclusive");

/** @param {Attempt[] | undefined} attempts */
function attemptList(attempts) {
  if (!attempts) return undefined;
  const dots = attempts.map(({ cells: [name, answer] }) => {
    const dot = el("span", "dot " + answerTone(answer));
    dot.title = `${name}: ${answer}`;
    return dot;
  });
  return el("details", "attempts",
    el("summary", "", `Every run (${attempts.length}) `, ...dots),
    ...attempts.map(({ cells: [name, answer, ended, time, reason], output }) => el("div", "attempt",
      el("p", "", el("b", "", name), " ", el("span", "badge " + answerTone(answer), answer), el("span", "soft", ` ${ended}, ${time}`)),
      el("p", "", reason),
      factList(output))));
}

/** @param {Finding} finding */
function evidence(finding) {
  const sides = (finding.sides ?? []).map((side) =>
    block(side.title, el("div", "columns", factList(side.attack), factList(side.trust)), attemptList(side.attempts)));
  // The base stands to the left of the head, as in a diff.
  if (finding.comparison) [sides[0], sides[1]] = [sides[1], sides[0]];
  const claim = [{ label: "Id", lines: [finding.id] }, ...(finding.claim ?? [])];
  return el("div", "body",
    factList(finding.summary),
    block("What to do", factList(finding.advice)),
    el("div", "columns", block("Finding", factList(claim)), block("Source", source(finding))),
    block("Base beside head", comparison(finding.comparison)),
    el("div", "columns", ...sides),
    finding.sides && ladder(finding));
}

/** A finding's evidence is built when it is first opened. @param {Finding} finding */
function findingRow(finding) {
  const tone = finding.fires ? "fires" : finding.verdict === "REFUTED" ? "refuted" : "unverified";
  const row = el("details", `finding ${tone}${finding.blocks ? " blocks" : ""}`, el("summary", "",
    el("span", "badge", finding.verdict),
    el("span", "severity-" + finding.severity, finding.severity),
    el("span", "name", el("span", "title", finding.title), finding.change && el("span", "change", finding.change)),
    el("span", "place", ...(finding.place ?? "").split(/(?<=\/)/).flatMap((part) => [part, el("wbr", "")])),
    el("span", "outcome", finding.outcome)));
  row.addEventListener("toggle", () => row.append(evidence(finding)), { once: true });
  return row;
}

/** Lists the matching findings up to a count. @param {number} count */
function listUpTo(count) {
  const list = byId("list");
  const rows = document.createDocumentFragment();
  for (const finding of matching.slice(list.childElementCount, count)) rows.append(findingRow(finding));
  list.append(rows);
  const left = matching.length - list.childElementCount;
  byId("more").hidden = left <= 0;
  byId("more").textContent = `Show more (${left} left)`;
}

function applyFilters() {
  const words = searchBox.value.toLowerCase().split(/\s+/).filter(Boolean);
  matching = findings;
  for (const [field] of FILTERS) {
    const chosen = [...byId(field).querySelectorAll("input")].filter((box) => box.checked).map((box) => box.value);
    if (chosen.length > 0) matching = matching.filter((finding) => chosen.includes(finding[field]));
  }
  for (const word of words) {
    matching = matching.filter(({ id, title, place = "" }) => `${id} ${title} ${place}`.toLowerCase().includes(word));
  }
  // A filter looks in the folds too.
  const isFiltered = matching !== findings;
  if (!isFiltered) matching = findings.filter(({ fold }) => !fold || unfolded.has(fold));
  byId("folds").hidden = isFiltered;
  byId("count").textContent = matching.length === findings.length ? `${findings.length}` : `${matching.length} of ${findings.length}`;
  byId("list").replaceChildren();
  listUpTo(ROWS_AT_ONCE);
  byId("list").hidden = matching.length === 0 && !isFiltered;
  if (matching.length === 0) byId("list").append(el("p", "soft", "No finding matches these filters."));
}

/** @param {string} fold */
function foldButton(fold) {
  const count = findings.filter((finding) => finding.fold === fold).length;
  const button = el("button", "", el("b", "", String(count)), " " + fold);
  button.ariaExpanded = String(unfolded.has(fold));
  button.onclick = () => {
    if (!unfolded.delete(fold)) unfolded.add(fold);
    button.ariaExpanded = String(unfolded.has(fold));
    applyFilters();
  };
  return button;
}

function showFolds() {
  byId("folds").replaceChildren(...[...new Set(findings.flatMap(({ fold }) => fold ?? []))].map(foldButton));
}

/** @param {number} index */
const rowAt = (index) => /** @type {HTMLDetailsElement | undefined} */ (byId("list").children[index]);

/** @param {number} index */
function focusRow(index) {
  if (index >= byId("list").childElementCount) listUpTo(index + ROWS_AT_ONCE);
  rowAt(index)?.querySelector("summary")?.focus();
}

/** Opens the finding that an address names. @param {{hash: string}} address */
function follow(address) {
  const finding = findingsById.get(new URLSearchParams(address.hash.slice(1)).get("id") ?? "");
  if (!finding) return;
  if (!matching.includes(finding)) {
    for (const box of byId("findings").querySelectorAll("input")) box.checked = false;
    searchBox.value = "";
    if (finding.fold) unfolded.add(finding.fold);
    showFolds();
    applyFilters();
  }
  const index = matching.indexOf(finding);
  focusRow(index);
  rowAt(index)?.toggleAttribute("open", true);
  rowAt(index)?.scrollIntoView();
}

/**
 * A titled list that shows its items a part at a time.
 * @template Item
 * @param {string} title
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} render
 */
function longList(title, items, render) {
  const list = el("ul", "card", ...items.slice(0, LINES_AT_ONCE).map(render));
  const more = el("button", "", "Show more");
  more.hidden = items.length <= LINES_AT_ONCE;
  more.onclick = () => {
    list.append(...items.slice(list.childElementCount, list.childElementCount + ROWS_AT_ONCE).map(render));
    more.hidden = list.childElementCount === items.length;
  };
  return el("section", "", el("h2", "", title), list, more);
}

/** @param {Violation} violation */
function violationItem({ rule, findingId, message, waiver }) {
  /** @type {Child} */
  let subject = !message.includes(findingId) && findingId;
  if (findingsById.has(findingId)) {
    const link = el("a", "", findingId);
    link.href = "#" + new URLSearchParams({ id: findingId });
    link.onclick = () => follow(link);
    subject = link;
  }
  const rest = subject && message.startsWith(findingId) ? message.slice(findingId.length) : (subject ? ": " : "") + message;
  return el("li", "violation", el("span", "badge " + (rule === "inconclusive" ? rule : "fail"), rule), subject, rest,
    waiver && el("details", "", el("summary", "", "To accept the risk, add this to the policy's waivers"), copyable(waiver)));
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.target === searchBox || event.ctrlKey || event.metaKey || event.altKey) return;
  const current = [...byId("list").children].findIndex((row) => row.contains(document.activeElement));
  if (event.key === "/") searchBox.focus();
  else if (event.key === "j") focusRow(current + 1);
  else if (event.key === "k") focusRow(Math.max(current - 1, 0));
  else return;
  event.preventDefault();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

function showFindings() {
  for (const [field, values] of FILTERS) {
    for (const value of values) {
      const count = findings.filter((finding) => finding[field] === value).length;
      const box = Object.assign(el("input", ""), { type: "checkbox", value });
      if (count > 0) byId(field).append(el("label", "", box, value.toLowerCase(), el("span", "soft", String(count))));
    }
  }
  byId("findings").hidden = false;
  byId("findings").addEventListener("input", applyFilters);
  byId("more").onclick = () => focusRow(byId("list").childElementCount);
  addEventListener("keydown", onKey);
  addEventListener("hashchange", () => follow(location));
  byId("lead").append(run.lead ?? "");
  showFolds();
  applyFilters();
  if (matching[0]?.blocks || matching[0]?.fires || matching.length === 1) rowAt(0)?.toggleAttribute("open", true);
  follow(location);
}

byId("provenance").append(visible(run.provenance));
byId("theme").onclick = switchTheme;
if (run.error) byId("problems").append(longList("Error", [run.error], (text) => el("li", "", el("pre", "", text))));
if (run.violations) byId("problems").append(longList("Violations", run.violations, violationItem));
for (const { title, lines, code } of run.notes) {
  const section = longList(title, lines, (line) => el("li", "", line));
  if (code) section.querySelector("ul")?.append(el("li", "", copyable(code.join("\n"))));
  byId("notes").append(section);
}
if (findings.length > 0) showFindings();
