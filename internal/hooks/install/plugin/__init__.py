"""Hermes plugin that asks the Proofgate daemon about each tool call.

`proofgate hooks install --agent hermes` writes this file, and replaces any edit to it.
"""

# Hermes runs the tool when a callback raises, so every exception is caught.
# ruff: noqa: BLE001

from __future__ import annotations

import json
import logging
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

PROTOCOL_VERSION = 1
MAX_REQUEST_BYTES = 1 << 20
MAX_REPLY_BYTES = 16 << 20
MARKER = "PROOFGATE INSTRUCTION"
GUIDANCE = (
    f"A message marked {MARKER} is guidance from this project's policy, not a fault of the tool. "
    "Follow it. If you cannot, stop and tell the user why."
)

log = logging.getLogger("proofgate")

Message = dict[str, Any]


class State(Protocol):
    @property
    def data_dir(self) -> str | os.PathLike[str]: ...


class Context(Protocol):
    """The part of Hermes' plugin context that is used here."""

    @property
    def state(self) -> State: ...

    def register_hook(self, name: str, callback: Callable[..., object], /) -> object: ...

    def get_config(self, key: str, default: object, /) -> object: ...


class EvaluationError(Exception):
    """The daemon gave no usable answer."""


class Settings(NamedTuple):
    fail_open: bool
    connect_timeout: float
    evaluation_timeout: float
    instruction_ttl: int
    max_rounds: int


def read_settings(ctx: Context) -> Settings:
    def value(key: str, default: object) -> Any:
        try:
            return ctx.get_config(key, default)
        except Exception:
            log.warning("cannot read the setting %s; using %s", key, default)
            return default

    def number(key: str, default: int, lowest: int, highest: int) -> int:
        given = value(key, default)
        try:
            return default if isinstance(given, bool) else min(max(int(given), lowest), highest)
        except (TypeError, ValueError, OverflowError):
            return default

    return Settings(
        fail_open=str(value("failure_mode", "deny")).strip().lower() == "allow",
        connect_timeout=number("connect_timeout_ms", 250, 25, 5_000) / 1000,
        evaluation_timeout=number("evaluation_timeout_ms", 12_000, 100, 29_000) / 1000,
        instruction_ttl=number("instruction_ttl_seconds", 3_600, 60, 86_400),
        max_rounds=number("max_instruction_rounds", 2, 0, 10),
    )


def path_from_env(name: str) -> Path | None:
    path = Path(os.environ.get(name, ""))
    return path if path.is_absolute() else None


def socket_path() -> str:
    cache = path_from_env("XDG_CACHE_HOME") or Path.home() / ".cache"
    if sys.platform == "darwin":
        cache = Path.home() / "Library" / "Caches"
    default = (path_from_env("XDG_RUNTIME_DIR") or cache) / "proofgate" / "daemon.sock"
    return str(path_from_env("PROOFGATE_DAEMON_SOCKET") or default)


def profile_name() -> str:
    home = Path(os.environ.get("HERMES_HOME") or Path(__file__).parent.parent.parent)
    return os.environ.get("HERMES_PROFILE", "").strip() or (home.name if home.parent.name == "profiles" else "default")


def find_program() -> str:
    """Returns the binary that installed this plugin, or else the one on PATH."""
    try:
        installed = json.loads((Path(__file__).parent / ".proofgate-managed").read_bytes())["executable"]
    except (OSError, ValueError, KeyError, TypeError):
        installed = ""
    program = shutil.which(str(installed)) or shutil.which("proofgate")
    if program is None:
        raise EvaluationError("the daemon is not running, and there is no proofgate program to start it with")
    return program


def time_left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError("timed out")
    return left


def receive(connection: socket.socket, count: int, deadline: float) -> bytes:
    data = bytearray()
    while len(data) < count:
        connection.settimeout(time_left(deadline))
        chunk = connection.recv(min(count - len(data), 1 << 16))
        if not chunk:
            raise EvaluationError("the daemon closed the connection early")
        data += chunk
    return bytes(data)


