"""The settings and the log. Nothing here imports a file: a start of Python must stay cheap."""

import gc
import os
import sys
from _thread import get_ident
from posix import close as close_fd
from posix import fstat, getpid, listdir, lstat, waitid
from posix import open as open_fd
from posix import read as read_fd
from posix import write as write_fd
from time import monotonic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read_start(path: str, size: int) -> bytes:
    fd = open_fd(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        return read_fd(fd, size)
    finally:
        close_fd(fd)


HERE = os.path.dirname(__file__)
LOG = os.path.dirname(HERE) + "/log"
WATCH: "dict[str, Any]" = eval(read_start(os.path.dirname(HERE) + "/watch", 1 << 24), {})  # json would be an import.
EXPLORE, TIMED, INPUT = WATCH["mode"] == "explore", WATCH["mode"] == "timed", WATCH["input"]
ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), 34, 92)}

# The threads that are inside the witness, whose own calls are no events.
busy: "set[int]" = set()
spent: "dict[object, int]" = {}
renewed = [0.0]
# The running children's process ids, and the sinks that started them.
children: "dict[int, int]" = {}


def collect_as_usual(*_: object) -> None:
    if collect_as_usual in gc.callbacks:
        gc.callbacks.remove(collect_as_usual)
        if gc.get_threshold()[0] == LATE_THRESHOLD:
            gc.set_threshold(USUAL_THRESHOLD)


# What a program makes as it starts nearly all stays, and to look for garbage in it is a fifth of Django's start.
# So the collector waits until the program serves or calls a place's function, or has made this many objects.
USUAL_THRESHOLD, LATE_THRESHOLD = gc.get_threshold()[0], 1 << 18
if USUAL_THRESHOLD and not TIMED:
    gc.set_threshold(LATE_THRESHOLD)
    gc.callbacks.append(collect_as_usual)


def afford(key: object, share: int) -> bool:
    """Counts one more of something, and says whether it is within its share."""
    count = spent[key] = spent.get(key, 0) + 1
    # A search's request may come by a way that the witness does not know, such as uvloop.
    if count > share and EXPLORE and monotonic() > renewed[0] + 0.02:
        renew()
        return True
    return count <= share


def renew() -> None:
    spent.clear()
    renewed[0] = monotonic()


def encode(value: object) -> str:
    if isinstance(value, str):
        text = value[:4096]
        return (
            '"'
            + (text if text.isprintable() and '"' not in text and "\\" not in text else text.translate(ESCAPES))
            + '"'
        )
    if isinstance(value, dict):
        return "{" + ",".join([encode(str(key)) + ":" + encode(item) for key, item in value.items()]) + "}"
    if isinstance(value, (list, tuple, set, frozenset)):
        return "[" + ",".join(map(encode, value)) + "]"
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, (int, float)) else encode(str(value))


def log(op: str, **fields: object) -> None:
    if op == "serving":
        # This makes every object an old one, without looking at any.
        gc.freeze()
        gc.unfreeze()
    if op in {"serving", "call"}:
        collect_as_usual()
    rest = "".join([f',"{name}":{encode(value)}' for name, value in fields.items()])
    line = f'{{"op":"{op}","pid":{getpid()},"thread":{get_ident()}{rest}}}\n'
    # The program may close any descriptor that is kept.
    fd = open_fd(LOG, os.O_WRONLY | os.O_APPEND)
    try:
        if fstat(fd).st_size < WATCH["limit"]:
            write_fd(fd, line.encode("utf-8", "replace"))
    finally:
        close_fd(fd)


def state_of(prefixes: "list[str]", clock: str) -> int:
    total = 0
    for prefix in prefixes:
        folder, _, start = prefix.rpartition("/")
        try:
            for name in listdir(folder):
                if name.startswith(start):
                    status = lstat(folder + "/" + name)
                    total += status.st_mode + status.st_size + getattr(status, clock) % 10**12
        except OSError:
            pass
    return total


def log_state(op: str, **fields: object) -> None:
    """Logs an event with the state of the watched files, after the end of any child."""
    notice_ends()
    log(op, state=state(), **fields)


def state() -> "list[int]":
    return [state_of(WATCH["canaries"], "st_mtime_ns"), state_of(WATCH["secrets"], "st_atime_ns")]


def notice_ends() -> None:
    for pid in list(children):
        try:
            ended = waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
        except ChildProcessError:
            ended = True
        if ended and pid in children:
            log("end", id=children.pop(pid), state=state())


def look_away() -> None:
    """Says that places are watched no longer, so that what did not run is not known."""
    if afford("blind", 1):
        log("blind", lang="python")


def leave_out() -> None:
    if afford("partial", 1):
        log("partial")


def quietly(observer: "Any", *args: object) -> "Any":
    """Runs an observer, which the program must not notice."""
    thread = get_ident()
    if thread in busy:
        return None
    busy.add(thread)
    try:
        return observer(*args)
    except Exception:  # noqa: BLE001
        if "PROOFGATE_WITNESS_DEBUG" in os.environ:
            sys.__excepthook__(*sys.exc_info())
        try:
            look_away()
        except Exception:  # noqa: BLE001, S110
            pass
        return None
    finally:
        busy.discard(thread)
