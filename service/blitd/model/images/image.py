"""What the table keeps of an image and of a buffer."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from blitd.model.choices import Access, Alpha, Transfer
from blitd.model.errors import BlitError, Code
from blitd.model.images.format_names import FormatName
from blitd.model.images.geometry import Geometry, Triple
from blitd.model.images.layout import Level
from blitd.model.images.meaning import Axis, Nodata, NodataOption
from blitd.model.images.regions import Region, Texels


@dataclass(frozen=True)
class Buffer:
    memory: str
    size: int

    def check_fits(self, region: Region, field: str | None) -> None:
        if region.end > self.size:
            detail = f"bytes {region.offset} to {region.end} are outside a buffer of {self.size}"
            raise BlitError(Code.OUT_OF_BOUNDS, detail, field)

    def span(self, offset: int, size: int | None) -> Region:
        """`size` bytes from `offset`, or all the rest."""
        self.check_fits(Region(self.memory, offset, 1), "offset")
        region = Region(self.memory, offset, size or self.size - offset)
        self.check_fits(region, "size")
        return region


@dataclass(frozen=True)
class Image:
    """A layout on a piece of memory. Views and images over buffers are only other layouts."""

    memory: str
    format: FormatName
    geometry: Geometry
    levels: tuple[Level, ...]
    transfer: Transfer = Transfer.DATA
    alpha: Alpha = Alpha.DATA
    access: Access = Access.READ_WRITE
    buffer: str | None = None
    """The id of the buffer that the image was laid over, which may be gone by now."""
    cube: bool = False
    """Whether each six layers are the faces +x, −x, +y, −y, +z and −z of a cube."""
    nodata: Nodata | None = None
    """The stored value that marks a missing texel."""
    axes: tuple[Axis, ...] = ()
    """What the layers or the depth are, outermost first."""
    opaque: bool = False
    """Whether the fourth channel is no opacity in a picture."""

    @property
    def extent(self) -> Triple:
        return self.levels[0].extent

    @property
    def size(self) -> int:
        return sum(level.size(self.geometry) for level in self.levels)

    @property
    def mip_chain(self) -> str:
        """Equal for the images on one memory whose mips would come out the same."""
        meaning = self.format.plain.name, self.geometry, self.levels, self.transfer, self.mip_alpha
        # Stored chains keep their names, so the lack of a `nodata` adds nothing.
        nodata = () if self.nodata is None else (self.nodata,)
        return hashlib.blake2b(repr(meaning + nodata).encode(), digest_size=8).hexdigest()

    @property
    def mip_alpha(self) -> Alpha:
        """What is no opacity does not weigh the colours."""
        return Alpha.DATA if self.opaque else self.alpha

    def nodata_for(self, option: NodataOption | None) -> float | None:
        if isinstance(option, str):
            return self.nodata if option == "image" else None
        return option

    def with_nodata(self, option: NodataOption | None) -> Self:
        """For a request whose default is the image's own."""
        return self if option is None else replace(self, nodata=self.nodata_for(option))

    def texels(self, level: int = 0) -> Texels:
        if level >= len(self.levels):
            detail = f"level {level} does not exist; the last level is {len(self.levels) - 1}"
            raise BlitError(Code.OUT_OF_BOUNDS, detail, "level")
        return self._texels[level]

    @cached_property
    def _texels(self) -> list[Texels]:
        return [level.texels(self.memory, self.format, self.geometry) for level in self.levels]
