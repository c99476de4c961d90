"""Samplers, textures and texture references."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blitd_client._bodies import file_body
from blitd_client._buffers import Buffer
from blitd_client._handles import Collection, Field, Handle, segment
from blitd_client._images import Image
from blitd_client._modes import Mode, operation
from blitd_client._regions import Boxed, Region
from blitd_client.types import (
    Address,
    BoundTextureOptions,
    Geometry,
    ReadMode,
    Resource,
    SamplerOptions,
    SamplerSettings,
    TextureRefOptions,
)


class Sampler(Handle[Mode]):
    _collection = "/v1/samplers"

    normalized = Field[bool]()
    filter = Field[Literal["nearest", "linear", "cubic"]]()
    mip_filter = Field[Literal["nearest", "linear"]]()
    address = Field[list[Address]]()


class Samplers(Collection[Sampler[Mode], Mode]):
    @operation
    async def create(self, **options: Unpack[SamplerOptions]) -> Sampler[Mode]:
        """Settings for textures to copy."""
        return await self._create(**options)


class Sampled(Handle[Mode], Boxed):
    sampler = Field[SamplerSettings]()

    @operation
    async def sample(
        self,
        coords: ArrayLike,
        *,
        mode: Literal["sample", "fetch", "gather"] | None = None,
        lod: ArrayLike | None = None,
        ddx: ArrayLike | None = None,
        ddy: ArrayLike | None = None,
        component: int | None = None,
    ) -> NDArray[Any]:
        """r, g, b, a at points shaped (…, coordinates), x first, as an array shaped (…, 4).
        `lod`, `ddx` and `ddy` are given once, or for each point."""
        points = np.atleast_1d(coords)
        shape = points.shape[:-1]
        query: dict[str, Any] = {"mode": mode, "component": component}
        columns = [points]
        if lod is not None and np.ndim(lod):
            query["per_point"] = "lod"
            columns.append(np.broadcast_to(lod, shape)[..., None])
            lod = None
        elif ddx is not None and ddy is not None and max(np.ndim(ddx), np.ndim(ddy)) > 1:
            query["per_point"] = "gradients"
            columns += [np.broadcast_to(it, (*shape, np.shape(it)[-1])) for it in (ddx, ddy)]
            ddx = ddy = None
        table = np.concatenate(columns, axis=-1)
        result = await self._wire.call(
            "POST",
            f"{self._path}/sample.npy",
            file_body(table.reshape(-1, table.shape[-1])),
            query=query | {"lod": lod, "ddx": ddx, "ddy": ddy},
        )
        return result.array().reshape(*shape, 4)

    def _whole(self) -> Region:
        return Region({"image": self.id}, "durable")


class Texture(Sampled[Mode]):
    _collection = "/v1/textures"

    geometry = Field[Geometry]()
    width = Field[int]()
    height = Field[int]()
    depth = Field[int]()
    layers = Field[int]()
    read_mode = Field[ReadMode]()
    srgb = Field[bool]()
    cube = Field[bool]()


class Textures(Collection[Texture[Mode], Mode]):
    @operation
    async def create(
        self,
        resource: Image[Mode] | Buffer[Mode],
        sampler: Sampler[Mode] | SamplerSettings | None = None,
        **options: Unpack[BoundTextureOptions],
    ) -> Texture[Mode]:
        """A way to read an image or a buffer. It keeps that memory alive."""
        return await self._create(**with_resource(resource, options), sampler=sampler or {})


class TextureRef(Sampled[Mode]):
    """A texture with a name, which can be bound again."""

    _collection = "/v1/texture-refs"

    name = Field[str]()
    binding = Field[Mapping[str, Any] | None]()
    alignment_offset = Field[int]()

    @operation
    async def configure(
        self,
        sampler: Sampler[Mode] | SamplerSettings | None = None,
        **changes: Unpack[TextureRefOptions],
    ) -> None:
        """Change the settings that are given, for the next `bind`."""
        fields = {**changes, "sampler": sampler} if sampler else changes
        self.info = await self._wire.json("PATCH", self._path, fields)

    @operation
    async def bind(self, resource: Image[Mode] | Buffer[Mode], **options: Unpack[Resource]) -> None:
        fields = with_resource(resource, options)
        self.info = await self._wire.json("PUT", f"{self._path}/binding", fields)

    @operation
    async def unbind(self) -> None:
        await self._wire.call("DELETE", f"{self._path}/binding")
        self.info = {**self.info, "binding": None, "alignment_offset": 0}

    @property
    def _path(self) -> str:
        return f"{self._collection}/{segment(self.name)}"

    def _summary(self) -> str:
        return self.name


class TextureRefs(Collection[TextureRef[Mode], Mode]):
    """`get` takes a name."""

    @operation
    async def put(
        self,
        name: str,
        sampler: Sampler[Mode] | SamplerSettings | None = None,
        **options: Unpack[TextureRefOptions],
    ) -> TextureRef[Mode]:
        """Create a reference, or replace the settings of the one with this name."""
        path, fields = f"/v1/texture-refs/{segment(name)}", {**options, "sampler": sampler or {}}
        return TextureRef(self._wire, await self._wire.json("PUT", path, fields))


def with_resource(resource: Handle[Any] | str, options: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(resource, Buffer):
        return {"image": resource, **options}
    others = dict(options)
    names = ("format", "offset", "width", "height", "row_pitch")
    placement = {name: others.pop(name) for name in names if name in options}
    return {"buffer": {"id": resource, **placement}, **others}
