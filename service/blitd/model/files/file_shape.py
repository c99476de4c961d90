"""What a file's header says, and so what its decoder will send."""

from math import prod

from pydantic import BaseModel, ConfigDict, field_validator

from blitd.model.choices import Alpha, Transfer
from blitd.model.images.format_names import FormatName
from blitd.model.images.geometry import Geometry, Triple
from blitd.model.images.meaning import Axis, Nodata
from blitd.model.limits import Limits
from blitd.model.textures.blocks import Blocks, extent_in_blocks


class Compressed(BaseModel):
    """Blocks, and what is left for the device to do as it decodes them."""

    model_config = ConfigDict(frozen=True)

    blocks: Blocks
    swizzle: str = "rgba"
    flipped_axes: tuple[int, ...] = ()


class FileShape(BaseModel):
    """The levels come largest first, each with all its layers, and without padding."""

    model_config = ConfigDict(frozen=True)

    format: FormatName
    geometry: Geometry
    extent: Triple
    levels: int = 1
    cube: bool = False
    transfer: Transfer = Transfer.DATA
    alpha: Alpha = Alpha.DATA
    nodata: Nodata | None = None
    axes: tuple[Axis, ...] = ()
    """What the layers are, outermost first."""
    opaque: bool = False
    """Whether the fourth channel is a band like the others."""
    compressed: Compressed | None = None
    unpacked_bytes: int = 0
    """What the decoder unpacks, where tiles, wider numbers or unused channels make that more."""
    reduced_from: Triple | None = None
    """The file's own extent, if it is decoded at a smaller one."""

    @field_validator("axes")
    @classmethod
    def _with_valid_labels(cls, axes: tuple[Axis, ...]) -> tuple[Axis, ...]:
        return tuple(axis.with_valid_labels() for axis in axes)

    @property
    def full_extent(self) -> Triple:
        return self.reduced_from or self.extent

    @property
    def extents(self) -> list[Triple]:
        return [self.geometry.level_extent(self.extent, level) for level in range(self.levels)]

    @property
    def pixels(self) -> int:
        return prod(self.extent) if self.levels == 1 else sum(map(prod, self.extents))

    @property
    def sent_bytes(self) -> int:
        if self.compressed is None:
            return self.pixels * self.format.element_size
        count = sum(prod(extent_in_blocks(extent)) for extent in self.extents)
        return count * self.compressed.blocks.stored_as.element_size

    @property
    def decoded_bytes(self) -> int:
        return max(self.pixels * self.format.element_size, self.sent_bytes, self.unpacked_bytes)

    def check(self, limits: Limits) -> None:
        """A reduced file counts in full: all of it is read, and all of a progressive one held."""
        name = "×".join(map(str, self.full_extent[: len(self.geometry.axes)]))
        file = f"a {name} file" + (f" of {self.levels} levels" if self.levels > 1 else "")
        limits.check(
            "max_pixels", max(self.pixels, prod(self.full_extent)), f"the pixels of {file}"
        )
        limits.check("max_decoded_bytes", self.decoded_bytes, f"the decoded bytes of {file}")


def flat_geometry(layers: int) -> Geometry:
    return Geometry.D2_ARRAY if layers > 1 else Geometry.D2
