"""The commands `copy`, `fill`, `blit` and `mipmaps`."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from blitd.model.batches.requests import Command, ImageSide
from blitd.model.blits.options import ColorOptions
from blitd.model.choices import Filter, Fit, Flip
from blitd.model.fields import (
    Addresses,
    Channels,
    ColorValue,
    Coordinates,
    Count,
    Finite,
    LongList,
    Request,
    Rotation,
)
from blitd.model.images.meaning import NodataOption
from blitd.model.images.requests import Placement
from blitd.model.textures.requests import TextureSide, source_form, texture_names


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


def _other_by(field: str, form: Callable[[Any], str] = lambda _: "(image)") -> Discriminator:
    return Discriminator(
        lambda side: "(other)" if isinstance(side, dict) and field in side else form(side)
    )


_Image, _Texture, _Other = Tag("(image)"), Tag("(texture)"), Tag("(other)")
CopySide = Annotated[
    Annotated[ImageSide, _Image] | Annotated[BufferSide, _Other], _other_by("buffer")
]
BlitSide = Annotated[
    Annotated[ImageSide, _Image] | Annotated[FrameSide, _Other], _other_by("shared_surface")
]
CopySource = Annotated[
    Annotated[ImageSide, _Image] | Annotated[TextureSide, _Texture] | Annotated[BufferSide, _Other],
    _other_by("buffer", source_form),
]
BlitSource = Annotated[
    Annotated[ImageSide, _Image] | Annotated[TextureSide, _Texture] | Annotated[FrameSide, _Other],
    _other_by("shared_surface", source_form),
]

_FARTHEST = 2**24
_RECTS_IN_A_SHORT_PLAN = 1024
# Unlike `Finite`, this is checked with no call to Python, and there may be thousands.
_RectNumber = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-_FARTHEST, le=_FARTHEST)]
_Rect = Annotated[list[_RectNumber], Field(min_length=4, max_length=5)]


def _names(src: CopySource | BlitSource, dst: CopySide | BlitSide) -> Iterable[str]:
    if isinstance(src, TextureSide):
        return *texture_names(src.image), dst.name
    return src.name, dst.name


class CopyCommand(Command):
    """Copies the same bits between images of one format, buffers, or one of each."""

    op: Literal["copy"]
    src: CopySource
    dst: CopySide
    size: Count | None = None
    """Bytes, from buffer to buffer; by default the rest of the source."""

    def names(self) -> Iterable[str]:
        return _names(self.src, self.dst)


class FillCommand(Command):
    """Sets every texel of a box to one colour."""

    op: Literal["fill"]
    dst: ImageSide
    color: ColorValue
    """`[r, g, b, a]`, linear for an `srgb` image; `[depth, stencil]`; or `#rrggbb[aa]`."""
    channels: Channels = "rgba"
    """The channels to write; the others stay."""

    def names(self) -> Iterable[str]:
        return [self.dst.name]


class BlitOptions(ColorOptions):
    filter: Filter | None = None
    """`triangle` by default, and `nearest` for integer and depth formats."""
    flip: Flip | None = None
    rotate: Rotation = 0
    """Clockwise degrees, after `flip`."""
    fit: Fit = Fit.FILL
    background: ColorValue | None = None
    """Pads `contain`, and flattens alpha."""
    pad: ColorValue | None = None
    """A colour of the source, for the margins of `contain` and what a rect has outside the box."""
    nodata: NodataOption | None = None
    """The source's stored value that is left out of averages, or `image` for its own."""

    @property
    def has_fit(self) -> bool:
        """Whether the client gave one, and so is told what it came to."""
        return "fit" in self.model_fields_set


class BlitCommand(BlitOptions, Command):
    """Scales one box onto another and converts between their formats."""

    op: Literal["blit"]
    src: BlitSource
    dst: BlitSide
    rects: LongList[_Rect] | None = None
    """Parts of the source as `[x, y, w, h]`, and perhaps its layer, for the first layers of `dst`.
    They count from the origin of its box, and may be fractional and reach outside it."""

    def names(self) -> Iterable[str]:
        return _names(self.src, self.dst)

    @property
    def is_long_to_plan(self) -> bool:
        return len(self.rects or ()) > _RECTS_IN_A_SHORT_PLAN


class MipmapOptions(Request):
    filter: Filter = Filter.BOX
    address: Addresses = Field(default=[])
    """`repeat` or `mirrored_repeat` lets wide filters reach around the edges."""
    alpha_coverage: Annotated[Finite, Field(gt=0, lt=1)] | None = None
    """An alpha test's cut-off: as much of each level passes it as of the first."""
    normal_map: bool = False
    """Texels are unit vectors, and stay so."""
    nodata: NodataOption | None = None
    """The stored value that is left out of averages: by default the image's own, or `none`."""


class MipmapsCommand(MipmapOptions, Command):
    """Fills every level of an image from its first."""

    op: Literal["mipmaps"]
    image: str

    def names(self) -> Iterable[str]:
        return [self.image]
