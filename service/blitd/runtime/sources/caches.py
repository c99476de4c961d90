"""What the requests of one API process share of sources."""

from typing import Any

from numpy.typing import NDArray

from blitd.files.budget import Budget
from blitd.runtime.sources.cache import FairCache
from blitd.settings import Settings


class SourceCaches:
    def __init__(self, settings: Settings) -> None:
        self.tiles: FairCache[NDArray[Any]] = FairCache(settings.tile_cache_bytes)
        self.headers: FairCache[Any] = FairCache(settings.header_cache_bytes)
        """Opened sources, and pieces of their indexes."""
        self.checks: FairCache[Any] = FairCache(0)
        """It keeps nothing, but lets a viewer's burst of requests ask a store once for changes."""
        self.reading = Budget(own=settings.max_source_bytes)
        """For what reads hold while they wait. No part of it is shared, since a store may stall."""
