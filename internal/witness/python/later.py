"""Work that the repository's code puts off: its timers, and threads that the end of the program would cut short."""

import sys
from time import monotonic, sleep, time

from .journal import EXPLORE, TYPE_CHECKING, WATCH, afford, log, spent
from .places import running
from .stack import DEPENDENCY, REPOSITORY, frame_fields, hand_over, nearest
from .values import attribute

if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

GRACE = 0.1
# The repository's daemon threads, each with whether it may have been started for the input.
daemons: "list[tuple[Any, bool]]" = []


def set_timer(frame: "FrameType | None", seconds: object) -> None:
    if EXPLORE or not isinstance(seconds, (int, float)) or seconds < GRACE:
        return
    caller, owner = nearest(frame, DEPENDENCY)
    if caller and owner == REPOSITORY and afford(("timer", caller.f_lineno), 32):
        log("timer", due=int((time() + min(seconds, 1e6)) * 1000), stack=[frame_fields(caller)])


def call_later(frame: "FrameType") -> None:
    """asyncio's other timers are time limits."""
    caller = frame.f_back
    if caller and (caller.f_code.co_name == "sleep" or nearest(caller, DEPENDENCY)[0] is caller):
        set_timer(caller, frame.f_locals.get("delay"))


def start_thread(frame: "FrameType") -> None:
    hand_over(frame, "self")
    thread = frame.f_locals.get("self")
    set_timer(frame, attribute(thread, "interval") if type(thread).__name__ == "Timer" else None)
    if attribute(thread, "_daemonic") is True and len(daemons) < 256 and nearest(frame, DEPENDENCY)[1] == REPOSITORY:
        daemons.append((thread, bool(running) or "input seen" in spent))


def is_at_work(frame: "FrameType | None") -> bool:
    """One that waits for a job or a connection is not."""
    if frame is None or nearest(frame, DEPENDENCY)[0] is frame:
        return frame is not None
    name = frame.f_code.co_name
    return name not in ("select", "accept") and (name != "wait" or frame.f_locals.get("timeout", 0) is not None)


def await_daemons() -> None:
    """A program that goes on, as the script does not, would let them finish."""
    begin = last_owed = monotonic()
    while daemons and not EXPLORE:
        sleep(0.005)
        frames = sys._current_frames()
        working = [for_input for thread, for_input in daemons if is_at_work(frames.get(thread.ident))]
        if any(working) and "acted" not in spent:
            last_owed = monotonic()
            if last_owed - begin > WATCH["linger"] / 1000:
                log("abandoned")
                return
        elif not working or monotonic() - last_owed > GRACE:
            return
