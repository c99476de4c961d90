"""The one error that every layer raises, and its stable codes."""

from enum import StrEnum, auto
from typing import NamedTuple, Self


class Code(StrEnum):
    HEADER_UNSUPPORTED = auto()
    UNAUTHENTICATED = auto()
    FORBIDDEN = auto()
    HANDLE_NOT_FOUND = auto()
    OBJECT_NOT_FOUND = auto()
    ROUTE_NOT_FOUND = auto()
    TILE_NOT_FOUND = auto()
    METHOD_NOT_ALLOWED = auto()
    ALREADY_ACQUIRED = auto()
    NOT_ACQUIRED = auto()
    NOT_BOUND = auto()
    ACCESS_DENIED = auto()
    NOT_DONE = auto()
    SOURCE_CHANGED = auto()
    CONTENT_LOST = auto()
    PRECONDITION_FAILED = auto()
    TOO_LARGE = auto()
    UNSUPPORTED_FILE = auto()
    ENCODING_UNSUPPORTED = auto()
    INVALID_VALUE = auto()
    OUT_OF_BOUNDS = auto()
    FORMAT_UNSUPPORTED = auto()
    SIZE_UNSUPPORTED = auto()
    PITCH_UNSUPPORTED = auto()
    SAMPLER_UNSUPPORTED = auto()
    FORMAT_MISMATCH = auto()
    DEVICE_MISMATCH = auto()
    INVALID_FILE = auto()
    INVALID_PROGRAM = auto()
    BUSY = auto()
    INTERNAL_ERROR = auto()
    STORE_UNAVAILABLE = auto()
    DEVICE_UNAVAILABLE = auto()
    DEADLINE_EXCEEDED = auto()
    QUOTA_EXCEEDED = auto()
    OUT_OF_MEMORY = auto()
    DISK_FULL = auto()


class Place(NamedTuple):
    """In a program. Both count from 1, and the column counts characters."""

    line: int
    column: int


class BlitError(ValueError):
    """A refusal whose `detail` names the value and the limit that it broke."""

    def __init__(self, code: Code, detail: str, field: str | None = None) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.field = field
        self.command: int | None = None
        self.place: Place | None = None

    def __str__(self) -> str:
        return self.detail


class Elsewhere(BlitError):
    """Memory has gone to another device since it was looked up, or is about to."""


class Cancelled(Exception):
    """The batch was given up, and has changed nothing."""


class StartupError(Exception):
    """Why the service cannot start, in words for its operator."""


def elsewhere() -> Elsewhere:
    return Elsewhere(Code.BUSY, "other requests keep moving this memory between devices")


def invalid(field: str | None, detail: str) -> BlitError:
    return BlitError(Code.INVALID_VALUE, detail, field)


class within:
    """Place errors from the block under a parent field, or in a command of a batch."""

    # A class, since a generator would take as long as the rest of a small command's planning.
    def __init__(self, field: str | None = None) -> None:
        self._field = field
        self.command: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, BlitError):
            if self._field:
                error.field = f"{self._field}.{error.field}" if error.field else self._field
            if self.command is not None:
                error.command = self.command
