"""The two clients."""

import os
import ssl
from typing import Any, Unpack, cast

import httpx

from blitd_client._batch import Batch
from blitd_client._bodies import File, file_body
from blitd_client._buffers import Buffer, Buffers
from blitd_client._connections import AsyncWire, BlockingWire
from blitd_client._events import Events
from blitd_client._handles import Collection, segment
from blitd_client._images import Image, Images
from blitd_client._jobs import Job
from blitd_client._modes import Async, Mode, Scoped, Sync, operation
from blitd_client._result import Result
from blitd_client._shared_surfaces import SharedSurface, SharedSurfaces
from blitd_client._sources import Source, Sources
from blitd_client._stores import Stores
from blitd_client._surfaces import Surface, Surfaces
from blitd_client._textures import Sampler, Samplers, Texture, TextureRef, TextureRefs, Textures
from blitd_client._wire import Progress, Wire
from blitd_client.errors import ApiError
from blitd_client.types import (
    Device,
    FileRenderOptions,
    Format,
    FormatInfo,
    Geometry,
    ImageOptions,
    Layout,
    Usage,
)

_CONNECT_SECONDS = 10


class _Client(Scoped[Mode]):
    _wire_kind: type[Wire]

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float | None = 300,
        retries: int = 6,
        verify: ssl.SSLContext | bool = True,
    ) -> None:
        """`url` and `key` default to BLITD_URL and BLITD_KEY. `timeout` is the seconds that the
        service may stay silent, and `verify` is as in httpx."""
        self.url = (url or os.environ.get("BLITD_URL") or "http://127.0.0.1:8400").rstrip("/")
        if not self.url.lower().startswith(("http://", "https://")):
            raise ValueError(f"the URL {self.url!r} must start with http:// or https://")
        key = (os.environ.get("BLITD_KEY", "") if key is None else key).strip()
        if not (key.isascii() and key.isprintable()):
            raise ValueError("the key holds characters that no key has")
        patience = httpx.Timeout(
            timeout, connect=min(timeout or _CONNECT_SECONDS, _CONNECT_SECONDS)
        )
        wire = self._wire_kind(self.url, key, retries, patience, verify)
        super().__init__(wire)
        self.buffers: Buffers[Mode] = Buffers(wire, Buffer)
        self.images: Images[Mode] = Images(wire, Image)
        self.samplers: Samplers[Mode] = Samplers(wire, Sampler)
        self.textures: Textures[Mode] = Textures(wire, Texture)
        self.texture_refs: TextureRefs[Mode] = TextureRefs(wire, TextureRef)
        self.surfaces: Surfaces[Mode] = Surfaces(wire, Surface)
        self.shared_surfaces: SharedSurfaces[Mode] = SharedSurfaces(wire, SharedSurface)
        self.stores: Stores[Mode] = Stores(wire)
        self.sources: Sources[Mode] = Sources(wire, Source)
        self.jobs: Collection[Job[Mode], Mode] = Collection(wire, Job)

    @operation
    async def run(
        self,
        batch: Batch,
        *,
        idempotency_key: str | bool | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Run a batch, and give its `result`, or its named ones as the `parts` of one.

        A batch that writes a handle is retried after a 503 or a broken connection only with an
        idempotency key. It gets one if it writes durable memory and has no result; True, False or
        a key of your own overrides that.
        """
        key = batch._is_key_cheap if idempotency_key is None else idempotency_key
        return await self._send(batch, key, progress, {})

    @operation
    async def submit(
        self, batch: Batch, *, idempotency_key: str | None = None, progress: Progress | None = None
    ) -> Job[Mode]:
        """Have a batch checked and queued. Later requests on its memory come after it."""
        as_job = {"Prefer": "respond-async"}
        answer = await self._send(batch, idempotency_key or True, progress, as_job)
        return Job(self._wire, answer._json())

    @operation
    async def render(
        self,
        file: File,
        extension: str = "png",
        *,
        progress: Progress | None = None,
        **options: Unpack[FileRenderOptions],
    ) -> Result:
        """A picture of a file or an array, keeping nothing."""
        path, body = f"/v1/render.{segment(extension)}", file_body(file)
        return await self._wire.call("POST", path, body, query=options, progress=progress)

    def events(self) -> Events[Mode]:
        """A context manager to iterate over: creations, writes, deletions and job states."""
        return Events(self._wire)

    @operation
    async def delete_labelled(self, label: str) -> None:
        """Delete every handle, of any kind, that has this label."""
        await self._wire.call("DELETE", "/v1/handles", query={"label": label})

    @operation
    async def devices(self) -> list[Device]:
        return cast(list[Device], (await self._wire.json("GET", "/v1/devices"))["items"])

    @operation
    async def formats(self, geometry: Geometry | None = None) -> list[FormatInfo]:
        answer = await self._wire.json("GET", "/v1/formats", query={"geometry": geometry})
        return cast(list[FormatInfo], answer["items"])

    @operation
    async def layout(
        self, format: Format, width: int, height: int | None = None, **options: Unpack[ImageOptions]
    ) -> Layout:
        """Where such an image's bytes would lie. Nothing is allocated."""
        fields = {"format": format, "width": width, "height": height, **options}
        return cast(Layout, await self._wire.json("POST", "/v1/layouts", fields))

    @operation
    async def limits(self) -> dict[str, Any]:
        return cast(dict[str, Any], await self._wire.json("GET", "/v1/limits"))

    @operation
    async def usage(self) -> Usage:
        return cast(Usage, await self._wire.json("GET", "/v1/usage"))

    @operation
    async def close(self) -> None:
        """Close the connections. Handles stay on the service."""
        await self._exit()

    async def _exit(self) -> None:
        await self._wire.disconnect()

    async def _send(
        self, batch: Batch, key: str | bool, progress: Progress | None, headers: dict[str, str]
    ) -> Result:
        try:
            return await self._wire.call(
                "POST",
                "/v1/blits",
                batch._body(),
                headers=headers,
                key=key,
                harmless_twice=batch._is_harmless_twice,
                progress=progress,
            )
        except ApiError as error:
            batch._explain(error)
            raise

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.url}>"


class Client(_Client[Sync]):
    """A connection to blitd whose calls block. Threads may share it."""

    _wire_kind = BlockingWire


class AsyncClient(_Client[Async]):
    """The same for asyncio: every call that reaches the service is awaited."""

    _wire_kind = AsyncWire
