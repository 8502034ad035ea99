"""Starts the witness, and then the project's own sitecustomize."""

import atexit
import gc
import os
import sys
from _thread import get_ident
from time import time

from .journal import (
    HERE,
    TIMED,
    TYPE_CHECKING,
    WATCH,
    afford,
    busy,
    log,
    log_state,
    look_away,
    quietly,
    read_start,
    renew,
)
from .later import await_daemons
from .libraries import NATIVE_SINKS, OBSERVERS, PYTHON_SINKS, watch_module
from .sinks import CHANGES, SPAWNS, observe, runs_code
from .stack import (
    DEPENDENCY,
    REPOSITORY,
    RUNTIME,
    frame_fields,
    getframe,
    locate,
    nearest,
    source_of,
)
from .standins import note_origins
from .tracer import (
    IMPORTLIB,
    MONITORING,
    end_tracing,
    monitor_loaded,
    start_tracing,
    trace_call,
    will_run,
)
from .values import MODULE, describe

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

SINK_EVENTS = () if TIMED else ("open", "compile", "socket.connect", "urllib.Request", *CHANGES, *SPAWNS)
STARTED = time()
EVENTS = frozenset((*SINK_EVENTS, "exec", "sys.settrace", "_thread.start_new_thread", "sys.excepthook"))


class Witness:
    """What plugins and drivers may use."""

    def __init__(self) -> None:
        self.actions: dict[str, list[Callable[[Any], None]]] = {}

    def note(self, name: str, data: object) -> None:
        quietly(lambda: log("note", text=name, data=data))

    def begin(self, label: str) -> None:
        renew()
        quietly(lambda: log_state("begin", text=label))

    def on_import(self, module: str, act: "Callable[[Any], None]") -> None:
        if module in sys.modules:
            act(sys.modules[module])
        else:
            self.actions.setdefault(module, []).append(act)

    def called_by_repository(self) -> bool:
        return nearest(getframe(), RUNTIME + 1)[1] == REPOSITORY


witness = Witness()


def audit(event: str, args: "tuple[Any, ...]", events: "frozenset[str]" = EVENTS) -> None:
    # Most files are opened to be imported.
    if event in events and not (event == "open" and type(args[0]) is str and args[0].endswith(".pyc")) and not closed:
        if busy and get_ident() in busy:
            return
        quietly(on_event, getframe().f_back, event, args)


def on_event(frame: "Any", event: str, args: "Any") -> None:
    if event == "exec":
        if hasattr(args[0], "co_filename"):
            will_run(args[0], frame is None)
            runs_code(frame)
    elif event == "sys.excepthook":
        log_uncaught(args[2], args[3])
    elif event == "sys.settrace":
        # A debugger or a coverage tool takes the tracer's place.
        if MONITORING is None and not (
            frame and frame.f_code.co_name == "_bootstrap_inner" and thread_tracer() is trace_call
        ):
            look_away()
    elif event == "_thread.start_new_thread":
        if MONITORING is None and getattr(args[0], "__name__", "") != "_bootstrap":
            look_away()
    elif frame is not None:
        observe(frame, event, args)


def thread_tracer() -> object:
    return vars(sys.modules["threading"])["_trace_hook"]


def log_uncaught(error: BaseException, traceback: "Any") -> None:
    frames = []
    while traceback:
        if locate(traceback.tb_frame)[1] != RUNTIME:
            frames.append({**frame_fields(traceback.tb_frame), "line": traceback.tb_lineno or 0})
        traceback = traceback.tb_next
    log("uncaught", text=": ".join([type(error).__name__, *describe(error.args)[:1]]), stack=frames[::-1][:96])


def on_loaded(name: str) -> None:
    module: Any = sys.modules.get(name)
    file = getattr(module, "__dict__", {}).get("__file__")
    path, owner = source_of(file) if isinstance(file, str) else ("", RUNTIME)
    # One file stands for its installed package.
    is_news = owner != DEPENDENCY or "-packages/" not in path or afford(("package", name.partition(".")[0]), 1)
    if isinstance(file, str) and owner != RUNTIME and is_news:
        is_new = owner == REPOSITORY and os.path.exists(file) and os.stat(file).st_ctime > STARTED
        log("load", text=path, values=[file], kind="new" if is_new else "")
        if owner == REPOSITORY:
            note_origins(name, vars(module))
    if name == "threading" and MONITORING is None:
        module.settrace(trace_call)
    watch_module(name, module)


def verbose_message(message: str, *args: "Any", **named: object) -> None:
    """The import system says this when a module has loaded. A hook anywhere else would show in tracebacks."""
    if message == "import {!r} # {!r}" and not closed:
        quietly(on_loaded, args[0])
        for act in witness.actions.pop(args[0], ()):
            run_plugin(act, sys.modules.get(args[0]))
    if sys.flags.verbose:
        say_verbosely(message, *args, **named)


def load_plugin(file: str) -> None:
    code = compile(read_start(file, 1 << 20), file, "exec")
    exec(code, {"__name__": file, "witness": witness})  # noqa: S102 (an import would show in sys.modules)


def run_plugin(act: "Any", *args: object) -> None:
    try:
        act(*args)
    except Exception as error:  # noqa: BLE001 (the program must not notice)
        witness.note("plugin failed", repr(error))


def close() -> None:
    await_daemons()
    end_tracing()
    log_state("exit")
    closed.append(True)


def spare_collector() -> None:
    """Keeps the garbage collector off the witness and what Python loaded before it, which all stay until the end."""
    gc.freeze()
    # The program's own globals must still be finalised.
    main = MODULE("__main__")
    vars(main).update(vars(sys.modules["__main__"]))
    sys.modules["__main__"] = main


def start() -> None:
    spare_collector()
    log_state("start", lang="python", parent=os.getppid())
    atexit.register(quietly, close)
    vars(sys)["_proofgate"] = witness
    vars(IMPORTLIB)["_verbose_message"] = verbose_message
    start_tracing()
    # A .pth file may have imported them.
    for name in sys.modules.keys() & [*PYTHON_SINKS, *OBSERVERS, *NATIVE_SINKS, "subprocess", "time"]:
        on_loaded(name)
        monitor_loaded(sys.modules[name], [*PYTHON_SINKS.get(name, ()), *OBSERVERS.get(name, ())])
    sys.addaudithook(audit)


closed: "list[bool]" = []
say_verbosely = vars(IMPORTLIB)["_verbose_message"]
sys.path[:] = [entry for entry in sys.path if entry != HERE]
if sys.hexversion >= 0x03080000:
    quietly(start)
    for plugin in WATCH["plugins"]:
        if plugin.endswith(".py"):
            run_plugin(load_plugin, plugin)

this_module = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    if error.name != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, this_module)
