// Notes what a handler reads of a request. The frameworks' files build on it.
"use strict";

/**
 * @typedef {object} Witness
 * @property {(name: string, data: unknown) => void} note
 * @property {(suffix: string, act: (exports: any) => void) => void} onLoad
 * @property {() => boolean} calledByRepository
 */

/** @returns {Witness} */
const witness = () => /** @type {any} */ (globalThis)[Symbol.for("proofgate")];

const noted = new Set();
/** @type {WeakSet<object>} */
const watched = new WeakSet();
// The length of the request's body, by which it is known when it is parsed.
let bodyLength = 0;

/** @param {number} length */
function beginRequest(length) {
  noted.clear();
  bodyLength = length;
}

/** @param {string} text */
const isBody = (text) => text.length === bodyLength;

/** @param {string} where @param {string[]} name */
function noteRead(where, name) {
  const key = JSON.stringify([where, name]);
  if (!noted.has(key) && noted.size < 200) {
    noted.add(key);
    witness().note("read", { in: where, name });
  }
}

/**
 * Stands in for an object, and notes the keys that are asked of it at any depth.
 * @param {any} value @param {string} where @param {string[]} path @returns {any}
 */
function watch(value, where, path = []) {
  const isData = Array.isArray(value) || Object.prototype.toString.call(value) === "[object Object]";
  if (!isData || watched.has(value) || Object.isFrozen(value)) return value;
  /** @param {string | symbol} key */
  const asked = (key) => {
    if (typeof key !== "string" || key in Object.prototype || key === "toJSON" || key === "then") return undefined;
    if (Array.isArray(value)) return /^\d+$/.test(key) ? [...path, "[]"] : undefined;
    // An empty object stands where the type is not known, and the methods that are asked of it tell.
    if (path.length > 0 && Object.keys(value).length === 0 && (key in String.prototype || key in Array.prototype)) {
      if (!(key in String.prototype)) noteRead(where, [...path, "[]"]);
      return undefined;
    }
    if (where !== "header" || /^x-|^(referer|user-agent)$/.test(key) || witness().calledByRepository()) noteRead(where, [...path, key]);
    return [...path, key];
  };
  const proxy = new Proxy(value, {
    get(target, key) {
      const inner = asked(key);
      return inner && where !== "file" ? watch(target[key], where, inner) : target[key];
    },
    ownKeys(target) {
      if (path.length === 0 && where !== "header" && where !== "cookie") noteRead(where, []);
      return Reflect.ownKeys(target);
    },
    has(target, key) {
      asked(key);
      return key in target;
    },
  });
  watched.add(proxy);
  return proxy;
}

/**
 * Replaces a method with one that is handed the call to make.
 * @param {any} owner @param {string} name @param {(self: any, args: any[], call: () => any) => any} act
 */
function around(owner, name, act) {
  const original = owner[name];
  if (typeof original !== "function") return;
  owner[name] = new Proxy(original, { apply: (target, self, args) => act(self, args, () => Reflect.apply(target, self, args)) });
}

module.exports = { around, beginRequest, isBody, noteRead, watch, witness };
