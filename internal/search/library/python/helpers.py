"""What a call may need around it. A reproducer gets a copy of each function that it names, so each has its own imports."""

from __future__ import annotations

from typing import Any


def show(call: Any) -> Any:
    try:
        result = call()
        if hasattr(result, "__await__"):
            import asyncio

            result = asyncio.run(asyncio.wait_for(result, 10))
        shown = result.read() if hasattr(result, "readable") else result
        print("returned:", list(shown) if hasattr(shown, "__next__") else getattr(shown, "__dict__", shown))
        return result
    except Exception as error:  # noqa: BLE001
        print("failed:", repr(error))


def callback(*results: object, **named: object) -> None:
    print("called back:", results, named)


def folder() -> str:
    import pathlib

    pathlib.Path("ordinary").mkdir(exist_ok=True)
    pathlib.Path("ordinary/ordinary.txt").write_text("ordinary")
    return str(pathlib.Path("ordinary").resolve())


def database(schema: str) -> Any:
    import sqlite3

    connection = sqlite3.connect(":memory:")
    connection.executescript(schema)
    return connection


def bytes_of(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def decoded(text: str) -> bytes:
    import base64

    return base64.b64decode(text)


def base64_of(text: str) -> str:
    import base64

    return base64.b64encode(text.encode()).decode()


def stream_of(content: str | bytes) -> Any:
    import io

    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def file_of(content: str | bytes) -> str:
    with open("proofgate-input", "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return "proofgate-input"


def tar_of(name: str) -> bytes:
    import tarfile

    return tarfile.TarInfo(name).tobuf() + bytes(1024)


def zip_of(name: str) -> bytes:
    import io
    import zipfile

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, "ordinary")
    return buffer.getvalue()


def parsed(text: str) -> Any:
    import json

    return json.loads(text)


def pumped(text: str) -> Any:
    import json

    prefix, pump, count, suffix = json.loads(text)
    return prefix + pump * count + suffix
