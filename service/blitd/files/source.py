"""What a reader makes of a file's header."""

from collections.abc import Callable
from typing import Any, NamedTuple

from blitd.model.errors import BlitError, Code


class Opened(NamedTuple):
    shape: dict[str, Any]
    """The fields of an `ImageShape`."""
    decode: Callable[[], Any]
    """Gives the texels as a buffer: tight, little-endian, top row first."""


def damaged(kind: str, cause: object) -> BlitError:
    return BlitError(Code.INVALID_FILE, f"the {kind} file is damaged or cut short: {cause!s:.300}")
