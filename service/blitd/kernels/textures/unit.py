"""A texture as texture.cl reads it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from math import inf, log2
from typing import NamedTuple, Self

import numpy as np

from blitd.kernels.blits.conversion import CONVERSION_SOURCE, Color, Conversion, specialised
from blitd.kernels.images.formats import SRGB_TABLE, TexelView, format_code
from blitd.kernels.structs import Float, Float4, Struct, Uint, Uint4, packed
from blitd.model.batches.launch import Argument, Source, Table
from blitd.model.batches.operation import Use, Uses
from blitd.model.choices import Address, MipFilter, SampleMode, SamplerFilter
from blitd.model.images.formats import Format, Number
from blitd.model.images.geometry import Geometry, Triple
from blitd.model.images.regions import Texels
from blitd.model.textures.blocks import Blocks
from blitd.model.textures.descriptors import Sampler

_ROUNDING = 1e-6
"""How far from 1 the gradients of a plain turn may be, once its matrix has been written down."""
_TAPS_ON_AN_AXIS = {SamplerFilter.NEAREST: 1, SamplerFilter.LINEAR: 2, SamplerFilter.CUBIC: 4}


class _PackedLevel(Struct, name="Level"):
    view: TexelView
    extent: Uint4
    scale: Float4
    """From a coordinate to this level's texels."""


class Sampling(Struct):
    border: Uint4
    period: Float4
    """A step in each coordinate after which both repeating modes look the same."""
    address: Uint
    """Four bits for each axis."""
    format: Uint
    has_blocks: Uint
    blocks: Uint
    decodes: Uint
    dimensions: Uint
    layer_axis: Uint
    levels: Uint
    has_levels: Uint
    is_linear: Uint
    is_cubic: Uint
    is_mip_linear: Uint
    is_anisotropic: Uint
    is_cube: Uint
    is_seamless: Uint
    lod_bias: Float
    min_lod: Float
    max_lod: Float
    max_anisotropy: Float


_COMMON = CONVERSION_SOURCE.plus(
    "blits/sums.cl",
    structs=_PackedLevel.declarations + Sampling.declarations,
    HAS_SPECIALISED_BUILDS=1,
    SEVERAL_TEXTURES=0,
    **{
        f"{prefix}_{choice.name}": number
        for prefix, choices in (("ADDRESS", Address), ("BLOCKS", Blocks), ("MODE", SampleMode))
        for number, choice in enumerate(choices)
    },
)
_PLAIN = _COMMON.plus("textures/texture.cl", HAS_BLOCKS=0)
# Block decoders are large, so they are in a program of their own.
_BLOCK_FILES = ("bptc_partitions", "bptc", "bc6h_modes", "bc6h", "bc7", "blocks", "texture")
_WITH_BLOCKS = _COMMON.plus(*(f"textures/{name}.cl" for name in _BLOCK_FILES), HAS_BLOCKS=1)


@cache
def texture_source(*, has_blocks: bool, has_cubic: bool, has_cubes: bool) -> Source:
    """Other textures should not wait for the build of `cubic` or of cubes, which are large too."""
    files = ("textures/cube_faces.cl", "textures/cube.cl") if has_cubes else ()
    source = _WITH_BLOCKS if has_blocks else _PLAIN
    return source.plus(*files, HAS_CUBIC=has_cubic, HAS_CUBES=has_cubes)


def knowing(source: Source, **fields: int) -> Source:
    """Gives a specialised build the fields that its kernel reads through KNOWN."""
    return source.plus(structs=(), **{f"KNOWN_{name}": value for name, value in fields.items()})


def sample_taps(sampler: Sampler, geometry: Geometry) -> int:
    """The most texels that one sample reads."""
    taps: int = _TAPS_ON_AN_AXIS[sampler.filter] ** geometry.dimensions
    levels = 2 if sampler.mip_filter is MipFilter.LINEAR else 1
    return taps * levels * sampler.max_anisotropy


