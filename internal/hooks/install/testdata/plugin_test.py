"""Runs the installed plugin, through a stand-in for Hermes' context, against the real daemon and against faulty ones."""

from __future__ import annotations

import importlib.util
import json
import logging
import os
import re
import socket
import struct
import tempfile
import threading
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

PLUGIN_DIR = Path(os.environ["PLUGIN_DIR"])
spec = importlib.util.spec_from_file_location("proofgate_plugin", PLUGIN_DIR / "__init__.py")
assert spec is not None and spec.loader is not None
plugin: Any = importlib.util.module_from_spec(spec)
spec.loader.exec_module(plugin)
logging.getLogger("proofgate").addHandler(logging.NullHandler())

VERDICT = {"type": "policyResult", "protocolVersion": 1, "decision": "allow"}


class Hermes:
    def __init__(self, data_dir: Path, **config: object) -> None:
        self.config = config
        self.state = SimpleNamespace(data_dir=data_dir)
        self.hooks: dict[str, Any] = {}
        plugin.register(self)

    def register_hook(self, name: str, callback: Callable[..., object]) -> None:
        self.hooks[name] = callback

    def get_config(self, key: str, default: object) -> object:
        return self.config.get(key, default)

    def call(self, command: object, request: str = "r1", **more: object) -> str:
        """Returns the message that blocks the call, or ""."""
        ids = {"session_id": "s", "task_id": "", "turn_id": "t", "api_request_id": request, "tool_call_id": "c", **more}
        result = self.hooks["pre_tool_call"](tool_name="terminal", args={"command": command}, added_later=object(), **ids)
        assert result is None or (result["action"] == "block" and result["message"])
        return str(result["message"]) if result else ""

    def kill_daemon(self) -> None:
        child = self.hooks["pre_tool_call"].__self__.daemon.child
        if child is not None:
            child.kill()
            child.wait()


def frame(message: object) -> bytes:
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    return struct.pack(">I", len(body)) + body


