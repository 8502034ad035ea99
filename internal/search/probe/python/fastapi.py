"""FastAPI, which can describe its own inputs even where it serves no description, and Starlette."""

import sys

from .reads import (
    TYPE_CHECKING,
    before,
    begin_request,
    is_new,
    note_route,
    watch_mapping,
    watch_request,
    witness,
)

if TYPE_CHECKING:
    from typing import Any


def list_starlette_routes(routes: "Any", prefix: str) -> None:
    flatten = getattr(sys.modules.get("fastapi.routing"), "iter_route_contexts", list)
    for route in flatten(routes):
        if getattr(route, "routes", None):
            list_starlette_routes(route.routes, prefix + route.path)
        elif getattr(route, "endpoint", None) and not route.endpoint.__module__.startswith("fastapi."):
            note_route(sorted(getattr(route, "methods", None) or ("GET", "POST")), prefix + route.path, route.endpoint)
    for route in routes:
        if hasattr(route, "include_in_schema"):
            route.include_in_schema = True
    describe = getattr(sys.modules.get("fastapi.openapi.utils"), "get_openapi", None)
    if describe:
        witness.note("openapi", {**describe(title="app", version="1", routes=routes), "basePath": prefix})


def on_starlette_request(app: "Any", scope: "Any", *_: object) -> None:
    if scope["type"] == "http":
        begin_request(dict(scope["headers"]).get(b"content-length", b"0").decode())
        if is_new(app) and not scope.get("root_path"):
            list_starlette_routes(app.routes, "")


def watch_starlette(module: "Any") -> None:
    watch_request(module.Request, {
        "query_params": "query", "cookies": "cookie", "headers": "header", "json": "json", "body": "body", "stream": "body",
    })
    original = module.FormData.__init__

    def init(self: "Any", *args: "Any", **named: "Any") -> None:
        original(self, *args, **named)
        watch_mapping(self, "form")

    module.FormData.__init__ = init


witness.on_import("starlette.requests", watch_starlette)
witness.on_import("starlette.applications", lambda module: before(module.Starlette, "__call__", on_starlette_request))
