"""What the table keeps of a source."""

from dataclasses import dataclass
from typing import Literal

from blitd.model.choices import Alpha, Transfer
from blitd.model.images.format_names import FormatName
from blitd.model.images.meaning import Axis, Nodata

MAX_SOURCE_SIDE = 1 << 31


@dataclass(frozen=True)
class SourceLevel:
    """One level of the file's own pyramid. It covers the whole image, in every layer."""

    width: int
    height: int
    tile_width: int
    tile_height: int


@dataclass(frozen=True)
class SourceShape:
    """What a source's header says."""

    format: FormatName
    layers: int
    levels: tuple[SourceLevel, ...]
    """The largest comes first."""
    transfer: Transfer = Transfer.DATA
    alpha: Alpha = Alpha.DATA
    nodata: Nodata | None = None
    axes: tuple[Axis, ...] = ()
    opaque: bool = False


@dataclass(frozen=True)
class Source:
    store: str
    path: str
    series: int
    type: Literal["tiff", "zarr"]
    version: str
    """Of the TIFF, or of the Zarr's metadata, when the source was made."""
    shape: SourceShape

    @property
    def memory(self) -> None:
        """It has none on a device."""
