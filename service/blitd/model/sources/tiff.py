"""The jobs by which a TIFF is read as a source: walk its directories, describe it, decode tiles.

A *coding* is a TIFF without pixels, which has those of a directory's tags that say how its samples
are stored and what they mean. Most pages share theirs. Only decoders look into one.
"""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from blitd.model.errors import BlitError, Code
from blitd.model.sources.reading import FILE_DECODER, Job, Nothing
from blitd.model.sources.source import SourceShape

MOST_HEADER_BYTES = 64 << 20
"""Of the codings of one file, and again of the pieces that one step of a walk gets."""
MOST_DIRECTORIES = 1 << 17
MOST_STEPS = 1 << 14
MOST_STRIPS_PER_TILE = 64

Offset = Annotated[int, Field(ge=0, lt=1 << 64)]
Positive = Annotated[int, Field(ge=1, lt=1 << 64)]


class Table(NamedTuple):
    """Where the file lists a number for each strip or tile of a page."""

    at: Offset
    width: Literal[1, 2, 4, 8]
    length: Offset


class Directory(NamedTuple):
    page: int
    """Its own number, or that of the page that it lies below."""
    is_below: bool
    coding: str
    """A digest."""
    offsets: Table | None
    sizes: Table | None


class Pending(NamedTuple):
    """A directory of which bytes are still missing."""

    at: int
    page: int
    is_below: bool = False
    is_followed: bool = False
    """Whether the next page has been queued."""


class Progress(BaseModel):
    """Goes from one step of a walk to the next."""

    head: str = ""
    """The file's first bytes, in hexadecimal."""
    pending: list[Pending] = []
    trail: list[int] = []
    """Where the last few pages lie."""
    landmark: int = 0
    """Where an earlier page lies, which a circle comes back to."""
    bytes_ahead: int = 0
    """How many have been read on a guess."""


class Walk(BaseModel):
    """Its blobs are pieces of the file."""

    size: int
    starts: list[int]
    progress: Progress


class Step(BaseModel):
    """Its blobs are the codings of what it has found. The walk ends when it wants nothing."""

    found: list[Directory]
    wanted: list[tuple[Offset, Offset]]
    """The start and the size of each piece."""
    progress: Progress


class Describe(BaseModel):
    """Its blobs are the codings."""

    size: int
    head: str
    directories: list[Directory]
    series: int


class PageLayout(NamedTuple):
    coding: Offset
    """Which of the layout's blobs it is."""
    offsets: Table
    sizes: Table | None
    shift: Offset
    """What is added to the offsets."""


class LevelLayout(BaseModel):
    """A chunk is one of the file's strips or tiles. A source's tile has one or more of them, or
    rows that are cut from strips without compression."""

    pages: list[PageLayout]
    planes: Annotated[int, Field(ge=1, lt=1 << 16)]
    """How many chunks hold the samples of one texel."""
    is_split: bool
    """Whether each of those is a layer that can be decoded by itself."""
    is_tiled: bool
    chunk_height: Positive
    raw_bits: Positive | None
    """Of a texel in a chunk, if that has plain rows."""
    stored_bytes: Positive
    """Of the samples of a source's tile."""
    masks: "LevelLayout | None" = None
    """One for each page, if they are the source's alpha."""


class Layout(BaseModel):
    """Its blobs are codings, of which the first speaks for the image."""

    shape: SourceShape
    orientation: int
    byte_order: Literal["little", "big"]
    bands: Positive
    """How many layers a page is."""
    levels: list[LevelLayout]


class TileOrder(NamedTuple):
    coding: int
    rows: list[int]
    """Of each piece, from the top."""
    is_cut: bool
    """Whether the pieces are rows that were cut from strips."""


class Decode(BaseModel):
    """Its blobs are the codings, and then the pieces of each plane of each tile. An empty one is
    a gap in a sparse file. It is answered with each tile's texels."""

    codings: int
    tile_width: int
    tile_height: int
    is_split: bool
    tiles: list[TileOrder]
    masks: list[TileOrder]
    """One for each tile, or none. Their pieces follow those of all the tiles."""


WALK = Job(FILE_DECODER, Walk, Step)
DESCRIBE = Job(FILE_DECODER, Describe, Layout)
DECODE = Job(FILE_DECODER, Decode, Nothing)


def too_many_tags() -> BlitError:
    return BlitError(Code.TOO_LARGE, f"the TIFF file's tags take over {MOST_HEADER_BYTES} bytes")


def too_many_directories() -> BlitError:
    detail = f"the TIFF file has over {MOST_DIRECTORIES} pages, counting those of all its levels"
    return BlitError(Code.SIZE_UNSUPPORTED, detail)
