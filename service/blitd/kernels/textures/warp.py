"""Samples a texture at each texel of a destination."""

from collections.abc import Sequence
from math import hypot, prod
from typing import Annotated, NamedTuple

from blitd.kernels.blits.conversion import (
    LARGE_WORK,
    Conversion,
    PackedConversion,
    Step,
    packed_conversion,
)
from blitd.kernels.images.formats import TexelView, format_code
from blitd.kernels.structs import Float4, Struct, Uint, Uint4, array_of
from blitd.kernels.textures.planar import is_planar, launch_planar
from blitd.kernels.textures.unit import TextureUnit, knowing
from blitd.model.batches.launch import Launch, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.images.regions import Texels

_NO_DIVISOR = 0, 0, 0, 0, 1


class _Arguments(Struct, name="Warp"):
    conversion: PackedConversion
    columns: Annotated[Sequence[Sequence[float]], array_of(Float4, 5)]
    """Coordinates and their divisor are the inputs times these, plus the last one."""
    dst: TexelView
    map: TexelView
    extent: Uint4
    map_format: Uint
    has_map: Uint
    divides: Uint


class Warp(NamedTuple):
    unit: TextureUnit
    dst: Texels
    map: Texels | None
    rows: tuple[tuple[float, ...], ...]
    """Three coordinates and their divisor, from the map's colour or the texel's centre, and a 1.
    For a cube they are a direction and the cube's index."""
    conversion: Conversion

    @property
    def work(self) -> int:
        return prod(self.dst.extent) * self.unit.taps

    def uses(self) -> Uses:
        if self.map:
            yield Use.READ, self.map.region
        yield from self.unit.uses()
        yield self.conversion.write, self.dst.region

    def launch(self, shape: WorkShape) -> Launch:
        unit, map, conversion = self._simplest_unit(), self.map or self.dst, self.conversion
        choices = {
            "map_format": format_code(self.map.format) if self.map else 0,
            "has_map": self.map is not None,
            "divides": not unit.is_cube and self.rows[3] != _NO_DIVISOR,
        }
        warp = _Arguments(
            conversion=packed_conversion(conversion),
            columns=list(zip(*self.rows, strict=True)),
            dst=TexelView.of(self.dst),
            map=TexelView.of(map),
            extent=self.dst.extent,
            **choices,
        )
        arguments = *unit.arguments(), map.memory if self.map else None, self.dst.memory, warp
        source = unit.source.plus("textures/warp_texel.cl", structs=_Arguments.declarations)
        if self.work >= LARGE_WORK:
            if unit.decodes:
                # The planar kernels read their texels as a blit does.
                conversion = conversion._replace(steps=conversion.steps | Step.DECODE)
            source = knowing(unit.specialised(source, conversion, self.dst, map), **choices)
            if is_planar(unit, self.dst, self.map):
                return launch_planar(source, unit, conversion, self.dst, arguments, shape)
        grid = shape.over_texels(*self.dst.extent)
        return Launch(source.plus("textures/warp.cl"), "warp", grid, arguments)

    def _simplest_unit(self) -> TextureUnit:
        if self.map:
            # A map has no gradients, and is read at a level of detail of 0.
            return self.unit.simplified_for(gradient=1)
        if self.unit.is_cube or self.rows[3] != _NO_DIVISOR:
            return self.unit
        axes = list(zip(self.rows, self.unit.scale(0), strict=False))
        lengths = (hypot(*(row[input] * scale for row, scale in axes)) for input in (0, 1))
        return self.unit.simplified_for(gradient=max(lengths))
