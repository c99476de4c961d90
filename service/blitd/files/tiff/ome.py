"""The axes in an OME-TIFF's XML, read and written. Other files that it names are left alone."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from math import prod
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring

import numpy as np
from pydantic import TypeAdapter

from blitd.model.errors import BlitError, Code
from blitd.model.images.geometry import MAX_SIDE
from blitd.model.images.image import Image
from blitd.model.images.meaning import Axis, AxisName
from blitd.model.sources.reading import no_such_series

_SCHEMA = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
_OUR_NAMESPACE = "blitd/axes"
"""Of an annotation with what OME cannot say: axes of one step, and the labels of `t` and `z`."""
_AXES = TypeAdapter(tuple[Axis, ...])
_MOST_MARKUP = 8 * MAX_SIDE
"""A parsed element takes far more memory than its text, and a plane needs only a few."""
_NAMES: dict[str, AxisName] = {"T": "t", "Z": "z", "C": "c"}
_MISTAKES = (ParseError, LookupError, OverflowError, TypeError, ValueError)

Place = tuple[int, ...]
"""Of a plane, with a step for each axis."""


def ome_description(image: Image) -> str:
    format, (width, height, pages) = image.format, image.extent
    axes = {axis.name.upper(): axis for axis in image.axes}
    sizes = {name: axes[name].size if name in axes else 1 for name in _NAMES}
    order = [*reversed(axes), *(name for name in "CZT" if name not in axes)]
    type = np.dtype(format.type.dtype).name
    root = Element("OME", xmlns=_SCHEMA, Creator="blitd")
    described = SubElement(root, "Image", ID="Image:0")
    pixels = SubElement(described, "Pixels", ID="Pixels:0", DimensionOrder="XY" + "".join(order))
    pixels.set("Type", "float" if type.startswith("float") else type)
    for name, size in (sizes | {"X": width, "Y": height}).items():
        pixels.set(f"Size{name}", str(size * format.components if name == "C" else size))
    for index in range(sizes["C"]):
        channel = SubElement(pixels, "Channel", ID=f"Channel:0:{index}")
        channel.set("SamplesPerPixel", str(format.components))
        if "C" in axes and (labels := axes["C"].labels):
            channel.set("Name", labels[index])
    SubElement(pixels, "TiffData", IFD="0", PlaneCount=str(pages))
    SubElement(described, "AnnotationRef", ID="Annotation:0")
    ours = SubElement(SubElement(root, "StructuredAnnotations"), "CommentAnnotation")
    ours.attrib |= {"ID": "Annotation:0", "Namespace": _OUR_NAMESPACE}
    SubElement(ours, "Value").text = json.dumps(_AXES.dump_python(image.axes, mode="json"))
    return '<?xml version="1.0" encoding="UTF-8"?>' + tostring(root).decode()


def ome_axes(xml: str, pages: list[int], bands: int) -> tuple[tuple[Axis, ...], list[int]] | None:
    """The axes of the pages with these numbers, and the pages in their order.

    Each page is `bands` layers. XML that does not describe just these pages counts for nothing.
    """
    if (root := _parsed(xml)) is None:
        return None
    with suppress(*_MISTAKES):
        for pixels in root.iterfind("{*}Image/{*}Pixels"):
            if found := _axes_of(pixels, root.get("UUID"), pages, bands):
                return _ours(root, found[0]), found[1]
    return None


def ome_series(
    xml: str, series: int, pages: int, bands_of: Callable[[int], int]
) -> list[int] | None:
    """The numbers of one image's pages, among so many. None if the XML describes no image."""
    if (root := _parsed(xml)) is None:
        return None
    if root.find("{*}BinaryOnly") is not None:
        raise _of_several_files()
    if not (images := root.findall("{*}Image/{*}Pixels")):
        return None
    if series >= len(images):
        raise no_such_series(series, len(images))
    pixels, uuid = images[series], root.get("UUID")
    # Unless it says which file it is, a file cannot tell its own planes from another's.
    named = pixels.iterfind("{*}TiffData/{*}UUID") if uuid else root.iterfind(".//{*}UUID")
    files = {(it.text or it.get("FileName", "")).strip() for it in named}
    if len((files | {uuid}) - {None}) > 1:
        raise _of_several_files()
    if (block := pixels.find("{*}TiffData")) is None and series:
        return []
    with suppress(*_MISTAKES):
        if sizes := _sizes(pixels, bands_of(0 if block is None else int(block.get("IFD", 0)))):
            planes = _planes(pixels, uuid, sizes, list(range(pages)))
            return sorted({page for _, page in planes if page >= 0})
    return []


