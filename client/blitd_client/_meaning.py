"""What the values of an image or a source mean."""

from typing import Unpack, cast

from blitd_client._arrays import number
from blitd_client._handles import Field, Handle
from blitd_client._modes import Mode, operation
from blitd_client.types import Alpha, Axis, ImageChanges, Transfer


class WithMeaning(Handle[Mode]):
    transfer = Field[Transfer]()
    alpha = Field[Alpha]()
    axes = Field[list[Axis] | None]()
    opaque = Field[bool]()

    @property
    def nodata(self) -> float | None:
        return cast(float | None, number(self.info["nodata"]))

    @operation
    async def update(self, **changes: Unpack[ImageChanges]) -> None:
        """Set `nodata`, `axes`, `opaque`, `label`, or `ttl` in seconds from now. None clears."""
        self.info = await self._wire.json("PATCH", self._path, changes)
