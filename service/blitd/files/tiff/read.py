"""Reads TIFF files: which pages are the image, and in what order."""

from typing import Any

from numpy.typing import NDArray

from blitd.files.reader import OpenedFile, unsupported_file
from blitd.files.tiff.directories import as_damage, open_directories
from blitd.files.tiff.imagej import imagej_axes, whole_stack
from blitd.files.tiff.masks import find_masks, masked, masked_shape
from blitd.files.tiff.ome import ome_axes
from blitd.files.tiff.page import P, Page
from blitd.files.tiff.samples import unpacked_bytes
from blitd.files.tiff.tags import Tag
from blitd.files.tiff.texels import PageReader
from blitd.model.files.file_shape import FileShape, flat_geometry
from blitd.model.images.meaning import Axis
from blitd.model.images.requests import ImportOptions

_CANON_RAW = b"II*\0\x10\0\0\0CR\x02\0"


@as_damage()
def open_tiff(data: bytes, options: ImportOptions) -> OpenedFile:
    with open_directories(data) as directories:
        every_page = directories.pages()
        pages = image_pages(data, every_page)
        masks = find_masks(directories, every_page, pages) if options.mask else {}
    reader = PageReader(pages[0], options)
    shape = masked_shape(reader.shape) if masks else reader.shape
    if options.frames == "first":
        axes: tuple[Axis, ...] = ()
        pages = pages[:1]
    else:
        stack = whole_stack(pages[0]) if len(every_page) == 1 else pages
        axes, pages = with_axes(stack, shape, pages[0].parsed.description)

    def texels(page: Page) -> NDArray[Any]:
        own = reader.texels(page)
        return masked(own, page, masks.get(page.index), shape.alpha) if masks else own

    @as_damage()
    def decode() -> list[NDArray[Any]]:
        return [texels(page) for page in pages]

    width, height, layers = shape.extent
    whole = {
        "geometry": flat_geometry(layers * len(pages)),
        "extent": (width, height, layers * len(pages)),
        "axes": axes,
        "unpacked_bytes": sum(map(unpacked_bytes, [*pages, *masks.values()])),
    }
    # Made anew, since a copy would keep labels of any length.
    return OpenedFile(FileShape(**vars(shape) | whole), decode)


def image_pages(head: bytes, pages: list[P]) -> list[P]:
    """The largest page and all like it. The rest are thumbnails, masks or a pyramid."""
    full = [page for page in pages if not (page.is_reduced or page.is_mask)]
    if head.startswith(_CANON_RAW) or (not full and len(pages[0].numbers(Tag.SUBDIRECTORIES))):
        raise unsupported_file("TIFF", "a camera's raw data")
    kind = max(full or pages, key=lambda page: page.width * page.height).kind
    return [page for page in full or pages if page.kind == kind]


def with_axes(pages: list[P], shape: FileShape, xml: str) -> tuple[tuple[Axis, ...], list[P]]:
    """`shape` is of one page."""
    by_index, bands = {page.index: page for page in pages}, shape.extent[2]
    is_listed = len(by_index) == len(pages)
    if is_listed and (found := ome_axes(xml, list(by_index), bands)):
        axes, pages = found[0], [by_index[index] for index in found[1]]
    else:
        axes = imagej_axes(pages) if bands == 1 else ()
    has_channels_twice = shape.format.components > 1 and any(it.name == "c" for it in axes)
    return () if has_channels_twice else axes, pages
