"""What an image's values and layers stand for."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import PlainSerializer

AxisName = Literal["t", "z", "c"]


@dataclass(frozen=True)
class Axis:
    """One of the dimensions that an image's layers, or its depth, run through."""

    name: AxisName
    size: int
    labels: tuple[str, ...] | None = None
    """One for each step."""


def _in_json(value: float) -> float | str:
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


Nodata = Annotated[float, PlainSerializer(_in_json, when_used="json")]
"""JSON has no numbers for NaN and the infinities, so they are written as text."""
