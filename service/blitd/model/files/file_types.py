"""The file types: how each is known, read and written, and what it can hold.

Plans, routes and workers use this table and must not load a codec. So a row names its functions as
entry points do, `module:function`, and only the process that calls them imports them.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from blitd.model.choices import Container
from blitd.model.files.texture_codes import (
    dxgi_code,
    fits_old_dds_header,
    has_dds_masks,
    vulkan_code,
)
from blitd.model.images.geometry import MAX_SIDE
from blitd.model.images.image import Image


class TexelOrder(Enum):
    """How a plan lays the texels out for a writer."""

    AS_STORED = auto()
    """The box's own bytes, without padding."""
    ARRAY = auto()
    """A whole number for each component, in memory order."""
    PICTURE = auto()
    """One slice of 8 or 16 bits, as grey or RGB, with or without alpha."""
    PAGE = auto()
    """One slice of the stored type, with its channels in the order r, g, b, a."""
    PAGES = auto()
    """The same for each slice."""
    SMALLEST_LEVEL_FIRST = auto()
    """The mip levels, each with all its layers."""
    LAYER_BY_LAYER = auto()
    """The layers, each with all its mip levels."""

    @property
    def is_one_slice(self) -> bool:
        return self in (TexelOrder.PICTURE, TexelOrder.PAGE)

    @property
    def is_texture(self) -> bool:
        """Such files hold mip levels, cubes and blocks."""
        return self in (TexelOrder.SMALLEST_LEVEL_FIRST, TexelOrder.LAYER_BY_LAYER)


@dataclass(frozen=True)
class Reader:
    signature: bytes
    """A regular expression for the file's first bytes."""
    function: str
    """Runs in a decoder process; see `files.reader.ReadFile`."""


@dataclass(frozen=True, kw_only=True)
class Writer:
    extensions: tuple[Container, ...]
    """The usual one first."""
    media_type: str
    order: TexelOrder
    header: str | None = None
    """Makes the bytes before the texels of a streamed file; see `files.writers.MakeHeader`."""
    encoder: str | None = None
    """Makes the whole file, which then cannot be streamed; see `files.writers.Encode`."""
    zstd_encoder: str | None = None
    """Takes the place of the header where `zstd` is asked for."""
    lossless_for: Callable[[Image], bool] | None
    """Whether it keeps every stored value of an image. None for a type that is always lossy."""
    is_suggested: bool = True
    """Whether an export that is refused names this type instead."""
    is_rendered: bool = False
    longest_side: int = MAX_SIDE
    has_alpha: bool = True
    has_quality: bool = False

    @property
    def is_streamed(self) -> bool:
        return self.encoder is None

    def holds(self, image: Image) -> bool:
        return self.lossless_for is not None and self.lossless_for(image)


@dataclass(frozen=True)
class FileType:
    name: str
    reader: Reader | None = None
    writer: Writer | None = None


def _tiff_holds(image: Image) -> bool:
    return not image.format.has_stencil and image.format.type.name != "unorm24"


def _exr_holds(image: Image) -> bool:
    format = image.format
    return not format.has_stencil and (format.is_float or format.type.name == "uint32")


def _dds_holds(image: Image) -> bool:
    is_old = has_dds_masks(image.format) and fits_old_dds_header(image)
    return is_old or dxgi_code(image.format, image.transfer) is not None


_TGA_HEADER = rb"""(?x)
    (?= . \x01 [\x01\x09] .{13} [\x08\x10]            # Indices into a palette,
      | . .    [\x02\x0a] .{13} [\x0f\x10\x18\x20]    # or colours,
      | . .    [\x03\x0b] .{13} [\x08\x10] )          # or greys, each with its depths.
    . ( \x00 . \x00{4}          [\x00\x0f\x10\x18\x20]  # No palette,
      | \x01 . .. (?!\x00{2}).. [\x0f\x10\x18\x20] )    # or one with entries.
    .{4} ( (?!\x00{2}).. ){2} .                       # A width and a height.
    [\x00\x01\x08\x10\x11\x18\x20\x21\x28\x30\x31\x38]  # A corner, and 0, 1 or 8 bits of alpha.
"""

