"""What the service answers."""

import base64
import json
import os
import re
from pathlib import Path
from typing import Any

import httpx
from numpy.typing import NDArray

from blitd_client._arrays import from_npy


class Result:
    """A picture, a file or an array that the service made. A PNG or JPEG shows in a notebook."""

    def __init__(self, headers: httpx.Headers, data: bytearray) -> None:
        self._data = data
        self.media_type: str = headers.get("content-type", "").partition(";")[0]
        times = re.findall(r"(\w+);dur=([\d.]+)", headers.get("server-timing", ""))
        self.timing: dict[str, float] = {name: float(ms) for name, ms in times}
        """Milliseconds spent in the `queue`, on the `device` and in a `codec`."""

    @property
    def content(self) -> bytes:
        return bytes(self._data)

    def array(self) -> NDArray[Any]:
        """Of a result in `npy`. It is writable, and on this result's own memory."""
        if self.media_type != "application/x-npy":
            raise TypeError(f"only a result in npy is an array; this is {self.media_type}")
        return from_npy(self._data)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_bytes(self._data)

    def _json(self) -> Any:
        return json.loads(self._data)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        if self.media_type in ("image/png", "image/jpeg"):
            return {self.media_type: base64.b64encode(self._data).decode()}
        return {}

    def __repr__(self) -> str:
        return f"<Result {self.media_type}, {len(self._data)} bytes>"
