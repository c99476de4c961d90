"""GDAL's tag for the value that marks a missing sample."""

from contextlib import suppress
from typing import Any

import numpy as np

from blitd.files.tiff.page import Page
from blitd.files.tiff.tags import Tag

_LARGEST_FLOAT = float(np.finfo(np.float32).max)


def declared_nodata(page: Page, dtype: np.dtype[Any]) -> float | None:
    """None unless a sample can have the value."""
    with suppress(ValueError):
        value = float(bytes(page.bytes_of(Tag.NODATA)).rstrip(b"\0").replace(b",", b"."))
        if dtype.kind == "f":
            # Writers round the largest float to a few digits.
            is_largest = dtype == np.float32 and abs(abs(value) / _LARGEST_FLOAT - 1) < 1e-5
            return float(np.copysign(_LARGEST_FLOAT, value)) if is_largest else value
        least = np.iinfo(dtype).min
        if value.is_integer() and least <= value < least + (1 << page.bits):
            return value
    return None
