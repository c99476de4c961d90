"""The command `environment`."""

from enum import auto
from typing import Annotated, Literal

from pydantic import Field

from blitd.model.batches.requests import ImageSide
from blitd.model.choices import Choice
from blitd.model.fields import Integer
from blitd.model.textures.requests import BoxCommand, SourceSide


class Prefilter(Choice):
    NONE = auto()
    GGX = auto()
    IRRADIANCE = auto()


class EnvironmentCommand(BoxCommand):
    """Fills every level of a cube with the light of a cube or of a panorama."""

    op: Literal["environment"]
    src: SourceSide
    """Cubes, or an equirectangular picture with a layer for each cube of `dst`. A direction lies at
    u = ½ + atan2(x, −z)/2π and v = acos(y)/π in it."""
    dst: ImageSide
    """Whole cubes. Its `level` and all after that are filled."""
    prefilter: Prefilter = Prefilter.NONE
    """`none` makes plain mips. With `ggx`, level n of N has perceptual roughness n/(N − 1).
    `irradiance` is divided by π, so that a constant stays itself."""
    samples: Annotated[Integer, Field(ge=1, le=16384)] = 2048
    """The most reads that a prefiltered texel may spend on accuracy."""
