"""Reads PNG, JPEG, WebP, AVIF and GIF files."""

from functools import partial
from math import prod
from typing import Any

import pyvips
from numpy.typing import NDArray

from blitd.files.color import in_srgb, wants_srgb
from blitd.files.jpeg import Jpeg
from blitd.files.reader import OpenedFile, damaged_file
from blitd.files.vips import as_damage, load
from blitd.model.choices import Alpha, Transfer
from blitd.model.files.file_shape import FileShape, flat_geometry
from blitd.model.images.formats import FORMATS
from blitd.model.images.geometry import Triple
from blitd.model.images.requests import ImportOptions

_ORDERS = {1: "luminance", 3: "rgb", 4: "rgba"}
_QUARTER_TURNS = range(5, 9)
"""The EXIF orientations that swap width and height."""
_GIF_IMAGE, _GIF_EXTENSION, _GIF_TRAILER = b",!;"


def open_png(data: bytes, options: ImportOptions) -> OpenedFile:
    return _open_picture("PNG", data, options)


def open_jpeg(data: bytes, options: ImportOptions) -> OpenedFile:
    jpeg = Jpeg(data)
    if options.at_least is None or (whole := jpeg.frame) is None:
        return _open_jpeg(jpeg, options)
    order = -1 if jpeg.has_metadata and _is_on_its_side(jpeg) else 1
    jpeg.reduce(*options.at_least[::order])
    opened = _open_jpeg(jpeg, options)
    extent = *(whole.width, whole.height)[::order], 1
    in_full = {"reduced_from": extent, "unpacked_bytes": prod(whole)}
    return opened._replace(shape=opened.shape.model_copy(update=in_full))


def open_webp(data: bytes, options: ImportOptions) -> OpenedFile:
    return _open_picture("WebP", data, options)


def open_avif(data: bytes, options: ImportOptions) -> OpenedFile:
    return _open_picture("AVIF", data, options)


def open_gif(data: bytes, options: ImportOptions) -> OpenedFile:
    return _open_picture("GIF", _whole_gif(data), options)


def _open_jpeg(jpeg: Jpeg, options: ImportOptions) -> OpenedFile:
    """libvips takes as long to open a file as a small one takes to decode, so it comes last."""
    if jpeg.has_metadata or (frame := jpeg.frame) is None or frame.channels not in (1, 3):
        return _open_picture("JPEG", jpeg, options)
    return OpenedFile(
        _shape((frame.width, frame.height, 1), frame.channels, 8, is_measurement=False),
        lambda: _open_picture("JPEG", jpeg, options).decode(),
        partial(jpeg.decode_strictly, frame.channels),
    )


def _is_on_its_side(jpeg: Jpeg) -> bool:
    with as_damage("JPEG"):
        return _orientation(jpeg.load()) in _QUARTER_TURNS


def _open_picture(kind: str, file: bytes | Jpeg, options: ImportOptions) -> OpenedFile:
    jpeg = file if isinstance(file, Jpeg) else None
    with as_damage(kind):
        picture = as_stored = jpeg.load() if jpeg else load(kind, file)
        bits = 16 if picture.format == "ushort" else 8
        is_measurement = bits == 16 and picture.bands <= 2
        frames = picture.height // picture.get_page_height()
        if kind == "AVIF" and bits == 16:
            picture = _at_full_range(picture)
        picture = _upright(picture, frames)
        if wants_srgb(options.transfer) and not is_measurement:
            picture = in_srgb(picture)
        if picture.bands == 2:
            picture = picture[0].bandjoin([picture[0], picture])

    def decode() -> list[NDArray[Any]]:
        with as_damage(kind):
            texels = picture.numpy()
        if jpeg:
            jpeg.check_decoding()
        return [texels]

    extent = picture.width, picture.height // frames, frames
    shape = _shape(extent, picture.bands, bits, is_measurement=is_measurement)
    if jpeg and picture is as_stored and picture.bands in (1, 3):
        return OpenedFile(shape, decode, partial(jpeg.decode_strictly, picture.bands))
    return OpenedFile(shape, decode)


def _shape(extent: Triple, bands: int, bits: int, *, is_measurement: bool) -> FileShape:
    curve = "s" if bits == 8 and bands > 1 else ""
    return FileShape(
        format=FORMATS[f"{curve}{_ORDERS[bands]}_unorm{bits}"],
        geometry=flat_geometry(extent[2]),
        extent=extent,
        transfer=Transfer.DATA if is_measurement else Transfer.SRGB,
        alpha=Alpha.DATA if is_measurement and bands == 1 else Alpha.STRAIGHT,
    )


def _at_full_range(picture: pyvips.Image) -> pyvips.Image:
    """libvips only shifts 10 or 12 bits up, after which white is not white, nor alpha opaque."""
    white = 65536 - (1 << 16 - picture.get("bits-per-sample"))
    return (picture.cast("double") * (65535 / white) + 0.5).cast("ushort")


def _orientation(picture: pyvips.Image) -> int:
    return picture.get("orientation") if picture.get_typeof("orientation") else 1


def _upright(picture: pyvips.Image, frames: int) -> pyvips.Image:
    if _orientation(picture) == 1:
        return picture
    if frames == 1:
        return picture.autorot()
    return pyvips.Image.arrayjoin([frame.autorot() for frame in picture.pagesplit()], across=1)


def _whole_gif(data: bytes) -> bytes:
    """Refuses a GIF that is cut short, of which libvips would show what there is, as browsers do.

    Some programs leave the trailer out, so the file may also end after a whole frame.
    """
    try:
        at, block = 13 + _palette_bytes(data[10]), None
        while not (block == _GIF_IMAGE and at == len(data)) and data[at] != _GIF_TRAILER:
            if (block := data[at]) not in (_GIF_IMAGE, _GIF_EXTENSION):
                raise damaged_file("GIF", f"no block starts with {block:#04x}, as at byte {at}")
            at += 11 + _palette_bytes(data[at + 9]) if block == _GIF_IMAGE else 2
            while data[at]:
                at += 1 + data[at]
            at += 1
    except IndexError:
        raise damaged_file("GIF", "it ends inside a frame") from None
    return data if at < len(data) else data + bytes([_GIF_TRAILER])


def _palette_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0
