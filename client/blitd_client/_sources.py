"""Sources: read-only images that stay in a store."""

from typing import Literal, Unpack, cast

from blitd_client._handles import Collection, Field
from blitd_client._meaning import WithMeaning
from blitd_client._modes import Mode, operation
from blitd_client._tiles import Tiled
from blitd_client._viewable import Viewable
from blitd_client.types import (
    Box,
    HandleOptions,
    Nodata,
    SourceLevel,
    SourceStats,
)


class Source(Viewable[Mode], WithMeaning[Mode], Tiled[Mode]):
    """A command reads any `box` of it, and only the file's tiles under that box are fetched."""

    _collection = "/v1/sources"

    store = Field[str]()
    path = Field[str]()
    series = Field[int]()
    type = Field[Literal["tiff", "zarr"]]()
    levels = Field[int]()
    pyramid = Field[list[SourceLevel]]()

    @operation
    async def measure(
        self,
        *,
        bins: int | None = None,
        nodata: Nodata | None = None,
        c: int | None = None,
        **box: Unpack[Box],
    ) -> SourceStats:
        """The `channels` that `stats` gives, and whether they rest on less than the whole box."""
        answer = await self._get("stats", {"bins": bins, "nodata": nodata, "c": c, **box})
        return cast(SourceStats, {"approximate": False} | answer._json())


class Sources(Collection[Source[Mode], Mode]):
    @operation
    async def open(
        self, store: str, path: str, *, series: int = 0, **options: Unpack[HandleOptions]
    ) -> Source[Mode]:
        """A source of a TIFF or an OME-Zarr in a store. Only its header is read."""
        return await self._create(store=store, path=path, series=series, **options)
