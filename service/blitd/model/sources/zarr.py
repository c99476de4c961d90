"""Where a Zarr's chunks are, and the jobs of its decoder.

A file may have taken the decoder over, so these models admit only what is safe to act on.
"""

from collections.abc import Sequence
from math import prod
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveInt, model_validator

from blitd.model.sources.reading import MOST_LEVELS, Job, Nothing

ROLES = "tczyx"
CHECKSUM = "crc32c"
CHECKSUM_BYTES = 4
ROOT_DOCUMENTS = ("zarr.json", ".zattrs", ".zarray", ".zgroup")

_PROGRAM = "blitd.files.zarr.process"
_LONGEST_NAME = 2048


def leads_down(name: str) -> bool:
    """Whether a name stays under the folder that it is joined to."""
    is_plain = name.isprintable() and "\\" not in name and len(name) <= _LONGEST_NAME
    return (
        is_plain and not name.startswith("/") and "://" not in name and ".." not in name.split("/")
    )


def _leading_down(name: str) -> str:
    if not leads_down(name):
        raise ValueError("a name leads out of the Zarr")
    return name


Name = Annotated[str, AfterValidator(_leading_down)]
"""Of an object, under the source's path."""
Shape = Annotated[tuple[PositiveInt, ...], Field(max_length=len(ROLES) + 1)]
Place = tuple[int, ...]
"""Of a chunk in its array's grid."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Coding(_Frozen):
    """How a block of numbers has become bytes."""

    dtype: Annotated[str, Field(pattern="^[<>|](b1|[iu][1248]|f[248])$")]
    shape: Shape
    order: tuple[int, ...]
    """The dimensions as they are stored, outermost first."""
    codecs: tuple[str, ...]
    """At most one compressor, and checksums, in the order in which they were applied."""

    @property
    def number_bytes(self) -> int:
        return prod(self.shape) * int(self.dtype[2])

    @property
    def plain_bytes(self) -> int:
        """With the checksums."""
        return self.number_bytes + CHECKSUM_BYTES * self.codecs.count(CHECKSUM)

    @property
    def most_stored_bytes(self) -> int:
        """Noise grows a little when it is compressed."""
        return self.plain_bytes + self.plain_bytes // 4 + 4096


class Sharding(_Frozen):
    index: Coding
    """It has an offset and a size for each of a shard's chunks."""
    is_index_first: bool

    def split(self, place: Place) -> tuple[Place, Place]:
        """The place of a chunk's shard, and its own within that."""
        shard, inner = zip(*map(divmod, place, self.index.shape), strict=True)
        return shard, inner


class Array(_Frozen):
    document: Name
    """The one that describes it."""
    shape: Shape
    chunk: Coding
    fill: Annotated[int, Field(ge=0, lt=1 << 64)]
    """The bits of the fill value."""
    key_prefix: Name
    separator: Literal[".", "/"]
    sharding: Sharding | None = None

    def key(self, place: Place) -> str:
        """The name of the object that holds a chunk."""
        outer = self.sharding.split(place)[0] if self.sharding else place
        return self.key_prefix + self.separator.join(map(str, outer))

    def extent(self, place: Place) -> tuple[int, ...]:
        """Of the part of a chunk that lies within the array."""
        sizes = zip(self.shape, self.chunk.shape, place, strict=True)
        return tuple(min(side, size - at * side) for size, side, at in sizes)


class Level(_Frozen):
    array: Array
    factors: tuple[Annotated[float, Field(ge=1, allow_inf_nan=False)], ...]
    """How many of the first level's steps one of its own covers, in each dimension."""


class Pyramid(_Frozen):
    roles: Annotated[str, Field(pattern=f"^[{ROLES}]+$")]
    """A letter for each dimension of the arrays."""
    levels: Annotated[tuple[Level, ...], Field(min_length=1, max_length=MOST_LEVELS)]
    labels: tuple[str, ...] = ()
    """Of the channels."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        ranks = {len(self.roles), len(set(self.roles) | {"x", "y"})}
        for level in self.levels:
            ranks |= set(map(len, (level.array.shape, level.array.chunk.shape, level.factors)))
            if sharding := level.array.sharding:
                ranks.add(len(sharding.index.shape) - 1)
        if len(ranks) > 1 or len({it.array.chunk.dtype[1:] for it in self.levels}) > 1:
            raise ValueError("the levels do not belong together")
        return self

    @property
    def stacked(self) -> list[int]:
        """The dimensions that the layers run through, outermost first."""
        return [at for at, role in enumerate(self.roles) if role not in "yx"]

    @property
    def flat(self) -> tuple[int, int]:
        """The dimensions of the rows and of the columns."""
        return self.roles.index("y"), self.roles.index("x")


class FindZarr(BaseModel):
    """A blob follows for each of the documents that are `present`."""

    series: int
    present: list[str]
    missing: list[str]


class FoundZarr(BaseModel):
    """Either the image, or the documents that it takes to go on."""

    pyramid: Pyramid | None = None
    wanted: Annotated[list[Name], Field(max_length=MOST_LEVELS)] = []


class DecodeChunks(BaseModel):
    """A blob follows for each chunk, and the answer has the texels of its extent."""

    array: Array
    places: Sequence[Place]
    order: Sequence[int]
    """Of the dimensions in the answer."""


class DecodeIndex(BaseModel):
    """A shard's index follows, and the answer has its numbers."""

    coding: Coding
    key: str


FIND_ZARR = Job(_PROGRAM, FindZarr, FoundZarr)
DECODE_CHUNKS = Job(_PROGRAM, DecodeChunks, Nothing)
DECODE_INDEX = Job(_PROGRAM, DecodeIndex, Nothing)
