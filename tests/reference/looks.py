"""Windows, composites and projections. A missing value is NaN; a picture is RGBA from 0 to 1."""

import warnings

import numpy as np

from tests.reference.filters import resize


def percentiles(values):
    ordered = np.sort(values[np.isfinite(values)].astype(float))
    rank = int(0.01 * (len(ordered) - 1) + 0.5)
    return ordered[rank], ordered[-1 - rank]


def placed(values, window, gamma=1):
    low, high = window
    return np.clip((np.asarray(values, float) - low) / (high - low), 0, 1) ** (1 / gamma)


def scaled(plane, shape, filter):
    """Missing texels are left out, as long as the others have a fifth of the weight."""
    present = ~np.isnan(plane)
    weight = resize(present, shape, filter)
    total = resize(np.where(present, plane, 0), shape, filter)
    return np.divide(total, weight, np.full(shape, np.nan), where=weight > 0.2)


def projection(values, mode, axis=0):
    with warnings.catch_warnings(action="ignore"):
        return getattr(np, f"nan{mode}")(np.asarray(values, float), axis)


def composite(places, colors):
    tints = np.array([list(bytes.fromhex(color)) for color in colors]) / 255
    places = np.stack(places, -1)
    return np.dstack([np.nan_to_num(places) @ tints, ~np.isnan(places).all(-1)])


def grey(places):
    return composite([places], ["ffffff"])
