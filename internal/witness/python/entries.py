"""Data that is passed into the repository's code."""

import sys

from .journal import EXPLORE, TYPE_CHECKING, afford, leave_out, log, renew, spent
from .stack import DEPENDENCY, OWN, REPOSITORY, frame_fields, nearest
from .standins import watch_built_ins
from .values import arguments_of, describe, file_text, holds_input

if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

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
        if owner == OWN and afford("built-ins sought", 8):
            watch_built_ins()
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
