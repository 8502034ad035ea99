// node:http. It has no routes to list, and its handlers parse for themselves.
"use strict";
const { around, beginRequest, isBody, noteRead, watch, witness } = require("./reads.cjs");

module.exports = () => {
  around(require("node:http").Server.prototype, "emit", (_, [event, request], call) => {
    if (event === "request") {
      beginRequest(Number(request.headers["content-length"] ?? 0));
      request.headers = watch(request.headers, "header");
    }
    return call();
  });
  for (const name of ["get", "getAll", "has"]) {
    around(URLSearchParams.prototype, name, (_, [key], call) => {
      if (witness().calledByRepository()) noteRead("field", [String(key)]);
      return call();
    });
  }
  around(require("node:querystring"), "parse", (_, __, call) => (witness().calledByRepository() ? watch(call(), "field") : call()));
  around(require("node:url"), "parse", (_, __, call) => {
    const parsed = call();
    if (witness().calledByRepository()) parsed.query = watch(parsed.query, "query");
    return parsed;
  });
  around(JSON, "parse", (_, [text], call) => (isBody(String(text)) && witness().calledByRepository() ? watch(call(), "json") : call()));
  require("node:module").syncBuiltinESMExports();
};
