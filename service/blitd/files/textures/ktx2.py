"""Reads KTX2 files, and writes their headers."""

import re
import struct
from collections.abc import Sequence
from math import lcm
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.files.decompress import decompress
from blitd.files.reader import OpenedFile, byte_range, damaged_file, unsupported_file
from blitd.files.textures.colors import converted
from blitd.files.textures.frames import chosen_frames
from blitd.files.textures.ktx2_formats import (
    DESCRIPTOR,
    VULKAN_BLOCKS,
    WRITTEN,
    Descriptor,
    color_space,
    data_format_descriptor,
    meaning_of,
    vulkan_storage,
)
from blitd.files.textures.metadata import Metadata, read_metadata, write_metadata
from blitd.files.textures.storage import Storage, are_cubes, check_extent
from blitd.files.textures.swizzle import IDENTITY, rearranged, swizzle_between, swizzled_format
from blitd.model.choices import Transfer
from blitd.model.files.file_shape import Compressed, FileShape
from blitd.model.files.output import Output
from blitd.model.files.texture_codes import srgb_twin, vulkan_code
from blitd.model.images.geometry import CUBE_FACES, Geometry, Triple
from blitd.model.images.image import Image
from blitd.model.images.requests import ImportOptions
from blitd.model.textures.blocks import Blocks

_IDENTIFIER = b"\xabKTX 20\xbb\r\n\x1a\n"
_HEADER = struct.Struct("<12s13I16x")
_LEVEL = struct.Struct("<3Q")

_BASIS_LZ, _ZSTD = 1, 2
_SUPERCOMPRESSIONS = {0: None, _ZSTD: "zstd", 3: "zlib"}
_ORIENTATION, _SWIZZLE, _WRITER, _METADATA = (
    b"KTXorientation",
    b"KTXswizzle",
    b"KTXwriter",
    b"blitd",
)
_UPRIGHT, _FLIPPED = b"rdi", b"luo"


class _Ktx2Header(NamedTuple):
    identifier: bytes
    format: int
    type_size: int
    width: int
    height: int
    depth: int
    layers: int
    faces: int
    levels: int
    supercompression: int
    descriptor_offset: int
    descriptor_bytes: int
    values_offset: int
    values_bytes: int


def open_ktx2(data: bytes, options: ImportOptions) -> OpenedFile:
    header = _Ktx2Header(*_HEADER.unpack(byte_range("KTX2", data, 0, _HEADER.size, "its header")))
    if header.identifier != _IDENTIFIER:
        raise damaged_file("KTX2", "its identifier is changed, as by a transfer in text mode")
    if (scheme := header.supercompression) not in _SUPERCOMPRESSIONS:
        raise unsupported_file(
            "KTX2", "BasisLZ" if scheme == _BASIS_LZ else f"compression {scheme}"
        )
    header = _mended(header)
    descriptor = _descriptor(data, header)
    storage = vulkan_storage(header.format, descriptor)
    geometry, extent = _geometry(header)
    check_extent("KTX2", storage, geometry, extent)
    values = _key_values(
        byte_range("KTX2", data, header.values_offset, header.values_bytes, "its keys")
    )
    storage, swizzle, meaning = _meaning(header.format, descriptor, storage, values)
    # Only the first letters count, so that layers are never reversed.
    letters = zip(values.get(_ORIENTATION, b""), _FLIPPED[: geometry.dimensions], strict=False)
    flipped = tuple(axis for axis, (given, flip) in enumerate(letters) if given == flip)
    compressed = None
    if storage.blocks:
        # BC1 has a variant whose transparent texels are black.
        reads = swizzle if storage.format.has_alpha else swizzle.replace("a", "1")
        compressed = Compressed(blocks=storage.blocks, swizzle=reads, flipped_axes=flipped)
    shape = FileShape(
        **meaning._asdict(),
        geometry=geometry,
        extent=extent,
        # Some programs go on writing levels after 1×1.
        levels=min(header.levels, geometry.max_levels(extent)),
        cube=header.faces == CUBE_FACES and are_cubes(geometry, extent),
        compressed=compressed,
    )
    sizes = [storage.level_bytes(level) for level in shape.extents]
    stored = [_level(data, index, size, scheme) for index, size in enumerate(sizes)]

    def texels(level: memoryview, size: int, extent: Triple) -> NDArray[Any]:
        method = _SUPERCOMPRESSIONS[scheme]
        plain = decompress("KTX2", method, level, size, size) if method else level
        texels = storage.texels(np.frombuffer(plain, np.uint8))
        if compressed:
            return texels
        texels = rearranged(texels, storage.format, swizzle, shape.format)
        return np.flip(texels.reshape(*extent[::-1], -1), tuple(2 - axis for axis in flipped))

    shape = shape.model_copy(update={"unpacked_bytes": sum(sizes)})
    opened = OpenedFile(shape, lambda: list(map(texels, stored, sizes, shape.extents)))
    space = color_space(descriptor, meaning.transfer)
    return chosen_frames(converted(opened, options, space), options)


