"""Stacks that have a directory only for their first page, after which the others follow."""

import json
from contextlib import suppress
from math import prod

from blitd.files.tiff.imagej import stack_of, stack_size
from blitd.files.tiff.page import P, Page
from blitd.files.tiff.tags import Compression


def with_unlisted_pages(image: list[P], is_only_page: bool, file_size: int) -> list[P]:
    pages = []
    for page in image:
        count = max(_truncated_size(page), stack_size(page) if is_only_page else 1)
        pages += _stack(page, count, file_size) if count > 1 else [page]
    return pages


def _stack(page: P, count: int, file_size: int) -> list[P]:
    chunks = prod(page.grid)
    step = page.planes * page.plain_bytes(page.height)
    step = chunks * page.plain_bytes(page.chunk_height) if page.is_tiled else step
    # A page that was taken out of a stack may still have its description.
    return [page] if chunks > 1 and 2 * step > file_size else stack_of(page, count, step)


def _truncated_size(page: Page) -> int:
    """tifffile describes the whole array in JSON."""
    text = page.parsed.description
    if page.compression == Compression.NONE and '"truncated"' in text:
        with suppress(ValueError, TypeError, KeyError, OverflowError):
            if (fields := json.loads(text))["truncated"]:
                samples = int(prod(map(float, fields["shape"])))
                return samples // (page.width * page.height * page.samples)
    return 1
