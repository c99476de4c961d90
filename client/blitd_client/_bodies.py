"""Request bodies that know their length, leave in chunks, and can be sent again."""

import io
import json
import math
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from blitd_client._arrays import bytes_of, npy_header

Data: TypeAlias = bytes | bytearray | memoryview | NDArray[Any]
File: TypeAlias = str | os.PathLike[str] | IO[bytes] | Data
"""A path, an open binary file, a file's bytes, or an array, which travels as a .npy file."""

CHUNK_BYTES = 1 << 20
"""Handed one large body, httpx copies all that is left of it after each send."""


class _Stored:
    """The rest of a file, which is read only while it is sent."""

    def __init__(self, file: Path | IO[bytes]) -> None:
        self._file = file
        self._start = 0 if isinstance(file, Path) else file.tell()
        with self._opened() as opened:
            self._size = opened.seek(0, os.SEEK_END) - self._start

    def _opened(self) -> IO[bytes] | nullcontext[IO[bytes]]:
        return self._file.open("rb") if isinstance(self._file, Path) else nullcontext(self._file)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice) -> bytes:
        wanted = min(span.stop, self._size) - span.start
        with self._opened() as opened:
            opened.seek(self._start + span.start)
            chunk = opened.read(wanted)
        if len(chunk) < wanted:
            raise OSError(f"{self._file} became shorter while it was being sent")
        return chunk


class Body:
    def __init__(
        self, *parts: bytes | memoryview | _Stored, media_type: str = "application/octet-stream"
    ) -> None:
        self.parts = parts
        self.media_type = media_type
        self.size = sum(map(len, parts))
        self.reads_files = any(isinstance(part, _Stored) for part in parts)

    def chunks(self) -> Iterator[bytes]:
        for part in self.parts:
            for at in range(0, len(part), CHUNK_BYTES):
                yield bytes(part[at : at + CHUNK_BYTES])


def raw_body(data: Data) -> Body:
    return Body(bytes_of(data if isinstance(data, np.ndarray) else np.asarray(memoryview(data))))


def file_body(file: File) -> Body:
    if isinstance(file, np.ndarray):
        return Body(npy_header(file), bytes_of(file))
    if isinstance(file, bytes | bytearray | memoryview):
        return raw_body(file)
    if isinstance(file, str | os.PathLike):
        path = Path(file)
        # A pipe has no length and cannot be read twice.
        return Body(_Stored(path.absolute()) if path.is_file() else path.read_bytes())
    if isinstance(file, io.TextIOBase) or not hasattr(file, "seekable"):
        wanted = "a path, a binary file, bytes or a NumPy array"
        raise TypeError(f"{wanted} is needed, not {type(file).__name__}")
    return Body(_Stored(file) if file.seekable() else file.read())


def json_body(value: Mapping[str, Any]) -> Body:
    text = json.dumps(plain(value), separators=(",", ":"))
    return Body(text.encode(), media_type="application/json")


def multipart_body(bodies: Mapping[str, Body]) -> Body:
    """The names are the client's own, so they need no escaping."""
    boundary = secrets.token_hex(16)
    parts: list[bytes | memoryview | _Stored] = []
    for name, body in bodies.items():
        disposition = f'Content-Disposition: form-data; name="{name}"; filename="{name}"'
        parts += [f"--{boundary}\r\n{disposition}\r\n\r\n".encode(), *body.parts, b"\r\n"]
    end = f"--{boundary}--\r\n".encode()
    return Body(*parts, end, media_type=f"multipart/form-data; boundary={boundary}")


def plain(value: Any) -> Any:
    """A copy in JSON's terms: arrays become lists, handles ids, and NaN and infinities text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return getattr(value, "id", value)


def query_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """A list's members are joined by commas, but each `band` is a parameter of its own."""
    return {
        name: ",".join(map(str, value)) if isinstance(value, list) and name != "band" else value
        for name, value in plain(options).items()
        if value not in (None, [])
    }
