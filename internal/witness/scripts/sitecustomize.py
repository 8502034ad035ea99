"""Proofgate's witness. Every Python runs this at start-up, so the work is in recorder.py."""

import os
import sys

HERE = os.path.dirname(__file__)
with open(HERE + "/watch", "rb", 0) as settings:
    PORT, CANARIES, SECRETS = (os.fsdecode(part).split("\0")[1:] for part in settings.read().split(b"\1"))
LOG = HERE + "/log"
EVENTS = {
    "open", "os.remove", "os.rmdir", "os.mkdir", "os.rename", "os.link", "os.symlink", "os.truncate", "os.chmod",
    "shutil.rmtree", "sqlite3.connect", "socket.connect", "os.system", "subprocess.Popen", "os.exec", "os.posix_spawn",
    "_thread.start_new_thread", "_thread.start_joinable_thread",
}  # fmt: skip
WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT
SECRET_NAMES = tuple(map(os.path.basename, SECRETS))
recorder: "dict[str, object]" = {}


def log(fields: str) -> None:
    states = []
    for path in CANARIES:
        try:
            s = os.lstat(path)
            states.append(f"{s.st_mode}:{s.st_size}:{s.st_mtime_ns}:{s.st_ino}")
        except OSError:
            states.append("")
    fd = os.open(LOG, os.O_WRONLY | os.O_APPEND)
    try:
        if os.fstat(fd).st_size < 1 << 18:
            os.write(fd, f'{{"id":"{PID}","state":"{",".join(states)}",{fields}}}\n'.encode("utf-8", "replace"))
    finally:
        os.close(fd)


def hook(event: str, args: "tuple[object, ...]") -> None:
    if event in EVENTS:
        try:
            if event == "open" and (args[0] == LOG or not (args[2] & WRITES or any(map(str(args[0]).__contains__, SECRET_NAMES)))):  # type: ignore[operator]
                return
            if "observe" not in recorder:
                recorder["observe"] = lambda *_: None  # Loading raises events too.
                code = sys.modules["_frozen_importlib_external"].SourceFileLoader("recorder", HERE + "/recorder.py").get_code("recorder")
                exec(code, recorder)  # noqa: S102 (an import would show in sys.modules)
            recorder["observe"](event, args)  # type: ignore[operator]
        except Exception:  # noqa: BLE001, S110 (the program must not notice)
            pass


def start_thread(*args: object) -> object:
    hook("_thread.start_new_thread", args)
    return START_THREAD(*args)


try:
    PID = os.getpid()
    recorder.update(PORT=int(PORT[0]), CANARIES=CANARIES, SECRETS=SECRETS, START=os.getcwd(), log=log)
    log(f'"op":"start","pid":{PID},"parent":{os.getppid()}')
    sys.addaudithook(hook)
    if sys.hexversion < 0x030D0000:  # These announce no new thread.
        START_THREAD = sys.modules["_thread"].start_new_thread
        vars(sys.modules["_thread"])["start_new_thread"] = start_thread
        if "threading" in sys.modules:
            vars(sys.modules["threading"])["_start_new_thread"] = start_thread
except (OSError, AttributeError):  # Before 3.8 there are no hooks.
    pass

# The project's own sitecustomize comes next.
sys.path[:] = [entry for entry in sys.path if entry != HERE]
this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    if error.name != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, this)
