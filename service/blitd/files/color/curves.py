"""Transfer curves. Each takes signals from 0 to 1, and gives light with white at 1."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Curve = Callable[[NDArray[Any]], NDArray[Any]]

_WHITE_NITS = 203
_HLG_PEAK_NITS, _HLG_SYSTEM_GAMMA = 1000, 1.2


def linear(signal: NDArray[Any]) -> NDArray[Any]:
    return signal


def power(exponent: float) -> Curve:
    return lambda signal: signal**exponent


def tabulated(light: NDArray[Any]) -> Curve:
    return lambda signal: np.interp(signal, np.linspace(0, 1, len(light)), light)


def _logarithmic(decades: float) -> Curve:
    return lambda signal: np.where(signal > 0, 10 ** ((signal - 1) * decades), 0)


def srgb(signal: NDArray[Any]) -> NDArray[Any]:
    bright = ((signal + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(signal <= 0.04045, signal / 12.92, bright))


def srgb_signal(light: NDArray[Any]) -> NDArray[Any]:
    light = light.clip(0, 1)
    bright = 1.055 * light ** (1 / 2.4) - 0.055
    return np.asarray(np.where(light <= 0.0031308, light * 12.92, bright))


def pq(signal: NDArray[Any]) -> NDArray[Any]:
    root = signal.clip(0, 1) ** (32 / 2523)
    ratio = np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)
    return np.asarray(ratio ** (8192 / 1305) * (10000 / _WHITE_NITS))


def hlg(signal: NDArray[Any]) -> NDArray[Any]:
    """The light of the scene, with its peak at 1. `hlg_gain` makes that a display's."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.asarray(np.where(signal <= 0.5, signal**2 / 3, bright))


def hlg_gain(luminance: NDArray[Any]) -> NDArray[Any]:
    """BT.2100's reference display, on which a signal of 75% is white."""
    gain = np.maximum(luminance, 0) ** (_HLG_SYSTEM_GAMMA - 1)
    return np.asarray(gain * (_HLG_PEAK_NITS / _WHITE_NITS))


CICP_CURVES: dict[int, Curve] = {
    # BT.709's curve and its kin are a camera's, and writers name them over unconverted sRGB.
    **dict.fromkeys((1, 6, 7, 11, 12, 14, 15), srgb),
    5: power(2.8),
    8: linear,
    9: _logarithmic(2),
    10: _logarithmic(2.5),
    13: srgb,
    16: pq,
    17: lambda signal: signal**2.6 * (52.37 / 48),
    18: hlg,
}
"""By their numbers in ITU-T H.273. Number 4 is a gamma of 1/2.2, which says nothing."""
