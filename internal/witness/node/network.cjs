// What servers receive, and where clients connect.
"use strict";

const { subscribe } = require("diagnostics_channel");
const net = require("net");
const { logEntry } = require("./entries.cjs");
const { explore, log, noticePollution, quietly, wrap } = require("./journal.cjs");
const { isRunning, renew } = require("./places.cjs");
const { connects, sink } = require("./sinks.cjs");
const { isRepository, origin, stack } = require("./stack.cjs");
const { describe, textOf } = require("./values.cjs");

/** The connections that the repository's code made. @type {WeakSet<object>} */
const clients = new WeakSet();
let serving = false;

function watchHTTP() {
  const { IncomingMessage, ServerResponse } = require("http");
  wrap(
    IncomingMessage.prototype,
    "push",
    ([data], request) => data && request.method && logEntry("socket", describe([data])),
  );
  wrap(
    ServerResponse.prototype,
    "setHeader",
    ([name, value]) => String(name).toLowerCase() === "location" && sink("redirect", "setHeader", value),
  );
  for (const name of ["write", "end"]) {
    wrap(
      ServerResponse.prototype,
      name,
      ([data]) => (isRunning() || origin.getStore()?.length) && sink("respond", "ServerResponse." + name, data),
    );
  }
  // The runner may read the log as soon as it has the reply.
  wrap(ServerResponse.prototype, "writeHead", (args) => {
    noticePollution();
    sink("redirect", "writeHead", args.at(-1)?.Location ?? args.at(-1)?.location);
  });
}

/** @param {string} channel @param {(message: any) => void} observe */
const hear = (channel, observe) => subscribe(channel, (message) => void quietly(() => observe(message)));

function watchNetwork() {
  wrap(net.Server.prototype, "listen", () => log("serving"));
  wrap(net.Socket.prototype, "push", ([data], socket) => {
    if (data && (socket.server || clients.has(socket)) && socket.remotePort) logEntry("socket", describe([data]));
  });
  // The parser of HTTP reads past the socket's stream.
  hear("http.server.request.start", ({ request }) => {
    if (!serving) watchHTTP();
    serving = true;
    if (explore) renew();
    logEntry("socket", describe([request.url, request.rawHeaders]));
  });
  hear("http.client.request.start", ({ request }) =>
    sink("connect", "http.request", `${request.protocol}//${request.host}${request.path}`),
  );
  hear("worker_threads", () => sink("program", "Worker", "node"));
  wrap(net.Socket.prototype, "connect", (args, socket) => {
    const [target, host] = args.flat();
    const port = target?.port ?? target;
    if (typeof port !== "object")
      connects("net.connect", `${textOf(target.host ?? host) || "localhost"}:${port}`, port);
    if (stack().some(isRepository)) clients.add(socket);
  });
  // By the time that fetch connects, its caller is off the stack.
  wrap(globalThis, "fetch", ([resource]) => {
    const address = textOf(resource) ?? textOf(resource?.url) ?? "";
    connects("fetch", address, URL.canParse(address) && new URL(address).port);
  });
}

module.exports = { watchNetwork };
