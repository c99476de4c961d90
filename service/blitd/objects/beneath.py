"""Finds a path beneath a folder, without ever looking outside it.

Each name is opened from its parent's descriptor, and the kernel follows no link, so nothing that is
swapped meanwhile can lead out. O_PATH opens no device and waits for no pipe.
"""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath

from blitd.objects.backend import Missing

_MOST_LINKS = 40
_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)


@contextmanager
def found_beneath(
    top: int, top_names: Sequence[str], path: str
) -> Iterator[tuple[int, os.stat_result]]:
    """An O_PATH descriptor. A link to an absolute path must start with one of the top's names."""
    ahead, links = path.split("/")[::-1], 0
    way = [top]
    try:
        status = None
        while ahead:
            if (name := ahead.pop()) in ("", "."):
                continue
            status = None
            if name == "..":
                _go_back(way, len(way) - 1)
                continue
            way.append(_open(way[-1], name))
            if stat.S_ISLNK((status := os.fstat(way[-1])).st_mode):
                if (links := links + 1) > _MOST_LINKS:
                    raise Missing
                target, status = os.readlink("", dir_fd=way[-1]), None
                _go_back(way, 1 if target.startswith("/") else len(way) - 1)
                ahead += _relative(target, top_names).split("/")[::-1]
        yield way[-1], status or os.fstat(way[-1])
    finally:
        _go_back(way, 1)


def _open(folder: int, name: str) -> int:
    try:
        return os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
    except OSError as error:
        if error.errno in _NOT_THERE:
            raise Missing from None
        raise


def _go_back(way: list[int], length: int) -> None:
    if length < 1:
        raise Missing
    while len(way) > length:
        os.close(way.pop())


def _relative(target: str, top_names: Sequence[str]) -> str:
    if not target.startswith("/"):
        return target
    for name in top_names:
        if PurePosixPath(target).is_relative_to(name):
            return str(PurePosixPath(target).relative_to(name))
    raise Missing
