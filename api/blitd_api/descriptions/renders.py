"""Statistics, links and colour maps as clients see them."""

from datetime import datetime
from typing import Self

from blitd.plan.render.stats import ChannelStats
from blitd.runtime.viewable import Measured
from blitd_api.descriptions.handles import Answer


class ChannelInfo(Answer):
    name: str
    min: int | float | None
    """Of the finite values, as are `max`, `mean` and `std`; null where there are none."""
    max: int | float | None
    mean: float | None
    std: float | None
    """The population's standard deviation."""
    count: int
    """How many values are finite and not `nodata`."""
    nan_count: int
    infinite_count: int
    nodata_count: int
    histogram: list[int]
    """Equal bins from `min` to `max`. Each holds its lower edge, and the last also `max`."""

    @classmethod
    def of(cls, stats: ChannelStats) -> Self:
        return cls(**stats._asdict() | stats.counts | {"histogram": stats.histogram.tolist()})


class StatsInfo(Answer):
    channels: list[ChannelInfo]
    approximate: bool = False
    """Whether less was measured than was asked about, as it may be of a source."""
    level: int | None = None
    """If so, the level of the file that was measured."""
    share: float | None = None
    """And how much of that level, which is less than 1 for a sample."""

    @classmethod
    def of(cls, measured: Measured) -> Self:
        channels, estimate = measured
        basis = estimate._asdict() | {"approximate": True} if estimate else {}
        return cls(channels=list(map(ChannelInfo.of, channels)), **basis)


class LinkInfo(Answer):
    token: str
    expires_at: datetime


class ColormapName(Answer):
    name: str
    category: str


class ColormapList(Answer):
    items: list[ColormapName]


class ColormapInfo(ColormapName):
    colors: list[str]
    """`#rrggbb` of each equal step, from the bottom of the window to its top."""
