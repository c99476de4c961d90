"""The part `report` of an answer with several results."""

from pydantic import BaseModel, ConfigDict

_Rect = tuple[int | float, int | float, int | float, int | float]


class _Described(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class InputSize(_Described):
    """Of a file, upright and before any `at_least`."""

    width: int
    height: int


class FitPlacement(_Described):
    """Where a `fit` took a picture from and put it, as x, y, width and height in the two boxes."""

    command: int
    """The index of the blit in its batch."""
    src: _Rect
    dst: _Rect


class WindowFrom(_Described):
    """What an estimated window over a source was measured on."""

    level: int
    share: float
    """Of that level's texels."""


class Report(_Described):
    inputs: dict[str, InputSize]
    """By the name of each file part."""
    placements: list[FitPlacement]
    """For each blit or rect with a `fit`, in order."""
    windows_from: dict[str, WindowFrom] = {}
    """By the name of each result whose automatic window is an estimate. Absent without any."""
