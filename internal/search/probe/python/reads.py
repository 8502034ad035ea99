"""Notes the routes, and what a handler reads of a request. The frameworks' files build on it."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

witness: "Any" = vars(sys)["_proofgate"]
# A framework reads these only when the application asks.
VISITORS_HEADERS = ("User-Agent", "Referer")
noted: "set[object]" = set()
# The length of the request's body, by which it is known when it is parsed.
body_length = [0]
watching_classes: "dict[tuple[type, str], type]" = {}


def begin_request(length: object) -> None:
    noted.clear()
    body_length[0] = int(str(length)) if str(length).isdigit() else 0


def note_route(methods: "list[str]", path: str, view: "Any") -> None:
    actions = getattr(view, "actions", {}).values()
    view = getattr(view, "view_class", None) or getattr(view, "cls", None) or view
    for _ in range(16):
        view = getattr(view, "__wrapped__", None) or getattr(view, "func", None) or view
    parts = [part for base in getattr(view, "__mro__", ()) for part in vars(base).values()] or [view]
    # A view set's extra actions have routes of their own.
    parts = [part for part in parts if not hasattr(part, "mapping") or getattr(part, "__name__", "") in actions]
    codes = [part.__code__ for part in parts if isinstance(part, type(note_route))]
    handlers = [{"file": code.co_filename, "line": code.co_firstlineno} for code in codes if "-packages/" not in code.co_filename]
    installed = "-packages/" in str(getattr(sys.modules.get(getattr(view, "__module__", "")), "__file__", ""))
    witness.note("route", {"methods": methods, "path": path, "handlers": handlers[:12], "installed": installed})


def note_read(where: str, name: "tuple[object, ...]" = (), *values: object) -> None:
    if (where, name, len(values)) not in noted and len(noted) < 200 and all(isinstance(part, str) for part in name):
        noted.add((where, name, len(values)))
        witness.note("read", {"in": where, "name": name, "values": [v for v in values if isinstance(v, (str, int, float))][:12]})


def watching(base: "Any", where: str) -> "Any":
    """A subclass of a mapping's class that notes the keys that are asked for."""

    def noting(name: str) -> "Callable[..., Any]":
        def method(self: "Any", *args: "Any", **named: "Any") -> "Any":
            key = args[0] if args else named.get("key")
            if where == "environ":
                if str(key).startswith("HTTP_"):
                    note_read("header", (str(key)[5:].replace("_", "-"),))
            elif isinstance(key, str) and key != "__debugger__" and (where not in ("header", "cookie") or key in VISITORS_HEADERS or witness.called_by_repository()):
                note_read(where, (*getattr(self, "_path", ()), key), *args[1:2], *[named[n] for n in named if n == "default"])
            return getattr(base, name)(self, *args, **named)

        return method

    def listing(name: str) -> "Callable[..., Any]":
        def method(self: "Any", *args: "Any", **named: "Any") -> "Any":
            if where in ("query", "form", "json", "field") and witness.called_by_repository():
                note_read(where)
            return getattr(base, name)(self, *args, **named)

        return method

    if (base, where) not in watching_classes:
        members = {name: noting(name) for name in ("__getitem__", "__contains__", "get", "getlist", "pop") if hasattr(base, name)}
        members.update({name: listing(name) for name in ("to_dict", "dict", "items", "keys") if hasattr(base, name)})
        slots = {} if base is dict else {"__slots__": ()}
        watching_classes[base, where] = type(base)(base.__name__, (base,), {**members, **slots, "_watching": True})
    return watching_classes[base, where]


def watch_mapping(mapping: "Any", where: str) -> "Any":
    if type(mapping) is dict:
        return watching(dict, where)(mapping) if witness.called_by_repository() else mapping
    if hasattr(mapping, "get") and not hasattr(type(mapping), "_watching"):
        try:
            mapping.__class__ = watching(type(mapping), where)
        except (TypeError, AttributeError):
            pass
    return mapping


def watch_request(request_class: "Any", parts: "dict[str, str]") -> None:
    """parts says which attribute of a request holds which part of it."""
    original = request_class.__getattribute__

    def attribute(self: "Any", name: str) -> "Any":
        where = parts.get(name)
        if where is None:
            return original(self, name)
        if where in ("body", "json", "file") and witness.called_by_repository():
            note_read(where)
        value = original(self, name)
        return value if where in ("body", "json") else watch_mapping(value, where)

    request_class.__getattribute__ = attribute


def watch_tree(value: "Any", path: "tuple[str, ...]") -> "Any":
    if type(value) is list:
        return [watch_tree(item, (*path, "[]")) for item in value]
    if type(value) is not dict:
        return value
    watched = watching(dict, "json")({key: watch_tree(item, (*path, key)) for key, item in value.items()})
    watched._path = path
    return watched


def watch_json(json: "Any") -> None:
    original = json.loads

    def loads(s: "Any", *args: "Any", **named: "Any") -> "Any":
        value = original(s, *args, **named)
        return watch_tree(value, ()) if len(s) == body_length[0] else value

    json.loads = loads


def before(owner: "Any", name: str, act: "Callable[..., None]") -> None:
    """Has act see the arguments of each call of a method. A fault of the probe never reaches the application."""
    original = getattr(owner, name)

    def look(*args: "Any") -> None:
        try:
            act(*args)
        except Exception as error:  # noqa: BLE001
            witness.note("plugin failed", repr(error))

    def method(*args: "Any", **named: "Any") -> "Any":
        look(*args)
        return original(*args, **named)

    async def coroutine(*args: "Any", **named: "Any") -> "Any":
        look(*args)
        return await original(*args, **named)

    is_coroutine = original.__code__.co_flags & coroutine.__code__.co_flags & 0x80
    setattr(owner, name, coroutine if is_coroutine else method)


listed: "set[int]" = set()


def is_new(application: object) -> bool:
    known = id(application) in listed
    listed.add(id(application))
    return not known


witness.on_import("json", watch_json)
