"""Samplers, textures, texture references and surfaces as clients see them."""

import json
import math
from typing import Annotated, Any

from pydantic import PlainSerializer, WithJsonSchema

from blitd.model.choices import (
    Address,
    Alpha,
    Boundary,
    MipFilter,
    ReadMode,
    SamplerFilter,
    Transfer,
)
from blitd.model.handles.handle import Handle
from blitd.model.images.format_names import FormatName
from blitd.model.images.geometry import Geometry
from blitd.model.render.revision import revision_of
from blitd.model.textures.descriptors import Surface, Texture, TextureRef
from blitd_api.descriptions.handles import Answer, HandleInfo


class SamplerSettingsInfo(Answer):
    normalized: bool
    filter: SamplerFilter
    mip_filter: MipFilter
    address: list[Address]
    border_color: list[float] | None
    lod_bias: float
    min_lod: float
    max_lod: float | None
    max_anisotropy: int
    seamless: bool


class SamplerInfo(SamplerSettingsInfo, HandleInfo):
    @classmethod
    def values(cls, handle: Handle) -> dict[str, Any]:
        return super().values(handle) | vars(handle.descriptor)


class BufferResourceInfo(Answer):
    id: str
    offset: int
    format: FormatName
    width: int
    height: int | None
    row_pitch: int | None


class ViewInfo(Answer):
    level: int
    levels: int
    layer: int
    layers: int
    format: str
    transfer: Transfer
    alpha: Alpha


class ExtentInfo(Answer):
    geometry: Geometry
    width: int
    height: int
    depth: int
    layers: int


class BindingInfo(ExtentInfo):
    image: str | None
    buffer: BufferResourceInfo | None
    view: ViewInfo | None
    sampler: SamplerSettingsInfo
    read_mode: ReadMode
    srgb: bool
    cube: bool
    """Whether it is sampled by direction."""


def _binding(texture: Texture) -> dict[str, Any]:
    image = texture.image
    sizes = image.geometry.sizes(texture.extent())
    values: dict[str, Any] = {
        **sizes,
        "geometry": image.geometry,
        "sampler": vars(texture.sampler),
        "read_mode": texture.read_mode,
        "srgb": texture.decodes,
        "cube": texture.cube,
    }
    if texture.is_over_buffer:
        [level], is_pitched = image.levels, image.geometry is not Geometry.D1_BUFFER
        buffer = BufferResourceInfo(
            id=texture.resource,
            offset=level.offset,
            format=image.format,
            width=sizes["width"],
            height=sizes["height"] if is_pitched else None,
            row_pitch=level.row_pitch if is_pitched else None,
        )
        return values | {"image": None, "buffer": buffer, "view": None}
    view = ViewInfo(
        level=texture.first_level,
        levels=len(image.levels),
        layer=texture.first_layer,
        layers=sizes["layers"],
        format=str(texture.blocks or image.format),
        transfer=image.transfer,
        alpha=image.alpha,
    )
    return values | {"image": texture.resource, "buffer": None, "view": view}


class TextureInfo(BindingInfo, HandleInfo):
    @classmethod
    def values(cls, handle: Handle) -> dict[str, Any]:
        assert isinstance(handle.descriptor, Texture)
        return super().values(handle) | _binding(handle.descriptor)


class TextureRefInfo(HandleInfo):
    name: str
    format: FormatName | None
    sampler: SamplerSettingsInfo
    read_mode: ReadMode | None
    srgb: bool | None
    binding: BindingInfo | None
    """With the settings as they were when it was bound."""
    alignment_offset: int
    """Bytes from where linear memory was bound to the offset that was asked for."""

    @classmethod
    def values(cls, handle: Handle) -> dict[str, Any]:
        ref = handle.descriptor
        assert isinstance(ref, TextureRef)
        nested = {"sampler": vars(ref.sampler), "binding": ref.binding and _binding(ref.binding)}
        return super().values(handle) | vars(ref) | nested


class SurfaceInfo(ExtentInfo, HandleInfo):
    image: str
    level: int
    boundary: Boundary
    format: FormatName
    revision: str
    """Changes with the pixels."""

    @classmethod
    def values(cls, handle: Handle) -> dict[str, Any]:
        surface = handle.descriptor
        assert isinstance(surface, Surface)
        assert handle.allocation is not None
        image = surface.image
        return super().values(handle) | {
            **vars(surface),
            **image.geometry.sizes(image.extent),
            "image": surface.resource,
            "revision": revision_of(image, handle.allocation.version),
            "geometry": image.geometry,
            "format": image.format,
        }


def _spelled(number: float) -> Any:
    """JSON has no numbers that are not finite."""
    return number if math.isfinite(number) else json.dumps(number)


Value = Annotated[
    int | float,
    PlainSerializer(_spelled),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"enum": ["NaN", "Infinity", "-Infinity"]}]}),
]


class ValuesInfo(Answer):
    values: list[list[Value]]


class PixelInfo(Answer):
    value: list[Value]
    """The stored components in memory order, in stored units."""
