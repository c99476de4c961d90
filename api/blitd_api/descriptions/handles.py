"""Handles as clients see them."""

from datetime import UTC, datetime, timedelta
from typing import Any, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from blitd.model.choices import Access, Alpha, Durability, Transfer
from blitd.model.handles.handle import Handle
from blitd.model.images.format_names import FormatName
from blitd.model.images.geometry import Geometry
from blitd.model.images.image import Image
from blitd.model.images.meaning import AxisName, Nodata
from blitd.model.render.revision import revision_of

_EPOCH = datetime.fromtimestamp(0, UTC)


class Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class HandleInfo(Answer):
    id: str
    label: str | None
    created_at: datetime
    expires_at: datetime | None

    @classmethod
    def of(cls, handle: Handle) -> Self:
        return cls(**cls.values(handle))

    @classmethod
    def values(cls, handle: Handle) -> dict[str, Any]:
        return {
            "id": handle.id,
            "label": handle.label,
            "created_at": _EPOCH + timedelta(microseconds=handle.created_at),
            "expires_at": handle.expires_at and _EPOCH + timedelta(microseconds=handle.expires_at),
        }


class MemoryInfo(HandleInfo):
    size: int
    """Bytes."""
    device: str
    durability: Durability
    state: Literal["ready", "lost"]
    version: int
    """Rises with each write to the memory, through any handle."""

    @classmethod
    def values(cls, handle: Handle) -> dict[str, Any]:
        allocation = handle.allocation
        assert allocation is not None
        return super().values(handle) | {
            "size": allocation.size,
            "device": allocation.device.id,
            "durability": allocation.durability,
            "state": "lost" if handle.is_lost else "ready",
            "version": allocation.version,
        }


class BufferInfo(MemoryInfo):
    pass


class PlacementInfo(Answer):
    offset: int
    row_pitch: int
    slice_pitch: int


class ImageMemoryInfo(PlacementInfo):
    buffer: str
    levels: list[PlacementInfo]


class AxisInfo(Answer):
    name: AxisName
    size: int
    labels: list[str] | None


class ImageInfo(MemoryInfo):
    format: FormatName
    geometry: Geometry
    width: int
    height: int
    depth: int
    layers: int
    levels: int
    access: Access
    transfer: Transfer
    alpha: Alpha
    cube: bool
    """Whether each six layers are the faces of a cube."""
    nodata: Nodata | None
    """The stored value that marks a missing texel."""
    axes: list[AxisInfo] | None
    """What the layers or the depth are, outermost first."""
    opaque: bool
    """Whether the fourth channel is no opacity in a picture."""
    revision: str
    """Changes with the pixels, and with any field that changes the picture."""
    memory: ImageMemoryInfo | None
    """Null unless the image lies over a buffer."""

    @classmethod
    def values(cls, handle: Handle) -> dict[str, Any]:
        image = handle.descriptor
        assert isinstance(image, Image)
        assert handle.allocation is not None
        levels = [vars(level) for level in image.levels]
        return super().values(handle) | {
            **vars(image),
            **image.geometry.sizes(image.extent),
            "size": image.size,
            "levels": len(levels),
            "axes": [vars(axis) for axis in image.axes] or None,
            "revision": revision_of(image, handle.allocation.version),
            "memory": image.buffer and {"buffer": image.buffer, **levels[0], "levels": levels},
        }


Item = TypeVar("Item")


class Listing(BaseModel, Generic[Item]):
    # No `Answer`: for each kind of item, pydantic would search long and in vain for docstrings.
    items: list[Item]


class Page(Listing[Item], Generic[Item]):
    next: str | None = Field(description="The `cursor` of the following page; null on the last.")
