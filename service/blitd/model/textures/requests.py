"""Requests about samplers, textures and texture references, and the command `warp`."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    WithJsonSchema,
    model_validator,
)

from blitd.model.batches.requests import Command, ImageSide
from blitd.model.blits.options import ColorOptions
from blitd.model.choices import Choice, MipFilter, ReadMode, SampleMode, SamplerFilter, Units
from blitd.model.fields import (
    Addresses,
    BoxRequest,
    Count,
    Finite,
    Id,
    IdOrObject,
    Integer,
    LongList,
    Object,
    Offset,
    Request,
    split_commas,
)
from blitd.model.handles.requests import HandleRequest
from blitd.model.images.format_names import FORMAT_SCHEMA, FormatName, parse_format
from blitd.model.images.formats import Format
from blitd.model.images.requests import ViewRange
from blitd.model.textures.blocks import Blocks


class SamplerSettings(Request):
    normalized: bool = True
    """Whether coordinates run from 0 to 1, rather than in texels."""
    filter: SamplerFilter = SamplerFilter.NEAREST
    """Within a level. `cubic` is Catmull-Rom, which may overshoot."""
    mip_filter: MipFilter = MipFilter.NEAREST
    """Between levels."""
    address: Addresses = Field(default=[])
    """One mode, or a list by axis; `clamp_to_edge` by default. The repeats need `normalized`."""
    border_color: Annotated[list[Finite], Field(min_length=4, max_length=4)] | None = None
    """By default black, with an alpha that goes by the channel order."""
    lod_bias: Finite = 0
    min_lod: Finite = 0
    max_lod: Finite | None = None
    max_anisotropy: Annotated[Integer, Field(ge=1, le=16)] = 1
    seamless: bool | None = None
    """Whether a cube is filtered across its edges, as it is by default. If not, `address` applies
    to each face."""


class SamplerRequest(HandleRequest, SamplerSettings):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"filter": "linear", "address": ["repeat", "clamp_to_edge"]}]
        }
    )


def _view_format(value: Any) -> Format | Blocks:
    return Blocks._missing_(value) or parse_format(value)


class TextureView(ViewRange):
    format: (
        Annotated[
            Format | Blocks,
            PlainValidator(_view_format),
            WithJsonSchema({"anyOf": [{"enum": list(Blocks)}, FORMAT_SCHEMA]}),
        ]
        | None
    ) = None
    """A format of the same element size, or a block format over `uint32` texels."""

    @model_validator(mode="before")
    @classmethod
    def _split_srgb_blocks(cls, view: Any) -> Any:
        """A name such as `bc7-rgba-unorm-srgb` gives both the blocks and the transfer."""
        name = str(view.get("format")).lower() if isinstance(view, dict) else ""
        if name.endswith(("-srgb", "_srgb")) and (blocks := Blocks._missing_(name[:-5])):
            return {"transfer": "srgb", **view, "format": blocks}
        return view


class BufferResource(Request):
    """Linear memory, or with `height` a pitched 2D texture."""

    id: str
    offset: Offset = 0
    format: FormatName | None = None
    """Needed, unless a texture reference gives it."""
    width: Count | None = None
    """Of linear memory, by default all the rest."""
    height: Count | None = None
    row_pitch: Offset = 0


class Resource(Request):
    image: str | None = None
    buffer: BufferResource | None = None
    view: TextureView | None = None
    cube: bool = False
    """Samples each six square layers by a direction, then by the cube's index if several."""


class ReadSettings(Request):
    sampler: Annotated[Id | Annotated[SamplerSettings, Object], IdOrObject] = SamplerSettings()
    """An id or a descriptor. Its settings are copied."""
    read_mode: ReadMode | None = None
    """By default `normalized_float` for normalized formats, and otherwise `element`."""
    srgb: bool | None = None
    """Whether reads decode the sRGB curve; by default as the image's `transfer` says."""


class TextureDescriptor(ReadSettings, Resource):
    """A texture that lasts for one command. Its `image` may be a temp or a file part."""


