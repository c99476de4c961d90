"""Sources as clients see them."""

from typing import Any, Literal

from blitd.model.choices import Alpha, Transfer
from blitd.model.handles.handle import Handle
from blitd.model.images.format_names import FormatName
from blitd.model.images.geometry import Geometry
from blitd.model.images.meaning import Nodata
from blitd.model.sources.source import Source
from blitd.plan.sources.described import source_revision, stand_in
from blitd_api.descriptions.handles import Answer, AxisInfo, HandleInfo


class SourceLevelInfo(Answer):
    width: int
    height: int
    tile_width: int
    """Of the pieces in which the file is read, as is `tile_height`."""
    tile_height: int


class SourceInfo(HandleInfo):
    store: str
    path: str
    series: int
    type: Literal["tiff", "zarr"]
    format: FormatName
    geometry: Geometry
    width: int
    height: int
    depth: int
    layers: int
    levels: int
    """How many the file has."""
    pyramid: list[SourceLevelInfo]
    """Each of those levels, the largest first. They need not halve."""
    transfer: Transfer
    alpha: Alpha
    nodata: Nodata | None
    """The stored value that marks a missing texel."""
    axes: list[AxisInfo] | None
    """What the layers are, outermost first."""
    opaque: bool
    """Whether the fourth channel is no opacity in a picture."""
    revision: str
    """Changes with any field that changes the picture."""

    @classmethod
    def values(cls, handle: Handle) -> dict[str, Any]:
        source = handle.descriptor
        assert isinstance(source, Source)
        shape, image = source.shape, stand_in(source.shape)
        return super().values(handle) | {
            **vars(source),
            **vars(shape),
            **image.geometry.sizes(image.extent),
            "geometry": image.geometry,
            "levels": len(shape.levels),
            "pyramid": [vars(level) for level in shape.levels],
            "axes": [vars(axis) for axis in shape.axes] or None,
            "revision": source_revision(source),
        }
