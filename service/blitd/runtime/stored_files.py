"""Fetches whole files from stores, which then wait for their decoders as uploads do."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import accumulate, pairwise
from typing import BinaryIO, NamedTuple

from blitd.model.errors import invalid, within
from blitd.model.images.requests import ImportOptions
from blitd.model.sources.stores import ObjectInfo
from blitd.objects.objects import Objects
from blitd.objects.ranges import READ_BYTES, pieces_of
from blitd.objects.shares import all_of
from blitd.runtime.call import Call
from blitd.runtime.spool import Spool
from blitd.runtime.stores import open_store

_ROUND_BYTES = 4 * READ_BYTES
"""About so much is on its way to the spool at one time."""


class _File(NamedTuple):
    field: str
    objects: Objects
    path: str
    info: ObjectInfo


async def fetch_files(
    call: Call, wanted: Mapping[str, ImportOptions], beside: int = 0
) -> list[BinaryIO]:
    """Each is under the field that errors should name. `beside` is the bytes that were uploaded."""
    stores, searches = {}, []
    for field, options in wanted.items():
        with within(field):
            if options.store is None or options.path is None:
                missing = "store" if options.store is None else "path"
                raise invalid(missing, f"{missing} is required: store and path go together")
            if options.store not in stores:
                stores[options.store] = await open_store(call, options.store)
        searches.append(partial(_find, field, stores[options.store], options.path))
    files = await all_of(searches)
    edges = [0, *accumulate(file.info.size for file in files)]
    call.limits.check("max_file_bytes", beside + edges[-1], "the files' bytes")
    call.caller.in_flight.add(edges[-1])
    spool = call.enter_context(closing(Spool(call.caller.in_flight)))
    for pieces in _rounds(files):
        for data in await all_of([partial(_read, *piece) for piece in pieces]):
            spool.append(data)
            await spool.make_room()
    await spool.finish()
    return [spool.section(*span) for span in pairwise(edges)]


async def _find(field: str, objects: Objects, path: str) -> _File:
    with within(field):
        return _File(field, objects, path, await objects.head(path))


async def _read(file: _File, span: range) -> bytes:
    with within(file.field):
        [data] = await file.objects.read(file.path, [span], file.info.version)
    return data


def _rounds(files: list[_File]) -> Iterator[list[tuple[_File, range]]]:
    pieces, size = [], 0
    for file in files:
        for span in pieces_of(range(file.info.size)):
            pieces.append((file, span))
            if (size := size + len(span)) >= _ROUND_BYTES:
                yield pieces
                pieces, size = [], 0
    yield pieces
