"""A Zarr's JSON documents, which only its decoder parses."""

import hashlib
import posixpath
from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec

from blitd.model.errors import BlitError, Code
from blitd.model.sources.stores import ObjectInfo
from blitd.model.sources.zarr import FIND_ZARR, ROOT_DOCUMENTS, FindZarr, Pyramid
from blitd.objects.shares import all_of
from blitd.runtime.sources.opened import Access

Versions = dict[str, ObjectInfo | None]
"""Of documents by their names, with None for one that is missing."""

_MOST_ROUNDS = 4
"""For the top group, its list of images, the image's group, and its arrays."""
_PARSED_BYTES = 32
"""About what a byte of JSON takes once it is parsed."""
_LEAST_JOB_BYTES = 1 << 20


def path_of(access: Access, name: str) -> str:
    return posixpath.join(access.path, name)


async def find_object(access: Access, name: str) -> ObjectInfo | None:
    try:
        return await access.objects.head(path_of(access, name))
    except BlitError as error:
        if error.code is not Code.OBJECT_NOT_FOUND:
            raise
        return None


async def versions_of(access: Access, names: Iterable[str]) -> Versions:
    reads = {name: partial(find_object, access, name) for name in names}
    return dict(zip(reads, await all_of(list(reads.values())), strict=True))


def digest(versions: Versions) -> str:
    return hashlib.sha256(repr(sorted(versions.items())).encode()).hexdigest()[:32]


async def read_pyramid(access: Access, series: int, versions: Versions) -> Pyramid:
    """Notes in `versions` each document that it looks for."""
    texts: dict[str, bytes] = {}
    wanted = list(ROOT_DOCUMENTS)
    for _ in range(_MOST_ROUNDS):
        versions |= await versions_of(access, wanted)
        present = {name: info for name, info in versions.items() if info}
        if not present:
            raise no_zarr(access)
        check_installed()
        size = sum(info.size for info in present.values())
        access.limits.check("max_json_bytes", size, "the bytes of the Zarr's metadata")
        reads = {it: partial(_read, access, it, present[it]) for it in present if it not in texts}
        texts.update(zip(reads, await all_of(list(reads.values())), strict=True))
        question = FindZarr(
            series=series, present=list(texts), missing=list(versions.keys() - texts)
        )
        most = _LEAST_JOB_BYTES + _PARSED_BYTES * size
        found, _blobs = await access.ask(FIND_ZARR, question, list(texts.values()), most)
        if found.pyramid:
            return found.pyramid
        wanted = found.wanted
    raise BlitError(Code.INVALID_FILE, "the Zarr's metadata leads to no image")


def no_zarr(access: Access) -> BlitError:
    detail = f"the store {access.objects.name!r} has no Zarr {access.path!r:.200}"
    return BlitError(Code.OBJECT_NOT_FOUND, detail, "path")


def check_installed() -> None:
    if not find_spec("tensorstore"):
        detail = "Zarr is read only if blitd is installed with its extra `zarr`"
        raise BlitError(Code.UNSUPPORTED_FILE, detail)


async def _read(access: Access, name: str, info: ObjectInfo) -> bytes:
    [text] = await access.objects.read(path_of(access, name), [range(info.size)], info.version)
    return text
