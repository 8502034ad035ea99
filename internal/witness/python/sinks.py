"""Calls that interpret their text, and the processes that they start."""

import os
from _thread import get_ident
from time import sleep

from .entries import read_by_repository
from .journal import (
    EXPLORE,
    INPUT,
    TIMED,
    TYPE_CHECKING,
    WATCH,
    afford,
    children,
    leave_out,
    log,
    log_state,
    notice_ends,
    spent,
)
from .places import running
from .stack import DEPENDENCY, REPOSITORY, locate, nearest, runtime_calls, stack
from .values import text_of

if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

WATCHED = WATCH["canaries"] + WATCH["secrets"]
COMMON = ("regexp", "read", "write", "connect", "redirect", "respond")
SHELLS = ("sh", "bash", "dash", "zsh", "ash", "ksh")
FIRST_ENVIRONMENT = dict(vars(os.environ)["_data"])
WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT
# The positions of the paths that each audit event changes.
CHANGES = {
    "os.remove": (0,), "os.rmdir": (0,), "os.mkdir": (0,), "os.truncate": (0,), "os.chmod": (0,), "shutil.rmtree": (0,),
    "sqlite3.connect": (0,), "os.rename": (1, 0), "os.link": (1,), "os.symlink": (1,),
}  # fmt: skip
SPAWNS = ("os.system", "subprocess.Popen", "os.exec", "os.posix_spawn")

secrets_opened: "set[str]" = set()
# The frame and the instruction that last compiled something.
compiled: "list[int]" = []
sink_ids = iter(range(1, 1 << 30))
# The children that were given something watched and have not been waited for, and each thread's child to be.
suspects: "set[int]" = set()
starting: "dict[int, tuple[int, bool]]" = {}


def is_named(text: str) -> bool:
    return any(name in text for name in WATCH["names"])


