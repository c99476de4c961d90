"""Where a DDS file's texels lie. Where writers get a field wrong, the file's length decides."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.files.reader import damaged_file
from blitd.files.textures.storage import Storage, check_extent
from blitd.model.files.file_shape import flat_geometry
from blitd.model.images.geometry import CUBE_FACES, Geometry, Triple

_MOST_LEVELS = 32
_PADDED_ROW = 4
"""Direct3D 9 aligned a surface's rows to so many bytes, and some programs wrote them out so."""


class Claims(NamedTuple):
    """What the header says."""

    dimensions: int
    width: int
    height: int
    depth: int
    layers: int
    faces: int
    """Of each layer; 0 if that is no cube."""
    levels: int


class Layout(NamedTuple):
    geometry: Geometry
    extent: Triple
    has_faces: bool
    stored_levels: int
    """Some programs go on writing levels after 1×1."""
    storage: Storage
    row_alignment: int = 1

    @property
    def levels(self) -> int:
        return min(self.stored_levels, self.geometry.max_levels(self.extent))

    @property
    def size(self) -> int:
        return sum(map(self._level_bytes, range(self.stored_levels)))

    def texels(self, stored: memoryview) -> Iterator[NDArray[Any]]:
        """Each level with all its layers, from a file that has each layer with all its levels."""
        layers = self.extent[axis] if (axis := self.geometry.layer_axis) else 1
        rest = np.frombuffer(stored, np.uint8).reshape(layers, -1)
        for level in range(self.levels):
            rows, rest = np.hsplit(rest, [self._level_bytes(level) // layers])
            if self.row_alignment > 1:
                used, pitch = self._row_bytes(level)
                rows = rows.reshape(-1, pitch)[:, :used]
            yield self.storage.texels(rows)

    def _row_bytes(self, level: int) -> tuple[int, int]:
        used = self.storage.level_bytes((max(1, self.extent[0] >> level), 1, 1))
        return used, used + -used % self.row_alignment

    def _level_bytes(self, level: int) -> int:
        used, pitch = self._row_bytes(level)
        return (
            self.storage.level_bytes(self.geometry.level_extent(self.extent, level)) // used * pitch
        )


def find_layout(claims: Claims, storage: Storage, length: int) -> Layout:
    """The first reading that accounts for every byte, or else the header's own."""
    readings = [it for it in (_layout(it, storage) for it in _readings(claims)) if it]
    for layout, alignment in product(readings, (1, _PADDED_ROW)):
        for levels in (layout.levels, layout.stored_levels):
            candidate: Layout = layout._replace(stored_levels=levels, row_alignment=alignment)
            if candidate.size == length:
                check_extent("DDS", storage, layout.geometry, layout.extent)
                return candidate
    if (layout := _layout(claims, storage)) is None:
        what = f"{claims.dimensions} dimensions, {claims.height} rows and {claims.layers} layers"
        raise damaged_file("DDS", f"it claims {what}")
    check_extent("DDS", storage, layout.geometry, layout.extent)
    clamped = layout._replace(stored_levels=layout.levels)
    # Surplus levels would shift every layer but the first.
    is_unsure = layout.geometry.layer_axis and length >= layout.size
    if layout != clamped and (is_unsure or length < clamped.size):
        detail = f"it claims {claims.levels} levels, and its size has at most {layout.levels}"
        raise damaged_file("DDS", detail)
    return clamped


def _readings(claims: Claims) -> Iterator[Claims]:
    yield claims
    if claims.faces == CUBE_FACES and claims.layers % CUBE_FACES == 0:
        # It counts faces, and should count cubes.
        yield claims._replace(layers=claims.layers // CUBE_FACES)
    if claims.dimensions != 2 and claims.depth == 1:
        yield claims._replace(dimensions=2)
    if claims.depth > 1 and not claims.faces and claims.layers in (1, claims.depth):
        yield claims._replace(dimensions=3, layers=1)


def _layout(claims: Claims, storage: Storage) -> Layout | None:
    dimensions, width, height, depth, layers, faces, levels = claims
    layers *= faces or 1
    if dimensions == 1 and height <= 1:
        geometry, extent = Geometry.D1_ARRAY if layers > 1 else Geometry.D1, (width, layers, 1)
    elif dimensions == 2:
        geometry, extent = flat_geometry(layers), (width, height, layers)
    elif dimensions == 3 and layers == 1:
        geometry, extent = Geometry.D3, (width, height, depth)
    else:
        return None
    return Layout(geometry, extent, bool(faces), min(levels, _MOST_LEVELS), storage)