FILE_TYPES = (
    FileType(
        "PNG",
        Reader(rb"\x89PNG\r\n\x1a\n", "blitd.files.pictures.png:open_png"),
        Writer(
            extensions=(Container.PNG,),
            media_type="image/png",
            order=TexelOrder.PICTURE,
            encoder="blitd.files.encoders:encode_png",
            lossless_for=lambda image: image.format.type.dtype in ("<u1", "<u2"),
            is_rendered=True,
        ),
    ),
    FileType(
        "JPEG",
        Reader(rb"\xff\xd8\xff", "blitd.files.pictures.jpeg:open_jpeg"),
        Writer(
            extensions=(Container.JPG, Container.JPEG),
            media_type="image/jpeg",
            order=TexelOrder.PICTURE,
            encoder="blitd.files.encoders:encode_jpeg",
            lossless_for=None,
            is_rendered=True,
            longest_side=65500,
            has_alpha=False,
            has_quality=True,
        ),
    ),
    FileType(
        "WebP",
        Reader(rb"RIFF....WEBP", "blitd.files.pictures.webp:open_webp"),
        Writer(
            extensions=(Container.WEBP,),
            media_type="image/webp",
            order=TexelOrder.PICTURE,
            encoder="blitd.files.encoders:encode_webp",
            lossless_for=lambda image: image.format.type.dtype == "<u1",
            # PNG holds all that it does.
            is_suggested=False,
            is_rendered=True,
            longest_side=16383,
            has_quality=True,
        ),
    ),
    FileType(
        "AVIF",
        # The brand may be the major one or among the compatible ones.
        Reader(rb"....ftyp(....){0,8}avi[fs]", "blitd.files.pictures.avif:open_avif"),
        Writer(
            extensions=(Container.AVIF,),
            media_type="image/avif",
            order=TexelOrder.PICTURE,
            encoder="blitd.files.encoders:encode_avif",
            lossless_for=None,
            is_rendered=True,
            longest_side=16384,
            has_quality=True,
        ),
    ),
    FileType("GIF", Reader(rb"GIF8[79]a", "blitd.files.pictures.gif:open_gif")),
    FileType(
        "TIFF",
        Reader(rb"II[*+]\0|MM\0[*+]", "blitd.files.tiff.read:open_tiff"),
        Writer(
            extensions=(Container.TIF, Container.TIFF),
            media_type="image/tiff",
            order=TexelOrder.PAGES,
            header="blitd.files.tiff.write:tiff_header",
            lossless_for=_tiff_holds,
        ),
    ),
    FileType(
        "EXR",
        Reader(rb"\x76\x2f\x31\x01", "blitd.files.exr:open_exr"),
        Writer(
            extensions=(Container.EXR,),
            media_type="image/x-exr",
            order=TexelOrder.PAGE,
            encoder="blitd.files.encoders:encode_exr",
            lossless_for=_exr_holds,
        ),
    ),
    FileType(
        "DDS",
        Reader(rb"DDS ", "blitd.files.textures.dds:open_dds"),
        Writer(
            extensions=(Container.DDS,),
            media_type="image/vnd-ms.dds",
            order=TexelOrder.LAYER_BY_LAYER,
            header="blitd.files.textures.dds:dds_header",
            lossless_for=_dds_holds,
        ),
    ),
    FileType(
        "KTX2",
        Reader(rb"\xabKTX 20", "blitd.files.textures.ktx2:open_ktx2"),
        Writer(
            extensions=(Container.KTX2,),
            media_type="image/ktx2",
            order=TexelOrder.SMALLEST_LEVEL_FIRST,
            header="blitd.files.textures.ktx2:ktx2_header",
            zstd_encoder="blitd.files.encoders:encode_zstd_ktx2",
            lossless_for=lambda image: vulkan_code(image.format, image.transfer) is not None,
        ),
    ),
    FileType(
        ".npy",
        Reader(rb"\x93NUMPY", "blitd.files.npy:open_npy"),
        Writer(
            extensions=(Container.NPY,),
            media_type="application/x-npy",
            order=TexelOrder.ARRAY,
            header="blitd.files.npy:npy_header",
            lossless_for=lambda _: True,
        ),
    ),
    FileType(
        "HEIC",
        Reader(rb"....ftyp(....){0,8}he(i[cxms]|v[cx])", "blitd.files.rasters.heic:open_heic"),
    ),
    FileType(
        "JPEG 2000",
        Reader(rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ", "blitd.files.rasters.jpeg2000:open_jpeg2000"),
    ),
    FileType(
        "JPEG XL", Reader(rb"\xff\x0a|\0\0\0\x0cJXL ", "blitd.files.rasters.jpeg_xl:open_jpeg_xl")
    ),
    FileType("QOI", Reader(rb"qoif", "blitd.files.rasters.qoi:open_qoi")),
    FileType(
        "Radiance HDR", Reader(rb"#\?(RADIANCE|RGBE)", "blitd.files.rasters.radiance:open_radiance")
    ),
    FileType("PNM", Reader(rb"P[1-6Ff][\s#]|P7\r?\n", "blitd.files.rasters.pnm:open_pnm")),
    FileType(
        "BMP",
        Reader(
            rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0{3}|BM.{0,15}\Z",
            "blitd.files.rasters.bmp:open_bmp",
        ),
    ),
    # It has no signature, so it comes last, and its whole header must make sense.
    FileType("TGA", Reader(_TGA_HEADER, "blitd.files.rasters.tga:open_tga")),
    FileType(
        "raw",
        writer=Writer(
            extensions=(Container.RAW,),
            media_type="application/octet-stream",
            order=TexelOrder.AS_STORED,
            lossless_for=lambda _: True,
            is_suggested=False,
        ),
    ),
)
"""A file is of the first type whose signature it matches."""

READERS = {type.name: type.reader for type in FILE_TYPES if type.reader}
WRITERS = {
    extension: type.writer
    for type in FILE_TYPES
    if type.writer
    for extension in type.writer.extensions
}


def usual_extensions(wanted: Callable[[Writer], object]) -> list[Container]:
    """One for each type whose writer is wanted, in the order of `Container`."""
    return [it for it in Container if it is WRITERS[it].extensions[0] and wanted(WRITERS[it])]


RENDERED = usual_extensions(lambda writer: writer.is_rendered)
EXPORTED = usual_extensions(lambda writer: writer.lossless_for)


def one_of(names: Iterable[str]) -> str:
    """`a, b or c`, for a message."""
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last
