"""A help desk's small web tools, with one bug on purpose. Do not serve it anywhere."""

import hashlib
import sqlite3
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

TICKETS = sqlite3.connect(":memory:")
TICKETS.executescript("""
    CREATE TABLE tickets (owner, subject);
    INSERT INTO tickets VALUES ('ann', 'Printer jam'), ('bo', 'Lost badge');
""")


def lookup(host: str) -> str:
    return subprocess.getoutput(f"getent hosts {host}")


def tickets(owners: list[str]) -> str:
    marks = ", ".join("?" * len(owners))
    rows = TICKETS.execute(f"SELECT subject FROM tickets WHERE owner IN ({marks})", owners)
    return "\n".join(subject for (subject,) in rows)


class Desk(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        if url.path == "/lookup":
            self.answer(lookup(query.get("host", ["localhost"])[0]))
        elif url.path == "/tickets":
            self.answer(tickets(query.get("owner", ["ann"])))
        else:
            self.send_error(404)

    def answer(self, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.send_header("ETag", hashlib.md5(text.encode()).hexdigest())
        self.end_headers()
        self.wfile.write(text.encode())


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", 8000), Desk).serve_forever()
