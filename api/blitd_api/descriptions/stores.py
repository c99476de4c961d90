"""Stores as their tenants see them, who are not told where they lead."""

from datetime import datetime
from typing import Literal, Self

from blitd.model.sources.stores import Entry, Store
from blitd_api.descriptions.handles import Answer


class StoreInfo(Answer):
    name: str
    type: Literal["folder", "s3"]

    @classmethod
    def of(cls, store: Store) -> Self:
        return cls(name=store.name, type="folder" if store.scheme == "file" else "s3")


class EntryInfo(Answer):
    name: str
    path: str
    """From the store's top: a file's `path`, or a folder's `prefix`."""
    type: Literal["file", "folder"]
    size: int | None
    """A file's bytes."""
    modified_at: datetime | None

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(
            name=entry.path.rpartition("/")[2],
            type="folder" if entry.size is None else "file",
            **entry._asdict(),
        )
