"""Which bytes of a TIFF a source's tile is made of.

The lists of offsets and sizes can have millions of entries, so they are read in blocks as tiles
are asked for. They are plain integers, at places that a decoder has found.
"""

from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple

from blitd.files.reader import damaged_file
from blitd.model.sources.reading import Tile
from blitd.model.sources.source import SourceLevel
from blitd.model.sources.stores import ObjectInfo
from blitd.model.sources.tiff import LevelLayout, PageLayout, Table, TileOrder
from blitd.runtime.sources.opened import Access

_BLOCK_BYTES = 16 << 10
_OVERLAP = 8
"""So that each entry is whole in one block."""


class Piece(NamedTuple):
    """The rows of one of the file's strips or tiles that a source's tile has."""

    chunk: int
    first_row: int
    rows: int


class Index:
    """The blocks that some tiles need."""

    def __init__(self, blocks: dict[int, memoryview], byte_order: Literal["little", "big"]) -> None:
        self._blocks, self._byte_order = blocks, byte_order

    def entry(self, table: Table | None, chunk: int) -> int:
        if table is None:
            return 0
        block, at = _place(table, chunk)
        return int.from_bytes(self._blocks[block][at : at + table.width], self._byte_order)


class StoredTile:
    def __init__(self, tile: Tile, grid: SourceLevel, level: LevelLayout) -> None:
        self._grid, self._level, self._column = grid, level, tile.column
        number, plane = divmod(tile.group, level.planes) if level.is_split else (tile.group, 0)
        self.page: PageLayout = level.pages[number]
        down, across = -(-grid.height // level.chunk_height), -(-grid.width // grid.tile_width)
        if level.is_tiled:
            pieces = [Piece(tile.row * across + tile.column, 0, grid.tile_height)]
        else:
            pieces, across = _of_strips(tile.row, grid, level.chunk_height), 1
        self._rows = [piece.rows for piece in pieces]
        self.pieces = [
            Piece(it * down * across + chunk, first_row, rows)
            for it in ([plane] if level.is_split else range(level.planes))
            for chunk, first_row, rows in pieces
        ]

    def order(self, codings: list[int]) -> TileOrder:
        """`codings` are those that the decoder is sent."""
        return TileOrder(codings.index(self.page.coding), self._rows, self._is_cut)

    @property
    def _is_cut(self) -> bool:
        return bool(self._level.raw_bits) and not self._level.is_tiled

    def ranges(self, piece: Piece, index: Index, file_size: int) -> list[range]:
        """Of the file. A gap in a sparse file has none."""
        page, level = self.page, self._level
        offset, size = index.entry(page.offsets, piece.chunk), index.entry(page.sizes, piece.chunk)
        if not (offset or size):
            return []
        is_only_one = page.offsets.length == 1
        if not offset or not (size or level.raw_bits or is_only_one):
            raise damaged_file("TIFF", "a strip or tile has no place or no size")
        offset += page.shift
        # Simple writers leave out the sizes.
        end = offset + size if size else max(file_size, offset + 1)
        ranges = self._plain_rows(piece, offset) if level.raw_bits else [range(offset, end)]
        if (needed := ranges[-1].stop) > file_size:
            cause = f"a page's pixels would end at byte {needed}, and it has {file_size}"
            raise damaged_file("TIFF", cause)
        if needed > end:
            cause = f"a strip or tile needs {needed - offset} bytes, and has {size}"
            raise damaged_file("TIFF", cause)
        return ranges

    def joined(self, parts: list[bytes]) -> bytes:
        """Of one piece. Rows that were cut at the right edge are filled up."""
        if self._is_cut:
            return b"".join(it.ljust(self._row_bytes(self._grid.tile_width), b"\0") for it in parts)
        return b"".join(parts)

    def _plain_rows(self, piece: Piece, offset: int) -> list[range]:
        width = self._row_bytes(self._grid.tile_width)
        stride = width if self._level.is_tiled else self._row_bytes(self._grid.width)
        start = offset + piece.first_row * stride
        if width == stride:
            return [range(start, start + piece.rows * stride)]
        left = self._column * width
        starts = range(start, start + piece.rows * stride, stride)
        return [range(it + left, it + min(left + width, stride)) for it in starts]

    def _row_bytes(self, width: int) -> int:
        return -(-width * (self._level.raw_bits or 0) // 8)


async def read_index(
    access: Access,
    info: ObjectInfo,
    byte_order: Literal["little", "big"],
    tiles: Iterable[StoredTile],
) -> Index:
    async def fetch(keys: list[tuple[Hashable, int]]) -> list[memoryview]:
        ranges = [range(it * _BLOCK_BYTES, (it + 1) * _BLOCK_BYTES + _OVERLAP) for _, it in keys]
        return [
            memoryview(it) for it in await access.objects.read(access.path, ranges, info.version)
        ]

    blocks = {
        _place(table, piece.chunk)[0]
        for tile in tiles
        for table in filter(None, (tile.page.offsets, tile.page.sizes))
        for piece in tile.pieces
    }
    file: Hashable = access.objects.key, access.path, info.version
    found = await access.headers.get_many(access.tenant, [(file, it) for it in blocks], fetch)
    return Index(dict(zip(blocks, found, strict=True)), byte_order)


def _place(table: Table, chunk: int) -> tuple[int, int]:
    """An entry's block, and where it is in that."""
    return divmod(table.at + chunk * table.width, _BLOCK_BYTES)


def _of_strips(row: int, grid: SourceLevel, strip_height: int) -> list[Piece]:
    pieces, top = [], row * grid.tile_height
    bottom = min(top + grid.tile_height, grid.height)
    while top < bottom:
        strip, first_row = divmod(top, strip_height)
        pieces.append(Piece(strip, first_row, min(strip_height - first_row, bottom - top)))
        top += pieces[-1].rows
    return pieces
