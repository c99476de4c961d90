"""Checks an image's `nodata`, `axes` and `opaque`, and says what other images keep of them."""

import math
from dataclasses import replace
from typing import Any

from blitd.model.choices import Transfer
from blitd.model.errors import BlitError, invalid
from blitd.model.images.formats import Format
from blitd.model.images.image import Image
from blitd.model.images.meaning import Axis, Meaning


def with_meaning(image: Image, meaning: Meaning) -> Image:
    """What was left out stays, and a null clears."""
    if not (given := meaning.model_fields_set & Meaning.model_fields.keys()):
        return image
    axes = tuple(it.axis for it in meaning.axes or ())
    if (nodata := meaning.nodata) is not None and not image.format.can_store(nodata):
        least, greatest = image.format.code_range()
        codes = f"its stored values are the whole numbers from {least} to {greatest}"
        raise invalid("nodata", f"no texel of {image.format} is {nodata:.10g}: {codes}")
    if error := _misfit(axes, image):
        raise error
    values: dict[str, Any] = {"nodata": nodata, "axes": axes, "opaque": bool(meaning.opaque)}
    return replace(image, **{name: values[name] for name in given})


def with_fitting(image: Image, nodata: float | None, axes: tuple[Axis, ...], opaque: bool) -> Image:
    """A file or another image passes these on only where they still hold."""
    if nodata is not None and not image.format.can_store(nodata):
        nodata = None
    return replace(image, nodata=nodata, axes=() if _misfit(axes, image) else axes, opaque=opaque)


def as_converted(image: Image, source: Image) -> Image:
    """For an image that has the texels of `source`, converted as an import or an export does."""
    return with_fitting(image, _converted_nodata(source, image), source.axes, source.opaque)


def _misfit(axes: tuple[Axis, ...], image: Image) -> BlitError | None:
    names = [axis.name for axis in axes]
    for index, axis in enumerate(axes):
        if axis.name in names[:index]:
            return invalid(f"axes.{index}.name", f"there is already an axis {axis.name}")
        if axis.labels is not None and len(axis.labels) != axis.size:
            detail = f"the axis {axis.name} has {axis.size} steps, but {len(axis.labels)} labels"
            return invalid(f"axes.{index}.labels", detail)
    size, count = math.prod(axis.size for axis in axes), image.extent[image.geometry.stack_axis]
    if axes and size != count:
        what = "depth" if image.geometry.dimensions == 3 else "number of layers"
        return invalid("axes", f"the axes' sizes multiply to {size}, but the {what} is {count}")
    if "c" in names and (components := image.format.components) > 1:
        detail = f"a c axis needs a format of one component, but {image.format} has {components}"
        return invalid("axes", detail)
    return None


def _converted_nodata(src: Image, dst: Image) -> float | None:
    """None unless all the colour channels of a missing texel come to one value."""
    if src.nodata is None or (src.format is dst.format and src.transfer is dst.transfer):
        return src.nodata
    if src.nodata and {src.transfer, dst.transfer} == {Transfer.SRGB, Transfer.LINEAR}:
        return None
    values = set()
    for channel in dst.format.order.stores.replace("a", "") or "a":
        if src.format.order.reads["rgba".index(channel)] in "01":
            return None
        values.add(_converted(src.nodata, src.format, dst.format, channel))
    return values.pop() if len(values) == 1 else None


def _converted(value: float, src: Format, dst: Format, channel: str) -> float:
    if src.is_integer or dst.is_integer or src.type is dst.type:
        return value
    if src.is_normalized:
        value = max(value / src.greatest_code(channel), -1)
    return round(value * dst.greatest_code(channel), 0) if dst.is_normalized else value
