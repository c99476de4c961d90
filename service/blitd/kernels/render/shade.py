"""The last step of a render, which makes a picture of values."""

from array import array
from collections.abc import Sequence
from enum import Enum, auto
from math import prod
from typing import NamedTuple

from blitd.kernels.blits.conversion import (
    CONVERSION_SOURCE,
    LARGE_WORK,
    Color,
    Conversion,
    PackedConversion,
    packed_conversion,
    specialised,
)
from blitd.kernels.images.formats import SRGB_TABLE, TexelView
from blitd.kernels.render.stats import WINDOW_BYTES
from blitd.kernels.structs import Float, Float4, Struct, Uint, Uint4
from blitd.model.batches.launch import Launch, Table, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.images.regions import Region, Texels


class _Arguments(Struct, name="Shade"):
    conversion: PackedConversion
    src: TexelView
    dst: TexelView
    units: Float4
    window: Float4
    """Each end is the sum of two floats, which can hold any 32-bit integer."""
    extent: Uint4
    palette_size: Uint
    tone: Uint
    exponent: Float
    gain: Float


class Tone(Enum):
    COLOR = auto()
    GREY = auto()
    BITONAL = auto()


SHADE_SOURCE = CONVERSION_SOURCE.plus(
    "render/shade.cl",
    structs=_Arguments.declarations,
    HAS_SPECIALISED_BUILDS=1,
    **{f"TONE_{tone.name}": tone.value for tone in Tone},
)


class Shade(NamedTuple):
    """Values through a window, and perhaps a palette, to a picture of the same size."""

    src: Texels
    dst: Texels
    conversion: Conversion
    """Its swizzle follows the window, and its other steps the palette."""
    units: Color
    """What the values are multiplied by, before the window."""
    window: tuple[float, float] | str
    """Its ends, or the memory in which they were measured."""
    gamma: float
    palette: bytes
    gain: float
    """What a place in the window is multiplied by, before the palette."""
    tone: Tone

    @property
    def work(self) -> int:
        return prod(self.dst.extent)

    def uses(self) -> Uses:
        if isinstance(self.window, str):
            yield Use.READ, Region(self.window, 0, WINDOW_BYTES)
        yield Use.READ, self.src.footprint
        yield Use.OVERWRITE, self.dst.footprint

    @property
    def measured(self) -> str | None:
        return self.window if isinstance(self.window, str) else None

    def packed(self) -> _Arguments:
        return _Arguments(
            conversion=packed_conversion(self.conversion),
            src=TexelView.of(self.src),
            dst=TexelView.of(self.dst),
            units=self.units,
            window=() if isinstance(self.window, str) else packed_window(self.window),
            extent=self.dst.extent,
            palette_size=len(self.palette) // 3,
            tone=self.tone.value,
            exponent=1 / self.gamma,
            gain=self.gain,
        )

    def launch(self, shape: WorkShape) -> Launch:
        palette = Table(self.palette) if self.palette else None
        memories = self.src.memory, self.dst.memory, self.measured
        source = SHADE_SOURCE
        if self.work >= LARGE_WORK:
            source = specialised(source, self.conversion, self.src, self.dst)
        grid = shape.over_texels(*self.dst.extent)
        return Launch(source, "shade", grid, (*memories, palette, SRGB_TABLE, self.packed()))


def packed_window(ends: Sequence[float]) -> list[float]:
    """Each end as the sum of two floats."""
    nearest = array("f", ends)
    return [part for end, near in zip(ends, nearest, strict=True) for part in (near, end - near)]
