"""Says what source a series of a TIFF is, and where its tiles are listed."""

from collections import defaultdict
from contextlib import suppress
from copy import copy
from math import prod

from blitd.files.reader import damaged_file
from blitd.files.tiff.directories import as_damage
from blitd.files.tiff.masks import masked_shape
from blitd.files.tiff.page import Page, too_few_chunks
from blitd.files.tiff.read import with_axes
from blitd.files.tiff.samples import sample_type
from blitd.files.tiff.source.codings import digest_of, for_tiles, page_of
from blitd.files.tiff.source.masks import masks_of, takes_a_mask
from blitd.files.tiff.source.series import mark_levels, reduced_levels, series_pages
from blitd.files.tiff.source.stacks import with_unlisted_pages
from blitd.files.tiff.tags import Compression, Photometric
from blitd.files.tiff.texels import PageReader
from blitd.model.errors import BlitError, Code
from blitd.model.images.requests import ImportOptions
from blitd.model.sources.reading import MOST_LEVELS, MOST_TILE_BYTES
from blitd.model.sources.source import SourceLevel, SourceShape
from blitd.model.sources.tiff import (
    MOST_STRIPS_PER_TILE,
    Describe,
    Directory,
    Layout,
    LevelLayout,
    PageLayout,
)

_STRIPS_BYTES = 256 << 10
"""Strips are joined, or cut, into tiles of about this size."""
_WIDEST_ROW_BYTES = 64 << 10
_CUT_WIDTH = 4096
"""Of the tiles that are cut from wider rows. At any depth, they start at a whole byte."""


class _ListedPage(Page):
    directory: Directory


@as_damage()
def describe(question: Describe, blobs: list[bytes]) -> tuple[Layout, list[bytes]]:
    pages, below = _pages(question.directories, blobs)
    steps = mark_levels(pages)
    image = series_pages(bytes.fromhex(question.head), pages, question.series)
    first = image[0]
    shape = PageReader(first, ImportOptions()).shape
    image = with_unlisted_pages(image, len(pages) == 1, question.size)
    axes, image = with_axes(image, shape, pages[0].parsed.description)
    if len({page.orientation for page in image}) > 1:
        raise _only_imported("pages that are turned in different ways")
    masks = masks_of(image, image, pages, below) if takes_a_mask(shape) else []
    shape = masked_shape(shape) if masks else shape
    bands, element, codings = shape.extent[2], shape.format.element_size, _Codings(first)
    levels = [_level(image, masks, bands, element, codings)]
    for level in reduced_levels(image, pages, below, steps)[: MOST_LEVELS - 1]:
        own_masks = masks_of(level, image, pages, below) if masks else []
        if len(own_masks) < len(masks):
            continue
        # The image can do without a level that cannot be read.
        with suppress(BlitError):
            levels.append(_level(level, own_masks, bands, element, codings))
    layout = Layout(
        shape=SourceShape(
            format=shape.format,
            layers=bands * len(image),
            levels=tuple(grid for grid, _ in levels),
            transfer=shape.transfer,
            alpha=shape.alpha,
            nodata=shape.nodata,
            axes=tuple(axis.with_valid_labels() for axis in axes),
            opaque=shape.opaque,
        ),
        orientation=first.orientation,
        byte_order="little" if first.byte_order == "<" else "big",
        bands=bands,
        levels=[layout for _, layout in levels],
    )
    return layout, list(codings.numbers)


class _Codings:
    """Numbers those that decoding needs."""

    def __init__(self, first: _ListedPage) -> None:
        self.numbers: dict[bytes, int] = {}
        self._by_digest: dict[str, int] = {}
        self.number(first)

    def number(self, page: _ListedPage) -> int:
        if (digest := page.directory.coding) not in self._by_digest:
            sample_type(page)
            if page.compression == Compression.OLD_JPEG:
                raise _only_imported("the old kind of JPEG compression")
            self._by_digest[digest] = self.numbers.setdefault(for_tiles(page), len(self.numbers))
        return self._by_digest[digest]


