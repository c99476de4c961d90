"""DDS and KTX2 files put together and taken apart by their specifications, without blitd's code."""

import struct
import zlib
from types import SimpleNamespace

import zstandard

RGBA_MASKS = (0x41, 32, 0xFF, 0xFF00, 0xFF0000, 0xFF000000)
KTX2_FIELDS = (
    "format type_size width height depth layers faces levels scheme dfd dfd_size kv kv_size"
)


def dds(texels, width, height, format, *, depth=0, levels=0, layers=1, caps2=0, **dx10):
    """`format` is a DXGI number, four letters, or the flags, bits and four masks."""
    fourcc = b"DX10" if isinstance(format, int) else format if isinstance(format, bytes) else b""
    flags, *masks = (4, 0, 0, 0, 0, 0) if fourcc else format
    head = struct.pack("<4s7I44x", b"DDS ", 124, 0x1007, height, width, 0, depth, levels)
    head += struct.pack("<2I4s7I12x", 32, flags, fourcc, *masks, 0x1000, caps2)
    if fourcc == b"DX10":
        dimension = dx10.get("dimensions", 3 if depth else 2) + 1
        misc = 4 * dx10.get("cube", False)
        head += struct.pack("<5I", format, dimension, misc, layers, dx10.get("alpha_mode", 0))
    return head + bytes(texels)


def ktx2(levels, format, width, height, *, depth=0, layers=0, faces=1, scheme=0, keys=(), **dfd):
    """The descriptor has no samples, since the format says all that they would."""
    described = {"model": 1, "primaries": 1, "transfer": 1, "flags": 0} | dfd
    descriptor = struct.pack("<2I2H4B12x", 28, 0, 2, 24, *described.values())
    entries = [f"{key}\0{value}\0".encode() for key, value in dict(keys).items()]
    values = b"".join(struct.pack("<I", len(it)) + it + bytes(-len(it) % 4) for it in entries)
    pack = {2: zstandard.ZstdCompressor(write_checksum=True).compress, 3: zlib.compress}
    packed = [pack.get(scheme, bytes)(bytes(level)) for level in levels]
    at = 80 + 24 * len(levels)
    fields = (format, 1, width, height, depth, layers, faces, len(levels), scheme)
    head = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<9I", *fields)
    head += struct.pack("<4I16x", at, 28, at + 28, len(values))
    for index, level in enumerate(levels):
        offset = at + 28 + len(values) + sum(map(len, packed[index + 1 :]))
        head += struct.pack("<3Q", offset, len(packed[index]), len(bytes(level)))
    return head + descriptor + values + b"".join(reversed(packed))


def parsed_ktx2(data):
    numbers = struct.unpack_from("<13I", data, 12)
    file = SimpleNamespace(**dict(zip(KTX2_FIELDS.split(), numbers, strict=True)))
    file.index = [struct.unpack_from("<3Q", data, 80 + 24 * it) for it in range(file.levels)]
    unpack = zstandard.decompress if file.scheme == 2 else bytes
    file.texels = [unpack(data[offset : offset + size]) for offset, size, _ in file.index]
    file.descriptor = data[file.dfd : file.dfd + file.dfd_size]
    file.keys, at = {}, file.kv
    while at < file.kv + file.kv_size:
        [size] = struct.unpack_from("<I", data, at)
        key, value, _ = data[at + 4 : at + 4 + size].decode().split("\0")
        file.keys[key], at = value, at + 4 + size + -size % 4
    return file


def patched(file, offset, *words):
    return file[:offset] + struct.pack(f"<{len(words)}I", *words) + file[offset + 4 * len(words) :]
