"""What the table keeps of samplers, textures, texture references and surfaces."""

from dataclasses import dataclass

from blitd.model.choices import Address, Boundary, MipFilter, ReadMode, SamplerFilter, Transfer
from blitd.model.images.format_names import FormatName
from blitd.model.images.formats import Format, Number
from blitd.model.images.geometry import CUBE_FACES, Triple
from blitd.model.images.image import Image
from blitd.model.textures.blocks import Blocks

_AS_FRACTIONS = {Number.UINT: Number.UNORM, Number.SINT: Number.SNORM}
_AS_ELEMENTS = {Number.UNORM: Number.UINT, Number.SNORM: Number.SINT}


@dataclass(frozen=True)
class Sampler:
    normalized: bool = True
    filter: SamplerFilter = SamplerFilter.NEAREST
    mip_filter: MipFilter = MipFilter.NEAREST
    address: tuple[Address, ...] = (Address.CLAMP_TO_EDGE,) * 3
    border_color: tuple[float, float, float, float] | None = None
    lod_bias: float = 0
    min_lod: float = 0
    max_lod: float | None = None
    max_anisotropy: int = 1
    seamless: bool = True

    @property
    def memory(self) -> None:
        return None


@dataclass(frozen=True)
class Texture:
    """It has its own copy of all that it was made from, so those handles may go."""

    image: Image
    """What the view leaves of the resource."""
    sampler: Sampler
    read_mode: ReadMode
    resource: str
    """The id of the image or buffer."""
    srgb: bool | None = None
    """As the client gave it."""
    blocks: Blocks | None = None
    first_level: int = 0
    first_layer: int = 0
    cube: bool = False
    """Whether it is sampled by direction. Its image's own `cube` does not decide that."""

    @property
    def memory(self) -> str:
        return self.image.memory

    @property
    def is_over_buffer(self) -> bool:
        return self.resource == self.image.buffer

    @property
    def spatial_axes(self) -> tuple[str, ...]:
        """The coordinates of a sample that have gradients."""
        geometry = self.image.geometry
        return ("x", "y", "z") if self.cube else geometry.axes[: geometry.dimensions]

    @property
    def axes(self) -> tuple[str, ...]:
        """The coordinates of a sample. A fetch has those of the image."""
        if not self.cube:
            return self.image.geometry.axes
        has_several = self.image.extent[2] > CUBE_FACES
        return (*self.spatial_axes, "cube") if has_several else self.spatial_axes

    @property
    def format(self) -> Format:
        return self.blocks.decoded_as if self.blocks else self.image.format

    @property
    def read_format(self) -> Format:
        """What `read_mode` makes of the format."""
        stored = self.format.type.number
        readings = _AS_ELEMENTS if self.read_mode is ReadMode.ELEMENT else _AS_FRACTIONS
        return self.format.read_as(readings.get(stored, stored))

    @property
    def reads_integers(self) -> bool:
        return self.read_format.is_integer

    @property
    def value_dtype(self) -> str:
        return {Number.UINT: "<u4", Number.SINT: "<i4"}.get(self.read_format.type.number, "<f4")

    @property
    def decodes(self) -> bool:
        by_image = self.image.transfer is Transfer.SRGB and not self.reads_integers
        return by_image if self.srgb is None else self.srgb

    def extent(self, level: int = 0) -> Triple:
        width, height, depth = self.image.texels(level).extent
        return (4 * width, 4 * height, depth) if self.blocks else (width, height, depth)


@dataclass(frozen=True)
class TextureRef:
    name: str
    sampler: Sampler
    format: FormatName | None = None
    read_mode: ReadMode | None = None
    srgb: bool | None = None
    binding: Texture | None = None
    alignment_offset: int = 0

    @property
    def memory(self) -> str | None:
        return self.binding.memory if self.binding else None


@dataclass(frozen=True)
class Surface:
    image: Image
    """The one level."""
    resource: str
    level: int
    boundary: Boundary

    @property
    def memory(self) -> str:
        return self.image.memory
