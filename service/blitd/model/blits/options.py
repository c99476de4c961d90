"""What `blit` and `warp` can do to a colour on its way to the destination."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from blitd.model.choices import Blend
from blitd.model.fields import Channels, Finite, Real, Request, lowered


def _ordered(bounds: list[float]) -> list[float]:
    if not bounds[0] <= bounds[1]:
        raise ValueError("the bounds are [lo, hi], two numbers of which lo is not the greater")
    return bounds


PerChannel = Finite | Annotated[list[Finite], Field(min_length=1, max_length=4)]
Bounds = Annotated[list[Real], Field(min_length=2, max_length=2), AfterValidator(_ordered)]


class ColorOptions(Request):
    swizzle: Annotated[str, Field(pattern="^[rgba01]{4}$"), BeforeValidator(lowered)] = "rgba"
    """Where each of r, g, b and a comes from."""
    scale: PerChannel | None = None
    """After `swizzle`, value·scale + bias. One or three numbers leave alpha alone."""
    bias: PerChannel | None = None
    clamp: Bounds | None = None
    """`[lo, hi]` for r, g and b, after `bias`. Either may be infinite."""
    blend: Blend = Blend.REPLACE
    channels: Channels = "rgba"
    """The channels to write; the others stay."""
