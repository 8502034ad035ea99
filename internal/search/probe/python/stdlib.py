"""http.server and wsgiref. They have no routes to list, and their handlers parse for themselves."""

from .reads import TYPE_CHECKING, begin_request, watch_mapping, witness

if TYPE_CHECKING:
    from typing import Any


def watch_parse_qs(module: "Any") -> None:
    original = module.parse_qs

    def parse_qs(*args: "Any", **named: "Any") -> "Any":
        return watch_mapping(original(*args, **named), "field")

    module.parse_qs = parse_qs


def watch_http_server(module: "Any") -> None:
    original = module.BaseHTTPRequestHandler.parse_request

    def parse_request(self: "Any") -> "Any":
        parsed = original(self)
        if parsed:
            begin_request(self.headers.get("Content-Length"))
            watch_mapping(self.headers, "header")
        return parsed

    module.BaseHTTPRequestHandler.parse_request = parse_request


witness.on_import("urllib.parse", watch_parse_qs)
witness.on_import("http.server", watch_http_server)
