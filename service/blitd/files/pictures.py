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
    return _open_picture("JPEG", Jpeg(data), options)


def open_webp(data: bytes, options: ImportOptions) -> OpenedFile:
    return _open_picture("WebP", data, options)


def open_avif(data: bytes, options: ImportOptions) -> OpenedFile:
    return _open_picture("AVIF", data, options)


def open_gif(data: bytes, options: ImportOptions) -> OpenedFile:
    return _open_picture("GIF", _whole_gif(data), options)


def _open_picture(kind: str, file: bytes | Jpeg, options: ImportOptions) -> OpenedFile:
    jpeg = file if isinstance(file, Jpeg) else None
    with as_damage(kind):
        picture, reduced_from = _load_jpeg(jpeg, options) if jpeg else (load(kind, file), None)
        as_stored = picture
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

    curve = "s" if bits == 8 and picture.bands > 1 else ""
    shape = FileShape(
        format=FORMATS[f"{curve}{_ORDERS[picture.bands]}_unorm{bits}"],
        geometry=flat_geometry(frames),
        extent=(picture.width, picture.height // frames, frames),
        transfer=Transfer.DATA if is_measurement else Transfer.SRGB,
        alpha=Alpha.DATA if is_measurement and picture.bands == 1 else Alpha.STRAIGHT,
        unpacked_bytes=prod(reduced_from) * picture.bands if reduced_from else 0,
        reduced_from=reduced_from,
    )
    if jpeg and picture is as_stored and picture.bands in (1, 3):
        return OpenedFile(shape, decode, partial(jpeg.decode_strictly, picture.bands))
    return OpenedFile(shape, decode)


def _load_jpeg(jpeg: Jpeg, options: ImportOptions) -> tuple[pyvips.Image, Triple | None]:
    """Also gives its upright extent, if it is reduced."""
    picture = jpeg.load()
    if options.at_least is None:
        return picture, None
    is_turned = picture.get_typeof("orientation") and picture.get("orientation") in _QUARTER_TURNS
    order = -1 if is_turned else 1
    width, height = (picture.width, picture.height)[::order]
    reduced = jpeg.load_reduced(*options.at_least[::order])
    return (picture, None) if reduced is None else (reduced, (width, height, 1))


def _at_full_range(picture: pyvips.Image) -> pyvips.Image:
    """libvips only shifts 10 or 12 bits up, after which white is not white, nor alpha opaque."""
    white = 65536 - (1 << 16 - picture.get("bits-per-sample"))
    return (picture.cast("double") * (65535 / white) + 0.5).cast("ushort")


def _upright(picture: pyvips.Image, frames: int) -> pyvips.Image:
    if not picture.get_typeof("orientation") or picture.get("orientation") == 1:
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
