"""Data that is passed into the repository's code, and the reproducer's functions that stand in for others."""

import sys

from .journal import EXPLORE, TYPE_CHECKING, afford, leave_out, log, renew, spent
from .stack import (
    DEPENDENCY,
    OWN,
    REPOSITORY,
    frame_fields,
    nearest,
    source_of,
    stack,
)
from .values import (
    FUNCTION,
    METHOD,
    MISSING,
    MODULE,
    arguments_of,
    attribute,
    class_attribute,
    describe,
    file_text,
    holds_input,
)

if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

# The attributes and strings that the reproducer's code mentions, as it must to replace something.
own_names: "set[str]" = set()
# What those names stood for in each of the repository's modules when it had loaded.
origins_of_names: "dict[tuple[object, str], str]" = {}
# The ports that the program serves.
accepted: "set[int]" = set()


def enter_repository(frame: "FrameType") -> None:
    code = frame.f_code
    if not code.co_flags & 1:
        if code.co_name == "<module>" and frame.f_globals.get("__name__") == "__main__":
            log_entry("program", frame, sys.argv[1:])
        return
    caller, owner = nearest(frame.f_back, REPOSITORY)
    # A server that the repository started calls its handlers from outside too.
    through_library = caller is not frame.f_back and nearest(frame.f_back, DEPENDENCY)[0] is not caller
    through_mock = frame.f_back is not None and frame.f_back.f_code.co_name == "_execute_mock_call"
    if owner != REPOSITORY or through_library or through_mock:
        key = code.co_filename, code.co_firstlineno
        if afford(("entry tried", key), 2000):
            log_entry("call", frame, arguments_of(frame), key, by_script=owner == OWN)


def log_entry(via: str, frame: "FrameType", arguments: "Any", key: object = None, by_script: bool = True) -> None:
    values = describe(arguments)
    if by_script:
        values += [text for path in values[:16] if len(path) < 512 for text in file_text(path)]
    if holds_input(values):
        spent["input seen"] = 1
    if afford(("entry", key), 16) or (holds_input(values) and afford("entry with input", 16)):
        log("entry", kind=via, stack=[frame_fields(frame)], values=values)
    elif by_script:
        leave_out()


def read_by_repository(path: str) -> None:
    if not EXPLORE and not path.endswith(".py") and afford("files", 16):
        values = file_text(path)
        if values:
            log("entry", kind="file", values=values)


def accept(frame: "FrameType") -> None:
    address = frame.f_locals["self"].getsockname()
    if isinstance(address, tuple) and address[1] not in accepted:
        accepted.add(address[1])
        log("serving")


def received(frame: "FrameType", socket: "Any", data: "Any") -> None:
    if not data or socket.family not in (2, 10):  # IPv4 and IPv6; event loops talk to themselves in other ways.
        return
    served = socket.getsockname()[1] in accepted
    if served and EXPLORE:
        renew()
    if served or nearest(frame, REPOSITORY)[1] == REPOSITORY:
        values = describe([data])
        if afford("socket", 64) or (holds_input(values) and afford("entry with input", 16)):
            log("entry", kind="socket", values=values)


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

    def log_call(op: str, name: object, caller: "FrameType") -> None:
        spent["stood in"] = 1
        log(op, call=name, stack=stack(caller), values=describe(arguments_of(frame)[bool(objects) :]))

    caller = frame.f_back
    # An autospecced mock, or a decorator, puts a frame between.
    for _ in range(3):
        if caller is None or not afford(("stand-in", frame.f_code.co_firstlineno, caller.f_lineno), 4):
            return None
        for name, value in replaceable(caller):
            if is_called(value):
                return log_call("standin", origins_of_names.get((caller.f_globals.get("__name__"), name), name), caller)
        if caller is nearest_caller:
            break
        caller = caller.f_back
    names = [name for name, value in nearest_caller.f_locals.items() if is_called(value)]
    names += [name for name in [attribute(mock, "_mock_new_name") for mock in objects] if type(name) is str and name]
    return log_call("handed", [*names, frame.f_code.co_name][0], nearest_caller)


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
