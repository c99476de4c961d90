"""Requests, their answers and their retries, over either kind of connection."""

import json
import random
import secrets
import ssl
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, TypeAlias

import httpx

from blitd_client._bodies import CHUNK_BYTES, Body, Data, json_body, query_of, raw_body
from blitd_client._result import Result
from blitd_client.errors import (
    ApiError,
    BlitdError,
    DeadlineExceeded,
    StoreUnavailable,
    Unreachable,
)

Progress: TypeAlias = Callable[[int, int], object]
"""Is given the bytes so far and the bytes in all. A retry starts again from the beginning."""
Reader: TypeAlias = Callable[[], Awaitable[bytes | None]]

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 60
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
_BROKEN = (httpx.NetworkError, httpx.RemoteProtocolError)


class Wire(ABC):
    blocks: ClassVar[bool]
    http: httpx.Client | httpx.AsyncClient

    def __init__(
        self,
        url: str,
        key: str,
        retries: int,
        timeout: httpx.Timeout,
        verify: ssl.SSLContext | bool,
    ) -> None:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        kind = httpx.Client if self.blocks else httpx.AsyncClient
        self.http = kind(headers=headers, timeout=timeout, verify=verify)
        self.url = url
        self._retries = retries

    async def json(self, method: str, path: str, fields: Any = None, **options: Any) -> Any:
        body = None if fields is None else json_body(fields)
        return (await self.call(method, path, body, **options))._json()

    async def write(
        self,
        path: str,
        data: Data,
        query: Mapping[str, Any],
        if_version: int | None,
        progress: Progress | None,
    ) -> None:
        """A second try at a conditional write would blame its own first on someone else."""
        headers = {} if if_version is None else {"If-Match": f'"{if_version:d}"'}
        await self.call(
            "PUT",
            f"{path}/data",
            raw_body(data),
            query=query,
            headers=headers,
            harmless_twice=if_version is None,
            progress=progress,
        )

    async def call(
        self,
        method: str,
        path: str,
        body: Body | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        key: str | bool = False,
        harmless_twice: bool = True,
        progress: Progress | None = None,
    ) -> Result:
        """`key` asks for an Idempotency-Key, or is one. `progress` follows the body if there is
        one, and otherwise the answer."""
        headers = dict(headers or {})
        if isinstance(key, str) or (key and self._retries):
            headers["Idempotency-Key"] = key if isinstance(key, str) else secrets.token_hex(16)
        attempt = 0
        while True:
            response = None
            try:
                response = await self.open(
                    self.request(method, path, query, headers, body, progress)
                )
                return await self.collect(response, None if body else progress)
            except BlitdError as error:
                if attempt >= self._retries or not _may_retry(error, harmless_twice or bool(key)):
                    raise
            await self.sleep(_pause(attempt, response))
            attempt += 1

    def request(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        body: Body | None = None,
        progress: Progress | None = None,
    ) -> httpx.Request:
        headers = dict(headers or {})
        content: bytes | Iterator[bytes] | AsyncIterator[bytes] | None = None
        if body:
            headers |= {"Content-Type": body.media_type, "Content-Length": str(body.size)}
            is_small = body.size <= CHUNK_BYTES and not (progress or body.reads_files)
            content = b"".join(body.chunks()) if is_small else self._chunks(body, progress)
        return self.http.build_request(
            method, self.url + path, params=query_of(query or {}), headers=headers, content=content
        )

    async def collect(self, response: httpx.Response, progress: Progress | None = None) -> Result:
        """Read an answer to its end, and raise it if it is a refusal."""
        data, read = bytearray(), self.reader(response)
        total = int(response.headers.get("content-length", 0))
        try:
            while (chunk := await read()) is not None:
                data += chunk
                if progress and response.is_success:
                    progress(len(data), max(total, len(data)))
        finally:
            await self.close(response)
        if not response.is_success:
            raise _refusal(response, data)
        return Result(response.headers, data)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            raise Unreachable(f"no answer from blitd at {self.url}: {cause}") from error

    @abstractmethod
    def _chunks(
        self, body: Body, progress: Progress | None
    ) -> Iterator[bytes] | AsyncIterator[bytes]: ...
    @abstractmethod
    async def open(self, request: httpx.Request) -> httpx.Response: ...
    @abstractmethod
    def reader(self, response: httpx.Response) -> Reader: ...
    @abstractmethod
    async def close(self, response: httpx.Response) -> None: ...
    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...
    @abstractmethod
    async def disconnect(self) -> None: ...


def _may_retry(error: BlitdError, harmless_twice: bool) -> bool:
    """A 429 comes before anything has run; after a 503 or a broken connection, nobody knows."""
    if isinstance(error, DeadlineExceeded):
        return False  # It would take as long again.
    if isinstance(error, StoreUnavailable):
        return False  # The service has tried again already.
    if isinstance(error, ApiError):
        return error.status == 429 or (harmless_twice and error.status in (502, 503))
    cause = error.__cause__
    return isinstance(cause, _NEVER_SENT) or (harmless_twice and isinstance(cause, _BROKEN))


def _pause(attempt: int, response: httpx.Response | None) -> float:
    asked = response.headers.get("retry-after", "") if response else ""
    least = max(_FIRST_PAUSE * 2 ** min(attempt, 10), int(asked) if asked.isdecimal() else 0)
    # Clients that were refused together should not come back together.
    return float(min(least, _LONGEST_PAUSE) * random.uniform(1, 1.25))


def _refusal(response: httpx.Response, data: bytearray) -> ApiError:
    problem = {"detail": data[:200].decode(errors="replace").strip() or response.reason_phrase}
    if response.headers.get("content-type") == "application/problem+json":
        with suppress(ValueError):
            problem = json.loads(data)
    return ApiError._of({**problem, "status": response.status_code})
