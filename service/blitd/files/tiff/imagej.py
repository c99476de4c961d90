"""What ImageJ's description says of a stack."""

import re
from collections.abc import Sequence
from math import prod

from blitd.files.tiff.directories import too_many_pages
from blitd.files.tiff.page import P, Page
from blitd.files.tiff.tags import Compression, Tag
from blitd.model.images.geometry import MAX_SIDE
from blitd.model.images.meaning import Axis, AxisName

_KEYS: dict[AxisName, str] = {"t": "frames", "z": "slices", "c": "channels"}
_LABELS = 50839


def _fields(page: Page) -> dict[str, str]:
    description = bytes(page.bytes_of(Tag.DESCRIPTION)[:4096]).decode("latin-1")
    is_imagej = description.startswith(("ImageJ=", "SCIFIO="))
    return dict(re.findall(r"(?m)^(\w+)=(\w+)", description)) if is_imagej else {}


def _count(fields: dict[str, str], key: str) -> int:
    return max(1, int(fields[key])) if re.fullmatch("[0-9]{1,9}", fields.get(key, "")) else 1


def stack_size(page: Page) -> int:
    """A large stack has a directory only for its first page, after which the others follow."""
    is_plain = page.compression == Compression.NONE and not page.is_tiled
    return _count(_fields(page), "images") if is_plain else 1


def whole_stack(page: Page) -> list[Page]:
    if stack_size(page) == 1:
        return [page]
    offsets, sizes = page.chunks()
    step = int(sizes.sum())
    # A page that was taken out of a stack may still have its description.
    if len(offsets) > 1 and offsets.min() + 2 * step > len(page.data):
        return [page]
    return stack_of(page, stack_size(page), step)


def stack_of(page: P, count: int, step: int) -> list[P]:
    if count > MAX_SIDE:
        raise too_many_pages()
    return [page, *(page.moved(index * step) for index in range(1, count))]


def imagej_axes(pages: Sequence[Page]) -> tuple[Axis, ...]:
    """Of the pages, outermost first."""
    fields = _fields(pages[0])
    order = fields.get("order", "").lower()
    order = order if sorted(order) == sorted(_KEYS) else "czt"
    axes = [Axis(name, _count(fields, key)) for name, key in _KEYS.items()]
    axes = sorted((it for it in axes if it.size > 1), key=lambda it: -order.index(it.name))
    if prod(axis.size for axis in axes) != len(pages):
        return ()
    # Each page has a label, which names a step only if there is one axis.
    metadata = pages[0].parsed.tags.valueof(_LABELS)
    labels = metadata.get("Labels") if isinstance(metadata, dict) else None
    if len(axes) == 1 and isinstance(labels, list) and len(labels) == len(pages):
        return (Axis(axes[0].name, len(pages), tuple(it.partition("\n")[0] for it in labels)),)
    return tuple(axes)
