"""A bug for each oracle, on purpose. Do not use this code."""

import os
import re
import sqlite3
import urllib.request


def ping(host: str) -> str:
    return os.popen("echo pinging " + host).read()


def read(name: str) -> str:
    with open(os.path.join("pages", name)) as page:
        return page.read()


def save(name: str) -> str:
    open(os.path.join("pages", name), "w").close()
    return "saved"


def price(item: str) -> list[tuple[str]]:
    query = f"SELECT price FROM items WHERE listed AND name = '{item}'"
    return sqlite3.connect("shop.db").execute(query).fetchall()


def unlist(item: str) -> str:
    sqlite3.connect("shop.db").executescript(f"UPDATE items SET listed = 0 WHERE name = '{item}'")
    return "unlisted"


def account(token: str) -> str | None:
    return os.getenv("ACCOUNT") if "letmein".startswith(token) else "denied"


def preview(url: str) -> bytes:
    return bytes(urllib.request.urlopen(url).read())


def is_code(text: str) -> bool:
    return bool(re.match(r"(\w+-?)+$", text))


def quote(word: str) -> str:
    return '"' + word + '"'


def total(count: int) -> int:
    return 5 * count
