"""Values as text, without running any of the program's code."""

import sys
from _io import BytesIO, StringIO
from gc import get_referents
from posix import lstat

from .journal import INPUT, TYPE_CHECKING, WATCH, read_start

if TYPE_CHECKING:
    from typing import Any

MODULE, FUNCTION, METHOD = type(sys), type(read_start), type(read_start.__get__(0))
SLOT = type(vars(FUNCTION)["__globals__"])
OPAQUE = (type, MODULE, FUNCTION, METHOD, type(len), type(read_start.__code__), type(sys._getframe()), bool)
# These hold every input of a request, whichever of them a statement uses.
REQUESTS = ("Request", "RequestHandler", "LocalProxy")
MISSING = object()


def text_of(value: "Any") -> "str | None":
    kind = type(value)
    if issubclass(kind, str):
        text = str.__str__(value)
    elif issubclass(kind, (bytes, bytearray, memoryview)):
        text = str(memoryview(value).tobytes()[: 1 << 20], "utf-8", "replace")
    elif kind is BytesIO or kind is StringIO:
        return None if value.closed else text_of(value.getvalue())
    elif str(kind.__module__).partition(".")[0] == "pathlib":
        text = str(value)
    else:
        return None
    start = text.find(INPUT) - 1024 if INPUT and len(text) > 4096 else 0
    return text[max(start, 0) :][:4096]


def describe(values: "Any", requests: bool = True) -> "list[str]":
    found: dict[str, None] = {}
    for value in values:
        # Each item comes with the number of objects that it lies in.
        queue, limit = [(value, 0)], len(found) + 48
        for item, depth in queue:
            if len(found) >= limit:
                break
            kind, text = type(item), text_of(item)
            if text is not None:
                found[text] = None
            elif kind is int or kind is float:
                # An object's numbers are mostly times and handles, which differ from run to run.
                if depth == 0 and abs(item) < 1e100:
                    found[repr(item)] = None
            elif (
                len(queue) < 256 and not issubclass(kind, OPAQUE) and (requests or not kind.__name__.endswith(REQUESTS))
            ):
                queue += parts_of(item, depth)
    found.pop("", None)
    return list(found)


def parts_of(item: "Any", depth: int) -> "list[tuple[object, int]]":
    kind = type(item)
    if issubclass(kind, dict):
        return [(part, depth) for _, pair in zip(range(64), dict.items(item)) for part in pair]
    for container in (list, tuple, set, frozenset):
        if issubclass(kind, container):
            return [(part, depth) for _, part in zip(range(64), container.__iter__(item))]
    return [(part, depth + 1) for part in get_referents(item)[:32]] if depth < 3 else []


def holds_input(texts: "list[str]") -> bool:
    return bool(INPUT) and any(INPUT in text for text in texts)


def file_text(path: str) -> "list[str]":
    """The content of a small file. Reading a secret one would look like the effect."""
    if any(secret.rstrip("/").rpartition("/")[2] in path for secret in WATCH["secrets"]) or path.startswith("/proc/"):
        return []
    try:
        status = lstat(path)
        return describe([read_start(path, 1 << 16)]) if status.st_mode >> 12 == 8 and status.st_size <= 1 << 20 else []
    except (OSError, ValueError):
        return []


def class_attribute(kind: type, name: str) -> "Any":
    for base in kind.__mro__:
        if name in vars(base):
            return vars(base)[name]
    return MISSING


def attribute(owner: "Any", name: str) -> "Any":
    """An attribute that is stored, not computed."""
    if issubclass(type(owner), type):
        return class_attribute(owner, name)
    declared = class_attribute(type(owner), name)
    try:
        if type(declared) is SLOT:
            return declared.__get__(owner)
        stored = class_attribute(type(owner), "__dict__")
        if type(stored).__name__ in ("getset_descriptor", "member_descriptor"):
            return stored.__get__(owner).get(name, declared)
    except AttributeError:
        return MISSING
    return declared


def item_of(owner: "Any", key: "Any") -> "Any":
    if issubclass(type(owner), dict) and type(key) in (str, int, bytes):
        return dict.get(owner, key, MISSING)
    if type(owner) in (list, tuple) and type(key) is int and -len(owner) <= key < len(owner):
        return owner[key]
    return owner if type(owner) in (list, tuple, str, bytes, bytearray) else MISSING


def arguments_of(frame: "Any") -> "list[object]":
    code, names = frame.f_code, frame.f_locals
    count = code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & 4) + bool(code.co_flags & 8)
    return [names.get(name) for name in code.co_varnames[:count]]