class PluginTest(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.dir = Path(directory.name)
        os.environ.update(XDG_RUNTIME_DIR=directory.name, XDG_STATE_HOME=str(self.dir / "state"), PROOFGATE_DAEMON_SOCKET="")
        os.chdir(self.dir)

    def hermes(self, **config: object) -> Hermes:
        hermes = Hermes(self.dir / "data", **config)
        self.addCleanup(hermes.kill_daemon)
        return hermes

    def fake_daemon(self, reply: bytes, pause: float = 0) -> list[Any]:
        """Answers each request with reply, a byte every pause seconds, and returns the requests."""
        os.environ["PROOFGATE_DAEMON_SOCKET"] = os.path.join(tempfile.mkdtemp(dir=self.dir), "s")
        listener = socket.socket(socket.AF_UNIX)
        self.addCleanup(listener.close)
        listener.bind(os.environ["PROOFGATE_DAEMON_SOCKET"])
        listener.listen()
        requests: list[Any] = []

        def serve() -> None:
            while listener.fileno() >= 0:
                try:
                    with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                        requests.append(json.loads(stream.read(struct.unpack(">I", stream.read(4))[0])))
                        for part in [reply[i : i + 1] for i in range(len(reply))] if pause else [reply]:
                            time.sleep(pause)
                            connection.sendall(part)
                except OSError:
                    continue

        threading.Thread(target=serve, daemon=True).start()
        return requests

    def assert_fails(self, command: object = "ls", **config: object) -> None:
        self.assertIn("proofgate hooks status", self.hermes(**config).call(command))
        with self.assertLogs("proofgate"):
            self.assertEqual(self.hermes(failure_mode=" ALLOW ", **config).call(command), "")

    def test_manifest_lists_what_is_registered(self) -> None:
        manifest = (PLUGIN_DIR / "plugin.yaml").read_text()
        hermes = self.hermes()
        self.assertCountEqual(hermes.hooks, re.findall(r"^  - (\w+)$", manifest, re.MULTILINE))
        self.assertEqual(len(hermes.hooks), 9)
        self.assertIn(plugin.MARKER, hermes.hooks["pre_llm_call"](anything=1)["context"])

    def test_settings(self) -> None:
        def settings(value: object) -> tuple[object, ...]:
            return tuple(plugin.read_settings(SimpleNamespace(get_config=lambda _key, _default: value)))

        for unparsable in ("soon", None, True, [1], float("inf")):
            self.assertEqual(settings(unparsable), (False, 0.25, 12, 3600, 2))
        self.assertEqual(settings(-1), (False, 0.025, 0.1, 60, 0))
        self.assertEqual(settings(" 999999 "), (False, 5, 29, 86400, 10))

    def test_starts_the_daemon_and_never_lifts_a_deny(self) -> None:
        hermes = self.hermes(failure_mode="allow")
        self.assertEqual(hermes.call("ls"), "")
        for request in ("r1", "r2", "r3", ""):
            self.assertIn("another user's rights", hermes.call("sudo ls", request))

    def test_ledger_rows(self) -> None:
        hermes = self.hermes()
        for blank in ("session_id", "turn_id", "api_request_id"):
            with self.assertLogs("proofgate") as logs:
                self.assertEqual(hermes.call("npm publish", **{blank: " "}), "")
            self.assertIn("missing-correlation-id", logs.output[0])
        self.assertRegex(hermes.call("npm publish"), r"(?s)^PROOFGATE INSTRUCTION \(warn-package-publish\).*registry.*work around")
        hermes.kill_daemon()
        self.assertIn(plugin.MARKER, hermes.call("cargo publish"))
        self.assertEqual(hermes.call("npm publish", "r2"), "")
        self.assertEqual(hermes.call("npm publish", "r1"), "")
        self.assertIn(plugin.MARKER, hermes.call("git reset --hard", "r3"))
        with self.assertLogs("proofgate") as logs:
            self.assertEqual(hermes.call("dropdb app", "r4"), "")
        self.assertIn("turn-cap", logs.output[0])
        self.assertIn(plugin.MARKER, hermes.call("dropdb app", "r5", turn_id="next"))
        self.assertEqual(self.hermes(max_instruction_rounds=0).call("dropdb app", session_id="other"), "")

    def test_clearing_a_session(self) -> None:
        hermes = self.hermes()
        for event in ("on_session_end", "on_session_reset", "on_session_finalize"):
            self.assertIn(plugin.MARKER, hermes.call("npm publish", "r1"))
            hermes.hooks[event](session_id=None)
            self.assertEqual(hermes.call("npm publish", "r2"), "")
            self.assertIsNone(hermes.hooks[event](session_id="s", platform="cli"))
        self.assertIn(plugin.MARKER, hermes.call("npm publish", "r1"))

    def test_a_ledger_failure_allows(self) -> None:
        (self.dir / "state").write_text("a file is in the way")
        with self.assertLogs("proofgate"):
            self.assertEqual(self.hermes().call("npm publish"), "")
        self.assertIn("instruction ledger", (self.dir / "data" / "daemon.log").read_text())

    def gated_project(self) -> Path:
        project = self.dir / "project"
        (project / ".proofgate").mkdir(parents=True)
        (project / ".proofgate" / "policy.yml").write_text("")
        return project

    def test_the_directory_is_the_tools(self) -> None:
        hermes = self.hermes()
        with mock.patch.dict(os.environ, TERMINAL_CWD=str(self.gated_project())):
            self.assertIn("gate's policy", hermes.call("rm .proofgate/policy.yml"))
            for command in ("sudo ls; cd .proofgate", "(cd .proofgate)", "rm policy.yml"):
                self.assertNotIn("gate's policy", hermes.call(command))
            self.assertEqual(hermes.call("cd .proofgate") + hermes.call("cd missing"), "")
            self.assertIn("gate's policy", hermes.call("rm policy.yml"))
            self.assertEqual(hermes.call("rm policy.yml", session_id="other"), "")
            hermes.hooks["on_session_end"](session_id="s")
            self.assertIn("gate's policy", hermes.hooks["pre_tool_call"](tool_name="patch", args={"path": "policy.yml"}, session_id="s")["message"])
            hermes.hooks["on_session_reset"](session_id="s")
            self.assertEqual(hermes.call("rm policy.yml"), "")

    def test_keeps_the_agent_going_once(self) -> None:
        requests = self.fake_daemon(frame({**VERDICT, "decision": "instruct", "reason": "Run the gate."}))
        pre_verify = self.hermes().hooks["pre_verify"]
        answer = pre_verify(session_id="s", attempt=0, changed_paths=["app.py"])
        self.assertEqual((answer["action"], requests[0]["event"]), ("continue", "pre_verify"))
        self.assertIn("Run the gate.", answer["message"])
        self.assertIsNone(pre_verify(session_id="s", attempt=1, changed_paths=["app.py"]))

    def test_payloads(self) -> None:
        requests = self.fake_daemon(frame({**VERDICT, "decision": "deny"}))
        hermes = self.hermes()
        with mock.patch.dict(os.environ, HERMES_HOME="/h/profiles/work"):
            self.assertIn("does not allow", hermes.call("ls"))
            self.assertIsNone(hermes.hooks["post_tool_call"](tool_name="x", args={}, result="out", session_id="s", cwd="/w", task_id="k"))
        self.assertEqual(
            requests[1]["payload"],
            {
                "hook_event_name": "post_tool_call",
                "session_id": "s",
                "cwd": "/w",
                "tool_name": "x",
                "tool_input": {},
                "tool_response": "out",
                "hermes": {"profile": "work", "task_id": "k"},
            },
        )
        self.assertEqual(requests[0]["cwd"], os.getcwd())
        hermes.hooks["on_session_reset"](session_id="s")
        self.assertEqual([request["type"] for request in requests[2:]], ["clearSession"])

    def test_faulty_replies(self) -> None:
        changes: list[dict[str, object]] = [
            {"protocolVersion": 2},
            {"protocolVersion": True},
            {"type": "error", "message": "no"},
            {"type": "pong"},
            {"decision": "maybe"},
            {"decision": []},
            {"policyNames": None},
            {"matchedPolicies": [1]},
            {"reason": 1},
            {"toolName": []},
            {"durationMs": -1},
            {"durationMs": "1"},
            {"instructionLedger": {"block": "no"}},
        ]
        replies = [b"", frame(VERDICT)[:-1], b"\x01\x00\x00\x01", frame(b'"\xff"'), frame(b"{"), frame([])]
        for reply in replies + [frame({**VERDICT, **change}) for change in changes]:
            with self.subTest(reply):
                self.fake_daemon(reply)
                self.assert_fails()
                for name, hook in self.hermes().hooks.items():
                    if not name.startswith("pre_"):
                        self.assertIsNone(hook(session_id="s"))

    def test_the_timeout_is_a_total(self) -> None:
        self.fake_daemon(frame(VERDICT), pause=0.02)
        self.assert_fails(evaluation_timeout_ms=100)

    def test_faulty_requests(self) -> None:
        self.fake_daemon(frame(VERDICT))
        self.assertEqual(self.hermes().call("ls"), "")
        for command in (object(), float("nan"), "\ud800", "x" * (1 << 20)):
            self.assert_fails(command)

    def test_no_daemon_to_be_had(self) -> None:
        (self.dir / "file").write_text("")
        for path in ("file", "file/below"):
            os.environ["PROOFGATE_DAEMON_SOCKET"] = str(self.dir / path)
            self.assert_fails()
        os.environ["PROOFGATE_DAEMON_SOCKET"] = ""
        with mock.patch("shutil.which", return_value=None):
            self.assert_fails()


if __name__ == "__main__":
    unittest.main()