def wait_for(pids: "set[int]", milliseconds: int) -> None:
    for _ in range(milliseconds // 2):
        notice_ends()
        if pids.isdisjoint(children):
            return
        sleep(0.002)


def rearm() -> bool:
    """Linux notes a read only if the file has changed since the last, and by a coarse clock."""
    try:
        for path in secrets_opened:
            sleep(0.01)
            os.chmod(path, os.stat(path).st_mode)
    except OSError:
        return False
    return bool(secrets_opened)


def sink(frame: "FrameType", kind: str, call: str, value: object, named: bool = False, **fields: object) -> int:
    """Logs a call, and gives its id or 0."""
    text = text_of(value)
    if text is None or (kind == "respond" and not running):
        return 0
    named = named or bool(fields.get("direct")) or is_named(text)
    if kind in COMMON and not (named or EXPLORE or running):
        return 0
    caller, owner = nearest(frame, REPOSITORY)
    if owner != REPOSITORY and not named and kind not in ("shell", "program"):
        return 0
    site = caller and (caller.f_code.co_filename, caller.f_lineno)
    if not afford((kind, site, named), 64 if named else 16):
        if named or (kind not in COMMON and not INPUT):
            leave_out()
        return 0
    # Two calls that were given the attack can be told apart only if one ends before the other begins.
    if named and WATCHED and kind not in COMMON:
        wait_for(suspects, 700)
        fields["rearmed"] = rearm()
    if owner == REPOSITORY and (named or running) and kind not in ("regexp", "redirect", "respond"):
        spent["acted"] = 1
    if "stood in" in spent:
        fields["through"] = runtime_calls(frame)
    number = next(sink_ids)
    log_state("sink", id=number, kind=kind, call=call, text=text, stack=stack(frame), named=named, **fields)
    return number


def spawn(frame: "FrameType", event: str, args: "Any") -> None:
    if event == "os.posix_spawn" and frame.f_globals.get("__name__") == "subprocess":
        return
    argv = (
        ["sh", "-c", args[0]] if event == "os.system" else [args[1]] if isinstance(args[1], (str, bytes)) else args[1]
    )
    words = [text_of(word) or "" for word in list(argv)[:64]] or [""]
    environment = (args[-1] if event != "os.system" else None) or vars(os.environ).get("_data", {})
    changed = {} if environment == FIRST_ENVIRONMENT else environment
    given = [value for key, value in changed.items() if FIRST_ENVIRONMENT.get(os.fsencode(key)) != os.fsencode(value)]
    outer: FrameType | None = frame
    while outer and outer.f_globals.get("__name__") == "subprocess":
        given.append(outer.f_locals.get("input"))
        outer = outer.f_back
    named = any(is_named(text_of(value) or "") for value in words + given)
    flag = next((i for i, word in enumerate(words[:-1]) if word.startswith("-") and word.endswith("c")), 0)
    kind, text = ("shell", words[flag + 1]) if flag and os.path.basename(words[0]) in SHELLS else ("program", words[0])
    starting[get_ident()] = sink(frame, kind, event, text, named, values=words, lasting=event != "os.system"), named


def spawned(pid: int) -> None:
    number, named = starting.pop(get_ident(), (0, False))
    if not number:
        return
    children[pid] = number
    log("child", id=number, child=pid)
    if named and WATCHED:
        if not suspects.isdisjoint(children):
            wait_for({pid}, 300)
            suspects.clear()
        suspects.add(pid)


def resolves_to(path: str, prefixes: "list[str]", whole_tree: bool = False) -> bool:
    if not prefixes:
        return False
    path = os.path.realpath(path)
    return any(path.startswith(prefix) or (whole_tree and prefix.startswith(path + "/")) for prefix in prefixes)


def opens(frame: "FrameType", file: object, flags: int) -> None:
    path = text_of(file)
    if path is None or frame.f_code.co_filename.startswith("<frozen importlib") and not is_named(path):
        return
    direct = ""
    if flags & WRITES and resolves_to(path, WATCH["canaries"]):
        direct = "canary"
    elif not flags & os.O_WRONLY and resolves_to(path, WATCH["secrets"]) and os.path.isfile(path):
        direct = "secret"
        if not EXPLORE:
            secrets_opened.add(os.path.realpath(path))
    sink(frame, "write" if flags & WRITES else "read", "open", path, direct=direct)
    if not flags & WRITES and not direct and nearest(frame, DEPENDENCY)[1] == REPOSITORY:
        read_by_repository(path)


def changes(frame: "FrameType", event: str, args: "Any") -> None:
    paths = [text_of(args[position]) or "" for position in CHANGES[event]]
    direct = any(
        path and resolves_to(path, WATCH["canaries"], event in ("shutil.rmtree", "os.rename")) for path in paths
    )
    sink(frame, "write", event, paths[0], direct="canary" if direct else "")


def runs_code(frame: "FrameType | None") -> None:
    """A statement may run code that was compiled earlier, or from a tree."""
    if frame and running and not TIMED and locate(frame)[1] == REPOSITORY and compiled != [id(frame), frame.f_lasti]:
        sink(frame, "eval", "eval", "")


def observe(frame: "FrameType", event: str, args: "Any") -> None:
    if event == "open":
        opens(frame, args[0], args[2])
    elif event in CHANGES:
        changes(frame, event, args)
    elif event in SPAWNS:
        spawn(frame, event, args)
    elif event == "compile":
        if locate(frame)[1] >= (DEPENDENCY if str(args[1]).startswith("<") else REPOSITORY):
            compiled[:] = [id(frame), frame.f_lasti]
            sink(frame, "eval", "eval", args[0])
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host, port = args[1][:2]
        sink(frame, "connect", event, f"{host}:{port}", direct="callback" if port == WATCH["port"] != 0 else "")
    elif event == "urllib.Request":
        sink(frame, "connect", "urllib.request.urlopen", args[0])
