"""The reproducer's functions that the repository's code calls, in place of others or because it was passed them."""

import sys

from .journal import TYPE_CHECKING, afford, log, spent
from .native import Native
from .stack import OWN, REPOSITORY, nearest, source_of, stack
from .values import (
    FUNCTION,
    METHOD,
    MISSING,
    MODULE,
    arguments_of,
    attribute,
    class_attribute,
    describe,
)

if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

# The attributes and strings that the reproducer's code mentions, as it must to replace something.
own_names: "set[str]" = set()
# What those names stood for in each of the repository's modules when it had loaded.
origins_of_names: "dict[tuple[str, str], str]" = {}


def note_names(code: "CodeType") -> None:
    own_names.update(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, str):
            own_names.update(constant.split(".")[-2:])
        elif isinstance(constant, tuple):  # The names of keyword arguments, or a dictionary's keys.
            own_names.update(name for name in constant if isinstance(name, str))
        elif isinstance(constant, type(code)):
            note_names(constant)


def note_origins(module: str, names: "dict[str, Any]") -> None:
    for name in own_names.intersection(names):
        if type(names[name]) in (FUNCTION, type(len), type):
            origins_of_names[module, name] = f"{names[name].__module__}.{names[name].__name__}"


def enter_own(frame: "FrameType") -> None:
    if frame.f_code.co_flags & 1:
        stand_in(frame, arguments_of(frame)[:1] if frame.f_code.co_varnames[:1] == ("self",) else [])
    else:
        note_names(frame.f_code)


def enter_mock(frame: "FrameType") -> None:
    mocks = arguments_of(frame)[:1]
    while mocks[-1] not in (None, MISSING) and len(mocks) < 8:
        mocks.append(attribute(mocks[-1], "_mock_new_parent"))
    stand_in(frame, mocks[:-1])


def stand_in(frame: "FrameType", objects: "list[object]") -> None:
    """Logs a call from the repository: as a stand-in's if it found the function where something else belongs."""
    nearest_caller, owner = nearest(frame.f_back, REPOSITORY)
    if nearest_caller is None or owner != REPOSITORY:
        return None

    def is_called(value: "Any") -> bool:
        if type(value) in (METHOD, staticmethod, classmethod):
            value = value.__func__
        if type(value) is FUNCTION and value.__code__ is frame.f_code:
            return True
        return any(value is one or (type(value) is FUNCTION and attribute(value, "mock") is one) for one in objects)

    def log_call(op: str, name: object, caller: "FrameType", kind: str = "") -> None:
        spent["stood in"] = 1
        log(op, call=name, kind=kind, stack=stack(caller), values=describe(arguments_of(frame)[bool(objects) :]))

    caller = frame.f_back
    # An autospecced mock, or a decorator, puts a frame between.
    for _ in range(3):
        if caller is None or not afford(("stand-in", frame.f_code.co_firstlineno, caller.f_lineno), 4):
            return None
        for name, value in replaceable(caller):
            if is_called(value):
                return log_call("standin", origins_of_names.get((str(caller.f_globals.get("__name__")), name), name), caller)
        if caller is nearest_caller:
            break
        caller = caller.f_back
    names = [name for name, value in nearest_caller.f_locals.items() if is_called(value)]
    names += [name for name in [attribute(mock, "_mock_new_name") for mock in objects] if type(name) is str and name]
    kind = "override" if objects and overrides(objects[0], frame.f_code.co_name) else ""
    return log_call("handed", [*names, frame.f_code.co_name][0], nearest_caller, kind)


def replaceable(caller: "FrameType") -> "list[tuple[str, object]]":
    """What a frame's code finds by name in modules and classes, but not what it was passed."""
    names = caller.f_code.co_names
    wanted = [name for name in names if name in own_names]
    found = [(name, caller.f_globals.get(name, caller.f_builtins.get(name))) for name in wanted]
    holders = [caller.f_globals.get(name) for name in names] + list(caller.f_locals.values())[:32]
    for holder in holders:
        if type(holder) is MODULE and len(holders) < 256:
            holders += [
                inner for inner in map(vars(holder).get, names) if type(inner) is MODULE and inner not in holders
            ]
        kind: type = holder if issubclass(type(holder), type) else type(holder)  # type: ignore[assignment]
        home = getattr(sys.modules.get(str(kind.__module__)), "__dict__", {}).get("__file__")
        is_module = kind is MODULE or (holder is not None and any(sys.modules.get(name) is holder for name in wanted))
        if is_module:
            home = attribute(holder, "__name__") if kind is MODULE else ""
            found += [
                (origins_of_names.get((home, name), f"{home}.{name}".lstrip(".")), attribute(holder, name))
                for name in wanted
            ]
        if is_module or kind.__module__ in ("__main__", "unittest.mock") or (home and source_of(home)[1] == OWN):
            continue
        # An object's field is meant to be set. Its method is not.
        found += [(name, attribute(holder, name)) for name in wanted if callable(class_attribute(kind, name))]
    return found


def overrides(this: object, name: str) -> bool:
    """Whether one of the repository's classes has a method of that name that does more than ask to be overridden."""
    for base in type(this).__mro__:
        code = getattr(vars(base).get(name), "__code__", None)
        if code and source_of(code.co_filename)[1] == REPOSITORY:
            return bool(code.co_names) and "NotImplementedError" not in code.co_names
    return False


def watch_built_ins() -> None:
    """A built-in function that is put in another's place has no frame in which to be seen."""
    for module in own_names.intersection(sys.modules).union(home for home, _ in origins_of_names):
        names = getattr(sys.modules.get(module), "__dict__", {})
        for name in own_names.intersection(names):
            value, origin = names[name], origins_of_names.get((module, name), f"{module}.{name}")
            is_plain = any(value is plain for plain in (str, repr, print, eval, exec))
            if is_plain and origin != "builtins." + value.__name__:
                names[name] = Native(value, lambda frame, args, name=origin: log_built_in(frame, name, args))


def log_built_in(frame: "FrameType", name: str, args: "tuple[object, ...]") -> None:
    if nearest(frame, REPOSITORY)[1] == REPOSITORY and afford(("stand-in", name), 8):
        log("standin", call=name, stack=stack(frame), values=describe(args))
