"""Requests for pictures to look at, and for an image's statistics."""

from typing import Annotated

from pydantic import Field

from blitd.model.choices import Filter, Fit, Flip
from blitd.model.fields import BoxRequest, Count, Finite, Index, QueryColor, Rotation
from blitd.model.images.meaning import NodataOption
from blitd.model.images.requests import Decoding
from blitd.model.render.look import Look

MAX_BINS = 4096
_A_YEAR = 366 * 86400


class PictureQuery(Look):
    filter: Filter | None = None
    background: QueryColor | None = None
    """`rrggbb[aa]` or `r,g,b[,a]` to flatten onto. JPEG always has one, white by default."""
    quality: Annotated[int, Field(ge=1, le=100)] = 85


class RenderQuery(PictureQuery, BoxRequest):
    width: Count | None = None
    """With only one of `width` and `height`, the other keeps the aspect."""
    height: Count | None = None
    fit: Fit = Fit.CONTAIN
    """`contain` shrinks the picture's frame to fit, `cover` crops, and `fill` stretches."""
    flip: Flip | None = None
    rotate: Rotation = 0
    """Clockwise degrees, after `flip`."""


class FileRenderQuery(Decoding, RenderQuery):
    pass


class StatsQuery(BoxRequest):
    bins: Annotated[int, Field(ge=1, le=MAX_BINS)] = 256
    nodata: NodataOption | None = None
    """A stored value to leave out of each colour channel: by default the image's own, or `none`."""
    c: Index | None = None
    """Only the box's layers at this step of the image's `c` axis."""


class LinkRequest(Look):
    """The look options are the defaults of what is rendered through the link."""

    ttl: Annotated[Finite, Field(gt=0, le=_A_YEAR)] = 3600
    """Seconds until the token stops working."""
