"""The text of the option `band`, which is `N:RRGGBB[:LO,HI[:GAMMA]]`."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Ends = tuple[float, float]
"""Of a window: the stored values that are black and white."""

LARGEST_FLOAT32 = 3.4028235e38
LEAST_GAMMA, GREATEST_GAMMA = 0.001, 1000

# A label should have its colons escaped, but one that has not is still understood.
_FORM = re.compile(
    r"(?:(?P<index>[0-9]{1,20})|@(?P<label>.*?)):#?(?P<color>[0-9a-f]{6})"
    r"(?::(?P<window>auto|[^:,]+,[^:,]+)?(?::(?P<gamma>[^:,]+))?)?",
    re.IGNORECASE,
)


class Tint(NamedTuple):
    """One band's part in a composite."""

    band: int | str
    """Its index, or its label as it was written."""
    color: tuple[float, ...]
    """Red, green and blue, from 0 to 1."""
    window: Ends | Literal["auto"] | None
    gamma: float | None


@lru_cache(maxsize=256)
def parse_tint(text: str) -> Tint:
    if not (form := _FORM.fullmatch(text)):
        example = "such as 0:00ff00 or @DAPI:0000ff:100,4000:1.5"
        raise ValueError(f"a band is N:RRGGBB[:LO,HI[:GAMMA]], {example}")
    band = int(form["index"]) if form["index"] else form["label"]
    color = tuple(code / 255 for code in bytes.fromhex(form["color"]))
    gamma = form["gamma"] and _number(form["gamma"], "a gamma", LEAST_GAMMA, GREATEST_GAMMA)
    return Tint(band, color, _window(form["window"]), gamma or None)


def check_ends(low: float, high: float) -> None:
    if low == high:
        raise ValueError("the ends of a window must differ")


def _window(text: str | None) -> Ends | Literal["auto"] | None:
    if text is None:
        return None
    if text.lower() == "auto":
        return "auto"
    low, high = (
        _number(it, "an end of a window", -LARGEST_FLOAT32, LARGEST_FLOAT32)
        for it in text.split(",")
    )
    check_ends(low, high)
    return low, high


def _number(text: str, what: str, least: float, greatest: float) -> float:
    try:
        if least <= (value := float(text)) <= greatest:
            return value
    except ValueError:
        pass
    raise ValueError(f"{what} is a number from {least} to {greatest}, not {text!r:.40}")