def _pages(
    directories: list[Directory], codings: list[bytes]
) -> tuple[list[_ListedPage], dict[int, list[_ListedPage]]]:
    """The file's chain, and what lies below each of its pages."""
    parsed = {digest_of(it): _ListedPage(it, page_of(it).parsed, 0) for it in codings}
    pages: list[_ListedPage] = []
    below: dict[int, list[_ListedPage]] = defaultdict(list)
    for directory in sorted(directories, key=lambda it: it.page):
        page = copy(parsed[directory.coding])
        page.index, page.directory = directory.page, directory
        (below[page.index] if directory.is_below else pages).append(page)
    if not pages:
        raise damaged_file("TIFF", "it has no page")
    return pages, below


def _level(
    pages: list[_ListedPage], masks: list[_ListedPage], bands: int, element: int, codings: _Codings
) -> tuple[SourceLevel, LevelLayout]:
    first = pages[0]
    # This refuses what cannot be read, before its sizes are reckoned with.
    for page in pages:
        codings.number(page)
    if len({(it.chunking, it.planes) for it in pages}) > 1:
        raise _only_imported("pages whose strips or tiles differ in size")
    is_split = bands > 1 and first.planes > 1 and first.photometric == Photometric.MIN_IS_BLACK
    texel_bytes = (1 if is_split else first.samples) * sample_type(first).itemsize
    width, height = _tile_size(first, texel_bytes, _are_raw([*pages, *masks]))
    stored = width * height * texel_bytes
    texels = width * height * element * (1 if is_split else bands)
    if (size := max(stored, texels)) > MOST_TILE_BYTES:
        detail = (
            f"a {width}×{height} strip or tile of the TIFF file takes {size} bytes, and a source's "
            f"take at most {MOST_TILE_BYTES}; save it in smaller tiles, or import it"
        )
        raise BlitError(Code.TOO_LARGE, detail)
    layout = _level_layout(pages, codings, is_split, stored)
    layout.masks = _level_layout(masks, codings, False, width * height) if masks else None
    return SourceLevel(first.width, first.height, width, height), layout


def _level_layout(
    pages: list[_ListedPage], codings: _Codings, is_split: bool, stored: int
) -> LevelLayout:
    first = pages[0]
    return LevelLayout(
        pages=[_page_layout(page, codings.number(page)) for page in pages],
        planes=first.planes,
        is_split=is_split,
        is_tiled=first.is_tiled,
        chunk_height=first.chunk_height,
        raw_bits=first.bits * first.samples // first.planes if _are_raw(pages) else None,
        stored_bytes=stored,
    )


def _are_raw(pages: list[_ListedPage]) -> bool:
    return all(it.compression == Compression.NONE and not it.is_subsampled for it in pages)


def _tile_size(page: Page, texel_bytes: int, is_raw: bool) -> tuple[int, int]:
    if page.is_tiled:
        return page.chunk_width, page.chunk_height
    is_wide = is_raw and page.plain_bytes(1) > _WIDEST_ROW_BYTES
    width = min(page.width, _CUT_WIDTH) if is_wide else page.width
    rows = min(_STRIPS_BYTES // (width * texel_bytes), MOST_STRIPS_PER_TILE * page.chunk_height)
    step = 1 if is_raw else page.chunk_height
    return width, min(max(step, rows // step * step), page.height)


def _page_layout(page: _ListedPage, coding: int) -> PageLayout:
    offsets, sizes, count = page.directory.offsets, page.directory.sizes, prod(page.grid)
    # Simple writers leave out the sizes where they follow from the rest.
    sizes = sizes if sizes and sizes.length else None
    needs_sizes = sizes or (count > 1 and page.compression != Compression.NONE)
    tables = [offsets, sizes] if needs_sizes else [offsets]
    if (listed := min(it.length if it else 0 for it in tables)) < count or offsets is None:
        raise too_few_chunks(count, listed)
    return PageLayout(coding, offsets, sizes, page.shift)


def _only_imported(what: str) -> BlitError:
    detail = f"the TIFF file has {what}, so it can be imported but cannot be a source"
    return BlitError(Code.UNSUPPORTED_FILE, detail)