class TextureUnit(NamedTuple):
    levels: tuple[Texels, ...]
    """As stored, so in blocks for a block format."""
    extents: tuple[Triple, ...]
    geometry: Geometry
    sampler: Sampler
    format: Format
    """What the texels are read as."""
    decodes: bool
    blocks: Blocks | None
    border: Color
    is_cube: bool = False

    @property
    def taps(self) -> int:
        return sample_taps(self.sampler, self.geometry)

    @property
    def is_cubic(self) -> bool:
        return self.sampler.filter is SamplerFilter.CUBIC

    @property
    def source(self) -> Source:
        return texture_source(
            has_blocks=self.blocks is not None, has_cubic=self.is_cubic, has_cubes=self.is_cube
        )

    def uses(self) -> Uses:
        return [(Use.READ, level.region) for level in self.levels]

    def simplified_for(self, gradient: float) -> Self:
        """Without levels and probes, if gradients of up to this many texels cannot call on them."""
        sampler = self.sampler
        lod = max(log2(gradient) + sampler.lod_bias if gradient else -inf, sampler.min_lod)
        needs_levels = len(self.levels) > 1 and lod > _ROUNDING
        if needs_levels or (sampler.max_anisotropy > 1 and gradient > 1 + _ROUNDING):
            return self
        plain = replace(sampler, max_anisotropy=1)
        return self._replace(levels=self.levels[:1], extents=self.extents[:1], sampler=plain)

    def specialised(self, source: Source, conversion: Conversion, *others: Texels) -> Source:
        """A build for this format and sampler. `others` are what else its kernel touches."""
        return knowing(specialised(source, conversion, *self.levels, *others), **self.choices())

    def arguments(self) -> tuple[Argument, ...]:
        """Those that TEXTURE_ARGUMENTS declares."""
        sampler = self.sampler
        levels = b"".join(map(self.packed_level, range(len(self.levels))))
        sampling = Sampling(
            border=self._border_bits(),
            period=[2 * span for span in self._spans()],
            levels=len(self.levels),
            lod_bias=sampler.lod_bias,
            min_lod=sampler.min_lod,
            max_lod=inf if sampler.max_lod is None else sampler.max_lod,
            max_anisotropy=sampler.max_anisotropy,
            **self.choices(),
        )
        return self.levels[0].memory, Table(levels), SRGB_TABLE, sampling

    def packed_level(self, number: int) -> bytes:
        view = TexelView.of(self.levels[number])
        return _PackedLevel(view=view, extent=self.extents[number], scale=self.scale(number))

    def scale(self, level: int) -> list[float]:
        """From each spatial coordinate to a level's texels."""
        return [size / span for size, span in zip(self.extents[level], self._spans(), strict=False)]

    def _spans(self) -> list[int]:
        """How far each spatial coordinate runs across the texture."""
        sizes = self.extents[0][: self.geometry.dimensions]
        return [1 if self.sampler.normalized else size for size in sizes]

    def choices(self) -> dict[str, int]:
        """The settings that choose between ways through the kernel. The unused ones are 0."""
        sampler, geometry, has_levels = self.sampler, self.geometry, len(self.levels) > 1
        is_seamless = self.is_cube and sampler.seamless
        address = (Address.CLAMP_TO_EDGE,) * 3 if is_seamless else sampler.address
        modes = map(list(Address).index, address[: geometry.dimensions])
        return {
            "address": sum(mode << 4 * axis for axis, mode in enumerate(modes)),
            "format": format_code(self.format),
            "has_blocks": self.blocks is not None,
            "blocks": list(Blocks).index(self.blocks) if self.blocks else 0,
            "decodes": self.decodes,
            "dimensions": geometry.dimensions,
            "layer_axis": geometry.layer_axis or 0,
            "has_levels": has_levels,
            "is_linear": sampler.filter is SamplerFilter.LINEAR,
            "is_cubic": self.is_cubic,
            "is_mip_linear": has_levels and sampler.mip_filter is MipFilter.LINEAR,
            "is_anisotropic": sampler.max_anisotropy > 1,
            "is_cube": self.is_cube,
            "is_seamless": is_seamless,
        }

    def _border_bits(self) -> Sequence[int]:
        if not self.format.is_integer:
            return memoryview(packed(Float4, self.border)).cast("I").tolist()
        limits = np.iinfo("u4" if self.format.type.number is Number.UINT else "i4")
        return [min(max(round(it), limits.min), limits.max) % 2**32 for it in self.border]
