// The sinks in well-known packages.
"use strict";

const { wrap } = require("./journal.cjs");
const { sink } = require("./sinks.cjs");
const { property } = require("./values.cjs");

/** The end of a package's file, the kind of sink, the way from its exports to some functions, and their names. */
const LIBRARIES = [
  ["/sqlite3/lib/sqlite3.js", "sql", "Database.prototype", "run get all each exec prepare"],
  ["/better-sqlite3/lib/database.js", "sql", "prototype", "prepare exec"],
  ["/mysql/lib/Connection.js", "sql", "prototype", "query"],
  ["/mysql/lib/Pool.js", "sql", "prototype", "query"],
  ["/mysql2/lib/connection.js", "sql", "prototype", "query execute"],
  ["/mysql2/lib/pool.js", "sql", "prototype", "query execute"],
  ["/pg/lib/client.js", "sql", "prototype", "query"],
  ["/pg-pool/index.js", "sql", "prototype", "query"],
  ["/sequelize/lib/sequelize.js", "sql", "prototype", "query"],
  // These take a piece of a query, which runs later.
  ["/sequelize/lib/sequelize.js", "sql", "", "literal"],
  ["/sequelize/lib/sequelize.js", "sql", "prototype", "literal"],
  ["/knex/lib/raw.js", "sql", "prototype", "set"],
  ["node:sqlite", "sql", "DatabaseSync.prototype", "prepare exec"],
  ["/ejs/lib/ejs.js", "template", "", "compile"],
  ["/ejs/lib/cjs/ejs.js", "template", "", "compile"],
  ["/pug/lib/index.js", "template", "", "compile"],
  ["/nunjucks/src/environment.js", "template", "Environment.prototype", "renderString"],
  ["/handlebars/lib/index.js", "template", "", "compile"],
  ["/dot/doT.js", "template", "", "template"],
  ["/node-serialize/lib/serialize.js", "deserialise", "", "unserialize"],
  ["/libxmljs/index.js", "xml", "", "parseXml parseXmlString"],
  ["/libxmljs/dist/lib/parse.js", "xml", "", "parseXml parseXmlAsync"],
  ["/libxmljs2/index.js", "xml", "", "parseXml parseXmlString"],
];

/** @param {string} file @param {any} exported */
function watchLibrary(file, exported) {
  for (const [suffix, kind, way, names] of LIBRARIES.filter(([suffix]) => file.endsWith(suffix))) {
    const owner = way.split(".").reduce((holder, name) => (name ? holder?.[name] : holder), exported);
    for (const name of names.split(" ")) {
      const call = `${suffix.split("/")[1] || suffix}.${name}`;
      wrap(owner, name, ([first]) =>
        sink(kind, call, (property(first, "sql") || property(first, "text"))?.value ?? first),
      );
    }
  }
}

module.exports = { watchLibrary };
