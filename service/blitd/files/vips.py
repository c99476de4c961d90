"""The way into libvips. Only the loaders named here ever see a client's bytes."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyvips

from blitd.files.source import damaged

_LOADERS: dict[str, tuple[str, dict[str, Any]]] = {
    "PNG": ("pngload_buffer", {"fail_on": "error"}),
    # jpeg.py judges the warnings, since cameras cause some of them.
    "JPEG": ("jpegload_source", {"fail_on": "error"}),
    "WebP": ("webpload_buffer", {"fail_on": "error", "n": -1}),
    "AVIF": ("heifload_buffer", {"fail_on": "error"}),
    "GIF": ("gifload_buffer", {"fail_on": "warning", "n": -1}),
    # It is given one page with no tag to warn of, and whose size blitd's own limits bound.
    "TIFF": ("tiffload_buffer", {"fail_on": "warning", "unlimited": True}),
}

pyvips.cache_set_max(0)
# What is wrong with a client's file belongs in the answer, not in the operator's log.
logging.getLogger("pyvips").setLevel(logging.CRITICAL)


def load(kind: str, file: bytes | pyvips.Source) -> pyvips.Image:
    """Read the header. Pixels are decoded when first asked for, so a source must live on."""
    loader, arguments = _LOADERS[kind]
    return getattr(pyvips.Image, loader)(file, memory=True, **arguments)


def take_messages() -> str:
    """libvips keeps its libraries' complaints, also the harmless ones, until they are read."""
    return str(pyvips.Error("").detail)


@contextmanager
def as_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except pyvips.Error as error:
        lines = dict.fromkeys((error.detail or error.message).splitlines())
        causes = [line.strip() for line in lines if "bad seek" not in line]
        raise damaged(kind, "; ".join(causes) or "it ends too soon") from error
