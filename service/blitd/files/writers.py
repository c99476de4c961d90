"""Calls the writer that the table of file types names for a batch's output."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import BinaryIO

from blitd.model.choices import Container
from blitd.model.files.bundle import is_streamed
from blitd.model.files.file_types import WRITERS
from blitd.model.files.output import Output

MakeHeader = Callable[[Output], bytes]
"""Gives the start of a file, after which the output follows as it is."""
Encode = Callable[[memoryview, Output], BinaryIO]
"""Gives the whole file for the output's texels. It runs in a thread."""

# They are imported as the process starts, so that no request waits for a library to load.
_HEADERS: dict[Container, MakeHeader] = {
    container: resolve_name(it.header) for container, it in WRITERS.items() if it.header
}
_ENCODERS: dict[Container, Encode] = {
    container: resolve_name(it.encoder) for container, it in WRITERS.items() if it.encoder
}
_ZSTD_ENCODERS: dict[Container, Encode] = {
    container: resolve_name(it.zstd_encoder) for container, it in WRITERS.items() if it.zstd_encoder
}


def file_header(output: Output) -> bytes:
    make = _HEADERS.get(output.container)
    return make(output) if make and is_streamed(output) else b""


def encode(pixels: memoryview, output: Output) -> BinaryIO:
    encoders = _ZSTD_ENCODERS if output.zstd else _ENCODERS
    return encoders[output.container](pixels, output)
