"""How far the program gets at each place."""

import sys

from .journal import (
    EXPLORE,
    TIMED,
    TYPE_CHECKING,
    WATCH,
    afford,
    log,
    log_state,
    quietly,
    spent,
)
from .stack import stack
from .statement import evaluate, parse_statement
from .values import arguments_of, describe, holds_input

if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

SUSPENDS = 0x20 | 0x80 | 0x200


# A search has hundreds of places ask about the same code, which is kept so that its identity stays its own.
known_lines: "dict[int, tuple[CodeType, set[int]]]" = {}


def lines_of(code: "CodeType") -> "set[int]":
    if id(code) in known_lines:
        return known_lines[id(code)][1]
    if hasattr(code, "co_lines"):
        lines = {line for _, _, line in code.co_lines() if line}
    else:
        line, lines = code.co_firstlineno, {code.co_firstlineno}
        for step in memoryview(vars(type(code))["co_lnotab"].__get__(code)).cast("b")[1::2]:
            line += step
            lines.add(line)
    if EXPLORE:
        known_lines[id(code)] = code, lines
    return lines


class Place:
    def __init__(self, index: int, file: str, first: int, last: int, start: int, end: int) -> None:
        self.index, self.file, self.function, self.start, self.end = index, file, (first, last), start, end
        self.chains: tuple[list[Any], list[Any]] | None = None
        self.seen = self.ran = False

    def holds(self, code: "CodeType") -> bool:
        """Whether the code is the place's function, or lies in it. The first line of a function may be a decorator's."""
        first, last = self.function
        if not last:
            return bool(code.co_flags & 1 or self.start)
        lines = lines_of(code) - {code.co_firstlineno} or {code.co_firstlineno}
        return bool(code.co_flags & 1) and first <= min(lines) and max(lines) <= last

    def load(self, module: "CodeType") -> None:
        """A place is seen only if it has code: one that has none could never be said to run."""
        first, last = (self.start, self.end) if self.start else self.function
        codes = [module]
        for code in codes:
            codes += [constant for constant in code.co_consts if isinstance(constant, type(code))]
            if not last or (
                code.co_firstlineno <= last
                and any(first <= line <= last for line in lines_of(code))
                and self.holds(code)
            ):
                self.seen = True
                log("seen", place=self.index)
                return

    def is_cold(self) -> bool:
        """Whether there is nothing more to learn."""
        return not EXPLORE and spent.get(("run", self.index), 0) > (50 if TIMED else 2000)

    def log_values(self, op: str, values: "list[str]", **fields: object) -> bool:
        if not (afford((op, self.index), 24) or (holds_input(values) and afford((op, self.index, "input"), 8))):
            return False
        log_state(op, place=self.index, values=values, **fields)
        return True

    def call(self, frame: "FrameType") -> None:
        if not self.start:
            self.ran = True
            afford(("run", self.index), 0)
        if frame.f_code.co_flags & 1 and afford(("called", self.index), 2000):
            self.log_values("call", describe(arguments_of(frame)))

    def line(self, frame: "FrameType", line: int) -> None:
        if not self.start <= line <= self.end:
            self.finish(frame)
            if afford(("line", self.index), 200):
                log("line", place=self.index, line=line)
        elif (frame, self) not in running and not self.is_cold():
            self.begin(frame)

    def begin(self, frame: "FrameType") -> None:
        self.ran = True
        afford(("run", self.index), 0)
        self.chains = self.chains or parse_statement(self.file, self.function, (self.start, self.end))
        values = describe([evaluate(chain, frame) for chain in self.chains[0]], requests=False)
        if self.log_values("statement", values, stack=stack(frame)):
            if len(running) > 256:
                running.clear()
            running[frame, self] = []
            if not TIMED and not holds_input(values) and sys.getprofile() is None:
                spent["profile"] = 0
                sys.setprofile(profile)

    def finish(self, frame: "FrameType", *made: object) -> None:
        if (frame, self) in running and self.chains:
            stop_profile()
            del running[frame, self]
            log_state(
                "done",
                place=self.index,
                values=describe([*made, *[evaluate(chain, frame) for chain in self.chains[1]]]),
            )

    def fail(self, frame: "FrameType", error: object) -> None:
        if (frame, self) in running and issubclass(type(error), (TypeError, AttributeError, NameError)):
            stop_profile()
            del running[frame, self]
            log_state("broke", place=self.index)

    def leave(self, frame: "FrameType", value: object, for_good: bool) -> None:
        if for_good or not frame.f_code.co_flags & SUSPENDS:
            self.finish(frame, value)
        elif (frame, self) in running:
            stop_profile()
            if isinstance(value, (str, bytes)):
                log_state("done", place=self.index, values=describe([value]))


PLACES = [Place(index, *place) for index, place in enumerate(WATCH["places"])]
running: "dict[tuple[FrameType, Place], list[str]]" = {}


def stop_profile() -> None:
    if sys.getprofile() is profile:
        sys.setprofile(None)


def profile(frame: "FrameType", event: str, value: object) -> None:
    """While a statement runs, sees what it passes to Python functions and the texts that they return."""
    if event == "call" or event == "return":
        spent["profile"] = spent.get("profile", 0) + 1
        if spent["profile"] > 1000:
            stop_profile()
        for (caller, place), logged in list(running.items()):
            if caller is frame.f_back:
                quietly(log_use, place, logged, frame, event == "call", value)


def log_use(place: Place, logged: "list[str]", frame: "FrameType", called: bool, value: object) -> None:
    if frame.f_globals is globals():
        return
    if called:
        # A method's object may be all of a request's parameters.
        used = arguments_of(frame)[frame.f_code.co_varnames[:1] == ("self",) or frame.f_code.co_name.startswith("__") :]
    else:
        used = [value] if issubclass(type(value), (str, bytes)) else []
    values = [text for text in describe(used, requests=False) if text not in logged]
    if values and len(logged) < 64:
        logged += values
        log("uses", place=place.index, values=values)
