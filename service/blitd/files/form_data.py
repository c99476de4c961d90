"""The framing of a `multipart/form-data` answer."""

from typing import NamedTuple
from urllib.parse import quote

from blitd.model.batches.results import REPORT
from blitd.model.choices import Container
from blitd.model.files.file_types import WRITERS


class FormData(NamedTuple):
    """The report, then a head and a file for each result, and the end."""

    boundary: str

    @property
    def media_type(self) -> str:
        return f"multipart/form-data; boundary={self.boundary}"

    def report(self, text: str) -> bytes:
        return (self._head(f'name="{REPORT}"', "application/json") + text).encode()

    def head(self, name: str, container: Container) -> bytes:
        """A `ResultName` needs no escaping. A file name is no path, whatever the name is."""
        stem = quote(name, safe="")
        names = f'name="{name}"; filename="{stem}.{container}"'
        return f"\r\n{self._head(names, WRITERS[container].media_type)}".encode()

    def end(self) -> bytes:
        return f"\r\n--{self.boundary}--\r\n".encode()

    def _head(self, names: str, media_type: str) -> str:
        disposition = f"Content-Disposition: form-data; {names}"
        return f"--{self.boundary}\r\n{disposition}\r\nContent-Type: {media_type}\r\n\r\n"