def _mended(header: _Ktx2Header) -> _Ktx2Header:
    """Writers mix up which counts are 0 when they do not apply, and which are 1."""
    is_flat = header.depth == 1 and max(header.layers, header.faces) > 1
    depth = 0 if is_flat else header.depth
    return header._replace(depth=depth, faces=header.faces or 1, levels=header.levels or 1)


def _descriptor(data: bytes, header: _Ktx2Header) -> Descriptor:
    """One that is left out says nothing."""
    fields = byte_range("KTX2", data, header.descriptor_offset, DESCRIPTOR.size, "its descriptor")
    return Descriptor(
        *DESCRIPTOR.unpack(fields if header.descriptor_offset else bytes(len(fields)))
    )


def _geometry(header: _Ktx2Header) -> tuple[Geometry, Triple]:
    needs_height = header.depth or header.faces == CUBE_FACES
    if header.faces not in (1, CUBE_FACES) or (needs_height and not header.height):
        sides = f"{header.width}×{header.height}×{header.depth}"
        raise damaged_file("KTX2", f"it claims {header.faces} faces of {sides}")
    layers = max(1, header.layers) * header.faces
    if header.depth:
        if layers > 1:
            raise unsupported_file("KTX2", "an array of volumes")
        return Geometry.D3, (header.width, header.height, header.depth)
    is_array = header.layers or layers > 1
    if header.height:
        return Geometry.D2_ARRAY if is_array else Geometry.D2, (header.width, header.height, layers)
    return Geometry.D1_ARRAY if is_array else Geometry.D1, (header.width, layers, 1)


def _key_values(data: memoryview) -> dict[bytes, bytes]:
    """The short entries with the keys that bear on the texels."""
    values, at = {}, 0
    while at + 4 <= len(data):
        size = int.from_bytes(data[at : at + 4], "little")
        if size < 2 or at + 4 + size > len(data):
            raise damaged_file("KTX2", f"a key and its value claim {size} bytes")
        key, _, value = bytes(data[at + 4 : at + 4 + min(size, 64)]).partition(b"\0")
        if key in (_ORIENTATION, _SWIZZLE, _METADATA):
            values[key] = value.rstrip(b"\0")
        at += 4 + size + -size % 4
    return values


def _meaning(
    code: int, descriptor: Descriptor, storage: Storage, values: dict[bytes, bytes]
) -> tuple[Storage, str, Metadata]:
    swizzle = values.get(_SWIZZLE, IDENTITY.encode()).decode("latin-1")
    if not re.fullmatch("[rgba01]{4}", swizzle):
        raise damaged_file("KTX2", f"its KTXswizzle is {swizzle!r}")
    # Another program may have kept the metadata while it changed the format.
    metadata = read_metadata(values.get(_METADATA, b""))
    if (
        metadata
        and (not storage.blocks or metadata.is_decoded_from(storage.blocks))
        and _code(metadata, storage.blocks) == code
        and swizzle_between(WRITTEN[code].format, metadata.format) == swizzle
    ):
        return WRITTEN[code], swizzle, metadata
    if (format := swizzled_format(storage.format, swizzle)) is None:
        raise unsupported_file("KTX2", f"{storage.format} with the swizzle {swizzle}")
    transfer, alpha = meaning_of(code, descriptor, format)
    format = srgb_twin(format) if transfer is Transfer.SRGB else format
    return storage, swizzle, Metadata(format, transfer, alpha)


