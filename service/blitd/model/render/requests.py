"""Requests for pictures to look at, and for an image's statistics."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from blitd.model.choices import Filter, Fit, Flip
from blitd.model.fields import (
    BoxRequest,
    Count,
    Finite,
    Index,
    QueryColor,
    Request,
    Rotation,
    lowered,
)
from blitd.model.images.meaning import NodataOption
from blitd.model.images.requests import Decoding
from blitd.model.render.colormaps import find_colormap

MAX_BINS = 4096
_LARGEST_FLOAT32 = 3.4028235e38
_A_YEAR = 366 * 86400


def _window(value: Any) -> Any:
    text = value[0] if isinstance(value, list) and len(value) == 1 else value
    if not isinstance(text, str):
        return value
    if "," not in text and text.lower() != "auto":
        raise ValueError("a window is lo,hi or auto")
    return text.split(",") if "," in text else "auto"


def _not_empty(ends: list[float]) -> list[float]:
    if ends[0] == ends[1]:
        raise ValueError("the ends of a window must differ")
    return ends


def _known_colormap(name: str) -> str:
    find_colormap(name)
    return name


_End = Annotated[Finite, Field(ge=-_LARGEST_FLOAT32, le=_LARGEST_FLOAT32)]
_Ends = Annotated[list[_End], Field(min_length=2, max_length=2), AfterValidator(_not_empty)]
Window = Annotated[_Ends | Literal["auto"], BeforeValidator(_window)]
Channel = Annotated[Literal["r", "g", "b", "a", "stencil"] | Index, BeforeValidator(lowered)]


class Coloring(Request):
    """How values become colours."""

    window: Window | None = None
    """`lo,hi`: the stored values that are black and white. `auto` takes the whole image's 1st and
    99th percentile, and is the default for `data` deeper than 8 bits."""
    channel: Channel | None = None
    """The one channel to show: its name, or its index in memory order."""
    colormap: Annotated[str, AfterValidator(_known_colormap)] | None = None
    """A name from `/v1/colormaps`, with `_r` after it to run backwards."""


class Look(Coloring):
    """Which values are shown, and how. Renders and a batch's results share these options."""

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

    @property
    def look(self) -> dict[str, Any]:
        """The look options that were given."""
        given = (name for name in Look.model_fields if name in self.model_fields_set)
        return {name: value for name in given if (value := getattr(self, name)) is not None}


class RenderQuery(Look, BoxRequest):
    width: Count | None = None
    """With only one of `width` and `height`, the other keeps the aspect."""
    height: Count | None = None
    fit: Fit = Fit.CONTAIN
    """`contain` shrinks the picture's frame to fit, `cover` crops, and `fill` stretches."""
    filter: Filter | None = None
    flip: Flip | None = None
    rotate: Rotation = 0
    """Clockwise degrees, after `flip`."""
    background: QueryColor | None = None
    """`rrggbb[aa]` or `r,g,b[,a]` to flatten onto. JPEG always has one, white by default."""
    quality: Annotated[int, Field(ge=1, le=100)] = 85


class FileRenderQuery(Decoding, RenderQuery):
    pass


class StatsQuery(BoxRequest):
    bins: Annotated[int, Field(ge=1, le=MAX_BINS)] = 256
    nodata: NodataOption | None = None
    """A stored value to leave out of each colour channel: by default the image's own, or `none`."""
    c: Index | None = None
    """Only the box's layers at this step of the image's `c` axis."""


class LinkRequest(Coloring):
    """The other fields are the defaults of what is rendered through the link."""

    ttl: Annotated[Finite, Field(gt=0, le=_A_YEAR)] = 3600
    """Seconds until the token stops working."""
