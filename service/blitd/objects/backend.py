"""What each type of store provides. Its methods block, so they run in threads."""

from collections.abc import Sequence
from typing import Protocol

from blitd.model.sources.stores import Listing, ObjectInfo


class Missing(Exception):
    """There is nothing of the wanted kind at the path, or the path leaves the store."""


class Failure(Exception):
    """Why the store cannot be read, in words for its tenants: no address, path or secret."""


class BadCursor(Exception):
    """The store did not give this cursor."""


class Backend(Protocol):
    """Paths are as `paths.normalised` gives them."""

    gap_bytes: int
    """Reading so much that no one wants is quicker than another read."""
    spans_per_read: int
    recheck_seconds: float
    """How long cached parts of an object are used without asking, which costs more than they do."""

    def head(self, path: str) -> ObjectInfo: ...

    def read(self, path: str, spans: Sequence[range]) -> tuple[list[bytes], ObjectInfo]:
        """No span is empty. The bytes are of the version that comes with them."""

    def list(self, folder: str, limit: int, cursor: str | None) -> Listing: ...
