"""Makes the tries of a plan one after another, and appends a line about each to the plan's report."""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import io
import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

MAX_TEXT = 16384
MAX_MEMBERS = 800


def signature_of(path: list[str], target: Any) -> dict[str, Any]:
    try:
        listed = list(inspect.signature(target).parameters.values())
    except (TypeError, ValueError):
        listed = [inspect.Parameter("args", inspect.Parameter.VAR_POSITIONAL)]
    params = [
        {
            "name": p.name,
            "type": type_of(p),
            "optional": p.default is not p.empty,
            "keyword": p.kind is p.KEYWORD_ONLY,
            "default": p.default if isinstance(p.default, str) else "",
        }
        for p in listed
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    variadic = any(p.kind is p.VAR_POSITIONAL for p in listed)
    return {"path": path, "name": str(getattr(target, "__name__", "")), "params": params, "variadic": variadic}


def type_of(param: inspect.Parameter) -> str:
    if param.annotation is not param.empty:
        return param.annotation.__name__ if type(param.annotation) is type else str(param.annotation)
    return "" if param.default is param.empty or param.default is None else type(param.default).__name__


def public(owner: Any, packages: set[str]) -> Iterator[tuple[str, Any]]:
    """What __all__ lists, or else the names with no underscore in front that the library itself defines."""
    listed = getattr(owner, "__all__", None) if inspect.ismodule(owner) else None
    for name in listed or [name for name in dir(owner) if not name.startswith("_")]:
        with contextlib.suppress(Exception):
            value = getattr(owner, name)
            if listed or str(value.__module__).partition(".")[0] in packages:
                yield name, value


def describe(root: Any, depth: int, packages: set[str]) -> list[dict[str, Any]]:
    members = []
    queue: list[tuple[list[str], Any]] = [([], root)]
    for path, value in queue:
        if callable(value):
            members.append(signature_of(path, value))
        if len(path) < depth and len(queue) < MAX_MEMBERS and not inspect.isroutine(value):
            for name, member in public(value, packages):
                # A plain method needs an instance, which calling the class gives.
                if not (inspect.isclass(value) and inspect.isfunction(inspect.getattr_static(value, name, None))):
                    queue.append(([*path, name], member))
    return members


def main() -> None:
    with open(sys.argv.pop()) as file:
        plan = json.load(file)
    root, text = os.getcwd(), io.StringIO()
    sys.path.insert(0, root)
    batch = importlib.import_module("proofgate_calls")
    witness = getattr(sys, "_proofgate", None)
    packages = {name.partition(".")[0] for name in batch.MODULES}
    loaded = []
    for name in batch.MODULES:
        try:
            loaded.append(importlib.import_module(name))
        except BaseException as error:  # noqa: BLE001
            print("failed:", repr(error), file=text)
            loaded.append(type(sys)(name))
    for index, attempt in enumerate(plan["tries"]):
        if witness:
            witness.begin(str(index))
        start, result = time.process_time(), None
        module, call = batch.CALLS[attempt["call"]]
        with contextlib.redirect_stdout(text), contextlib.suppress(SystemExit):
            result = batch.show(functools.partial(call, loaded[module], attempt["input"]))
        line = {"text": text.getvalue()[:MAX_TEXT], "cpu": round(1000 * (time.process_time() - start)), "like": index}
        with open(plan["report"], "a") as report:
            print(json.dumps({**line, "members": describe(result, plan["depth"], packages)}), file=report)
        text = io.StringIO()
        os.chdir(root)
    os._exit(0)


main()