TextureOrId = Annotated[Id | Annotated[TextureDescriptor, Object], IdOrObject]
"""The id of a texture or of a texture reference, or a texture in place."""


def texture_names(texture: str | TextureDescriptor) -> Iterator[str]:
    """Every id and `$NAME` that a `TextureOrId` mentions."""
    if isinstance(texture, str):
        yield texture
        return
    names = texture.image, texture.buffer and texture.buffer.id, texture.sampler
    yield from (name for name in names if isinstance(name, str))


class TextureSide(BoxRequest):
    """A box of a texture in place."""

    image: TextureDescriptor


def source_form(side: Any) -> str:
    """The tag of a source that is an `ImageSide` or a `TextureSide`."""
    is_texture = isinstance(side, dict) and isinstance(side.get("image"), dict)
    return "(texture)" if is_texture else "(image)"


SourceSide = Annotated[
    Annotated[ImageSide, Tag("(image)")] | Annotated[TextureSide, Tag("(texture)")],
    Discriminator(source_form),
]


class BoxCommand(Command):
    """Reads a box of an image or a texture, and writes a box of an image."""

    src: SourceSide
    dst: ImageSide

    def names(self) -> Iterable[str]:
        return *texture_names(self.src.image), self.dst.name


class TextureRequest(HandleRequest, TextureDescriptor):
    """A texture that is kept as a handle."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"image": "img_…", "sampler": {"filter": "linear"}}]}
    )


class TextureRefRequest(HandleRequest, ReadSettings):
    model_config = ConfigDict(json_schema_extra={"examples": [{"format": "r_float32"}]})

    format: FormatName | None = None
    """For buffers that are bound without one."""


Vector = Annotated[list[Finite], Field(min_length=1, max_length=3)]
Point = Annotated[list[Finite], Field(min_length=1, max_length=4)]


class SampleOptions(Request):
    mode: SampleMode | None = None
    """`sample` by default, and `fetch` for linear memory."""
    component: Annotated[Integer, Field(ge=0, le=3)] = 0
    """Which of r, g, b, a a `gather` gives."""


class SampleRequest(SampleOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"coords": [[0.5, 0.25]]}]})

    coords: LongList[Point]
    """The spatial coordinates of each point, then its layer, which is never normalized. For a
    cube, a direction, then the cube's index if there are several."""
    lod: Finite | LongList[Finite] | None = None
    """One for all points, or one for each. For `fetch` it is the level."""
    ddx: Vector | LongList[Vector] | None = None
    """The change of the coordinates per pixel across: one for all points, or one for each."""
    ddy: Vector | LongList[Vector] | None = None


class PerPoint(Choice):
    LOD = "lod"
    GRADIENTS = "gradients"


class SampleQuery(SampleOptions):
    lod: Finite | None = None
    ddx: Annotated[Vector, BeforeValidator(split_commas)] | None = None
    ddy: Annotated[Vector, BeforeValidator(split_commas)] | None = None
    per_point: PerPoint | None = None
    """What further columns follow the coordinates: `lod`, or `ddx` and then `ddy`."""


class WarpCommand(ColorOptions, Command):
    """Samples a texture at each texel of a box."""

    op: Literal["warp"]
    texture: TextureOrId
    """An id or a descriptor."""
    dst: ImageSide
    matrix: (
        Annotated[list[Annotated[list[Finite], Field(max_length=5)]], Field(max_length=4)] | None
    ) = None
    """From (x, y, 1), the texel's centre in the box, or from the map's values and 1. It has a row
    for each coordinate, and perhaps a last one to divide by, unless the texture is a cube."""
    map: Annotated[Id | Annotated[ImageSide, Object], IdOrObject] | None = None
    """An image or a box, as large as `dst`, whose texels are the coordinates."""
    units: Units = Units.TEXELS
    """Of the coordinates, whatever the sampler says. A direction has none."""

    def names(self) -> Iterable[str]:
        yield from texture_names(self.texture)
        yield self.dst.name
        if self.map is not None:
            yield self.map if isinstance(self.map, str) else self.map.name
