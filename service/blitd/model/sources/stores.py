"""Stores, which are the folders and buckets that the operator lets tenants read."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from blitd.model.errors import BlitError, Code

STORE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
CREDENTIAL_SUFFIXES = ("_ACCESS_KEY_ID", "_SECRET_ACCESS_KEY")


@dataclass(frozen=True)
class Store:
    name: str
    url: str
    """`file:///folder` or `s3://bucket/prefix`. What follows the scheme is not percent-encoded."""
    tenants: tuple[str, ...]
    endpoint: str | None = None
    region: str | None = None
    credentials: str | None = None
    """The prefix of the two variables that hold its keys."""

    @property
    def scheme(self) -> str:
        return self.url.partition("://")[0]

    @property
    def location(self) -> str:
        return self.url.partition("://")[2]

    @property
    def variables(self) -> list[str]:
        return [self.credentials + end for end in CREDENTIAL_SUFFIXES] if self.credentials else []


class ObjectInfo(NamedTuple):
    size: int
    version: str
    """Differs once the object has been written or replaced."""


class Entry(NamedTuple):
    """Of a folder. One that is a folder itself has no size and no time."""

    path: str
    size: int | None = None
    modified_at: datetime | None = None


class Listing(NamedTuple):
    entries: list[Entry]
    cursor: str | None
    """For the next page, if there may be one."""


def store_not_found(name: str) -> BlitError:
    return BlitError(Code.OBJECT_NOT_FOUND, f"there is no store {name!r:.80}", "store")
