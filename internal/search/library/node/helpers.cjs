// What a call may need around it. A reproducer gets a copy of each function that it names, so none has a free variable.
"use strict";

/** @param {() => any} call */
async function show(call) {
  try {
    const result = await call();
    const shown = result?.pipe ? "a stream" : Buffer.isBuffer(result) ? String(result) : result;
    console.log("returned:", require("util").inspect(shown, { depth: 3 }));
    if (result?.pipe) result.on("data", (data = "") => console.log(String(data))).on("error", console.error);
  } catch (error) {
    console.log("failed:", String(error));
  }
}

/** @param {unknown[]} results */
function callback(...results) {
  if (results[0] instanceof Error) console.log("failed:", String(results[0]));
  else console.log("called back:", ...results.map((result) => (Buffer.isBuffer(result) ? String(result) : result)));
}

function folder() {
  require("fs").mkdirSync("ordinary", { recursive: true });
  require("fs").writeFileSync("ordinary/ordinary.txt", "ordinary");
  return require("path").resolve("ordinary");
}

/** @param {string} schema */
function database(schema) {
  const connection = new (require("node:sqlite").DatabaseSync)(":memory:");
  connection.exec(schema);
  return connection;
}

/** @param {string} text */
function bytesOf(text) {
  return Buffer.from(text);
}

/** @param {string} text */
function base64Of(text) {
  return Buffer.from(text).toString("base64");
}

/** @param {string | Buffer} content */
function streamOf(content) {
  return require("stream").Readable.from([content]);
}

/** @param {string | Buffer} content */
function fileOf(content) {
  require("fs").writeFileSync("proofgate-input", content);
  return "proofgate-input";
}

/** @param {string} name */
function tarOf(name) {
  const entry = (type = "0", body = "") => {
    const block = Buffer.alloc(512 + Math.ceil(body.length / 512) * 512, 0).fill("a", 0, 1);
    const size = body.length.toString(8).padStart(11, "0");
    block.write(`0000644\0${"0000000\0".repeat(2)}${size}\0${"0".repeat(11)}\0${" ".repeat(8)}${type}`, 100);
    block.write("ustar\x0000", 257);
    block.write(block.reduce((sum, byte) => sum + byte).toString(8).padStart(6, "0") + "\0", 148);
    return block.fill(body, 512, 512 + body.length);
  };
  // An entry of type L holds the name of the next, however long that is.
  return Buffer.concat([entry("L", name), entry("0", "ordinary"), Buffer.alloc(1024)]);
}

/** @param {string} name */
function zipOf(name) {
  const [local, central, end] = [30, 46, 22].map((size) => Buffer.alloc(size));
  local.writeUInt16LE(name.length, 26);
  central.writeUInt16LE(name.length, 28);
  end.writeUInt32LE(0x10001, 8);
  end.writeUInt32LE(46 + name.length, 12);
  end.writeUInt32LE(30 + name.length, 16);
  local.write("PK\x03\x04\x14");
  central.write("PK\x01\x02\x14\0\x14");
  end.write("PK\x05\x06");
  return Buffer.concat([local, Buffer.from(name), central, Buffer.from(name), end]);
}

/** @param {(req: any, res: any, next: () => void) => unknown} handler @param {string} path */
function request(handler, path) {
  return new Promise((resolve, reject) => {
    const http = require("http");
    const server = http.createServer(async (req, res) => {
      try {
        await handler(req, res, () => res.writeHead(404).end());
      } catch (error) {
        res.destroy();
        reject(error);
      }
    });
    server.unref().listen(0, "127.0.0.1", () => {
      const { port } = Object(server.address());
      const sent = http.get({ host: "127.0.0.1", port, path: encodeURI(path).replaceAll("%25", "%"), agent: false }, resolve);
      sent.on("error", reject).setTimeout(2000, () => sent.destroy());
    });
  });
}

/** @param {string} text */
function pumped(text) {
  const [prefix, pump, count, suffix] = JSON.parse(text);
  return prefix + pump.repeat(count) + suffix;
}

module.exports = { show, callback, folder, database, bytesOf, base64Of, streamOf, fileOf, tarOf, zipOf, request, pumped };
