"""Converts samples by their curves and primaries, a few rows at a time."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.files.color import curves
from blitd.files.color.primaries import BT709, BT709_LUMINANCE
from blitd.files.color.spaces import Colorimetry

Step = Callable[[NDArray[Any]], NDArray[Any]]

_TEXELS_AT_ONCE = 1 << 14
"""So few that their floats stay in the cache."""
_LIGHT_STEPS = 65535


def pieces(samples: NDArray[Any]) -> Iterator[tuple[slice, slice]]:
    height, width = samples.shape[:2]
    rows = max(1, _TEXELS_AT_ONCE // width)
    for y in range(0, height, rows):
        for x in range(0, width, _TEXELS_AT_ONCE):
            yield np.s_[y : y + rows, x : x + _TEXELS_AT_ONCE]


def converter(space: Colorimetry, stored: np.dtype[Any], colors: int, to: np.dtype[Any]) -> Step:
    """Gives sRGB codes if `to` is an integer, and linear light if it is a float."""
    mixes = colors == 3 and space.primaries != BT709
    is_hlg = space.curves == (curves.hlg,)
    if stored.kind == "f":
        decode = _float_decoder(space)
    elif mixes or is_hlg:
        decode = _looking_up(_light_of_codes(space, stored, colors).astype(np.float32))
    else:
        return _looking_up(_encoded(_light_of_codes(space, stored, colors), to))
    matrix = space.primaries.to_bt709().T.astype(np.float32)

    def convert(samples: NDArray[Any]) -> NDArray[Any]:
        light = decode(samples)
        if mixes:
            light = _mixed(light, matrix) if stored.kind == "f" else light @ matrix
        if is_hlg:
            light *= curves.hlg_gain((light @ BT709_LUMINANCE)[..., None] if colors > 1 else light)
        if to == np.uint8:
            steps = (light.clip(0, 1) * _LIGHT_STEPS + 0.5).astype(np.uint16)
            return np.asarray(_srgb_bytes().take(steps))
        return _encoded(light, to)

    return convert


def _light_of_codes(space: Colorimetry, stored: np.dtype[Any], colors: int) -> NDArray[Any]:
    codes = np.arange(np.iinfo(stored).max + 1)
    signal = codes / codes[-1]
    if space.is_narrow:
        signal = ((codes / (len(codes) // 256) - 16) / 219).clip(0, 1)
    return np.array([curve(signal) for curve in space.curves[:colors] or [curves.srgb]])


def _looking_up(tables: NDArray[Any]) -> Step:
    starts = np.arange(len(tables)) * tables.shape[1]
    return tables.take if len(tables) == 1 else lambda codes: tables.take(codes + starts)


def _float_decoder(space: Colorimetry) -> Step:
    """A curve is mirrored for the negative values that lie outside its gamut."""
    if space.curves in ((), (curves.linear,)):
        return lambda samples: samples.astype(np.float32)
    return lambda samples: np.copysign(space.curves[0](np.abs(samples, dtype=np.float32)), samples)


def _mixed(light: NDArray[Any], matrix: NDArray[Any]) -> NDArray[Any]:
    """A texel with an infinity or a NaN stays as it is, as mixing would leave only NaNs."""
    is_finite = np.isfinite(light)
    if is_finite.all():
        return np.asarray(light @ matrix)
    return np.where(is_finite.all(axis=-1, keepdims=True), light @ matrix, light)


def _encoded(light: NDArray[Any], to: np.dtype[Any]) -> NDArray[Any]:
    if to.kind == "f":
        most = np.finfo(to).max
        return np.where(np.isinf(light), light, light.clip(-most, most)).astype(to)
    return np.asarray(np.rint(curves.srgb_signal(light) * np.iinfo(to).max), to)


@cache
def _srgb_bytes() -> NDArray[Any]:
    return _encoded(np.linspace(0, 1, _LIGHT_STEPS + 1), np.dtype(np.uint8))
