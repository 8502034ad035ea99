// Express 4 and 5. A router forgets the path that it was mounted at, so that is taken down as it happens.
"use strict";
const { around, noteRead, watch, witness } = require("./reads.cjs");

/** @type {WeakMap<object, {path?: unknown, app?: any, handlers?: {file: string, line: number}[]}>} */
const known = new WeakMap();
const listed = new WeakSet();

function callSite() {
  const frames = [...String(new Error().stack).matchAll(/(?:file:\/\/)?(\/[^\s()]+):(\d+):\d+/g)];
  const own = frames.find(([, file]) => !file.includes("/node_modules/") && !file.startsWith(__dirname));
  return own ? [{ file: decodeURIComponent(own[1]), line: Number(own[2]) }] : [];
}

/** @param {unknown} path @returns {string[]} */
function spellings(path) {
  if (Array.isArray(path)) return path.flatMap(spellings);
  if (!(path instanceof RegExp)) return [typeof path === "string" ? path : ""];
  let count = 0;
  return [path.source.replace(/\((?!\?[=!]).*?\)[?*+]?/g, () => `:part${count++}`).replace(/^\^|\\\/\?\$$|\$$|\\/g, "")];
}

/** @param {any} app */
const routerOf = (app) => (app.lazyrouter ? app._router : app.router);

/** @param {any} router @param {string} prefix @param {number} depth */
function listRoutes(router, prefix, depth) {
  for (const layer of depth < 16 ? (router?.stack ?? []) : []) {
    const { path, app, handlers } = known.get(layer) ?? {};
    for (const own of spellings(layer.route?.path ?? path)) {
      const whole = prefix.replace(/\/$/, "") + own;
      if (layer.route) {
        const methods = Object.keys(layer.route.methods);
        const all = methods.includes("_all") || methods.length > 8;
        witness().note("route", { methods: all ? ["GET", "POST"] : methods.map((name) => name.toUpperCase()), path: whole, handlers });
      } else if (app || layer.handle.stack) {
        listRoutes(app ? routerOf(app) : layer.handle, whole, depth + 1);
      } else if (own.length > 1 && layer.name !== "serveStatic") {
        witness().note("route", { methods: ["GET", "POST"], path: whole.replace(/\/?$/, "/"), handlers, guessed: true });
      }
    }
  }
}

/** @param {any} request */
function watchRequest(request) {
  /** @param {string} name @param {unknown} value */
  const set = (name, value) => Object.defineProperty(request, name, { value, writable: true, configurable: true, enumerable: true });
  for (const [name, where] of Object.entries({ query: "query", body: "posted", cookies: "cookie", files: "file" })) {
    if (request[name]) set(name, watch(request[name], where));
  }
  for (const name of ["file", "files"].filter((name) => !(name in request))) {
    Object.defineProperty(request, name, {
      configurable: true,
      get: () => (witness().calledByRepository() ? noteRead("file", []) : undefined),
      set(value) {
        set(name, value);
      },
    });
  }
}

/** @param {any} layer */
function watchLayers(layer) {
  const prototype = Object.getPrototypeOf(layer);
  if (listed.has(prototype)) return;
  listed.add(prototype);
  for (const name of ["handle_request", "handleRequest"]) {
    around(prototype, name, (self, [request], call) => {
      if (self.name !== "query" && self.name !== "expressInit") watchRequest(request);
      return call();
    });
  }
}

/** @param {any} exported */
function watchRouter(exported) {
  const methods = exported.use ? exported : exported.prototype;
  for (const name of methods?.use && methods.route ? ["use", "route"] : []) {
    around(methods, name, (router, [path], call) => {
      const from = router.stack.length;
      const result = call();
      for (const layer of router.stack.slice(from)) {
        known.set(layer, { path, handlers: callSite() });
        watchLayers(layer);
      }
      return result;
    });
  }
}

/** @param {any} application */
function watchApplication(application) {
  around(application, "use", (app, args, call) => {
    const result = call();
    const mounted = args.flat().find((handler) => handler?.handle && handler.set);
    const layer = routerOf(app).stack.at(-1);
    if (mounted) known.set(layer, { ...known.get(layer), app: mounted });
    return result;
  });
  around(application, "handle", (app, _, call) => {
    if (!app.parent && !listed.has(app)) {
      listed.add(app);
      listRoutes(routerOf(app), "", 0);
    }
    return call();
  });
}

module.exports = () => {
  witness().onLoad("/router/index.js", watchRouter);
  witness().onLoad("/express/lib/application.js", watchApplication);
  witness().onLoad("/express/lib/request.js", (request) => {
    for (const name of ["get", "header"]) {
      around(request, name, (_, [header], call) => {
        if (witness().calledByRepository()) noteRead("header", [String(header)]);
        return call();
      });
    }
  });
};
