"""The two kinds of connection: all that differs between the blocking client and the other."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator

import httpx

from blitd_client._bodies import Body
from blitd_client._wire import Progress, Reader, Wire


class BlockingWire(Wire):
    """Its coroutines never suspend."""

    blocks = True
    http: httpx.Client

    def _chunks(self, body: Body, progress: Progress | None) -> Iterator[bytes]:
        sent = 0
        for chunk in body.chunks():
            yield chunk
            if progress:
                progress(sent := sent + len(chunk), body.size)

    async def open(self, request: httpx.Request) -> httpx.Response:
        with self._translated():
            return self.http.send(request, stream=True)

    def reader(self, response: httpx.Response) -> Reader:
        chunks = response.iter_bytes()

        async def read() -> bytes | None:
            with self._translated():
                return next(chunks, None)

        return read

    async def close(self, response: httpx.Response) -> None:
        response.close()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251

    async def disconnect(self) -> None:
        self.http.close()


class AsyncWire(Wire):
    blocks = False
    http: httpx.AsyncClient

    async def _chunks(self, body: Body, progress: Progress | None) -> AsyncIterator[bytes]:
        sent, chunks = 0, body.chunks()
        while sent < body.size:
            chunk = await asyncio.to_thread(next, chunks) if body.reads_files else next(chunks)
            yield chunk
            sent += len(chunk)
            if progress:
                progress(sent, body.size)

    async def open(self, request: httpx.Request) -> httpx.Response:
        with self._translated():
            return await self.http.send(request, stream=True)

    def reader(self, response: httpx.Response) -> Reader:
        chunks = response.aiter_bytes()

        async def read() -> bytes | None:
            with self._translated():
                return await anext(chunks, None)

        return read

    async def close(self, response: httpx.Response) -> None:
        await response.aclose()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def disconnect(self) -> None:
        await self.http.aclose()
