"""Logs the audit events that may cause a watched effect. It imports nothing that is not loaded already."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    # sitecustomize.py supplies these.
    CANARIES: list[str] = []
    SECRETS: list[str] = []
    PORT = 0
    START = ""
    log: Callable[[str], None] = print

NAMES = [os.path.basename(path) for path in CANARIES + SECRETS] + ([str(PORT)] if PORT else [])
LIBRARY = os.path.dirname(os.__file__) + "/"
ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), 34, 92)}
origins: "dict[int, list[str]]" = {}
previous = [""]


def encode(value: object) -> str:
    if isinstance(value, list):
        return "[" + ",".join(map(encode, value)) + "]"
    return '"' + str(value)[:4096].translate(ESCAPES) + '"'


def is_library(file: str) -> bool:
    return file.startswith("<frozen ") or (file.startswith(LIBRARY) and "-packages/" not in file)


def describe(frame: "FrameType") -> "list[str]":
    """A frame as "file:line:function", or a mark in angle brackets."""
    code = frame.f_code
    file, name = code.co_filename, code.co_name
    if is_library(file):
        owner = frame.f_locals.get("self") if code.co_varnames[:1] == ("self",) else None
        if name == "_bootstrap":
            return origins.get(id(owner), [])
        if (name == "_run" and file.endswith("asyncio/events.py")) or name == "finish_request":
            return ["<async>"]
        # An inherited method acts for the class that inherits it.
        file = getattr(sys.modules.get(type(owner).__module__), "__file__", None) or LIBRARY
        return [] if is_library(file) else [f"{os.path.join(START, file)}:0:{type(owner).__name__}.{name}"]
    if not file.startswith("<"):
        return [f"{os.path.normpath(os.path.join(START, file))}:{frame.f_lineno or 0}:{name}"]
    # Evaluated text belongs to the module whose globals it has.
    file = frame.f_globals.get("__file__", "<")
    if not file.startswith("<"):
        return [f"{os.path.join(START, file)}:0:{name}"]
    if frame.f_globals.get("__name__") == "__main__":
        return ["<inline>"]
    return [] if name == "<module>" else ["<detached>"]


def callers() -> "list[FrameType]":
    frames = []
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals is not globals() and frame.f_globals.get("recorder") is not globals():
            frames.append(frame)
        frame = frame.f_back
    return frames


def stack() -> "list[str]":
    entries = [entry for frame in callers() for entry in describe(frame)]
    return list(dict.fromkeys(entries))[:128]


def record(op: str, name: str, **fields: object) -> None:
    fields.update(op=op, name=name, python=stack())
    line = ",".join(f'"{key}":{encode(value)}' for key, value in fields.items())
    # A loop that polls would fill the log.
    if line != previous[0] or op == "change":
        previous[0] = line
        log(line)


def spawn(event: str, argv: "Any", cwd: "Any" = None, env: "Any" = None) -> None:
    words = [os.fsdecode(word) for word in argv][:64]
    cwd = os.path.abspath(os.fsdecode(cwd or "."))
    entries = [f"{os.fsdecode(key)}={os.fsdecode(value)}" for key, value in (env or os.environ).items()]
    given = [f.f_locals.get("input") for f in callers() if f.f_code.co_name == "run" and f.f_globals.get("__name__") == "subprocess"]
    paths = [os.path.normpath(os.path.join(cwd, part.strip("'\";"))) for part in " ".join(words).split()[:16]]
    record(
        "spawn",
        event,
        argv=words,
        cwd=cwd,
        env=[entry for entry in entries if any(name in entry for name in NAMES)][:16],
        stdin=os.fsdecode(given[0]) if given and isinstance(given[0], (str, bytes)) else "",
        files=[path for path in paths if path.startswith(START + "/") and os.path.isfile(path)],
    )


def names(path: "Any", watched: "list[str]", dir_fd: "Any" = None, whole_tree: bool = False) -> bool:
    if isinstance(path, int):
        return False
    path = os.fsdecode(path)
    if isinstance(dir_fd, int) and dir_fd >= 0:
        path = os.path.join(f"/proc/self/fd/{dir_fd}", path)
    path = os.path.realpath(path) + "/"
    targets = [os.path.realpath(target) + "/" for target in watched]
    return any(path.startswith(target) or (whole_tree and target.startswith(path)) for target in targets)


def changes(event: str, args: "Any") -> bool:
    present = [path for path in CANARIES if os.path.lexists(path)]
    absent = [path for path in CANARIES if path not in present]
    if event == "open":
        return bool(args[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)) and names(args[0], CANARIES if args[2] & os.O_CREAT else present)
    if event == "os.rename":
        return names(args[1], CANARIES, args[3]) or names(args[0], present, args[2], whole_tree=True)
    if event in ("os.link", "os.symlink"):
        return names(args[1], CANARIES, args[-1])
    if event in ("os.mkdir", "sqlite3.connect"):
        return names(args[0], absent)
    return names(args[0], present, args[-1] if event == "os.remove" else None, whole_tree=event == "shutil.rmtree")


def observe(event: str, args: "Any") -> None:
    if event.startswith("_thread."):
        if len(origins) < 4096:
            origins[id(getattr(args[0], "__self__", args[0]))] = stack()
    elif event == "os.system":
        spawn(event, ["sh", "-c", args[0]])
    elif event == "subprocess.Popen":
        spawn(event, [args[1]] if isinstance(args[1], (str, bytes)) else args[1], args[2], args[3])
    elif event in ("os.exec", "os.posix_spawn"):
        if not any(frame.f_code.co_name == "_execute_child" for frame in callers()):
            spawn(event, args[1], None, args[2])
    elif event == "socket.connect":
        if PORT and isinstance(args[1], tuple) and args[1][1] == PORT:
            record("connect", event)
    elif changes(event, args):
        record("change", event)
    elif event == "open" and not args[2] & os.O_WRONLY and names(args[0], SECRETS):
        record("read", event)
