"""Requests about images and buffers."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from blitd.model.choices import Access, Alpha, Transfer
from blitd.model.fields import (
    BoxRequest,
    Count,
    Index,
    Offset,
    Pitches,
    Request,
    lowered,
    split_commas,
)
from blitd.model.handles.requests import HandleRequest, MemoryRequest
from blitd.model.images.format_names import FormatName
from blitd.model.images.geometry import Geometry
from blitd.model.images.meaning import Meaning

LevelCount = Annotated[Count | Literal["all"], BeforeValidator(lowered)]


class Placement(Pitches):
    offset: Offset = 0


class ImageMemory(Placement):
    """Where an image lies in a buffer: one placement with the rest packed after it, or `levels`."""

    buffer: str | None = None
    levels: Annotated[list[Placement], Field(min_length=1, max_length=17)] | None = None


class ImageShape(Meaning):
    """What an image is, apart from where and how long it lives."""

    format: FormatName
    width: Count
    height: Count | None = None
    depth: Count | None = None
    layers: Count | None = None
    geometry: Geometry | None = None
    """By default inferred from the extents and the format."""
    levels: LevelCount | None = None
    """Mip levels: 1 by default."""
    access: Access = Access.READ_WRITE
    """What textures and surfaces may do. Transfers and commands are not limited."""
    transfer: Transfer | None = None
    """`data` by default, and `srgb` for the sRGB orders."""
    alpha: Alpha = Alpha.DATA
    cube: bool = False
    """Each six square layers are the faces +x, −x, +y, −y, +z and −z of a cube. `height` is then
    the width by default, and `layers` is 6."""


class ImageRequest(MemoryRequest, ImageShape):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"format": "rgba_unorm8", "width": 640, "height": 480}]}
    )

    memory: ImageMemory | None = None
    """Lays the image over a buffer; by default it has memory of its own."""


class ViewRange(Request):
    level: Index = 0
    levels: LevelCount = "all"
    layer: Index = 0
    layers: Count | None = None
    """By default all from `layer` on."""
    transfer: Transfer | None = None
    alpha: Alpha | None = None


class View(Meaning, ViewRange):
    """By default `nodata`, `axes` and `opaque` are the image's, where they still fit."""

    format: FormatName | None = None
    """Reads the same bits another way; it needs the same element size."""
    cube: bool | None = None
    """Whether the layers are the faces of cubes; by default, if they are whole cubes already."""


class ViewRequest(HandleRequest, View):
    model_config = ConfigDict(json_schema_extra={"examples": [{"level": 2, "levels": 1}]})


class ImageChange(HandleRequest, Meaning):
    model_config = ConfigDict(json_schema_extra={"examples": [{"nodata": 0, "label": "scan"}]})


class DataQuery(Pitches, BoxRequest):
    pass


class Decoding(Request):
    """What is read from a file."""

    at_least: (
        Annotated[list[Count], Field(min_length=2, max_length=2), BeforeValidator(split_commas)]
        | None
    ) = None
    """`width,height`: a JPEG is decoded at ½, ¼ or ⅛ of its size, if upright it stays so large."""
    frames: Annotated[Literal["first", "all"], BeforeValidator(lowered)] | None = None
    """Whether an animation's frames, or a TIFF's pages, all become layers. By default they do for
    GIF, WebP, TIFF, and the arrays of DDS and KTX2."""
    palette: Annotated[Literal["colors", "indices"], BeforeValidator(lowered)] = "colors"
    """`indices` gives a palette file's numbers, as `data`, in place of their colours."""
    mask: bool = False
    """Whether a TIFF's transparency mask becomes alpha."""
    area: Annotated[Literal["data", "display"], BeforeValidator(lowered)] = "data"
    """Which window of an EXR becomes the image."""


class ImportOptions(Decoding):
    format: FormatName | None = None
    """Converts to this format as `blit` does; by default the file's depth and channels stay."""
    levels: LevelCount | None = None
    """By default the file's own mip levels. Those that it lacks are built."""
    transfer: Transfer | None = None
    """What the file's values mean, where its type suggests otherwise."""
    alpha: Alpha | None = None
    """What the file's alpha means, where its type suggests otherwise."""
    geometry: Geometry | None = None
    """Settles what the axes of a .npy file are, or makes a volume of a file's layers."""
    store: str | None = None
    """With `path`, it names a file in a store, which takes the place of an upload."""
    path: str | None = None
    """From the store's top."""

    @property
    def is_stored(self) -> bool:
        return self.store is not None or self.path is not None

    def for_decoder(self) -> dict[str, Any]:
        """Those on which a file's decoded texels depend."""
        names = {"transfer", "alpha", "geometry", *Decoding.model_fields}
        return self.model_dump(mode="json", include=names)


class ImportQuery(MemoryRequest, ImportOptions):
    pass


class BufferRequest(MemoryRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"size": 1048576}]})

    size: Count
    """Bytes."""


class SpanQuery(Request):
    offset: Offset = 0
    size: Count | None = None
    """By default the body's length in an upload, and all the rest in a download."""
