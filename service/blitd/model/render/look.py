"""The look options, which renders, tiles, IIIF, links and a batch's results share."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field

from blitd.model.errors import invalid
from blitd.model.fields import Finite, Index, Request, lowered, split_commas
from blitd.model.images.meaning import NodataOption
from blitd.model.render.colormaps import find_colormap
from blitd.model.render.tints import (
    GREATEST_GAMMA,
    LARGEST_FLOAT32,
    LEAST_GAMMA,
    Tint,
    check_ends,
    parse_tint,
)

MOST_BANDS = 32
_LONGEST_BAND = 4096
"""Enough for the longest label, with every character escaped."""
_SHORT_EXPRESSION = 128

_ONE_OF_THREE = "each says which values are shown"
_CONFLICTS = {
    ("band", "channel"): _ONE_OF_THREE,
    ("band", "expression"): _ONE_OF_THREE,
    ("channel", "expression"): _ONE_OF_THREE,
    ("band", "c"): "each band names its own step of c",
    ("expression", "c"): "b0, b1 and so on name the steps of c",
    ("band", "colormap"): "each band has its own colour",
    ("project", "slice"): "give the slices to project as slices=FIRST,COUNT",
    ("project", "z"): "give the steps of z to project as slices=FIRST,COUNT",
}
_CONFLICTS_ALONG_Z = {(name, "slice"): "both choose the layer" for name in "tzc"}


def _window(value: Any) -> Any:
    text = value[0] if isinstance(value, list) and len(value) == 1 else value
    if not isinstance(text, str):
        return value
    if "," not in text and text.lower() != "auto":
        raise ValueError("a window is lo,hi or auto")
    return text.split(",") if "," in text else "auto"


def _not_empty(ends: list[float]) -> list[float]:
    check_ends(*ends)
    return ends


def _known_colormap(name: str) -> str:
    find_colormap(name)
    return name


def _well_formed_band(text: str) -> str:
    parse_tint(text)
    return text


def _pair(value: Any) -> Any:
    return split_commas([value] if isinstance(value, str) else value)


def _first_and_count(numbers: list[int]) -> list[int]:
    if len(numbers) != 2 or not numbers[1]:
        raise ValueError("slices is FIRST,COUNT, with a count of 1 or more")
    return numbers


_End = Annotated[Finite, Field(ge=-LARGEST_FLOAT32, le=LARGEST_FLOAT32)]
_Ends = Annotated[list[_End], Field(min_length=2, max_length=2), AfterValidator(_not_empty)]
_Window = Annotated[_Ends | Literal["auto"], BeforeValidator(_window)]
_Channel = Annotated[Literal["r", "g", "b", "a", "stencil"] | Index, BeforeValidator(lowered)]
_Band = Annotated[str, Field(max_length=_LONGEST_BAND), AfterValidator(_well_formed_band)]
_Slices = Annotated[
    list[Index], Field(max_length=2), BeforeValidator(_pair), AfterValidator(_first_and_count)
]


class Look(Request):
    """Which values are shown, and how they become colours."""

    window: _Window | None = None
    """`lo,hi`: the stored values that are black and white. `auto` takes the whole image's 1st and
    99th percentile, and is the default for `data` deeper than 8 bits."""
    channel: _Channel | None = None
    """The one channel to show: its name, or its index in memory order."""
    colormap: Annotated[str, AfterValidator(_known_colormap)] | None = None
    """A name from `/v1/colormaps`, with `_r` after it to run backwards."""
    slice: Index = 0
    """The layer, or the plane of a volume, counted from the box's origin."""
    axis: Annotated[Literal["z", "y", "x"], BeforeValidator(lowered)] = "z"
    """What `slice` counts along. The picture is x by y, x by z, or y by z."""
    nodata: NodataOption | None = None
    """The stored value that comes out transparent: by default the image's own, or `none`."""
    opaque: bool | None = None
    """Whether the fourth channel is no opacity: by default as the image says."""
    exposure: Annotated[Finite, Field(ge=-32, le=32)] = 0
    """In stops, after the window: each doubles the light."""
    t: Index | None = None
    """The step of the image's `t` axis, in place of `slice`."""
    z: Index | None = None
    """The step of the image's `z` axis, in place of `slice`."""
    c: Index | None = None
    """The step of the image's `c` axis, in place of `slice`."""
    band: Annotated[list[_Band], Field(min_length=1, max_length=MOST_BANDS)] | None = None
    """`N:RRGGBB[:LO,HI[:GAMMA]]` for each band of a composite. `N` is an index, or `@` and a
    percent-encoded label. Each goes through its own window, which may be `auto`, and tints its
    colour, and the results add."""
    gamma: Annotated[Finite, Field(ge=LEAST_GAMMA, le=GREATEST_GAMMA)] | None = None
    """A place in the window is raised to 1/gamma."""
    project: Annotated[Literal["max", "min", "mean"], BeforeValidator(lowered)] | None = None
    """Reduces the slices along `axis`, or the steps of the image's `z` axis, to one."""
    slices: _Slices | None = None
    """`FIRST,COUNT`: those to project, if not all."""
    expression: str | None = None
    """One expression of the program language over the bands `b0`, `b1` and so on, in stored units.
    It stands for the image's values, and needs a `window`."""

    @property
    def look(self) -> dict[str, Any]:
        """The look options that were given."""
        given = self.model_fields_set
        return {
            name: value
            for name in LOOK_OPTIONS
            if name in given and (value := getattr(self, name)) is not None
        }

    @property
    def tints(self) -> list[Tint]:
        return list(map(parse_tint, self.band or ()))

    @property
    def is_long_to_plan(self) -> bool:
        return len(self.expression or "") > _SHORT_EXPRESSION

    def check_agreement(self) -> None:
        given = self.look
        for first, second, reason in _conflicts(given):
            raise invalid(second, f"{first} and {second} cannot both be given: {reason}")
        if "slices" in given and "project" not in given:
            raise invalid("slices", "slices says what to project, so it needs project")

    def with_defaults(self, defaults: "Look") -> Self:
        """A default gives way to any option that it cannot stand beside."""
        given, theirs = self.look, defaults.look
        replaced = set(given)
        if given.get("axis", defaults.axis) != defaults.axis:
            replaced |= {"slice", "slices"}
        for *pair, _ in _conflicts(theirs | given):
            if not given.keys().isdisjoint(pair):
                replaced.update(pair)
        if "band" in given and "band" not in theirs:
            replaced.add("window")
        if "project" in replaced - given.keys():
            replaced.add("slices")
        return self.model_copy(update={k: it for k, it in theirs.items() if k not in replaced})


LOOK_OPTIONS = tuple(Look.model_fields)


def _conflicts(options: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    is_along_z = options.get("axis", "z") == "z"
    for (first, second), reason in (
        _CONFLICTS | (_CONFLICTS_ALONG_Z if is_along_z else {})
    ).items():
        if first in options and second in options:
            yield first, second, reason
