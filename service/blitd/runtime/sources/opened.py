"""What a type of source is given, and what it makes of a header."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.files.decoders import Decoders
from blitd.model.limits import Limits
from blitd.model.sources.reading import A, Job, Q, Tile
from blitd.model.sources.source import SourceShape
from blitd.objects.objects import Objects
from blitd.runtime.sources.cache import FairCache


class Access(NamedTuple):
    """One tenant's way to a path in a store, and to the decoders."""

    tenant: str
    objects: Objects
    path: str
    limits: Limits
    decoders: Decoders
    headers: FairCache[Any]
    """For indexes. Their keys must hold `objects.key`, the object's path and its version."""

    async def ask(
        self, job: Job[Q, A], question: Q, blobs: Sequence[bytes], most: int
    ) -> tuple[A, list[bytes]]:
        """`most` is the memory that the job may need, and bounds its answer."""
        return await self.decoders.ask(self.tenant, job, question, blobs, most)


class OpenedSource(ABC):
    """A header that has been read. It is cached, so it keeps no `Access`."""

    shape: SourceShape
    """As `checked_shape` gives it, and before `orientation`."""
    version: str
    nbytes: int
    """What it takes in the cache."""
    orientation = 1
    """By EXIF's numbers."""
    tile_seconds: float | None = None
    """How long its tiles may be kept, if they can change while `version` does not."""
    recheck_seconds = 0.0
    """How long it is taken to be current in any store, if that takes many reads to tell."""
    checked_at = 0.0
    """When the store last showed this version, on the monotonic clock."""

    @abstractmethod
    async def is_current(self, access: Access) -> bool:
        """Whether the store still has this version."""

    @abstractmethod
    def place(self, level: int, layer: int) -> tuple[int, int]:
        """The `group` of the tiles that hold the layer, and which of their planes it is."""

    @abstractmethod
    def planes(self, level: int) -> int:
        """How many one tile has."""

    @abstractmethod
    async def load(self, access: Access, tiles: Sequence[Tile]) -> Sequence[NDArray[np.uint8]]:
        """Fetches and decodes a few MiB of one level's tiles, or one larger tile.

        Each is planes, rows and bytes. One at an edge may be padded or cut.
        """


OpenSource = Callable[[Access, int, str | None], Awaitable[OpenedSource]]
"""Takes the series, and the version if one is expected, so that it may refuse another early."""