def _of_several_files() -> BlitError:
    detail = (
        "the OME-TIFF is one of a set of files, but a source is one file; convert the set to a "
        "single OME-TIFF or an OME-Zarr, or import this file's own planes"
    )
    return BlitError(Code.UNSUPPORTED_FILE, detail)


def _parsed(xml: str) -> Element | None:
    if "OME>" in xml and "<!DOCTYPE" not in xml and xml.count("<") <= _MOST_MARKUP:
        with suppress(*_MISTAKES):
            return fromstring(xml)
    return None


def _sizes(pixels: Element, bands: int) -> dict[str, int] | None:
    """In pages, outermost first."""
    order = pixels.attrib["DimensionOrder"][:1:-1]
    if sorted(order) != sorted(_NAMES):
        return None
    sizes = {name: int(pixels.attrib[f"Size{name}"]) for name in order}
    channels = pixels.findall("{*}Channel")
    samples = int(channels[0].get("SamplesPerPixel", 1)) if channels else 1
    sizes["C"] = max(1, sizes["C"] // max(samples, bands))
    return sizes


def _axes_of(
    pixels: Element, uuid: str | None, pages: list[int], bands: int
) -> tuple[tuple[Axis, ...], list[int]] | None:
    if (sizes := _sizes(pixels, bands)) is None:
        return None
    order, planes = list(sizes), dict(_planes(pixels, uuid, sizes, pages))
    if sorted(planes.values()) != pages:
        return None
    # One file of several may hold only some steps of an axis.
    steps = [sorted(set(column)) for column in zip(*planes, strict=True)]
    if prod(map(len, steps)) != len(pages):
        return None
    names = [channel.get("Name", "") for channel in pixels.findall("{*}Channel")]
    axes = []
    for name, taken in zip(order, steps, strict=True):
        is_named = name == "C" and bands == 1 and len(names) == sizes["C"] and any(names)
        labels = tuple(names[step] for step in taken) if is_named else None
        axes.append(Axis(_NAMES[name], len(taken), labels))
    if bands > 1:
        # A page's bands lie side by side, so `c` must be innermost.
        channel = axes.pop(at := order.index("C"))
        if channel.size > 1 and any(axis.size > 1 for axis in axes[at:]):
            return None
        axes.append(Axis("c", channel.size * bands))
    return tuple(it for it in axes if it.size > 1), [planes[place] for place in product(*steps)]


def _planes(
    pixels: Element, uuid: str | None, sizes: dict[str, int], pages: list[int]
) -> Iterator[tuple[Place, int]]:
    """Each with its page. It stops at one more than there are pages."""
    shape, left = tuple(sizes.values()), len(pages) + 1
    for block in pixels.findall("{*}TiffData") or [Element("TiffData")]:
        if uuid and block.findtext("{*}UUID", uuid).strip() != uuid:
            continue
        first = np.ravel_multi_index([int(block.get(f"First{it}", 0)) for it in sizes], shape)
        count = block.get("PlaneCount", block.get("NumPlanes", 1 if "IFD" in block.attrib else 0))
        page = int(block.get("IFD", 0))
        # An acquisition that was stopped leaves fewer pages than it meant to.
        count = min(int(count) or len(pages), prod(shape) - int(first), pages[-1] + 1 - page, left)
        for index in range(count):
            yield tuple(map(int, np.unravel_index(first + index, shape))), page + index
            left -= 1


def _ours(root: Element, axes: tuple[Axis, ...]) -> tuple[Axis, ...]:
    """Unless another program has changed the image and kept the annotation."""
    value = root.findtext(f".//{{*}}CommentAnnotation[@Namespace='{_OUR_NAMESPACE}']/{{*}}Value")
    ours = _AXES.validate_json(value) if value else ()
    sizes = [(axis.name, axis.size) for axis in ours if axis.size != 1]
    is_alike = sizes == [(axis.name, axis.size) for axis in axes]
    return ours if is_alike and len({axis.name for axis in ours}) == len(ours) else axes
