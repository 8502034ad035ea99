// Source maps. Node's own class cannot go from a source to what was built of it.
"use strict";

const path = require("path");
const { readStart } = require("./journal.cjs");

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/** A column of the built file, and the source and line that it came from, all counted from 0. @typedef {[number, number, number]} Segment */
/** @typedef {{sources: string[], lines: () => Segment[][]}} SourceMap */

/** @param {string} url @param {string} base */
function pathOf(url, base) {
  const name = url.startsWith("file://") ? decodeURIComponent(url.slice(7).replace(/[?#].*/, "")) : url;
  return path.resolve(base, name.replace(/^webpack:\/\/[^/]*\//, ""));
}

/** @param {string} mappings @returns {Segment[][]} */
function decode(mappings) {
  const fields = [0, 0, 0, 0, 0];
  return mappings.split(";").map((line) => {
    fields[0] = 0;
    return line.split(",").flatMap((segment) => {
      let [field, value, shift] = [0, 0, 0];
      for (const character of segment) {
        const digit = DIGITS.indexOf(character);
        value |= (digit & 31) << shift;
        shift += 5;
        if (digit < 32) {
          fields[field++] += value & 1 ? -(value >>> 1) : value >>> 1;
          value = shift = 0;
        }
      }
      return field < 4 ? [] : [/** @type {Segment} */ ([fields[0], fields[1], fields[2]])];
    });
  });
}

/** @param {string} file the built one @param {string} url @returns {SourceMap | undefined} */
function readMap(file, url) {
  try {
    const inline = url.startsWith("data:");
    const location = inline ? file : pathOf(url, path.dirname(file));
    const map = JSON.parse(
      inline ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64").toString() : readStart(location, 1 << 27),
    );
    const base = pathOf(map.sourceRoot || ".", path.dirname(location));
    /** @type {Segment[][] | undefined} */
    let lines;
    return {
      sources: map.sources.map((/** @type {string} */ source) => pathOf(source || "", base)),
      lines: () => (lines ||= decode(map.mappings)),
    };
  } catch {
    return undefined;
  }
}

/** Lines and columns are counted from 0. @param {SourceMap} map @param {number} line @param {number} column */
function originOf(map, line, column) {
  const segments = map.lines()[line] || [];
  let [low, high] = [0, segments.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (segments[middle][0] <= column) low = middle;
    else high = middle;
  }
  return segments[low] && { file: map.sources[segments[low][1]], line: segments[low][2] };
}

module.exports = { originOf, pathOf, readMap };
