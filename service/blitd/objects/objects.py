"""One caller's way to the objects of one store."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from blitd.model.errors import BlitError, Code, invalid
from blitd.model.sources.stores import Listing, ObjectInfo, Store
from blitd.objects.backend import Backend, BadCursor, Failure, Missing
from blitd.objects.metrics import count_bytes, count_read
from blitd.objects.paths import normalised
from blitd.objects.ranges import READ_BYTES, cut_out, reads_of, spans_of
from blitd.objects.shares import Share, all_of

log = logging.getLogger(__name__)

T = TypeVar("T")

_FARTHEST = 1 << 62
"""No object is so long, and a system call takes no offset that is much greater."""


class Objects:
    """A missing object, a folder, and a path that leaves the store are all OBJECT_NOT_FOUND. A
    failure or a timeout is STORE_UNAVAILABLE."""

    def __init__(self, store: Store, backend: Backend, share: Share) -> None:
        self.name = store.name
        self.key = repr((store.name, store.url, store.endpoint, store.region, store.credentials))
        """For the keys of caches. It differs whenever the store leads elsewhere."""
        self.recheck_seconds = backend.recheck_seconds
        self._backend = backend
        self._share = share

    async def head(self, path: str) -> ObjectInfo:
        return await self._ask(self._backend.head, path)

    async def read(
        self, path: str, ranges: Sequence[range], version: str | None = None
    ) -> list[bytes]:
        """All are of one version, or else it is SOURCE_CHANGED. One past the end is cut short.

        The caller bounds the ranges' lengths.
        """
        ranges = [range(max(0, it.start), min(it.stop, _FARTHEST)) for it in ranges]
        spans = spans_of(ranges, self._backend.gap_bytes)
        reads = reads_of(spans, self._backend.spans_per_read)
        answers = await all_of([partial(self._read, path, it) for it in reads])
        versions = {info.version for _, info in answers}
        if len(versions if version is None else versions | {version}) > 1:
            detail = f"{path!r:.200} has changed in the store {self.name!r}"
            raise BlitError(Code.SOURCE_CHANGED, detail)
        return cut_out(ranges, spans, [piece for pieces, _ in answers for piece in pieces])

    async def read_whole(self, path: str, most: int) -> tuple[bytes, ObjectInfo]:
        [first], info = await self._read(path, [range(min(most + 1, READ_BYTES))])
        if info.size > most:
            detail = f"{path!r:.200} has {info.size} bytes, which is over the limit of {most:d}"
            raise BlitError(Code.TOO_LARGE, detail)
        [rest] = await self.read(path, [range(len(first), info.size)], info.version)
        return first + rest, info

    async def _read(self, path: str, spans: list[range]) -> tuple[list[bytes], ObjectInfo]:
        pieces, info = await self._ask(partial(self._backend.read, spans=spans), path)
        count_bytes(self.name, sum(map(len, pieces)))
        return pieces, info

    async def list(self, prefix: str, limit: int, cursor: str | None) -> Listing:
        """The entries of the folder `prefix`."""
        query = partial(self._backend.list, limit=limit, cursor=cursor)
        try:
            return await self._ask(query, prefix, "folder", "prefix")
        except BadCursor:
            raise invalid("cursor", "the cursor is not one that this listing gave") from None

    async def _ask(
        self, query: Callable[[str], T], path: str, noun: str = "file", field: str = "path"
    ) -> T:
        started, outcome = time.perf_counter(), "ok"
        try:
            return await self._share.run(partial(query, normalised(path)))
        except Missing:
            outcome = "missing"
            detail = f"the store {self.name!r} has no {noun} {path!r:.200}"
            raise BlitError(Code.OBJECT_NOT_FOUND, detail, field) from None
        except Failure as failure:
            outcome = "failed"
            raise unavailable(self.name, failure) from None
        finally:
            count_read(self.name, outcome, time.perf_counter() - started)


def unavailable(store: str, failure: Failure) -> BlitError:
    """Only the log gets the cause's own words, which can name hosts and paths."""
    detail = f"the store {store!r} cannot be read: {failure}"
    log.warning("%s%s", detail, f" ({failure.__cause__})" if failure.__cause__ else "")
    return BlitError(Code.STORE_UNAVAILABLE, detail)
