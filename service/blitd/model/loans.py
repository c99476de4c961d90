"""Parts of an allocation that may be used only between an acquire and a release."""

from enum import StrEnum, auto
from typing import NamedTuple

from blitd.model.regions import Region


class Standing(StrEnum):
    RELEASED = auto()
    ACQUIRED = auto()
    WRITTEN = auto()


class Loan(NamedTuple):
    start: int
    end: int
    standing: Standing = Standing.RELEASED


Loans = tuple[Loan, ...]


class CopyBack(NamedTuple):
    """The copy that goes with a release. The worker makes it only if the plane was written."""

    src: Region
    dst: Region
    is_pushed: bool


class Exchange(NamedTuple):
    """Bytes that move between device memory and the same offsets in an allocation's segment."""

    owner: str
    region: Region
    renews: bool = False
    """The region is the whole frame, so it can take the place of a segment that is lost."""
