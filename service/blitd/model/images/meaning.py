"""What an image's values and layers stand for."""

import math
import re
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from blitd.model.fields import Count, LongList, Real, Request, lowered

AxisName = Literal["t", "z", "c"]

_LONGEST_LABEL = 256
# Labels lie in the table, which no quota counts, and come with every look-up of their image.
_MOST_LABELS = 4096
_MOST_CHARACTERS = 32768
_NOT_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Axis:
    """One of the dimensions that an image's layers, or its depth, run through."""

    name: AxisName
    size: int
    labels: tuple[str, ...] | None = None
    """One for each step."""

    def with_valid_labels(self) -> "Axis":
        """A file is not refused for its labels: they are mended, or else left out."""
        labels = [_NOT_IN_XML.sub(" ", it[:_LONGEST_LABEL]) for it in self.labels or ()]
        is_valid = len(labels) == self.size and _are_few(labels)
        return replace(self, labels=tuple(labels) if is_valid else None)


def _are_few(labels: list[str]) -> bool:
    return len(labels) <= _MOST_LABELS and sum(map(len, labels)) <= _MOST_CHARACTERS


def _few(labels: list[str]) -> list[str]:
    if not _are_few(labels):
        most = f"{_MOST_LABELS} labels, with {_MOST_CHARACTERS} characters in all"
        raise ValueError(f"an axis has at most {most}")
    return labels


def _writable(label: str) -> str:
    if _NOT_IN_XML.search(label):
        raise ValueError("a label cannot have control characters")
    return label


_Label = Annotated[str, Field(max_length=_LONGEST_LABEL), AfterValidator(_writable)]


class AxisRequest(Request):
    name: Annotated[AxisName, BeforeValidator(lowered)]
    """Time, depth or channel."""
    size: Count
    labels: Annotated[LongList[_Label], AfterValidator(_few)] | None = None
    """One for each step, such as the names of the channels."""

    @property
    def axis(self) -> Axis:
        return Axis(self.name, self.size, None if self.labels is None else tuple(self.labels))


class Meaning(Request):
    """What can be said of an image at any time."""

    nodata: Real | None = None
    """The stored value that marks a missing texel. Pictures, `stats` and `mipmaps` leave it out."""
    axes: Annotated[list[AxisRequest], Field(max_length=3)] | None = None
    """What the layers or the depth are, outermost first. The sizes multiply to their number."""
    opaque: bool | None = None
    """Whether the fourth channel is no opacity in a picture."""


def _in_json(value: float) -> float | str:
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


Nodata = Annotated[float, PlainSerializer(_in_json, when_used="json")]
"""JSON has no numbers for NaN and the infinities, so they are written as text."""

NodataOption = Real | Annotated[Literal["image", "none"], BeforeValidator(lowered)]
"""A stored value, the image's own, or none."""
