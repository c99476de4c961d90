"""Reads picture files with libvips. Only the loaders named here ever see a client's bytes."""

from typing import Any

import numpy as np
import pyvips

from blitd.files.source import Opened, damaged
from blitd.model.choices import Transfer
from blitd.model.requests.images import ImportOptions

_LOADERS: dict[str, tuple[str, dict[str, Any]]] = {
    "PNG": ("pngload_buffer", {}),
    "JPEG": ("jpegload_buffer", {}),
    "WebP": ("webpload_buffer", {"n": -1}),
}
_ORDERS = {1: "luminance", 3: "rgb", 4: "rgba"}

pyvips.cache_set_max(0)


def open_picture(kind: str, data: bytes, options: ImportOptions) -> Opened:
    loader, arguments = _LOADERS[kind]
    try:
        picture = getattr(pyvips.Image, loader)(data, memory=True, fail_on="error", **arguments)
        bits = 16 if picture.format == "ushort" else 8
        is_measurement = bits == 16 and picture.bands <= 2
        frames = picture.height // picture.get_page_height()
        picture = _upright(picture, frames)
        if (options.transfer or Transfer.SRGB) is Transfer.SRGB and not is_measurement:
            picture = _in_srgb(picture, bits)
        if picture.bands == 2:
            picture = picture[0].bandjoin([picture[0], picture])
    except pyvips.Error as error:
        raise damaged(kind, _cause(error)) from error

    def decode() -> Any:
        try:
            return picture.write_to_memory()
        except pyvips.Error as error:
            raise damaged(kind, _cause(error)) from error

    curve = "s" if bits == 8 and picture.bands > 1 else ""
    shape = {
        "format": f"{curve}{_ORDERS[picture.bands]}_unorm{bits}",
        "width": picture.width,
        "height": picture.height // frames,
        "layers": frames if frames > 1 else None,
        "transfer": "data" if is_measurement else "srgb",
        "alpha": "data" if is_measurement and picture.bands == 1 else "straight",
    }
    return Opened(shape, decode)


def _cause(error: pyvips.Error) -> str:
    return " ".join((error.detail or error.message).split())


def _upright(picture: pyvips.Image, frames: int) -> pyvips.Image:
    if frames == 1:
        return picture.autorot()
    return pyvips.Image.arrayjoin([frame.autorot() for frame in picture.pagesplit()], across=1)


def _in_srgb(picture: pyvips.Image, bits: int) -> pyvips.Image:
    if not picture.get_typeof("icc-profile-data"):
        return picture.colourspace("srgb") if picture.interpretation == "cmyk" else picture
    if picture.interpretation != "cmyk" and _has_srgb_profile(picture):
        return picture
    converted = picture.icc_transform("srgb", embedded=True, depth=bits)
    return converted if picture.bands > 2 else converted.extract_band(2, n=picture.bands)


def _has_srgb_profile(picture: pyvips.Image) -> bool:
    """The many sRGB profiles differ by rounding, which converting would add to the pixels."""
    steps = np.linspace(0, 255, 16, dtype=np.uint8)
    axes = np.meshgrid(*[steps] * (3 if picture.bands > 2 else 1))
    colors = np.stack(axes, axis=-1).reshape(1, -1, len(axes))
    chart = pyvips.Image.new_from_array(colors, interpretation="srgb" if len(axes) == 3 else "b-w")
    chart = chart.copy()
    chart.set_type(pyvips.GValue.blob_type, "icc-profile-data", picture.get("icc-profile-data"))
    converted = chart.icc_transform("srgb", embedded=True)
    return bool((converted - chart).abs().max() <= 1)