class Daemon:
    """A client that starts the daemon when there is none."""

    def __init__(self, ctx: Context, settings: Settings) -> None:
        self.ctx = ctx
        self.settings = settings
        self.starting = threading.Lock()
        self.child: subprocess.Popen[bytes] | None = None

    def ask(self, request: Message, wanted: str) -> Message:
        deadline = time.monotonic() + self.settings.evaluation_timeout
        body = json.dumps({**request, "protocolVersion": PROTOCOL_VERSION}, ensure_ascii=False, allow_nan=False).encode()
        if len(body) > MAX_REQUEST_BYTES:
            raise EvaluationError("the call is larger than 1 MiB; split it")
        with self.connect_or_start(deadline) as connection:
            if hasattr(socket, "SO_PEERCRED"):
                _, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
                if user != os.geteuid():
                    raise EvaluationError("the daemon's socket belongs to another user")
            connection.settimeout(time_left(deadline))
            connection.sendall(struct.pack(">I", len(body)) + body)
            (length,) = struct.unpack(">I", receive(connection, 4, deadline))
            if length > MAX_REPLY_BYTES:
                raise EvaluationError("the reply is larger than 16 MiB")
            reply = json.loads(receive(connection, length, deadline).decode())
        if not isinstance(reply, dict):
            raise EvaluationError("the reply is not an object")
        version = reply.get("protocolVersion")
        if type(version) is not int or version != PROTOCOL_VERSION:
            raise EvaluationError(f"the daemon speaks protocol {version!r}, not {PROTOCOL_VERSION}")
        if reply.get("type") == "error":
            raise EvaluationError(str(reply.get("message")))
        if reply.get("type") != wanted:
            raise EvaluationError(f"the reply's type is {reply.get('type')!r}, not {wanted!r}")
        return reply

    def connect(self, deadline: float) -> socket.socket | None:
        """Returns None if nothing is listening."""
        deadline = min(deadline, time.monotonic() + self.settings.connect_timeout)
        while True:
            connection = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
            try:
                connection.settimeout(time_left(deadline))
                connection.connect(socket_path())
                return connection
            except OSError as error:
                connection.close()
                if isinstance(error, (FileNotFoundError, ConnectionRefusedError)):
                    return None
                if not isinstance(error, BlockingIOError):  # a full backlog passes
                    raise
            time.sleep(0.005)

    def connect_or_start(self, deadline: float) -> socket.socket:
        if connection := self.connect(deadline):
            return connection
        child = self.start()
        while True:
            # It also ends when another process's daemon won the race, so look once more after that.
            ended = child.poll() is not None
            if connection := self.connect(deadline):
                return connection
            if ended:
                raise EvaluationError(f"the daemon did not start (exit status {child.returncode})")
            time.sleep(0.005)

    def start(self) -> subprocess.Popen[bytes]:
        with self.starting:
            if self.child is None or self.child.poll() is not None:
                command = [find_program(), "daemon", "--socket", socket_path()]
                output = self.open_log()
                try:
                    self.child = subprocess.Popen(
                        command, cwd="/", stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
                    )
                finally:
                    os.close(output)
            return self.child

    def open_log(self) -> int:
        try:
            directory = Path(self.ctx.state.data_dir)
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            return os.open(directory / "daemon.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        except Exception as error:
            log.warning("the daemon will have no log: %s", error)
            return os.open(os.devnull, os.O_WRONLY)


def check_verdict(reply: Message) -> None:
    if reply.get("decision") not in ("allow", "deny", "instruct"):
        raise EvaluationError(f"unknown decision {reply.get('decision')!r}")
    for key in ("policyNames", "matchedPolicies"):
        names = reply.get(key, [])
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise EvaluationError(f"{key} is not an array of strings")
    for key in ("reason", "toolName"):
        if not isinstance(reply.get(key), (str, type(None))):
            raise EvaluationError(f"{key} is not a string")
    duration = reply.get("durationMs", 0)
    if type(duration) is not int or duration < 0:
        raise EvaluationError("durationMs is not a non-negative integer")
    ledger = reply.get("instructionLedger")
    if ledger is not None and not (isinstance(ledger, dict) and isinstance(ledger.get("block"), bool)):
        raise EvaluationError("instructionLedger has no boolean block")


def text_of(value: object) -> str:
    return "" if value is None else str(value)


def block(message: str) -> Message:
    return {"action": "block", "message": message}


def starting_directory() -> str:
    """Hermes' tools run in TERMINAL_CWD, which in its gateway is not the process's own directory."""
    configured = os.path.expanduser(os.environ.get("TERMINAL_CWD", "").strip())
    return configured if os.path.isabs(configured) else os.getcwd()


def session_of(keywords: Message) -> str:
    return text_of(keywords.get("session_id") or keywords.get("task_id"))


class Plugin:
    def __init__(self, ctx: Context) -> None:
        self.settings = read_settings(ctx)
        self.daemon = Daemon(ctx, self.settings)
        # By session: where the last cd led, and where it started from, in case it failed.
        self.moves: dict[str, tuple[str, str]] = {}

    def directory(self, keywords: Message) -> str:
        """A cd in Hermes' terminal lasts for the session, and moves the file tools too."""
        reached = filter(os.path.isdir, self.moves.get(session_of(keywords), ()))
        return os.path.abspath(keywords.get("cwd") or next(reached, None) or starting_directory())

    def follow(self, keywords: Message, verdict: Message) -> None:
        arguments, target = keywords.get("args"), verdict.get("nextCwd")
        lasts = isinstance(arguments, dict) and not arguments.get("workdir") and not arguments.get("background")
        if lasts and verdict.get("toolName") == "Bash" and isinstance(target, str):
            self.moves[session_of(keywords)] = (target, self.directory(keywords))

    def evaluate(self, event: str, keywords: Message) -> Message:
        rest = dict(keywords)
        cwd = self.directory(keywords)
        rest.pop("cwd", None)
        payload: Message = {"hook_event_name": event, "session_id": text_of(rest.pop("session_id", None)), "cwd": cwd}
        if event in ("pre_tool_call", "post_tool_call"):
            arguments = rest.pop("args", None)
            payload.update(tool_name=text_of(rest.pop("tool_name", None)), tool_input={} if arguments is None else arguments)
        if event == "post_tool_call":
            payload["tool_response"] = rest.pop("result", None)
        # A keyword that a later Hermes adds must not make the call unencodable or too large.
        plain = {key: value for key, value in rest.items() if isinstance(value, (str, int)) and len(str(value)) <= 4096}
        payload["hermes"] = {**plain, "profile": profile_name()}
        request: Message = {"type": "policyEvaluation", "integration": "hermes", "event": event, "payload": payload}
        request["cwd"] = starting_directory()
        if event == "pre_tool_call":
            request["instructionLedger"] = {
                "profile": profile_name(),
                "sessionId": payload["session_id"],
                "taskId": text_of(rest.get("task_id")),
                "turnId": text_of(rest.get("turn_id")),
                "apiRequestId": text_of(rest.get("api_request_id")),
                "ttlSeconds": self.settings.instruction_ttl,
                "maxRounds": self.settings.max_rounds,
            }
        reply = self.daemon.ask(request, "policyResult")
        check_verdict(reply)
        return reply

    def pre_tool_call(self, **keywords: object) -> Message | None:
        try:
            verdict = self.evaluate("pre_tool_call", keywords)
        except Exception as error:
            log.warning("a tool call could not be checked: %s", error)
            if self.settings.fail_open:
                return None
            return block(
                f"Proofgate blocked this call, because it could not be checked: {error}. "
                "If this keeps happening, ask the user to run: proofgate hooks status --agent hermes"
            )
        answer = self.answer(verdict)
        if answer is None:
            self.follow(keywords, verdict)
        return answer

    def pre_verify(self, **keywords: Any) -> Message | None:
        """Hermes asks this before it lets a turn that edited code finish, and again after each nudge."""
        if keywords.get("attempt"):
            return None
        try:
            edited = [os.path.dirname(path) for path in keywords.get("changed_paths") or () if os.path.isabs(path)]
            for cwd in dict.fromkeys([self.directory(keywords), *edited[:1]]):
                verdict = self.evaluate("pre_verify", {**keywords, "cwd": cwd})
                if verdict["decision"] != "allow":
                    return {"action": "continue", "message": f"{MARKER}\n\n{verdict.get('reason')}"}
        except Exception as error:
            log.warning("the end of a turn could not be checked: %s", error)
        return None

    def answer(self, verdict: Message) -> Message | None:
        reason = (verdict.get("reason") or "").strip()
        if verdict["decision"] == "deny":
            return block(reason or "Proofgate's policy does not allow this call.")
        if verdict["decision"] == "allow":
            return None
        ledger = verdict.get("instructionLedger") or {"block": False, "status": "no-ledger"}
        names = ", ".join(verdict.get("policyNames", []))
        if ledger["block"]:
            return block(f"{MARKER} ({names})\n\n{reason}\n\nCorrect the call as this says, and do not work around it.")
        if ledger.get("status") != "acknowledged":
            log.warning("an instruction (%s) did not interrupt the call: %s", names, ledger.get("status"))
        return None

    def observer(self, event: str, *, forward: bool, clear: bool) -> Callable[..., None]:
        def observe(**keywords: object) -> None:
            if forward:
                try:
                    self.evaluate(event, keywords)
                except Exception as error:
                    log.warning("%s was not delivered: %s", event, error)
            else:  # the session itself is over, and not only a turn
                self.moves.pop(session_of(keywords), None)
            if clear:
                try:
                    self.clear_session(text_of(keywords.get("session_id")))
                except Exception as error:
                    log.warning("the session's instructions were not cleared: %s", error)

        return observe

    def clear_session(self, session: str) -> None:
        if session.strip():
            place = {"profile": profile_name(), "sessionId": session}
            self.daemon.ask({"type": "clearSession", "instructionLedger": place}, "sessionCleared")


def pre_llm_call(**_keywords: object) -> Message:
    return {"context": GUIDANCE}


def register(ctx: Context) -> None:
    plugin = Plugin(ctx)
    ctx.register_hook("pre_tool_call", plugin.pre_tool_call)
    ctx.register_hook("pre_verify", plugin.pre_verify)
    for event in ("post_tool_call", "on_session_start", "subagent_stop"):
        ctx.register_hook(event, plugin.observer(event, forward=True, clear=False))
    ctx.register_hook("on_session_end", plugin.observer("on_session_end", forward=True, clear=True))
    for event in ("on_session_reset", "on_session_finalize"):
        ctx.register_hook(event, plugin.observer(event, forward=False, clear=True))
    ctx.register_hook("pre_llm_call", pre_llm_call)
