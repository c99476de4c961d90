"""BMP, TGA, Radiance, JP2 and JPEG XL files, put together without blitd's code."""

import ctypes
import struct

import imagecodecs
import numpy as np
from imagecodecs import _jpegxl

P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.3127, 0.3290)


def bmp(pixels, width, height, bits, compression=0, *, table=b"", extra=b"", profile=b""):
    """`pixels` are rows, which get padded, or runs. `extra` is the header after its 40 bytes."""
    if not isinstance(pixels, bytes):
        pixels = b"".join(row.tobytes() + bytes(-row.nbytes % 4) for row in pixels)
    if profile:
        extra = bytes(16) + b"DEBM" + bytes(52)
        extra += struct.pack("<3I", 124 + len(table + pixels), len(profile), 0)
    fields = 40 + len(extra), width, height, 1, bits, compression, len(pixels)
    head = struct.pack("<IiiHHII16x", *fields) + extra + table
    return struct.pack("<2s8xI", b"BM", 14 + len(head)) + head + pixels + profile


def tga(pixels, width, height, type, bits, descriptor=0x20, *, palette=(0, 0, 0, b""), **extension):
    """`palette` is its first number, its length, its bits and its bytes."""
    *listed, colors = palette
    fields = 2, bool(colors), type, *listed, width, height, bits, descriptor
    file = struct.pack("<3B2HB4x2H2B", *fields) + b"id" + colors + bytes(pixels)
    if not extension:
        return file
    area = struct.pack("<H476x2H12xB", 495, *extension.get("gamma", (0, 0)), extension["alpha"])
    return file + area + struct.pack("<I4x", len(file)) + b"TRUEVISION-XFILE.\0"


def radiance(rgbe, *lines, axes="-Y {} +X {}"):
    header = "\n".join(("#?RADIANCE", *lines, "", axes.format(*rgbe.shape), ""))
    return header.encode() + rgbe.tobytes()


def j2k(samples, **options):
    options = {"codecformat": "j2k", "reversible": True, "mct": False, "planar": False} | options
    return bytes(imagecodecs.jpeg2k_encode(samples, **options))


def jp2(samples, space, **boxes):
    """`space` is a number or a profile."""

    def box(name, body):
        return struct.pack(">I", 8 + len(body)) + name.encode() + body

    colr = b"\1\0\0" + space.to_bytes(4) if isinstance(space, int) else b"\2\0\0" + space
    ihdr = struct.pack(">2IH4B", *np.atleast_3d(samples).shape, 7, 7, 0, 0)
    header = b"".join(map(box, ("ihdr", "colr", *boxes), (ihdr, colr, *boxes.values())))
    start = box("jP  ", b"\r\n\x87\n") + box("ftyp", b"jp2 \0\0\0\0jp2 ")
    return start + box("jp2h", header) + box("jp2c", j2k(samples))


def jxl(samples, *, orientation=1, premultiplied=False, lossless=True, profile=None, **color):
    """By libjxl's encoder, as imagecodecs sets none of these. `color` has the numbers of H.273."""
    library, size = ctypes.CDLL(_jpegxl.__file__), ctypes.c_size_t
    library.JxlEncoderCreate.restype = ctypes.c_void_p
    library.JxlEncoderFrameSettingsCreate.restype = ctypes.c_void_p
    encoder = ctypes.c_void_p(library.JxlEncoderCreate(None))

    def call(name, *arguments):
        assert getattr(library, f"JxlEncoder{name}")(*arguments) == 0, name

    (height, width, bands), bits = samples.shape, 8 * samples.itemsize
    exponent = 8 * (samples.dtype == np.float32)
    alpha = (1, bits, exponent, premultiplied) if bands == 4 else (0, 0, 0, 0)
    info = 0, width, height, bits, exponent, lossless, orientation, 3, *alpha
    call("SetBasicInfo", encoder, struct.pack("5I16xI8x6I132x", *info))
    if premultiplied:
        call(
            "SetExtraChannelInfo",
            encoder,
            size(0),
            struct.pack("6I20x", 0, bits, exponent, 0, 0, 1),
        )
    if profile:
        call("SetICCProfile", encoder, profile, size(len(profile)))
    else:
        fields = (
            0,
            1,
            color.get("primaries", 1),
            color.get("transfer", 13),
            color.get("gamma", 0),
            1,
        )
        call("SetColorEncoding", encoder, struct.pack("2I16xI52xIdI4x", *fields))
    settings = ctypes.c_void_p(library.JxlEncoderFrameSettingsCreate(encoder, None))
    call("SetFrameLossless", settings, lossless)
    format = struct.pack("3IN", bands, {8: 2, 16: 3, 32: 0}[bits], 0, 0)
    call("AddImageFrame", settings, format, samples.tobytes(), size(samples.nbytes))
    library.JxlEncoderCloseInput(encoder)
    file = ctypes.create_string_buffer(1 << 16)
    at, left = ctypes.c_void_p(ctypes.addressof(file)), size(len(file))
    call("ProcessOutput", encoder, ctypes.byref(at), ctypes.byref(left))
    library.JxlEncoderDestroy(encoder)
    return file.raw[: -left.value]
