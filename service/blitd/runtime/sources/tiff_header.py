"""Fetches a TIFF's directories as a decoder asks for them, and checks what it makes of them."""

import time

from blitd.model.errors import BlitError, Code
from blitd.model.sources.reading import MOST_TILE_BYTES, checked_shape
from blitd.model.sources.stores import ObjectInfo
from blitd.model.sources.tiff import (
    DESCRIBE,
    MOST_DIRECTORIES,
    MOST_HEADER_BYTES,
    MOST_STEPS,
    MOST_STRIPS_PER_TILE,
    WALK,
    Describe,
    Directory,
    Layout,
    Progress,
    Walk,
    too_many_directories,
    too_many_tags,
)
from blitd.runtime.sources.opened import Access

_FIRST_BYTES = 64 << 10


async def read_layout(access: Access, info: ObjectInfo, series: int) -> tuple[Layout, list[bytes]]:
    """With its codings."""
    head, directories, codings = await _walk(access, info)
    question = Describe(size=info.size, head=head, directories=directories, series=series)
    layout, codings = await access.ask(DESCRIBE, question, codings, MOST_HEADER_BYTES)
    layout.shape = checked_shape(layout.shape)
    if not _is_sound(layout, len(codings)):
        raise BlitError(Code.INVALID_FILE, "the TIFF file's pages do not make an image")
    return layout, codings


async def _walk(access: Access, info: ObjectInfo) -> tuple[str, list[Directory], list[bytes]]:
    directories: list[Directory] = []
    codings: set[bytes] = set()
    wanted, progress, coded_bytes = [(0, _FIRST_BYTES)], Progress(), 0
    seconds, began = access.limits.max_decode_seconds, time.monotonic()
    for _ in range(MOST_STEPS):
        ranges = [range(start, start + size) for start, size in wanted]
        pieces = await access.objects.read(access.path, ranges, info.version)
        question = Walk(size=info.size, starts=[it.start for it in ranges], progress=progress)
        step, found = await access.ask(WALK, question, pieces, MOST_HEADER_BYTES)
        directories += step.found
        coded_bytes += sum(map(len, set(found) - codings))
        codings.update(found)
        wanted, progress = step.wanted, step.progress
        if len(directories) + len(progress.pending) > MOST_DIRECTORIES:
            raise too_many_directories()
        if max(coded_bytes, sum(size for _, size in wanted)) > MOST_HEADER_BYTES:
            raise too_many_tags()
        if not wanted:
            return progress.head, directories, list(codings)
        if time.monotonic() > began + seconds:
            raise _too_scattered(f"{seconds:g} s (max_decode_seconds)")
    raise _too_scattered(f"{MOST_STEPS} round trips")


def _too_scattered(limit: str) -> BlitError:
    detail = f"the TIFF file's pages take over {limit} to find; save it with its directories first"
    return BlitError(Code.TOO_LARGE, detail)


def _is_sound(layout: Layout, codings: int) -> bool:
    """Whether tiles can be looked up in it, and within bounds."""
    shape = layout.shape
    return len(layout.levels) == len(shape.levels) and all(
        len(level.pages) * layout.bands == shape.layers
        and max(page.coding for page in level.pages) < codings
        and (not level.is_split or level.planes == layout.bands)
        and grid.tile_height <= MOST_STRIPS_PER_TILE * level.chunk_height
        and grid.tile_width * grid.tile_height <= level.stored_bytes <= MOST_TILE_BYTES
        and (level is own or level.is_split == own.is_split)
        for own, grid in zip(layout.levels, shape.levels, strict=True)
        for level in filter(None, (own, own.masks))
    )
