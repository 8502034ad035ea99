"""Flask, and whatever else is built on Werkzeug's requests."""

from .reads import (
    TYPE_CHECKING,
    before,
    begin_request,
    is_new,
    note_route,
    watch_request,
    witness,
)

if TYPE_CHECKING:
    from typing import Any


def on_flask_request(app: "Any", environ: "Any", *_: object) -> None:
    begin_request(environ.get("CONTENT_LENGTH"))
    if is_new(app):
        for rule in app.url_map.iter_rules():
            if rule.endpoint.rpartition(".")[2] != "static":
                note_route(sorted(rule.methods or ()), environ.get("SCRIPT_NAME", "") + rule.rule, app.view_functions.get(rule.endpoint))


def watch_werkzeug(module: "Any") -> None:
    watch_request(module.Request, {
        "args": "query", "values": "query", "form": "form", "files": "file", "cookies": "cookie", "headers": "header",
        "json": "json", "get_json": "json", "data": "body", "get_data": "body", "stream": "body",
    })


witness.on_import("werkzeug.wrappers.request", watch_werkzeug)
witness.on_import("flask.app", lambda module: before(module.Flask, "wsgi_app", on_flask_request))
