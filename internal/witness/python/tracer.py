"""Follows calls and lines: by sys.monitoring from Python 3.12, which costs nothing elsewhere, and by sys.settrace before."""

import sys

from .entries import enter_repository
from .journal import (
    EXPLORE,
    TIMED,
    TYPE_CHECKING,
    afford,
    leave_out,
    log,
    look_away,
    quietly,
)
from .libraries import OBSERVERS, PYTHON_SINKS, observer_of
from .places import PLACES, Place, running
from .stack import OWN, REPOSITORY, getframe, locate, source_of
from .standins import enter_own

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

MONITORING: "Any" = getattr(sys, "monitoring", None)
IMPORTLIB: "Any" = sys.modules["_frozen_importlib"]
TOOL = 4
HOT_CALLS = 5000 if TIMED else 20000
# The ends of the paths of the libraries' files that have something to watch, and the names of those functions.
LIBRARY_FILES = {
    "/" + module.replace(".", "/") + end: functions
    for table in ((PYTHON_SINKS, OBSERVERS) if MONITORING else ())
    for module, functions in table.items()
    for end in (".py", "/__init__.py")
}
LIBRARY_ENDS = tuple(LIBRARY_FILES)

# The modules in which there is nothing to watch.
dull: "set[object]" = set()
functions: "dict[tuple[str, int, str], Function]" = {}


class Function:
    """What to do when a code object runs."""

    entered = stopped = False

    def __init__(self, frame: "FrameType") -> None:
        code, module = frame.f_code, frame.f_globals.get("__name__")
        path, owner = locate(frame)
        self.calls = 0
        self.is_library = owner < REPOSITORY
        self.observer: Callable[[FrameType], None] | None = enter_own if owner == OWN else enter_repository
        if self.is_library:
            self.observer = observer_of(str(module), code.co_name)
            is_module = (
                getattr(sys.modules.get(str(module)), "__dict__", None) is frame.f_globals and module != "__main__"
            )
            if is_module and module not in PYTHON_SINKS and module not in OBSERVERS and code.co_filename != "<string>":
                dull.add(module)
        elif code.co_flags & 1 and owner == REPOSITORY:
            Function.entered = True
        self.places = [place for place in PLACES if place.file == path and place.holds(code)]
        self.has_lines = any(place.function[1] or place.start for place in self.places)

    def start(self, frame: "FrameType") -> None:
        if self.observer:
            self.observer(frame)
        for place in self.places:
            place.call(frame)

    def is_spent(self) -> bool:
        """Whether more calls can show nothing new."""
        if not self.observer and not self.places:
            return True
        return (
            not EXPLORE
            and self.calls > HOT_CALLS // 10
            and (TIMED or not self.is_library)
            and all(map(Place.is_cold, self.places))
        )

    def line(self, frame: "FrameType", line: int) -> None:
        for place in self.places:
            place.line(frame, line)

    def fail(self, frame: "FrameType", error: object) -> None:
        for place in self.places:
            place.fail(frame, error)

    def leave(self, frame: "FrameType", value: object, for_good: bool) -> None:
        for place in self.places:
            place.leave(frame, value, for_good)


def function_of(frame: "FrameType", code: "CodeType") -> "Function | None":
    key = code.co_filename, code.co_firstlineno, code.co_name
    function = functions.get(key)
    # Evaluated texts all have one name.
    if function is None or key[0] == "<string>":
        function = quietly(Function, frame)
        if function and (not function.is_library or key[0] != "<string>"):
            functions[key] = function
    return function


def will_run(module: "CodeType", is_main: bool) -> None:
    """Gets ready for a module's code, or the text after `python -c`."""
    path, owner = source_of(module.co_filename)
    if owner >= REPOSITORY or is_main:
        for place in PLACES:
            if place.file == path and not place.seen:
                place.load(module)
        monitor(module, None)
        if MONITORING is None and sys.gettrace() is None and not Function.stopped:
            sys.settrace(trace_call)
    elif path.endswith(LIBRARY_ENDS):
        monitor(module, [name for end, names in LIBRARY_FILES.items() if path.endswith(end) for name in names])


def monitor(module: "CodeType", names: "list[str] | None") -> None:
    codes = [module] if MONITORING else []
    for code in codes:
        if names is None or code.co_name in names:
            MONITORING.set_local_events(
                TOOL, code, MONITORING.get_local_events(TOOL, code) | MONITORING.events.PY_START
            )
        if names is None or not code.co_flags & 1:
            codes += [constant for constant in code.co_consts if isinstance(constant, type(code))]


def monitor_loaded(module: object, names: "list[str]") -> None:
    for holder in [module, *[value for value in vars(module).values() if isinstance(value, type)]]:
        for function in map(vars(holder).get, names):
            if hasattr(function, "__code__"):
                monitor(getattr(function, "__code__"), names)  # noqa: B009


