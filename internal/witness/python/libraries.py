"""What to watch in the standard library and in well-known packages."""

import sys
from gc import get_referents

from .entries import accept, received
from .journal import TIMED, TYPE_CHECKING, quietly
from .later import call_later, set_timer, start_thread
from .native import Native
from .sinks import sink, spawned
from .stack import DEPENDENCY, REPOSITORY, hand_over, nearest
from .standins import enter_mock
from .values import MISSING, attribute, describe, text_of

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

# Sinks that are written in Python, by module and function: the kind, and the parameters that have the text.
PYTHON_SINKS: "dict[str, dict[str, tuple[str, str]]]" = {
    "re": {"_compile": ("regexp", "pattern")},
    "yaml": {"load": ("deserialise", "stream"), "load_all": ("deserialise", "stream")},
    "jsonpickle.unpickler": {"decode": ("deserialise", "string")},
    "dill._dill": {"loads": ("deserialise", "str")},
    "jinja2.environment": {"from_string": ("template", "source"), "compile_expression": ("template", "source")},
    "django.template.base": {"__init__": ("template", "template_string")},
    "mako.template": {"__init__": ("template", "text")},
    "tornado.template": {"__init__": ("template", "template_string")},
    "django.db.backends.utils": {"_execute": ("sql", "sql")},
    # These take a piece of a query, which runs later.
    "django.db.models.query": {"extra": ("sql", "where select order_by tables"), "raw": ("sql", "raw_query")},
    "django.db.models.expressions": {"__init__": ("sql", "sql")},
    "sqlalchemy.sql.elements": {"__init__": ("sql", "text")},
    "peewee": {"__init__": ("sql", "sql")},
    "sqlalchemy.engine.default": {"do_execute": ("sql", "statement")},
    "pymysql.cursors": {"execute": ("sql", "query")},
    "MySQLdb.cursors": {"execute": ("sql", "query")},
    "mysql.connector.cursor": {"execute": ("sql", "operation")},
    "mysql.connector.cursor_cext": {"execute": ("sql", "operation")},
    "psycopg.cursor": {"execute": ("sql", "query")},
    "psycopg.cursor_async": {"execute": ("sql", "query")},
    "asyncpg.connection": dict.fromkeys(("execute", "fetch", "fetchrow", "fetchval"), ("sql", "query")),
    "aiosqlite.core": {"execute": ("sql", "sql")},
    "xml.etree.ElementTree": {"XML": ("xml", "text")},
    "xml.dom.minidom": {"parseString": ("xml", "string")},
    "xml.dom.pulldom": {"parseString": ("xml", "string")},
    "xml.sax": {"parseString": ("xml", "string")},
    "requests.sessions": {"request": ("connect", "url")},
    "httpx._client": {"build_request": ("connect", "url")},
    "aiohttp.client": {"_request": ("connect", "str_or_url")},
    "werkzeug.utils": {"redirect": ("redirect", "location")},
    "django.http.response": {"__init__": ("redirect", "redirect_to"), "make_bytes": ("respond", "value")},
    "starlette.responses": {"__init__": ("redirect", "url"), "render": ("respond", "content")},
    "werkzeug.wrappers.response": {"set_data": ("respond", "value")},
    "socketserver": {"write": ("respond", "b")},
}

# Other functions whose start says something.
OBSERVERS: "dict[str, dict[str, Callable[[FrameType], None]]]" = {
    "threading": {"start": start_thread},
    "concurrent.futures.thread": {"__init__": lambda frame: hand_over(frame, "self")},
    "asyncio.base_events": {"create_task": lambda frame: hand_over(frame, "coro"), "call_later": call_later},
    "socket": {"accept": accept},
    "unittest.mock": {"__call__": enter_mock},
    "mock.mock": {"__call__": enter_mock},
}

# Sinks that are written in C, by module: the kind, and the functions or methods whose first argument has the text.
NATIVE_SINKS = {
    "_sqlite3": (
        "sql",
        [f"{owner}.execute{end}" for owner in ("Connection", "Cursor") for end in ("", "many", "script")],
    ),
    "psycopg2._psycopg": ("sql", ["cursor.execute", "cursor.executemany"]),
    "_pickle": ("deserialise", ["loads", "load"]),
    "lxml.etree": ("xml", ["fromstring", "XML", "parse"]),
}


def observer_of(module: str, function: str) -> "Callable[[FrameType], None] | None":
    if function not in PYTHON_SINKS.get(module, ()):
        return OBSERVERS.get(module, {}).get(function)
    kind, parameters = PYTHON_SINKS[module][function]

    def observe_call(frame: "FrameType") -> None:
        names = frame.f_locals
        safe_loader = module == "yaml" and any(
            word in repr(names.get("Loader")) for word in ("SafeLoader", "BaseLoader")
        )
        # Libraries compile patterns and their own templates all the time.
        incidental = (
            kind in ("regexp", "template")
            and nearest(frame.f_back, DEPENDENCY)[1] != REPOSITORY
            and (kind == "regexp" or names.get("origin"))
        )
        for value in () if safe_loader or incidental else map(names.get, parameters.split()):
            for text in describe([value]) if type(value) in (list, tuple, dict) else [value]:
                sink(frame, kind, f"{module}.{function}", text)

    return observe_call


def watch_native(module: "Any", kind: str, name: str) -> None:
    label = module.__name__.lstrip("_").partition("._")[0] + "." + name

    def before(frame: "FrameType", args: "tuple[object, ...]") -> None:
        texts = [text for text in map(text_of, args[:2]) if text is not None]
        sink(frame, kind, label, texts[0] if texts else "")

    owner, _, function = name.rpartition(".")
    # A type that is written in C takes no new attributes but through its dictionary.
    names = get_referents(vars(getattr(module, owner)))[0] if owner else vars(module)
    names[function] = Native(names[function], before)
    if not owner:
        names[function].__module__ = module.__name__


def after_receive(frame: "FrameType", method: "Any", args: "Any", result: "Any") -> None:
    if hasattr(method, "__self__"):
        received(frame, method.__self__, bytes(memoryview(args[0])[:result]) if isinstance(result, int) else result)


class ChildCreated:
    """Popen sets this attribute as soon as it knows its child."""

    def __get__(self, this: object, kind: "type | None" = None) -> object:
        return this is not None and vars(this).get("_child_created", False)

    def __set__(self, this: "Any", value: bool) -> None:
        vars(this)["_child_created"] = value
        if value:
            quietly(spawned, this.pid)


def watch_module(name: str, module: "Any") -> None:
    if name in NATIVE_SINKS:
        kind, functions = NATIVE_SINKS[name]
        for function in functions:
            if attribute(module, function.partition(".")[0]) is not MISSING:
                watch_native(module, kind, function)
        getattr(sys, "_clear_internal_caches" if sys.version_info >= (3, 13) else "_clear_type_cache")()
    elif name == "socket" and hasattr(module, "SocketIO"):
        for method in ("recv", "recv_into"):
            setattr(module.socket, method, Native(getattr(module.socket, method), None, after_receive))
    elif name == "time" and not TIMED:
        module.sleep = Native(module.sleep, lambda frame, args: set_timer(frame, args[0] if args else 0))
    elif name == "subprocess" and hasattr(module, "Popen"):
        module.Popen._child_created = ChildCreated()
