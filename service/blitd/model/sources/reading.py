"""What an API process and a confined decoder say to each other about a source.

A decoder cannot reach a store, and remembers nothing that matters. So a source is read in jobs:
each is a question with blobs of bytes, and its answer may say which bytes to fetch for the next.
"""

from dataclasses import dataclass, replace
from math import prod
from typing import Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from blitd.model.errors import BlitError, Code
from blitd.model.images.geometry import MAX_SIDE
from blitd.model.sources.source import MAX_SOURCE_SIDE, SourceShape

FILE_DECODER = "blitd.files.decoder_process"
MOST_LEVELS = 64
MOST_TILE_BYTES = 256 << 20

Q = TypeVar("Q", bound=BaseModel)
A = TypeVar("A", bound=BaseModel)


@dataclass(frozen=True)
class Job(Generic[Q, A]):
    program: str
    """The module that the decoder process runs."""
    question: type[Q]
    answer: type[A]

    @property
    def name(self) -> str:
        return self.question.__name__


class Nothing(BaseModel):
    """The answer of a job that gives only blobs."""


class Tile(NamedTuple):
    """What is decoded and cached as one. It may hold several layers."""

    level: int
    group: int
    """Which of the level's layers it holds, in its source type's own numbering."""
    row: int
    column: int


def checked_shape(shape: SourceShape) -> SourceShape:
    """For what a decoder has answered, which a file may have taken over. It mends the labels."""
    sides = [side for level in shape.levels for side in vars(level).values()]
    names, sizes = {it.name for it in shape.axes}, [it.size for it in shape.axes]
    has_axes = len(names) == len(sizes) and prod(sizes) == shape.layers
    if not sides or min(*sides, *sizes, shape.layers) < 1 or (sizes and not has_axes):
        raise BlitError(Code.INVALID_FILE, "the file's sizes do not make an image")
    for what, amount, most in (
        ("texels a side", max(sides), MAX_SOURCE_SIDE),
        ("layers", shape.layers, MAX_SIDE),
        ("levels", len(shape.levels), MOST_LEVELS),
    ):
        if amount > most:
            detail = f"the file has {amount} {what}, and a source has at most {most}"
            raise BlitError(Code.SIZE_UNSUPPORTED, detail)
    for larger, smaller in zip(shape.levels, shape.levels[1:], strict=False):
        if smaller.width > larger.width or smaller.height > larger.height:
            raise BlitError(Code.INVALID_FILE, "the file's levels do not get smaller")
    nodata = shape.nodata
    return replace(
        shape,
        axes=tuple(axis.with_valid_labels() for axis in shape.axes),
        nodata=nodata if nodata is not None and shape.format.can_store(nodata) else None,
    )


def source_changed(path: str) -> BlitError:
    detail = f"{path!r:.200} has changed since the source was made; make a new source of it"
    return BlitError(Code.SOURCE_CHANGED, detail)


def no_such_series(series: int, count: int) -> BlitError:
    detail = f"there is no series {series}: the file has {count}, numbered from 0"
    return BlitError(Code.INVALID_VALUE, detail, "series")
