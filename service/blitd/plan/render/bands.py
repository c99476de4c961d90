"""The layers that belong to one step of an image's `c` axis."""

from math import prod

from blitd.model.errors import BlitError, Code, invalid
from blitd.model.images.geometry import Box, with_axis
from blitd.model.images.image import Image
from blitd.model.images.regions import Texels


def band_shown(image: Image, level: int, box: Box) -> int | None:
    """The step of `c` that a box lies in, if it has only one layer."""
    stack = image.geometry.stack_axis
    if box.extent[stack] > 1 or not _has_bands(image, level):
        return None
    count, run = _count_and_run(image)
    return box.origin[stack] // run % count


def band_texels(image: Image, level: int, box: Box, band: int | None) -> list[Texels]:
    """A box's texels in one band, or in all, in as few pieces as strides allow."""
    texels, stack = image.texels(level), image.geometry.stack_axis
    if band is None:
        return [texels.crop(box)]
    _check_band(image, level, band)
    count, run = _count_and_run(image)
    first, period = band * run, count * run
    total, start = texels.extent[stack], box.origin[stack]
    if run <= total // period:
        pieces = [range(at, total, period) for at in range(first, first + run)]
    else:
        pieces = [range(at, at + run) for at in range(first, total, period)]
    inside = [_clipped(it, start, start + box.extent[stack]) for it in pieces]
    if not any(inside):
        raise invalid("c", f"the box has no layer with c = {band}")
    return [_layers(texels, box, stack, it) for it in inside if it]


def _has_bands(image: Image, level: int) -> bool:
    """A volume's smaller levels mix its slices."""
    stack = image.geometry.stack_axis
    is_unmixed = image.levels[level].extent[stack] == image.extent[stack]
    return is_unmixed and any(axis.name == "c" for axis in image.axes)


def _check_band(image: Image, level: int, band: int) -> None:
    if not _has_bands(image, level):
        whose = f"level {level} of the volume" if _has_bands(image, 0) else "the image"
        raise invalid("c", f"{whose} has no c axis")
    if band >= (count := _count_and_run(image)[0]):
        detail = f"c = {band} does not exist; the last is {count - 1}"
        raise BlitError(Code.OUT_OF_BOUNDS, detail, "c")


def _count_and_run(image: Image) -> tuple[int, int]:
    """How many bands there are, and how many layers in a row belong to one."""
    at = [axis.name for axis in image.axes].index("c")
    return image.axes[at].size, prod(axis.size for axis in image.axes[at + 1 :])


def _clipped(layers: range, start: int, stop: int) -> range:
    before_start, before_stop = (len(range(layers.start, it, layers.step)) for it in (start, stop))
    return layers[before_start:before_stop]


def _layers(texels: Texels, box: Box, stack: int, layers: range) -> Texels:
    origin = with_axis(box.origin, stack, layers.start)
    cropped = texels.crop(Box(origin, with_axis(box.extent, stack, len(layers))))
    stride = texels.strides[stack] * layers.step
    return cropped._replace(strides=with_axis(texels.strides, stack, stride))
