"""Light from every direction, as sphere.cl reads and writes it."""

from math import inf, pi
from typing import NamedTuple

from blitd.kernels.blits.conversion import (
    CONVERSION_SOURCE,
    LARGE_WORK,
    Conversion,
    PackedConversion,
    Step,
    packed_conversion,
    specialised,
)
from blitd.kernels.images.formats import SRGB_TABLE, TexelView
from blitd.kernels.structs import Float, Struct, Uint, Uint4
from blitd.model.batches.launch import Argument, Source
from blitd.model.images.formats import FORMATS
from blitd.model.images.geometry import CUBE_FACES
from blitd.model.images.regions import Texels

LIGHT = FORMATS["rgba_float32"]
"""What lies between two passes."""
_LARGEST_HALF = 65504
"""Other formats saturate by themselves, but a half would become infinite."""


class Spheres(NamedTuple):
    """Cubes of six layers, or equirectangular panoramas of one."""

    texels: Texels
    is_cube: bool
    steps: int = Step.NONE
    """Those of a conversion that come with reading them, or with writing them."""
    is_final: bool = False
    """If not, a texel that no light reaches is written as NaN, and stays missing."""

    @property
    def layers_each(self) -> int:
        return CUBE_FACES if self.is_cube else 1

    @property
    def number(self) -> int:
        return self.texels.extent[2] // self.layers_each

    @property
    def texel_angles(self) -> tuple[float, float]:
        """The most radians that a texel spans, across and down."""
        width, height, _ = self.texels.extent
        return (2 / width, 2 / height) if self.is_cube else (2 * pi / width, pi / height)

    def some(self, first: int, count: int) -> "Spheres":
        each = self.layers_each
        return self._replace(texels=self.texels.band(2, first * each, count * each))


class _PackedSpheres(Struct, name="Spheres"):
    view: TexelView
    extent: Uint4
    is_cube: Uint
    is_final: Uint
    largest: Float


class _Sides(Struct, name="Sides"):
    conversion: PackedConversion
    src: _PackedSpheres
    dst: _PackedSpheres


FORMATLESS_SOURCE = CONVERSION_SOURCE.plus(
    "textures/cube_faces.cl", "environment/sphere.cl", structs=_Sides.declarations
)
_SOURCE = FORMATLESS_SOURCE.plus(HAS_SPECIALISED_BUILDS=1)


class Sides(NamedTuple):
    """What a kernel reads and writes. One that has a tree for a side gives the other twice."""

    src: Spheres
    dst: Spheres

    @classmethod
    def reading(cls, src: Spheres) -> "Sides":
        return cls(src, src._replace(texels=src.texels._replace(format=LIGHT), steps=Step.NONE))

    @classmethod
    def writing(cls, dst: Spheres) -> "Sides":
        return cls(dst._replace(texels=dst.texels._replace(format=LIGHT), steps=Step.NONE), dst)

    def source(self, work: int) -> Source:
        if work < LARGE_WORK:
            return _SOURCE
        return specialised(_SOURCE, self._conversion(), self.src.texels, self.dst.texels)

    def arguments(self) -> tuple[Argument, ...]:
        """Those that SIDES declares."""
        src, dst = map(_packed, self)
        return SRGB_TABLE, _Sides(
            conversion=packed_conversion(self._conversion()), src=src, dst=dst
        )

    def _conversion(self) -> Conversion:
        src, dst = self
        return Conversion(src.texels.format, dst.texels.format, src.steps | dst.steps)


def _packed(spheres: Spheres) -> _PackedSpheres:
    texels = spheres.texels
    return _PackedSpheres(
        view=TexelView.of(texels),
        extent=texels.extent,
        is_cube=spheres.is_cube,
        is_final=spheres.is_final,
        largest=_LARGEST_HALF if texels.format.type.name == "float16" else inf,
    )
