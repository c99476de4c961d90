"""The body of `POST /v1/blits`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag, model_validator

from blitd.model.choices import Blend, Container, Filter, Fit, Flip, Units
from blitd.model.requests.fields import (
    Addresses,
    BoxRequest,
    Channels,
    ColorValue,
    Coordinates,
    Count,
    Finite,
    Id,
    IdOrObject,
    Object,
    Real,
    Request,
    Rotation,
    lowered,
)
from blitd.model.requests.images import ImageShape, ImportOptions, Placement
from blitd.model.requests.shared_surfaces import PlanesRequest


class ImageSide(BoxRequest):
    image: str
    """An id, or `$NAME` for a temp or a file part."""

    @property
    def name(self) -> str:
        return self.image


class BufferSide(Placement):
    buffer: str

    @property
    def name(self) -> str:
        return self.buffer


class FrameSide(Request):
    shared_surface: str
    origin: Coordinates = Field(default=[])
    extent: Coordinates = Field(default=[])

    @property
    def name(self) -> str:
        return self.shared_surface


def _image_or(field: str) -> Discriminator:
    return Discriminator(
        lambda side: "(other)" if isinstance(side, dict) and field in side else "(image)"
    )


_Image, _Other = Tag("(image)"), Tag("(other)")
CopySide = Annotated[
    Annotated[ImageSide, _Image] | Annotated[BufferSide, _Other], _image_or("buffer")
]
BlitSide = Annotated[
    Annotated[ImageSide, _Image] | Annotated[FrameSide, _Other], _image_or("shared_surface")
]
PerChannel = Finite | Annotated[list[Finite], Field(min_length=1, max_length=4)]


class CopyCommand(Request):
    """Copies the same bits between images of one format, buffers, or one of each."""

    op: Literal["copy"]
    src: CopySide
    dst: CopySide
    size: Count | None = None
    """Bytes, from buffer to buffer; by default the rest of the source."""


class FillCommand(Request):
    """Sets every texel of a box to one colour."""

    op: Literal["fill"]
    dst: ImageSide
    color: ColorValue
    """`[r, g, b, a]`, linear for an `srgb` image; `[depth, stencil]`; or `#rrggbb[aa]`."""
    channels: Channels = "rgba"
    """The channels to write; the others stay."""


class BlitOptions(Request):
    filter: Filter | None = None
    """`triangle` by default, and `nearest` for integer and depth formats."""
    flip: Flip | None = None
    rotate: Rotation = 0
    """Clockwise degrees, after `flip`."""
    fit: Fit = Fit.FILL
    background: ColorValue | None = None
    """Pads `contain`, and flattens alpha."""
    swizzle: Annotated[str, Field(pattern="^[rgba01]{4}$"), BeforeValidator(lowered)] = "rgba"
    scale: PerChannel | None = None
    """After `swizzle`, value·scale + bias. One or three numbers leave alpha alone."""
    bias: PerChannel | None = None
    blend: Blend = Blend.REPLACE
    channels: Channels = "rgba"
    """The channels to write; the others stay."""
    nodata: Real | None = None
    """The source's stored value that is left out of averages."""


class BlitCommand(BlitOptions):
    """Scales one box onto another and converts between their formats."""

    op: Literal["blit"]
    src: BlitSide
    dst: BlitSide


class WarpCommand(Request):
    """Samples a texture at each texel of a box."""

    op: Literal["warp"]
    texture: str
    dst: ImageSide
    matrix: (
        Annotated[list[Annotated[list[Finite], Field(max_length=5)]], Field(max_length=4)] | None
    ) = None
    """From (x, y, 1), the texel's centre in the box, or from the map's values and 1. It has a row
    for each coordinate, and perhaps a last one to divide by."""
    map: Annotated[Id | Annotated[ImageSide, Object], IdOrObject] | None = None
    """An image or a box, as large as `dst`, whose texels are the coordinates."""
    units: Units = Units.TEXELS
    blend: Blend = Blend.REPLACE


class MipmapOptions(Request):
    filter: Filter = Filter.BOX
    address: Addresses = Field(default=[])
    """`repeat` or `mirrored_repeat` lets wide filters reach around the edges."""
    alpha_coverage: Annotated[Finite, Field(gt=0, lt=1)] | None = None
    """An alpha test's cut-off: as much of each level passes it as of the first."""
    normal_map: bool = False
    """Texels are unit vectors, and stay so."""


class MipmapsCommand(MipmapOptions):
    """Fills every level of an image from its first."""

    op: Literal["mipmaps"]
    image: str


class LoanCommand(PlanesRequest):
    """Lends a shared surface's planes to their images, or gives them back."""

    op: Literal["acquire", "release"]
    shared_surface: str


def _lower_op(command: Any) -> Any:
    if isinstance(command, dict) and not str(command.get("op", "op")).islower():
        return command | {"op": lowered(command["op"])}
    return command


Command = Annotated[
    CopyCommand | FillCommand | BlitCommand | WarpCommand | MipmapsCommand | LoanCommand,
    Field(discriminator="op"),
    BeforeValidator(_lower_op),
]


class Result(ImageSide):
    container: Container = Field(default=Container.RAW, alias="as")
    channels_first: bool = False
    """Orders `npy` and `raw` as [layers,] C, H, W."""
    quality: Annotated[int, Field(ge=1, le=100)] = 85
    """Of `jpg`, `webp` and `avif`."""


_EXAMPLE: dict[str, Any] = {
    "temps": {"out": {"format": "srgba_unorm8", "width": 64, "height": 64}},
    "commands": [{"op": "fill", "dst": {"image": "$out"}, "color": "#ff8800"}],
    "result": {"image": "$out", "as": "png"},
}


class BlitsRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    temps: dict[str, ImageShape] = Field(default={})
    """Zeroed images that live for this request, known to commands as `$NAME`."""
    inputs: dict[str, ImportOptions] = Field(default={})
    """Import options for the file parts of a multipart request."""
    commands: list[Command] = Field(default=[])
    result: Result | None = None
    """The image to answer with."""

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not self.model_fields_set & {"commands", "result"}:
            raise ValueError("a batch needs commands or a result")
        return self
