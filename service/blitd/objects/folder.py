"""A store that is a folder."""

import base64
import heapq
import os
import posixpath
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path

from blitd.model.sources.stores import Entry, Listing, ObjectInfo
from blitd.objects.backend import BadCursor, Failure, Missing
from blitd.objects.beneath import found_beneath
from blitd.objects.paths import normalised

_LATEST_SECONDS = 2e11
"""A file can have a time that no calendar reaches."""
_Find = Callable[[str], AbstractContextManager[tuple[int, os.stat_result]]]


class Folder:
    gap_bytes = 16 << 10
    recheck_seconds = 0.1
    spans_per_read = 256

    def __init__(self, top: str, private: Sequence[Path]) -> None:
        """It refuses to be read while it overlaps any of the `private` paths."""
        self._top = top
        self._private = private

    def head(self, path: str) -> ObjectInfo:
        with self._opened() as find, find(path) as (_, status):
            return _info(status)

    def read(self, path: str, spans: Sequence[range]) -> tuple[list[bytes], ObjectInfo]:
        with self._opened() as find, find(path) as (found, status):
            size = _info(status).size
            with _descriptor(_name_of(found), os.O_RDONLY) as file:
                pieces = [_read(file, range(it.start, min(it.stop, size))) for it in spans]
                # A write changes the times before the bytes, so none can have slipped in unseen.
                return pieces, _info(os.fstat(file))

    def list(self, folder: str, limit: int, cursor: str | None) -> Listing:
        after = _from_cursor(cursor or "")
        with self._opened() as find, find(folder) as (found, status):
            if not stat.S_ISDIR(status.st_mode):
                raise Missing
            with os.scandir(_name_of(found)) as all:
                names = heapq.nsmallest(limit + 1, (it.name for it in all if it.name > after))
            paths = (posixpath.join(folder, name) for name in names[:limit])
            following = _to_cursor(names[limit - 1]) if len(names) > limit else None
            return Listing([*_entries(find, paths)], following)

    def check(self) -> None:
        with self._opened():
            pass

    @contextmanager
    def _opened(self) -> Iterator[_Find]:
        """Anew each time, since a disk may be mounted there later, or a link be turned."""
        try:
            with _descriptor(self._top, os.O_PATH | os.O_DIRECTORY) as top:
                real = os.readlink(_name_of(top))  # noqa: PTH115
                ours = posixpath.join(real, "")
                if any(ours.startswith(it) or it.startswith(ours) for it in self._real_private):
                    raise Failure("it overlaps the service's data folder or database")
                yield partial(found_beneath, top, (real, self._top))
        except OSError as error:
            raise Failure(str(error.strerror).lower()) from error

    @cached_property
    def _real_private(self) -> Sequence[str]:
        return [posixpath.join(os.path.realpath(it), "") for it in self._private]


@contextmanager
def _descriptor(path: str, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _name_of(descriptor: int) -> str:
    return f"/proc/self/fd/{descriptor}"


def _read(file: int, span: range) -> bytes:
    data = b""
    while len(data) < len(span):
        if not (more := os.pread(file, len(span) - len(data), span.start + len(data))):
            break
        data += more
    return data


def _info(status: os.stat_result) -> ObjectInfo:
    if not stat.S_ISREG(status.st_mode):
        raise Missing
    # Copying can keep a file's size and its time of writing, but not its time of change.
    marks = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return ObjectInfo(status.st_size, "-".join(f"{it:x}" for it in marks))


def _entries(find: _Find, paths: Iterable[str]) -> Iterator[Entry]:
    """What could not be read by its path is left out."""
    for path in paths:
        with suppress(Missing, PermissionError), find(normalised(path)) as (_, status):
            if stat.S_ISDIR(status.st_mode):
                yield Entry(path)
            else:
                seconds = min(max(0, status.st_mtime), _LATEST_SECONDS)
                yield Entry(path, _info(status).size, datetime.fromtimestamp(seconds, UTC))


def _to_cursor(name: str) -> str:
    return base64.urlsafe_b64encode(os.fsencode(name)).decode()


def _from_cursor(cursor: str) -> str:
    try:
        return os.fsdecode(base64.b64decode(cursor, b"-_", validate=True))
    except ValueError:
        raise BadCursor from None