def _code(image: Image | Metadata, blocks: Blocks | None) -> int | None:
    if blocks:
        return VULKAN_BLOCKS[blocks].of(image.transfer)
    return vulkan_code(image.format, image.transfer)


def _level(data: bytes, index: int, size: int, supercompression: int) -> memoryview:
    entry = byte_range(
        "KTX2", data, _HEADER.size + index * _LEVEL.size, _LEVEL.size, "its level index"
    )
    offset, stored_bytes, plain_bytes = _LEVEL.unpack(entry)
    # Some programs leave the uncompressed size at 0. Decompressing checks it anyway.
    if (claimed := (plain_bytes or size) if supercompression else stored_bytes) != size:
        raise damaged_file("KTX2", f"level {index} needs {size} bytes, and claims {claimed}")
    return byte_range("KTX2", data, offset, stored_bytes, f"level {index}")


def ktx2_header(output: Output, zstd_sizes: Sequence[int] = ()) -> bytes:
    """After it come the levels: as they lie in the output, or compressed to these sizes."""
    image, blocks = output.image, output.compression
    assert image is not None
    format, geometry, code = image.format, image.geometry, _code(image, blocks)
    assert code is not None
    storage = WRITTEN[code]
    swizzle = swizzle_between(storage.format, format)
    entries = {
        _ORIENTATION: _UPRIGHT[: geometry.dimensions],
        **({} if swizzle == IDENTITY else {_SWIZZLE: swizzle.encode()}),
        _WRITER: b"blitd",
        _METADATA: write_metadata(image),
    }
    descriptor = data_format_descriptor(image, code)
    values = b"".join(_entry(key + b"\0" + value + b"\0") for key, value in sorted(entries.items()))
    descriptor_offset = _HEADER.size + len(image.levels) * _LEVEL.size
    values_offset = descriptor_offset + len(descriptor)
    alignment = 1 if zstd_sizes else lcm(storage.size, 4)
    padding = bytes(-(values_offset + len(values)) % alignment)
    start = values_offset + len(values) + len(padding)
    sizes = dict(zip(geometry.axes, image.extent, strict=False))
    if image.cube:
        # One cube is no array.
        cubes = sizes["layers"] // CUBE_FACES
        sizes["layers"] = cubes if cubes > 1 else 0
    header = _Ktx2Header(
        identifier=_IDENTIFIER,
        format=code,
        type_size=1 if blocks else format.type.size,
        **{axis: sizes.get(axis, 0) for axis in ("width", "height", "depth", "layers")},
        faces=CUBE_FACES if image.cube else 1,
        levels=len(image.levels),
        supercompression=_ZSTD if zstd_sizes else 0,
        descriptor_offset=descriptor_offset,
        descriptor_bytes=len(descriptor),
        values_offset=values_offset,
        values_bytes=len(values),
    )
    index = _level_index(image, start, zstd_sizes)
    return b"".join((_HEADER.pack(*header), index, descriptor, values, padding))


def _level_index(image: Image, start: int, zstd_sizes: Sequence[int]) -> bytes:
    sizes = [level.size(image.geometry) for level in image.levels]
    if zstd_sizes:
        offsets = [start + sum(zstd_sizes[index + 1 :]) for index in range(len(sizes))]
    else:
        offsets = [start + level.offset for level in image.levels]
    return b"".join(map(_LEVEL.pack, offsets, zstd_sizes or sizes, sizes))


def _entry(text: bytes) -> bytes:
    return len(text).to_bytes(4, "little") + text + bytes(-len(text) % 4)
