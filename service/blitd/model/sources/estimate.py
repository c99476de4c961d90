"""What a measurement of a source rests on, where that is less than it was asked about."""

from typing import NamedTuple


class Estimate(NamedTuple):
    level: int
    """The level of the file that was measured."""
    share: float
    """Of that level's texels, which is less than 1 for a sample."""
