"""Whose code a frame is, and stacks that go on into whatever started a thread or a task."""

import os
import sys

from .journal import HERE, TYPE_CHECKING, WATCH, read_start

if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

RUNTIME, DEPENDENCY, REPOSITORY, OWN = range(4)
START = os.getcwd()
LIBRARY = os.path.dirname(os.__file__) + "/"
HOME = os.path.dirname(HERE) + "/"
PLACE_FILES = {place[0] for place in WATCH["places"]}
PACKAGES = tuple(WATCH["packages"])
getframe = sys._getframe

sources: "dict[str, tuple[str, int]]" = {}
# The stacks that started threads, pools' work items and tasks, by the identity of these or of a task's frame.
origins: "dict[int, list[dict[str, object]]]" = {}


def source_of(name: str) -> "tuple[str, int]":
    """The path of a code object's file, or of the place's file that it is a copy of, and its owner."""
    known = sources.get(name)
    if known is None:
        if name.startswith("<") or (name.startswith(LIBRARY) and "-packages/" not in name):
            return name, RUNTIME
        is_plain = name.startswith("/") and "/." not in name and "//" not in name
        path = original(name if is_plain else os.path.normpath(os.path.join(START, name)))
        known = sources[name] = path, owner_of(path)
    return known


def original(path: str) -> str:
    name = path[path.rfind("/") :]
    for file in () if path in PLACE_FILES else PLACE_FILES:
        try:
            if file.endswith(name) and read_start(file, 1 << 22) == read_start(path, 1 << 22) != b"":
                return str(file)
        except OSError:
            pass
    return path


def owner_of(path: str) -> int:
    if path in WATCH["own"]:
        return OWN
    if path.startswith(HOME):
        return RUNTIME
    if path.startswith(PACKAGES):
        return REPOSITORY
    if "/site-packages/" in path or "/dist-packages/" in path:
        return DEPENDENCY
    if path.startswith(LIBRARY):
        return RUNTIME
    return REPOSITORY if path.startswith(WATCH["root"]) else DEPENDENCY


def locate(frame: "FrameType") -> "tuple[str, int]":
    name = frame.f_code.co_filename
    if (
        name in ("<string>", "<stdin>")
        and frame.f_globals.get("__name__") == "__main__"
        and "__file__" not in frame.f_globals
    ):
        return "<inline>", OWN
    return source_of(name)


def nearest(frame: "FrameType | None", least: int) -> "tuple[FrameType | None, int]":
    """The first frame, going outwards, whose owner is at least so near to the reproducer."""
    while frame is not None:
        owner = locate(frame)[1]
        if owner >= least:
            return frame, owner
        frame = frame.f_back
    return None, RUNTIME


def frame_fields(frame: "FrameType") -> "dict[str, object]":
    code = frame.f_code
    return {
        "file": locate(frame)[0],
        "line": frame.f_lineno or 0,
        "function": code.co_name,
        "start": code.co_firstlineno,
    }


def stack(frame: "FrameType | None") -> "list[dict[str, object]]":
    frames: list[dict[str, object]] = []
    while frame is not None and len(frames) < 96:
        code = frame.f_code
        outer = frame.f_back
        owner = locate(frame)[1]
        if owner != RUNTIME:
            frames.append(frame_fields(frame))
        # What merely runs an event loop or a server is not to blame for all that happens in it.
        if code.co_flags & 0x80 and not (outer and outer.f_code.co_flags & 0x380) and id(frame) in origins:
            return frames + origins[id(frame)]
        if owner == RUNTIME:
            if code.co_name == "finish_request" or (code.co_name == "_run" and code.co_filename.endswith("events.py")):
                break
            if code.co_varnames[:1] == ("self",):
                this = frame.f_locals.get("self")
                if code.co_name in ("run", "_bootstrap") and id(this) in origins:
                    return frames + origins[id(this)]
                frames += inheritor(this, code.co_name)
            elif code.co_filename == "<string>" and code.co_name != "<module>" and (outer and locate(outer)[1] == OWN):
                # Evaluated text that the script calls may have been made by anyone.
                break
        frame = outer
    return frames


def runtime_calls(frame: "FrameType | None") -> "list[str]":
    """The runtime's functions at the top of a stack."""
    names = []
    while frame is not None and locate(frame)[1] == RUNTIME:
        names.append(f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}")
        frame = frame.f_back
    return names


def inheritor(this: object, method: str) -> "list[dict[str, object]]":
    """An inherited method acts for the class that inherits it."""
    module = sys.modules.get(str(type(this).__module__))
    path, owner = source_of(getattr(module, "__dict__", {}).get("__file__") or "<")
    return [{"file": path, "function": type(this).__name__ + "." + method}] if owner == REPOSITORY else []


def hand_over(frame: "FrameType", argument: str) -> None:
    work: Any = frame.f_locals.get(argument)
    if len(origins) > 4096:
        del origins[next(iter(origins))]
    origins[id(getattr(work, "cr_frame", work))] = stack(frame.f_back)
