"""What has happened to a handle."""

from enum import StrEnum, auto
from typing import NamedTuple


class EventType(StrEnum):
    CREATED = auto()
    CHANGED = auto()
    WRITTEN = auto()
    DELETED = auto()
    JOB = auto()


class Event(NamedTuple):
    name: EventType
    subject: str
    """A handle. In the table, a write names the memory instead, and no tenant."""
    tenant: str | None = None
    version: int | None = None
    state: str | None = None
