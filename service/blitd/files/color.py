"""Brings CMYK and ICC profiles to sRGB."""

import numpy as np
import pyvips

from blitd.model.choices import Transfer

PROFILE = "icc-profile-data"


def wants_srgb(transfer: Transfer | None) -> bool:
    """A client that names another transfer gets the file's own values."""
    return transfer in (None, Transfer.SRGB)


def with_profile(picture: pyvips.Image, profile: bytes) -> pyvips.Image:
    picture = picture.copy()
    picture.set_type(pyvips.GValue.blob_type, PROFILE, profile)
    return picture


def in_srgb(picture: pyvips.Image) -> pyvips.Image:
    bits, space = (16, "rgb16") if picture.format == "ushort" else (8, "srgb")
    if not picture.get_typeof(PROFILE):
        return picture.colourspace(space) if picture.interpretation == "cmyk" else picture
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
    chart = with_profile(chart, picture.get(PROFILE))
    converted = chart.icc_transform("srgb", embedded=True)
    return bool((converted - chart).abs().max() <= 1)
