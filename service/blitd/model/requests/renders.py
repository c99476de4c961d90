"""Requests for pictures to look at."""

from typing import Annotated

from pydantic import Field

from blitd.model.choices import Filter, Fit, Flip
from blitd.model.measures import MAX_BINS
from blitd.model.requests.fields import (
    BoxRequest,
    Count,
    Index,
    QueryColor,
    Real,
    Rotation,
)


class RenderQuery(BoxRequest):
    width: Count | None = None
    """With only one of `width` and `height`, the other keeps the aspect."""
    height: Count | None = None
    fit: Fit = Fit.CONTAIN
    """`contain` shrinks the picture's frame to fit, `cover` crops, and `fill` stretches."""
    slice: Index = 0
    """The layer, or the plane of a volume, counted from the box's origin."""
    filter: Filter | None = None
    flip: Flip | None = None
    rotate: Rotation = 0
    """Clockwise degrees, after `flip`."""
    nodata: Real | None = None
    """The stored value that comes out transparent."""
    background: QueryColor | None = None
    """`rrggbb[aa]` or `r,g,b[,a]` to flatten onto. JPEG always has one, white by default."""
    quality: Annotated[int, Field(ge=1, le=100)] = 85


class StatsQuery(BoxRequest):
    bins: Annotated[int, Field(ge=1, le=MAX_BINS)] = 256
    nodata: Real | None = None
    """A stored value to leave out of each colour channel."""
