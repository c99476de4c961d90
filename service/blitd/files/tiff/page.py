"""One page of a TIFF: its tags, and where its samples lie."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import tifffile
from numpy.typing import NDArray

from blitd.files.exif import declared_orientation
from blitd.files.orientation import upright_size
from blitd.files.reader import byte_range, damaged_file
from blitd.files.tiff.tags import HEAD_BYTES, SOFTWARE, Compression, Photometric, Tag
from blitd.model.errors import BlitError

_REDUCED, _MASK = 0b001, 0b100
_EARLY_TAGS = {256, 257, 258, 259, 262, 273, 277, 278, 279, 284, 338, 339}
_PREDICTED = (
    Compression.LZW,
    Compression.DEFLATE,
    Compression.OLD_DEFLATE,
    Compression.LZMA,
    Compression.ZSTD,
    Compression.OLD_ZSTD,
)
_FRACTIONS = (tifffile.DATATYPE.RATIONAL, tifffile.DATATYPE.SRATIONAL)


def is_early(offset: int, tags: Iterable[int]) -> bool:
    """blitd 0.1 and 0.2 did not sign their files, which are known by their few tags."""
    return offset == HEAD_BYTES and set(tags) == _EARLY_TAGS


def too_few_chunks(count: int, listed: int) -> BlitError:
    return damaged_file("TIFF", f"a page has {count} strips or tiles, and lists {listed}")


class Page:
    def __init__(self, data: bytes, parsed: tifffile.TiffPage, index: int) -> None:
        self.data, self.parsed, self.index = data, parsed, index
        self.byte_order = parsed.parent.byteorder
        self.width, self.height = self.value(Tag.WIDTH, 0), self.value(Tag.HEIGHT, 0)
        self.compression = self.value(Tag.COMPRESSION, Compression.NONE)
        self.samples = self.value(Tag.SAMPLES, parsed.samplesperpixel)
        self.bits = self.value(Tag.BITS, 8 if self.compression == Compression.OLD_JPEG else 1)
        guess = Photometric.RGB if self.samples in (3, 4) else Photometric.MIN_IS_BLACK
        self.photometric = self.value(Tag.PHOTOMETRIC, guess)
        self.is_lab = self.photometric in (Photometric.LAB, Photometric.ICC_LAB)
        self.sample_format = self.value(Tag.SAMPLE_FORMAT, 1)
        xmp = bytes(self.bytes_of(Tag.XMP))
        self.orientation = self.value(Tag.ORIENTATION, 0) or declared_orientation(None, xmp)
        self.predictor = self.value(Tag.PREDICTOR, 1) if self.compression in _PREDICTED else 1
        self.is_lowest_bit_first = self.value(Tag.FILL_ORDER, 1) == 2
        self.planes = self.samples if self.value(Tag.PLANAR, 1) == 2 else 1
        self.is_tiled = Tag.TILE_WIDTH in parsed.tags
        # A chunk is a tile or a strip.
        self.chunk_width = self.value(Tag.TILE_WIDTH, self.width)
        strip = min(self.value(Tag.ROWS_PER_STRIP, 0) or self.height, self.height)
        self.chunk_height = self.value(Tag.TILE_HEIGHT, strip)
        role = self.value(Tag.SUBFILE_TYPE, 0)
        self.is_reduced, self.is_mask = bool(role & _REDUCED), bool(role & _MASK)
        self.shift = 0

    def bytes_of(self, tag: Tag) -> memoryview:
        """A view, where tifffile would keep a copy for each page that shares the value."""
        found = self.parsed.tags.get(tag)
        start, size = (found.valueoffset, found.valuebytecount) if found else (0, 0)
        return memoryview(self.data)[start : start + size]

    def numbers(self, tag: Tag) -> NDArray[Any]:
        """None of them if the tag is missing."""
        if (found := self.parsed.tags.get(tag)) is None:
            return np.zeros(0, int)
        letter = found.dataformat[-1].replace("s", "B")
        values = np.frombuffer(self.bytes_of(tag), self.byte_order + letter)
        return values[::2] / np.maximum(values[1::2], 1) if found.dtype in _FRACTIONS else values

    def value(self, tag: Tag, default: int) -> int:
        if (found := self.parsed.tags.get(tag)) is None:
            return default
        if found.valuebytecount <= 4 and found.count == 1 and isinstance(found.value, int):
            return abs(found.value)
        return abs(int(values[0])) if len(values := self.numbers(tag)) else default

    @property
    def upright_size(self) -> tuple[int, int]:
        return upright_size(self.width, self.height, self.orientation)

    @cached_property
    def is_subsampled(self) -> bool:
        is_whole = self.numbers(Tag.SUBSAMPLING).tolist() == [1, 1]
        return self.photometric == Photometric.YCBCR and not is_whole and self.planes == 1

    @property
    def comes_as_rgb(self) -> bool:
        """Whether the codec converts the page's YCbCr."""
        is_jpeg = self.compression == Compression.JPEG and self.samples // self.planes == 3
        is_converted = is_jpeg or self.is_subsampled or self.compression == Compression.OLD_JPEG
        return self.photometric == Photometric.YCBCR and is_converted

    @property
    def is_ours(self) -> bool:
        parsed = self.parsed
        return is_early(parsed.offset, parsed.tags.keys()) or parsed.software == SOFTWARE

    @property
    def kind(self) -> tuple[object, ...]:
        """What pages must share to be layers of one image."""
        samples = self.samples, self.bits, self.sample_format, self.photometric
        return self.width, self.height, self.upright_size, samples

    @property
    def chunking(self) -> tuple[int, int, bool]:
        return self.chunk_width, self.chunk_height, self.is_tiled

    @property
    def grid(self) -> tuple[int, int, int]:
        """How many chunks there are: planes, down and across."""
        return self.planes, -(-self.height // self.chunk_height), -(-self.width // self.chunk_width)

    def plain_bytes(self, rows: int) -> int:
        """Of a chunk without compression."""
        if not self.is_subsampled:
            return rows * -(-self.chunk_width * (self.samples // self.planes) * self.bits // 8)
        across, down = self.numbers(Tag.SUBSAMPLING).clip(1, 4).tolist() or (2, 2)
        return -(-rows // down) * -(-self.chunk_width // across) * (across * down + 2)

    def moved(self, shift: int) -> Self:
        """A page like this one, whose samples lie further on in the file."""
        page = copy(self)
        page.shift = shift
        return page

    def chunks(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each chunk's offset and bytes, all inside the file. A sparse file's gaps have zeros."""
        planes, down, across = self.grid
        count = planes * down * across
        offsets = self._either(Tag.TILE_OFFSETS, Tag.STRIP_OFFSETS)[:count].astype(np.int64)
        sizes = self._either(Tag.TILE_BYTES, Tag.STRIP_BYTES)[:count].astype(np.int64)
        if len(offsets) == count and offsets.all():
            offsets += self.shift
            sizes = self._repaired(offsets, sizes)
        if (listed := min(len(offsets), len(sizes))) < count:
            raise too_few_chunks(count, listed)
        if ((offsets == 0) != (sizes == 0)).any() or min(offsets.min(), sizes.min()) < 0:
            raise damaged_file("TIFF", "a strip or tile has no place or no size")
        last = np.argmax(offsets.astype(float) + sizes)
        byte_range("TIFF", self.data, int(offsets[last]), int(sizes[last]), "a page's pixels")
        return offsets, sizes

    def _either(self, tag: Tag, other: Tag) -> NDArray[Any]:
        return self.numbers(tag if tag in self.parsed.tags else other)

    def _repaired(self, offsets: NDArray[Any], sizes: NDArray[Any]) -> NDArray[Any]:
        """Simple writers leave out the sizes, or give the last strip that of the others."""
        if self.compression == Compression.NONE:
            needed = np.full(len(offsets), self.plain_bytes(self.chunk_height))
            if not self.is_tiled:
                down = self.grid[1]
                needed[down - 1 :: down] = self.plain_bytes(
                    (self.height - 1) % self.chunk_height + 1
                )
            return np.minimum(sizes, needed[: len(sizes)]) if sizes.any() else needed
        if len(offsets) == 1 and not sizes.any():
            return np.array([max(1, len(self.data) - offsets[0])])
        return sizes


P = TypeVar("P", bound=Page)
