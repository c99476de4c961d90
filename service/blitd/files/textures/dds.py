"""Reads DDS files, and writes their headers."""

import struct
from typing import NamedTuple

from blitd.files.reader import OpenedFile, byte_range
from blitd.files.textures.colors import converted
from blitd.files.textures.dds_formats import (
    DX10,
    DXGI_BLOCKS,
    DXGI_SRGB,
    FOURCCS,
    Has,
    PixelFormat,
    dxgi_storage,
    masks_of,
    old_storage,
)
from blitd.files.textures.dds_layout import Claims, find_layout
from blitd.files.textures.frames import chosen_frames
from blitd.files.textures.metadata import Metadata, read_metadata, write_metadata
from blitd.files.textures.storage import Storage, are_cubes, plain
from blitd.files.textures.swizzle import swizzle_between
from blitd.model.choices import Alpha, Transfer
from blitd.model.files.file_shape import Compressed, FileShape
from blitd.model.files.output import Output
from blitd.model.files.texture_codes import dxgi_code, fits_old_dds_header, has_dds_masks, srgb_twin
from blitd.model.images.formats import Format, Number
from blitd.model.images.geometry import CUBE_FACES, Geometry, with_axis
from blitd.model.images.image import Image
from blitd.model.images.requests import ImportOptions
from blitd.model.textures.blocks import Blocks, extent_in_blocks

_HEADER = struct.Struct("<4s7I44sI28s2I12x")
_PIXEL_FORMAT = struct.Struct("<I4s5I")
_EXTENSION = struct.Struct("<5I")

_REQUIRED_FIELDS, _HAS_LEVELS, _HAS_DEPTH = 0x1007, 0x20000, 0x800000
_HAS_PITCH, _HAS_SIZE = 0x8, 0x80000
_COMPLEX, _TEXTURE, _MIPMAP = 0x8, 0x1000, 0x400000
_CUBE, _FACES, _VOLUME = 0x200, 0xFC00, 0x200000
_DX10_CUBE = 0x4
_ALPHA_MODES = {1: Alpha.STRAIGHT, 2: Alpha.PREMULTIPLIED, 4: Alpha.DATA}
_METADATA_MARK = b"BLTD"


class _DdsHeader(NamedTuple):
    magic: bytes
    size: int
    flags: int
    height: int
    width: int
    pitch: int
    depth: int
    levels: int
    reserved: bytes
    pixel_format_size: int
    pixel_format: bytes
    caps: int
    caps2: int


class _Dx10Header(NamedTuple):
    dxgi: int
    resource: int
    """One more than the dimensions."""
    flags: int
    layers: int
    alpha_mode: int


def open_dds(data: bytes, options: ImportOptions) -> OpenedFile:
    header = _DdsHeader(*_HEADER.unpack(byte_range("DDS", data, 0, _HEADER.size, "its header")))
    pixel = PixelFormat(*_PIXEL_FORMAT.unpack(header.pixel_format)).with_missing_flags()
    start, extension = _HEADER.size, None
    if pixel.flags & Has.FOURCC and pixel.fourcc == DX10.fourcc:
        fields = _EXTENSION.unpack(byte_range("DDS", data, start, _EXTENSION.size, "its header"))
        start, extension = start + _EXTENSION.size, _Dx10Header(*fields)
    storage, meaning = _contents(header, pixel, extension)
    # The header's own pitch or size is often wrong, so sizes come from the extent alone.
    layout = find_layout(_claims(header, extension), storage, len(data) - start)
    compressed = None
    if storage.blocks:
        swizzle = swizzle_between(storage.format, meaning.format)
        compressed = Compressed(blocks=storage.blocks, swizzle=swizzle)
    shape = FileShape(
        **meaning._asdict(),
        geometry=layout.geometry,
        extent=layout.extent,
        levels=layout.levels,
        cube=layout.has_faces and are_cubes(layout.geometry, layout.extent),
        compressed=compressed,
    )
    stored = byte_range("DDS", data, start, layout.size, "its texels")
    opened = OpenedFile(shape, lambda: list(layout.texels(stored)))
    # Direct3D 9 multiplied the codes. An sRGB format of DXGI has its light multiplied, as ours do.
    is_multiplied = (
        extension is None and meaning.alpha is Alpha.PREMULTIPLIED and _says_premultiplied(pixel)
    )
    return chosen_frames(converted(opened, options, has_multiplied_codes=is_multiplied), options)


