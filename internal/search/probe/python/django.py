"""Django, and its REST framework."""

import sys

from .reads import (
    TYPE_CHECKING,
    before,
    begin_request,
    is_new,
    note_read,
    note_route,
    watch_request,
    witness,
)

if TYPE_CHECKING:
    from typing import Any

CHANGING = ("post", "put", "patch", "delete")


def django_methods(view: "Any") -> "list[str]":
    owner = getattr(view, "view_class", None) or getattr(view, "cls", None)
    if owner is None:
        return ["GET", "POST"]
    return [name.upper() for name in getattr(view, "actions", None) or [n for n in ("get", *CHANGING) if hasattr(owner, n)]]


def list_django_routes(patterns: "Any", prefix: str) -> None:
    for entry in patterns:
        piece = str(entry.pattern)
        if type(entry.pattern).__name__ == "RegexPattern":
            form, names = sys.modules["django.utils.regex_helper"].normalize(piece)[0]
            piece = form % {name: "<" + name + ">" for name in names}
        if not hasattr(entry, "url_patterns"):
            if "<format>" not in piece and ":format>" not in piece:
                note_route(django_methods(entry.callback), prefix + piece, entry.callback)
        elif entry.app_name not in ("admin", "djdt"):
            list_django_routes(entry.url_patterns, prefix + piece)


def on_django_request(handler: "Any", request: "Any") -> None:
    begin_request(request.META.get("CONTENT_LENGTH"))
    if is_new(handler):
        list_django_routes(sys.modules["django.urls"].get_resolver().url_patterns, "/")


def watch_django(module: "Any") -> None:
    watch_request(module.HttpRequest, {
        "GET": "query", "POST": "form", "FILES": "file", "COOKIES": "cookie", "headers": "header", "body": "body", "read": "body",
        "META": "environ",
    })


def watch_django_handler(module: "Any") -> None:
    for name in ("get_response", "get_response_async"):
        if hasattr(module.BaseHandler, name):
            before(module.BaseHandler, name, on_django_request)


def typical(field: "Any") -> "list[object]":
    """Values that a form's or a serializer's field accepts."""
    kinds: dict[str, object] = {
        "Email": "user@example.com", "URL": "http://127.0.0.1/", "DateTime": "2024-01-02T03:04:05", "Date": "2024-01-02",
        "Time": "03:04", "Boolean": True,
        "Integer": getattr(field, "min_value", None) or 1, "Char": "a" * (getattr(field, "min_length", None) or 0),
        "IPAddress": "127.0.0.1", "UUID": "00000000-0000-4000-8000-000000000001",
    }
    choices = getattr(field, "_choices", ())
    listed = [choice[0] if isinstance(choice, (list, tuple)) else choice for choice in choices]
    return [choice for choice in listed if choice] or [value for kind, value in kinds.items() if kind in type(field).__name__][:1]


def on_form(form: "Any") -> None:
    if form.is_bound and not form.prefix:
        for name, field in form.fields.items():
            note_read("file" if hasattr(field, "allow_empty_file") else "posted", (name,), *typical(field))


def on_serializer_field(field: "Any", *_: object) -> None:
    path, at = [], field
    while getattr(at, "parent", None) is not None:
        path.append(at.field_name or "[]")
        at = at.parent
    note_read("file" if hasattr(field, "allow_empty_file") else "posted", tuple(reversed(path)), *typical(field))


witness.on_import("django.http.request", watch_django)
witness.on_import("django.core.handlers.base", watch_django_handler)
witness.on_import("django.forms.forms", lambda module: before(module.BaseForm, "full_clean", on_form))
witness.on_import("rest_framework.fields", lambda module: before(module.Field, "get_value", on_serializer_field))
witness.on_import("rest_framework.request", lambda module: watch_request(module.Request, {"data": "json"}))
