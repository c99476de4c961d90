"""Brings CMYK and ICC profiles to sRGB."""

from functools import lru_cache
from typing import Any

import numpy as np
import pyvips
from imagecodecs import CMS, CmsError, cms_profile, cms_transform
from numpy.typing import NDArray

from blitd.files.color.light import pieces
from blitd.files.vips import as_damage

PROFILE = "icc-profile-data"
_SPACES = {(1, 1): "b-w", (3, 1): "srgb", (3, 2): "rgb16"}


def through_profile(samples: NDArray[Any], colors: int, profile: bytes | None) -> NDArray[Any]:
    """Alpha stays, and four inks become three colours. Only inks can do without a profile."""
    if colors == 1 and samples.itemsize > 1 and profile:
        return _through_a_table(samples, profile)
    if colors == 4 and samples.shape[-1] > colors:
        # libvips takes the alpha of deep inks for 8 bits.
        return np.dstack([through_profile(samples[..., :4], colors, profile), samples[..., 4:]])
    space = _SPACES.get((colors, samples.itemsize), "cmyk")
    with as_damage("picture"):
        stored = pyvips.Image.new_from_array(np.ascontiguousarray(samples), interpretation=space)
        stored = _with_profile(stored, profile) if profile else stored
        if (picture := _in_srgb(stored)) is stored:
            return samples
        return np.reshape(picture.numpy(), (picture.height, picture.width, picture.bands))


def _through_a_table(samples: NDArray[Any], profile: bytes) -> NDArray[Any]:
    """For deep grey. libvips interpolates between 33 greys, which ruins linear shadows."""
    signal = np.linspace(0, 1, 2048, dtype=np.float32) ** 2
    try:
        srgb = cms_transform(
            signal.reshape(2, -1),
            profile,
            cms_profile("srgb"),
            colorspace="gray",
            outcolorspace="rgb",
            intent=CMS.INTENT.RELATIVE_COLORIMETRIC,
        )[..., 1].ravel()
    except CmsError:
        return samples
    if np.allclose(srgb, signal, rtol=0, atol=1 / 255):
        return samples
    fractions = np.interp(np.linspace(0, 1, 65536), signal, np.nan_to_num(srgb).clip(0, 1))
    table = np.rint(fractions * 65535).astype(np.uint16)
    samples = np.require(samples, requirements="W")
    for piece in pieces(samples):
        samples[piece][..., 0] = table.take(samples[piece][..., 0])
    return samples


def _with_profile(picture: pyvips.Image, profile: bytes) -> pyvips.Image:
    picture = picture.copy()
    picture.set_type(pyvips.GValue.blob_type, PROFILE, profile)
    return picture


def _in_srgb(picture: pyvips.Image) -> pyvips.Image:
    bits, space = (16, "rgb16") if picture.format == "ushort" else (8, "srgb")
    if not picture.get_typeof(PROFILE):
        return picture.colourspace(space) if picture.interpretation == "cmyk" else picture
    colors = 3 if picture.bands > 2 else 1
    if picture.interpretation != "cmyk" and _is_srgb(picture.get(PROFILE), colors):
        return picture
    converted = picture.icc_transform("srgb", embedded=True, depth=bits)
    return converted if picture.bands > 2 else converted.extract_band(2, n=picture.bands)


# A source asks again for each of its tiles.
@lru_cache(2)
def _is_srgb(profile: bytes, channels: int) -> bool:
    """The many sRGB profiles differ by rounding, which converting would add to the pixels."""
    steps = np.linspace(0, 255, 16, dtype=np.uint8)
    axes = np.meshgrid(*[steps] * channels)
    colors = np.stack(axes, axis=-1).reshape(1, -1, len(axes))
    chart = pyvips.Image.new_from_array(colors, interpretation="srgb" if len(axes) == 3 else "b-w")
    chart = _with_profile(chart, profile)
    converted = chart.icc_transform("srgb", embedded=True)
    return bool((converted - chart).abs().max() <= 1)