def _contents(
    header: _DdsHeader, pixel: PixelFormat, extension: _Dx10Header | None
) -> tuple[Storage, Metadata]:
    is_ours = header.reserved.startswith(_METADATA_MARK)
    metadata = read_metadata(header.reserved[4:]) if is_ours else None
    # Another program may have kept the metadata while it changed the format.
    if metadata and (
        dxgi_code(metadata.format, metadata.transfer) == extension.dxgi
        if extension
        else has_dds_masks(metadata.format) and masks_of(metadata.format) == pixel
    ):
        return plain(metadata.format), metadata
    storage = dxgi_storage(extension.dxgi) if extension else old_storage(pixel)
    if metadata and storage.blocks and metadata.is_decoded_from(storage.blocks):
        code = DXGI_BLOCKS[storage.blocks].of(metadata.transfer)
        if code == extension.dxgi if extension else FOURCCS.get(code) == pixel.fourcc:
            return storage, metadata
    format = storage.format
    is_srgb = extension.dxgi in DXGI_SRGB if extension else _looks_like_a_picture(format)
    if is_srgb:
        format, transfer = srgb_twin(format), Transfer.SRGB
    else:
        transfer = Transfer.LINEAR if format.is_float and format.components > 2 else Transfer.DATA
    alpha = Alpha.STRAIGHT if is_srgb else Alpha.DATA
    if extension:
        alpha = _ALPHA_MODES.get(extension.alpha_mode & 7, alpha)
    elif format.has_alpha and _says_premultiplied(pixel):
        alpha = Alpha.PREMULTIPLIED
    return storage, Metadata(format, transfer, alpha)


def _says_premultiplied(pixel: PixelFormat) -> bool:
    by_letters = pixel.flags & Has.FOURCC and pixel.fourcc in (b"DXT2", b"DXT4")
    return bool(by_letters or pixel.flags & Has.PREMULTIPLIED)


def _looks_like_a_picture(format: Format) -> bool:
    """The old header does not say, so it goes as for a PNG."""
    is_color = format.components > 2 and format.type.number is Number.UNORM
    return is_color or format.name == "luminance_unorm8"


def _claims(header: _DdsHeader, extension: _Dx10Header | None) -> Claims:
    """The old fields speak where the extension's are missing or were left at 0."""
    dimensions, layers = 3 if header.caps2 & _VOLUME else 2, 1
    faces = ((header.caps2 & _FACES).bit_count() or CUBE_FACES) if header.caps2 & _CUBE else 0
    if extension:
        dimensions = extension.resource - 1 if extension.resource > 1 else dimensions
        layers = max(1, extension.layers)
        faces = CUBE_FACES if extension.flags & _DX10_CUBE or faces == CUBE_FACES else 0
    depth, levels = max(1, header.depth), max(1, header.levels)
    return Claims(dimensions, header.width, header.height, depth, layers, faces, levels)


def dds_header(output: Output) -> bytes:
    """After it come the layers, each with all its levels."""
    image, blocks = output.image, output.compression
    assert image is not None
    geometry, levels, axis = image.geometry, len(image.levels), image.geometry.layer_axis
    width, height, depth = with_axis(image.extent, axis, 1) if axis else image.extent
    pixel, is_volume = _old_pixel_format(image, blocks) or DX10, geometry is Geometry.D3
    flags, pitch = _HAS_PITCH, image.levels[0].row_pitch
    if blocks:
        # The bytes of the first slice. Readers work them out anyway, so 4 GiB may wrap around.
        flags, pitch = _HAS_SIZE, pitch * extent_in_blocks(image.extent)[1] % 2**32
    is_complex = levels > 1 or is_volume or image.cube
    header = _DdsHeader(
        magic=b"DDS ",
        size=_HEADER.size - 4,
        flags=flags | _REQUIRED_FIELDS | _HAS_LEVELS | _HAS_DEPTH * is_volume,
        height=height,
        width=width,
        pitch=pitch,
        depth=depth,
        levels=levels,
        reserved=_METADATA_MARK + write_metadata(image),
        pixel_format_size=4 + _PIXEL_FORMAT.size,
        pixel_format=_PIXEL_FORMAT.pack(*pixel),
        caps=_TEXTURE | _MIPMAP * (levels > 1) | _COMPLEX * is_complex,
        caps2=_VOLUME * is_volume | (_CUBE | _FACES) * image.cube,
    )
    return _HEADER.pack(*header) + (_dx10_header(image, blocks) if pixel == DX10 else b"")


def _old_pixel_format(image: Image, blocks: Blocks | None) -> PixelFormat | None:
    """More programs read the old header, so it serves unless a loader would then get it wrong."""
    if not fits_old_dds_header(image):
        return None
    if blocks is None:
        return masks_of(image.format) if has_dds_masks(image.format) else None
    letters = FOURCCS.get(DXGI_BLOCKS[blocks].of(image.transfer))
    needs_alpha_mode = blocks.decoded_as.has_alpha and image.alpha is Alpha.PREMULTIPLIED
    return PixelFormat(Has.FOURCC, letters) if letters and not needs_alpha_mode else None


def _dx10_header(image: Image, blocks: Blocks | None) -> bytes:
    transfer, axis = image.transfer, image.geometry.layer_axis
    code = DXGI_BLOCKS[blocks].of(transfer) if blocks else dxgi_code(image.format, transfer)
    assert code is not None
    header = _Dx10Header(
        dxgi=code,
        resource=image.geometry.dimensions + 1,
        flags=_DX10_CUBE * image.cube,
        layers=(image.extent[axis] if axis else 1) // (CUBE_FACES if image.cube else 1),
        alpha_mode=next(mode for mode, alpha in _ALPHA_MODES.items() if alpha is image.alpha),
    )
    return _EXTENSION.pack(*header)