def monitor_start(code: "CodeType", offset: int) -> object:
    frame = getframe(1)
    function = function_of(frame, code)
    if function is None:
        return None
    function.calls += 1
    events = MONITORING.events
    if function.is_spent() or (TIMED and function.calls > HOT_CALLS and not function.places):
        MONITORING.set_local_events(TOOL, code, 0)
        return None
    if function.has_lines and not MONITORING.get_local_events(TOOL, code) & events.LINE:
        MONITORING.set_local_events(TOOL, code, events.PY_START | events.LINE | events.PY_RETURN)
    if TIMED and function.calls > HOT_CALLS:
        return MONITORING.DISABLE
    quietly(function.start, frame)
    return None


def monitor_line(code: "CodeType", line: int) -> object:
    frame = getframe(1)
    function = function_of(frame, code)
    if function is None:
        return None
    quietly(function.line, frame, line)
    wanted = any(place.start <= line <= place.end and not place.is_cold() for place in function.places)
    return None if EXPLORE or wanted or afford((code.co_filename, line), 100) else MONITORING.DISABLE


def monitor_return(code: "CodeType", offset: int, value: object) -> object:
    function = functions.get((code.co_filename, code.co_firstlineno, code.co_name))
    if function:
        quietly(function.leave, getframe(1), value, True)
    return MONITORING.DISABLE if function and TIMED and function.calls > HOT_CALLS else None


def monitor_raise(code: "CodeType", offset: int, error: BaseException) -> None:
    function = functions.get((code.co_filename, code.co_firstlineno, code.co_name)) if running else None
    if function and function.places:
        quietly(function.fail, getframe(1), error)


def monitor_unwind(code: "CodeType", offset: int, error: BaseException) -> None:
    function = functions.get((code.co_filename, code.co_firstlineno, code.co_name))
    if function and function.places:
        quietly(function.leave, getframe(1), None, True)


def stop_tracing() -> None:
    """Lets hot code run at full speed."""
    if not Function.stopped:
        Function.stopped = True
        leave_out()
        for place in PLACES:
            if not place.ran:
                log("blind", place=place.index)
    sys.settrace(None)


def run_hot() -> None:
    patience = HOT_CALLS if TIMED or all(place.ran for place in PLACES) else 5 * HOT_CALLS
    if Function.stopped or not (EXPLORE or afford("hot", patience)):
        quietly(stop_tracing)


def trace_heat(frame: "FrameType", event: str, value: object) -> "Any":
    """A loop that calls nothing is slower under a tracer too."""
    run_hot()
    return trace_heat


def trace_call(frame: "FrameType", event: str, value: object) -> "Any":
    # Reading f_code raises an audit event, so the module's name goes first.
    try:
        if frame.f_globals["__name__"] in dull:
            return trace_heat if TIMED and Function.entered else None
    except (KeyError, TypeError):
        pass
    function = function_of(frame, frame.f_code)
    if function is None:
        return None
    function.calls += 1
    if not function.is_library:
        run_hot()
    if function.is_spent():
        return None
    quietly(function.start, frame)
    return trace_line if function.has_lines else trace_heat if TIMED and Function.entered else None


def trace_line(frame: "FrameType", event: str, value: "Any") -> "Any":
    function = function_of(frame, frame.f_code)
    if function and event == "line":
        quietly(function.line, frame, frame.f_lineno)
        run_hot()
    elif function and event == "exception":
        quietly(function.fail, frame, value[1])
    elif function and event == "return":
        quietly(function.leave, frame, value, False)
    return trace_line


class ImportLock(IMPORTLIB._ModuleLockManager):  # type: ignore[misc]
    """Every import holds one of these. Tracing rests during it, unless will_run finds the module to be the repository's."""

    def __enter__(self) -> None:
        self.tracer = sys.gettrace()
        if self.tracer is trace_call:
            quietly(sys.settrace, None)
        try:
            super().__enter__()
        except BaseException:
            quietly(sys.settrace, self.tracer)
            raise

    def __exit__(self, *error: object) -> None:
        super().__exit__(*error)
        if sys.gettrace() in (None, trace_call) and self.tracer in (None, trace_call) and not Function.stopped:
            quietly(sys.settrace, self.tracer)


def start_tracing() -> None:
    if MONITORING is None:
        if sys.gettrace():
            look_away()
        vars(IMPORTLIB)["_ModuleLockManager"] = ImportLock
        sys.settrace(sys.gettrace() or trace_call)
        return
    events = MONITORING.events
    MONITORING.use_tool_id(TOOL, "proofgate")
    callbacks = {
        events.PY_START: monitor_start,
        events.LINE: monitor_line,
        events.PY_RETURN: monitor_return,
        events.RAISE: monitor_raise,
        events.PY_UNWIND: monitor_unwind,
    }
    for event, callback in callbacks.items():
        MONITORING.register_callback(TOOL, event, callback)
    MONITORING.set_events(TOOL, 0 if TIMED else events.RAISE | events.PY_UNWIND)


def end_tracing() -> None:
    """The witness's own names go away while Python shuts down."""
    if MONITORING is not None:
        events = MONITORING.events
        for event in (events.PY_START, events.LINE, events.PY_RETURN, events.RAISE, events.PY_UNWIND):
            MONITORING.register_callback(TOOL, event, None)
    else:
        vars(IMPORTLIB)["_ModuleLockManager"] = ImportLock.__base__
        if sys.gettrace() is trace_call:
            sys.settrace(None)
