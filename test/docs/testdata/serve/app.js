// The server that docs/reproducers.md drafts a proof for. The page names line 12.
const fs = require("fs");
const http = require("http");
const path = require("path");

const root = path.join(__dirname, "public");

function send(request, response) {
  const url = new URL(request.url, "http://localhost");
  const name = url.searchParams.get("name");
  const file = path.join(root, name);
  fs.readFile(file, (error, data) => response.writeHead(error ? 404 : 200).end(data));
}

http.createServer(send).listen(3000);
