"""Looking at texels, which images, surfaces and sources have in common."""

from typing import Any, Unpack, cast

from blitd_client._arrays import number
from blitd_client._handles import Field, Handle, segment
from blitd_client._links import Link
from blitd_client._modes import Mode, finish, operation
from blitd_client._regions import Boxed, Region, layer_of
from blitd_client._result import Result
from blitd_client._wire import Progress
from blitd_client.errors import BlitdError
from blitd_client.types import (
    Box,
    ChannelStats,
    Geometry,
    ImageRenderOptions,
    Look,
    Nodata,
)

_NOTEBOOK_SIDE = 768


class Viewable(Handle[Mode], Boxed):
    format = Field[str]()
    geometry = Field[Geometry]()
    width = Field[int]()
    height = Field[int]()
    depth = Field[int]()
    layers = Field[int]()

    @operation
    async def render(self, extension: str = "png", **options: Unpack[ImageRenderOptions]) -> Result:
        """A picture to look at, as png, jpg, webp or avif."""
        return await self._get(f"render.{segment(extension)}", options)

    @operation
    async def stats(
        self,
        *,
        bins: int | None = None,
        nodata: Nodata | None = None,
        c: int | None = None,
        **box: Unpack[Box],
    ) -> list[ChannelStats]:
        """Of each channel, in stored units. `c` takes only the layers at one step of that axis."""
        answer = await self._get("stats", {"bins": bins, "nodata": nodata, "c": c, **box})
        return cast(list[ChannelStats], answer._json()["channels"])

    @operation
    async def pixel(self, *at: int, level: int = 0) -> tuple[float, ...]:
        """The stored components of the texel at x, y."""
        answer = await self._get("pixel", {"at": at, "level": level})
        return tuple(map(number, answer._json()["value"]))

    @operation
    async def link(self, ttl: float | None = None, **defaults: Unpack[Look]) -> Link:
        """Let anyone who has the link look at this one image, for `ttl` seconds."""
        fields = defaults if ttl is None else {"ttl": ttl, **defaults}
        answer = await self._wire.json("POST", f"{self._path}/links", fields)
        return Link(self._wire.url, self._path, answer)

    def layer(self, index: int) -> Region:
        """One layer, or one slice of a volume, for a command."""
        height = None if self.geometry == "1d_array" else self.height
        return layer_of(self, index, self.width, height)

    async def _get(self, route: str, query: Any, progress: Progress | None = None) -> Result:
        return await self._wire.call("GET", f"{self._path}/{route}", query=query, progress=progress)

    def _extent(self, level: int = 0) -> tuple[int, ...]:
        sides = (self.width, self.height, self.depth)[: int(self.geometry[0])]
        layers = [self.layers] if "array" in self.geometry else []
        return *(max(1, side >> level) for side in sides), *layers

    def _whole(self) -> Region:
        return Region({"image": self.id}, self.info.get("durability", "durable"))

    def _summary(self) -> str:
        return f"{'×'.join(map(str, self._extent()))} {self.format}"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """A notebook cannot await here, so there an asynchronous image shows by `render`."""
        if not self._wire.blocks:
            return {}
        is_large = max(self.width, self.height) > _NOTEBOOK_SIDE
        size = {"width": _NOTEBOOK_SIDE, "height": _NOTEBOOK_SIDE} if is_large else {}
        try:
            return finish(self._get("render.png", size))._repr_mimebundle_()
        except BlitdError as error:
            return {"text/plain": f"{self!r}: {error}"}
