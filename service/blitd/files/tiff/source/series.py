"""Which of a TIFF's pages are one image, and which are the levels of its pyramid."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence

from blitd.files.reader import damaged_file
from blitd.files.tiff.ome import ome_series
from blitd.files.tiff.page import P, Page
from blitd.files.tiff.read import image_pages
from blitd.files.tiff.tags import Photometric, Tag
from blitd.files.tiff.texels import PageReader
from blitd.model.images.requests import ImportOptions
from blitd.model.sources.reading import no_such_series

_COLORS = {Photometric.RGB, Photometric.YCBCR}
_OWNERS = 8
"""A level may come so many pages after the last one that it could belong to."""
_FACTORS = (2, 3, 4)
_OF_A_SLIDE = re.compile(r"(?im)(^\s*|<ImageType>)(label|macro|thumbnail)\b|<ImageType>Overview")


def mark_levels(pages: Sequence[Page]) -> set[int]:
    """Marks as reduced the levels that the file does not. Gives the indices of those that their
    sizes show to be levels."""
    first = pages[0]
    if first.parsed.description.startswith("Aperio"):
        # It marks none of its levels as reduced, and marks its label and its macro so.
        for page in pages[1:]:
            page.is_reduced = page.is_tiled and page.width < first.width and not _is_aside(page)
        return set()
    steps = _steps(pages)
    for page in steps:
        page.is_reduced = True
    return {page.index for page in steps}


def _steps(pages: Sequence[Page]) -> list[Page]:
    """The pages that are a half, a third or a quarter of the level before, from the largest on."""
    full = last = max(pages, key=lambda it: it.width * it.height)
    layers = sum(page.kind == full.kind for page in pages)
    smaller = [it for it in pages[full.index :] if _reduces(it, full) and not _is_aside(it)]
    # Strips are levels only after the last tiled one. Before that, they are a thumbnail.
    last_tiled = max((it.index for it in smaller if it.is_tiled >= full.is_tiled), default=0)
    smaller = [it for it in smaller if it.is_tiled >= full.is_tiled or it.index > last_tiled]
    head = pages[0].parsed
    if (
        head.is_ome
        or head.is_shaped
        or Tag.SUBDIRECTORIES in full.parsed.tags
        or any(it.is_reduced and it.is_tiled >= full.is_tiled for it in smaller)
    ):
        # The file says what its pages are, so the others are images of their own.
        smaller = [it for it in smaller if it.is_reduced]
    by_size, steps = defaultdict(list), []
    for page in smaller:
        by_size[_size(page)].append(page)
    for level in by_size.values():
        page = level[0]
        if len(level) == layers and _is_step(page, last):
            steps += level
            last = page
        elif page.is_reduced and page.is_tiled:
            last = page
    return steps


def _is_step(page: Page, last: Page) -> bool:
    sides = list(zip(_size(page), _size(last), strict=True))
    return any(all(abs(side * it - whole) < it for side, whole in sides) for it in _FACTORS)


def _is_aside(page: Page) -> bool:
    """Whether it is named as one of the other pictures of a slide."""
    return bool(_OF_A_SLIDE.search(page.parsed.description))


def series_pages(head: bytes, pages: list[P], series: int) -> list[P]:
    """An image of the OME-XML. Without that, an import's pages come first, and then each other
    kind of page in its turn."""

    def bands_of(index: int) -> int:
        return PageReader(pages[index], ImportOptions()).shape.extent[2]

    if (
        listed := ome_series(pages[0].parsed.description, series, len(pages), bands_of)
    ) is not None:
        if len({pages[index].kind for index in listed}) == 1:
            return [pages[index] for index in listed]
        if series:
            raise damaged_file("TIFF", f"its pages are not those of series {series} of its OME-XML")
    first = image_pages(head, pages)
    others = defaultdict(list)
    for page in pages:
        if not (page.is_reduced or page.is_mask or page.kind == first[0].kind):
            others[page.kind].append(page)
    if series > len(others):
        raise no_such_series(series, 1 + len(others))
    return [first, *others.values()][series]


def reduced_levels(
    image: list[P], pages: list[P], below: dict[int, list[P]], steps: set[int]
) -> list[list[P]]:
    """The largest comes first, and each has a page for each of the image's, in the same order.

    A level's pages lie below the image's, or follow them in the same order.
    """
    in_file = sorted({page.index for page in image})
    by_size: dict[tuple[int, int], list[P]] = defaultdict(list)
    for index in in_file:
        smaller = {_size(it): it for it in below.get(index, ()) if _reduces(it, pages[index])}
        for size, page in smaller.items():
            by_size[size].append(page)
    if not by_size:
        for page in _following(set(in_file), pages, steps):
            by_size[_size(page)].append(page)
    levels = [image]
    for (width, height), found in sorted(by_size.items(), key=lambda it: it[0], reverse=True):
        last = levels[-1][0]
        if (
            len(found) == len(image) == len(in_file)
            and width <= last.width
            and height <= last.height
        ):
            by_index = dict(zip(in_file, found, strict=True))
            levels.append([by_index[page.index] for page in image])
    return levels[1:]


def _following(image: set[int], pages: list[P], steps: set[int]) -> list[P]:
    """Each belongs to the last page that it fits. Among tiles, strips are thumbnails or labels,
    unless they are `steps`."""
    owners: deque[P] = deque(maxlen=_OWNERS)
    found = []
    for page in pages:
        if page.is_reduced and not _is_aside(page):
            fits_tiles = page.is_tiled or page.index in steps
            fitting = [it for it in owners if _reduces(page, it) and fits_tiles >= it.is_tiled]
            if fitting and max(fitting, key=lambda it: it.is_tiled).index in image:
                found.append(page)
        elif not (page.is_reduced or page.is_mask):
            owners.appendleft(page)
    return found


def _reduces(page: Page, full: Page) -> bool:
    """Whether it has the same samples, and the same proportions but for rounding."""
    spaces = {page.photometric, full.photometric}
    samples = {(it.samples, it.bits, it.sample_format) for it in (page, full)}
    is_alike = len(samples) == 1 and (len(spaces) == 1 or spaces == _COLORS) and not page.is_mask
    skew = abs(page.width * full.height - page.height * full.width)
    return is_alike and _size(page) < _size(full) and skew <= 2 * (full.width + full.height)


def _size(page: Page) -> tuple[int, int]:
    return page.width, page.height
