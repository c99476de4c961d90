"""What an item's or a track's properties say of its colours, and of how it is shown."""

from collections.abc import Sequence
from fractions import Fraction
from math import floor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.files.color.spaces import ColorSpace, from_cicp, from_profile
from blitd.files.heif.av1 import UNSPECIFIED, ColorConfig
from blitd.files.heif.boxes import Box, BoxError, Fields

TRANSFORMS = (b"clap", b"irot", b"imir")
_ALPHA_TYPES = (b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0", b"urn:mpeg:hevc:2015:auxid:1\0")


def color_space(properties: Sequence[Box], stream: ColorConfig | None) -> ColorSpace | None:
    """A profile comes first, then the `nclx` numbers, and then those in the stream."""
    said = {bytes(it.body[:4]): it.body[4:] for it in reversed(properties) if it.name == b"colr"}
    if profile := said.get(b"prof") or said.get(b"rICC"):
        return from_profile(bytes(profile))
    numbers = [stream.primaries, stream.transfer] if stream else [UNSPECIFIED] * 2
    if b"nclx" in said:
        fields = Fields(said[b"nclx"])
        numbers = [it if (own := fields.number(2)) == UNSPECIFIED else own for it in numbers]
    return from_cicp(*numbers)


def is_alpha(properties: Sequence[Box]) -> bool:
    types = (bytes(it.body[4:]) for it in properties if it.name in (b"auxC", b"auxi"))
    return any(type.startswith(_ALPHA_TYPES) for type in types)


def transformed(properties: Sequence[Box], samples: NDArray[Any]) -> NDArray[Any]:
    """A view of rows and columns that is cropped, turned and mirrored, in the file's order."""
    for box in properties:
        fields = Fields(box.body)
        if box.name == b"clap":
            width, height, right, down = (_fraction(fields) for _ in range(4))
            samples = samples[_span(len(samples), height, down)]
            samples = samples[:, _span(samples.shape[1], width, right)]
        elif box.name == b"irot":
            samples = np.rot90(samples, fields.number(1) & 3)
        elif box.name == b"imir":
            samples = np.flip(samples, fields.number(1) & 1)
    return samples


def _fraction(fields: Fields) -> Fraction:
    numerator, denominator = fields.number(4, signed=True), fields.number(4)
    if not denominator:
        raise BoxError("its clean aperture divides by 0")
    return Fraction(numerator, denominator)


def _span(whole: int, size: Fraction, off_center: Fraction) -> slice:
    start = floor(off_center + (whole - size) / 2)
    start, stop = max(start, 0), min(start + round(size), whole)
    if start >= stop:
        raise BoxError("its clean aperture holds none of the picture")
    return slice(start, stop)
