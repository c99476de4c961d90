"""A store that is a prefix in an S3 bucket."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from urllib.parse import unquote_plus
from xml.etree import ElementTree

from blitd.model.limits import Limits
from blitd.model.sources.stores import Entry, Listing, ObjectInfo, Store
from blitd.objects.backend import BadCursor, Failure, Missing
from blitd.objects.paths import normalised
from blitd.objects.s3_connections import Answer, Connections

_LONGEST_KEY = 1024
_LISTING_BYTES = 8 << 20
_IMPOSSIBLE_NAMES = ("KeyTooLongError", "XMinioInvalidObjectName", "XMinioInvalidResourceName")
_CONTENT_RANGE = re.compile(r"bytes ([0-9]{1,19})-[0-9]+/([0-9]{1,19})")
_NOT_S3 = "its answer is not that of an S3 server"


class Bucket:
    gap_bytes = 256 << 10
    recheck_seconds = 1.0
    spans_per_read = 1

    def __init__(self, store: Store, limits: Limits) -> None:
        bucket, _, prefix = store.location.partition("/")
        self._prefix = prefix and f"{prefix}/"
        self._connections = Connections(store, bucket, limits)

    def head(self, path: str) -> ObjectInfo:
        # The answer to a HEAD would not tell a missing bucket from a missing object.
        return self.read(path, [range(1)])[1]

    def read(self, path: str, spans: Sequence[range]) -> tuple[list[bytes], ObjectInfo]:
        [span], key = spans, self._key(path)
        if not path:
            raise Missing
        wanted = f"bytes={span.start}-{span.stop - 1}"
        answer = self._connections.ask("GET", key, len(span), range=wanted)
        if is_past_the_end := answer.status == 416:
            answer = self._connections.ask("HEAD", key, 0)
        start, info = _described(_checked(answer))
        if is_past_the_end:
            return [b""], info
        if (start, len(answer.body)) != (span.start, len(span[: max(0, info.size - start)])):
            raise Failure("it did not answer with the range that was asked for")
        return [answer.body], info

    def list(self, folder: str, limit: int, cursor: str | None) -> Listing:
        prefix = self._key(folder and f"{folder}/")
        query = {"list-type": 2, "delimiter": "/", "encoding-type": "url", "prefix": prefix}
        query |= {"max-keys": limit} | ({"continuation-token": cursor} if cursor else {})
        answer = self._connections.ask("GET", "", _LISTING_BYTES, query)
        if cursor and answer.code == "InvalidArgument":
            raise BadCursor
        try:
            page = _parsed(_checked(answer).body)
            found = [it for it in _entries(page) if it.path.startswith(prefix)]
        except (ElementTree.ParseError, ValueError, LookupError):
            raise Failure(_NOT_S3) from None
        following = page.findtext("{*}NextContinuationToken") or None
        if folder and not (found or cursor or following):
            raise Missing
        return Listing(sorted(self._reachable(found, prefix), key=lambda it: it.path), following)

    def _key(self, path: str) -> str:
        if len((key := self._prefix + path).encode()) > _LONGEST_KEY:
            raise Missing
        return key

    def _reachable(self, entries: Sequence[Entry], prefix: str) -> Iterator[Entry]:
        """Leaves out the marker of the folder itself, and keys that no path leads to."""
        for entry in entries:
            path = entry.path.removeprefix(self._prefix).removesuffix("/")
            with suppress(Missing):
                if entry.path.rstrip("/") != prefix.rstrip("/") and normalised(path) == path:
                    yield entry._replace(path=path)


def _checked(answer: Answer) -> Answer:
    if answer.status in (200, 206):
        return answer
    if (answer.status == 404 and answer.code != "NoSuchBucket") or answer.code in _IMPOSSIBLE_NAMES:
        raise Missing
    raise answer.failure()


def _described(answer: Answer) -> tuple[int, ObjectInfo]:
    """Where the body starts, and the object that it is of."""
    headers = answer.headers
    whole = f"bytes 0-0/{headers.get('content-length')}"
    part = _CONTENT_RANGE.fullmatch(headers.get("content-range", whole))
    if not (part and (tag := headers.get("etag"))):
        raise Failure(_NOT_S3)
    return int(part[1]), ObjectInfo(int(part[2]), ascii(tag.strip('"'))[1:-1][:256])


def _parsed(body: bytes) -> ElementTree.Element:
    # Without a document type, no entity can expand.
    if "<!DOCTYPE" in (text := body.decode()):
        raise Failure(_NOT_S3)
    if not (page := ElementTree.fromstring(text)).tag.endswith("ListBucketResult"):
        raise Failure(_NOT_S3)
    return page


def _entries(page: ElementTree.Element) -> Iterator[Entry]:
    """With whole keys as their paths."""
    decoded = unquote_plus if page.findtext("{*}EncodingType") == "url" else str
    for it in page.iterfind("{*}CommonPrefixes"):
        yield Entry(decoded(it.findtext("{*}Prefix", "")))
    for it in page.iterfind("{*}Contents"):
        key, size, time = (it.findtext(f"{{*}}{x}", "") for x in ("Key", "Size", "LastModified"))
        yield Entry(decoded(key), int(size), datetime.fromisoformat(time))
