"""The way into libvips. Only the loaders named here ever see a client's bytes."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyvips

from blitd.files.reader import damaged_file

_LOADERS: dict[str, tuple[str, dict[str, Any]]] = {
    "PNG": ("pngload_buffer", {"fail_on": "error"}),
    # jpeg_stream.py judges the warnings, since cameras cause some of them.
    "JPEG": ("jpegload_source", {"fail_on": "error"}),
    "WebP": ("webpload_buffer", {"fail_on": "error"}),
    "AVIF": ("heifload_buffer", {"fail_on": "error"}),
    "GIF": ("gifload_buffer", {"fail_on": "warning"}),
}

_warnings: deque[str] = deque(maxlen=100)


def _keep(record: logging.LogRecord) -> bool:
    """What is wrong with a client's file belongs in the answer, not in the operator's log."""
    _warnings.append(record.getMessage().removeprefix("VIPS: "))
    return False


pyvips.cache_set_max(0)
logging.getLogger("pyvips").addFilter(_keep)


def load(kind: str, file: bytes | pyvips.Source, **options: int) -> pyvips.Image:
    """Read the header. Pixels are decoded when first asked for, so a source must live on."""
    loader, arguments = _LOADERS[kind]
    with as_damage(kind):
        return getattr(pyvips.Image, loader)(file, memory=True, **arguments, **options)


def take_messages() -> list[str]:
    """What libvips and its libraries have complained of, harmless or not, since the last call."""
    messages = [*_take_errors().splitlines(), *_warnings]
    _warnings.clear()
    return messages


def _take_errors() -> str:
    """They may quote a file's bytes, on which pyvips's own decoding as UTF-8 fails."""
    errors = pyvips.ffi.string(pyvips.vips_lib.vips_error_buffer())
    pyvips.vips_lib.vips_error_clear()
    return str(errors, errors="replace")


@contextmanager
def as_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except (pyvips.Error, UnicodeDecodeError) as error:
        said = (
            (error.detail or error.message) if isinstance(error, pyvips.Error) else _take_errors()
        )
        lines = dict.fromkeys(said.splitlines())
        causes = [line.strip() for line in lines if "bad seek" not in line]
        raise damaged_file(kind, "; ".join(causes) or "it ends too soon") from error
