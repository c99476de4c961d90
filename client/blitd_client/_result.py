"""What the service answers."""

import base64
import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import httpx
from numpy.typing import NDArray

from blitd_client._arrays import from_npy
from blitd_client.types import Report

_FORM = "multipart/form-data"


class Result:
    """A picture, a file or an array that the service made. A PNG or JPEG shows in a notebook."""

    def __init__(self, headers: httpx.Headers, data: bytearray) -> None:
        self._data, self._headers = data, headers
        self.media_type: str = headers.get("content-type", "").partition(";")[0]
        times = re.findall(r"(\w+);dur=([\d.]+)", headers.get("server-timing", ""))
        self.timing: dict[str, float] = {name: float(ms) for name, ms in times}
        """Milliseconds spent in the `queue`, on the `device` and in a `codec`."""

    @property
    def content(self) -> bytes:
        return bytes(self._data)

    @property
    def windows(self) -> list[tuple[float, float]]:
        """Of an image's render with an automatic window: its ends, or those of each band."""
        ends = [float(it) for it in self._headers.get("render-window", "").split(",") if it]
        return list(zip(ends[::2], ends[1::2], strict=True))

    @property
    def parts(self) -> dict[str, "Result"]:
        """Of a batch whose results have names. `result[name]` gives one."""
        return {name: part for name, part in self._all_parts.items() if name != "report"}

    @property
    def report(self) -> Report:
        """Of such a batch: its files' sizes, and where each `fit` put its picture."""
        return cast(Report, self._all_parts["report"]._json())

    def __getitem__(self, name: str) -> "Result":
        if name not in self._all_parts:
            raise KeyError(f"no result is named {name!r}; there are {list(self.parts)}")
        return self._all_parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    def array(self) -> NDArray[Any]:
        """Of a result in `npy`. It is writable, and on this result's own memory."""
        if self.media_type == _FORM:
            raise TypeError(f"choose one of {list(self.parts)} first, as in result[name].array()")
        if self.media_type != "application/x-npy":
            raise TypeError(f"only a result in npy is an array; this is {self.media_type}")
        return from_npy(self._data)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_bytes(self._data)

    @cached_property
    def _all_parts(self) -> dict[str, "Result"]:
        """Each has its own memory, on which an array is aligned."""
        if self.media_type != _FORM:
            raise TypeError("only a batch whose results have a name= has parts and a report")
        delimiter = b"\r\n--" + self._headers["content-type"].partition("boundary=")[2].encode()
        data, parts, at = self._data, {}, len(delimiter) - 2
        while not data.startswith(b"--", at):
            start = data.index(b"\r\n\r\n", at) + 4
            end = data.index(delimiter, start)
            head = dict(
                line.split(": ", 1) for line in data[at:start].decode().strip().split("\r\n")
            )
            headers = self._headers.copy()
            headers["content-type"] = head["Content-Type"]
            parts[head["Content-Disposition"].split('"')[1]] = Result(headers, data[start:end])
            at = end + len(delimiter)
        return parts

    def _json(self) -> Any:
        return json.loads(self._data)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        if self.media_type in ("image/png", "image/jpeg"):
            return {self.media_type: base64.b64encode(self._data).decode()}
        return {}

    def __repr__(self) -> str:
        return f"<Result {self.media_type}, {len(self._data)} bytes>"
