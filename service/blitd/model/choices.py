"""The named options that requests, plans and kernels share."""

from enum import StrEnum, auto
from typing import Self


class Choice(StrEnum):
    """An enumeration whose names ignore letter case."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return next((choice for choice in cls if choice == str(value).lower()), None)


class Access(Choice):
    READ_WRITE = auto()
    READ_ONLY = auto()
    WRITE_ONLY = auto()


class Transfer(Choice):
    DATA = auto()
    SRGB = auto()
    LINEAR = auto()


class Alpha(Choice):
    DATA = auto()
    STRAIGHT = auto()
    PREMULTIPLIED = auto()


class Durability(Choice):
    DURABLE = auto()
    SCRATCH = auto()


class Filter(Choice):
    NEAREST = auto()
    LINEAR = auto()
    BOX = auto()
    TRIANGLE = auto()
    CUBIC = auto()
    LANCZOS3 = auto()
    MIN = auto()
    MAX = auto()


class Flip(Choice):
    X = auto()
    Y = auto()
    XY = auto()


class Fit(Choice):
    FILL = auto()
    COVER = auto()
    CONTAIN = auto()
    NONE = auto()


class Blend(Choice):
    REPLACE = auto()
    OVER = auto()
    ADD = auto()


class SamplerFilter(Choice):
    NEAREST = auto()
    LINEAR = auto()
    CUBIC = auto()


class MipFilter(Choice):
    NEAREST = auto()
    LINEAR = auto()


class Address(Choice):
    CLAMP_TO_EDGE = auto()
    CLAMP_TO_BORDER = auto()
    REPEAT = auto()
    MIRRORED_REPEAT = auto()
    UNDEFINED = auto()

    @property
    def repeats(self) -> bool:
        return self in (Address.REPEAT, Address.MIRRORED_REPEAT)


class ReadMode(Choice):
    NORMALIZED_FLOAT = auto()
    ELEMENT = auto()


class SampleMode(Choice):
    SAMPLE = auto()
    FETCH = auto()
    GATHER = auto()


class Units(Choice):
    TEXELS = auto()
    NORMALIZED = auto()


class Boundary(Choice):
    TRAP = auto()
    CLAMP = auto()
    ZERO = auto()


class Container(Choice):
    """The forms in which texels leave the service."""

    # Each is an extension of a row in `files.file_types`. Jobs and receipts store these values.
    RAW = auto()
    NPY = auto()
    PNG = auto()
    JPG = auto()
    JPEG = auto()
    WEBP = auto()
    AVIF = auto()
    TIF = auto()
    TIFF = auto()
    EXR = auto()
    KTX2 = auto()
    DDS = auto()
