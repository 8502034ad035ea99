// Wakes a dormant attack in a copy of a value. What others share stays as it is.
"use strict";
const { EventEmitter } = require("node:events");

/** @param {any} value @returns {any} */
function wake(value, room = 12) {
  if (typeof value === "string") return value.split("pgzzz").join("alert");
  if (Buffer.isBuffer(value)) return value.includes("pgzzz") ? Buffer.from(wake(value.toString("latin1")), "latin1") : value;
  // A request holds every input, and a reply must stay the one that is sent.
  if (typeof value !== "object" || !value || room <= 0 || value instanceof EventEmitter) return value;
  const isPlain = Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
  const members = value instanceof Map ? [...value] : Object.entries(value);
  const woken = members.map(([key, member]) => [key, wake(member, room - (isPlain ? 2 : 4))]);
  if (woken.every(([, member], i) => Object.is(member, members[i][1]))) return value;
  if (value instanceof Map) return new Map(woken.map(([key, member]) => [key, member]));
  return Object.assign(Array.isArray(value) ? [] : Object.create(Object.getPrototypeOf(value)), Object.fromEntries(woken));
}

module.exports = () => Object.defineProperty(globalThis, "proofgateWake", { value: wake });
