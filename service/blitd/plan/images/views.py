"""Another image on the same memory: some levels, some layers, or another format."""

from dataclasses import replace

from blitd.model.choices import Transfer
from blitd.model.errors import BlitError, Code, within
from blitd.model.images.formats import Format
from blitd.model.images.geometry import CUBE_FACES, with_axis
from blitd.model.images.image import Image
from blitd.model.images.layout import Level, check_alignment
from blitd.model.images.requests import View
from blitd.plan.images.cubes import check_cube
from blitd.plan.images.descriptors import check_geometry_takes, resolve_transfer
from blitd.plan.images.meaning import with_fitting, with_meaning


def plan_view(image: Image, view: View) -> Image:
    format = _format(image, view)
    levels = _layers(image, _levels(image, view), view)
    with within("format"):
        for level in levels:
            check_alignment(level, format)
    whole_cubes = image.cube and view.layer % CUBE_FACES == levels[0].extent[2] % CUBE_FACES == 0
    viewed = replace(
        image,
        format=format,
        levels=levels,
        transfer=resolve_transfer(format, view.transfer or _inherited_transfer(image, format)),
        alpha=view.alpha or image.alpha,
        cube=whole_cubes if view.cube is None else view.cube,
    )
    if viewed.cube:
        check_cube(viewed)
    nodata = image.nodata if _has_same_codes(format, image.format) else None
    return with_meaning(with_fitting(viewed, nodata, image.axes, image.opaque), view)


def _has_same_codes(one: Format, other: Format) -> bool:
    return one.type.dtype == other.type.dtype and one.type.packed_bits == other.type.packed_bits


def _format(image: Image, view: View) -> Format:
    if view.format is None:
        return image.format if view.transfer in (None, Transfer.SRGB) else image.format.plain
    if view.format.element_size != image.format.element_size:
        detail = (
            f"{view.format} has texels of {view.format.element_size} bytes, "
            f"but the image's {image.format} has {image.format.element_size}"
        )
        raise BlitError(Code.FORMAT_MISMATCH, detail, "format")
    check_geometry_takes(image.geometry, view.format)
    return view.format


def _inherited_transfer(image: Image, format: Format) -> Transfer | None:
    """A curve that came from an sRGB order goes with it, and integers have none."""
    follows_format = image.format.is_srgb or format.is_srgb or format.is_integer
    return None if follows_format else image.transfer


def _levels(image: Image, view: View) -> tuple[Level, ...]:
    count = None if view.levels == "all" else view.levels
    return image.levels[view.level : _range_end("level", view.level, count, len(image.levels))]


def _layers(image: Image, levels: tuple[Level, ...], view: View) -> tuple[Level, ...]:
    axis = image.geometry.layer_axis
    end = _range_end("layer", view.layer, view.layers, image.extent[axis] if axis else 1)
    if axis is None:
        return levels
    return tuple(
        replace(
            level,
            offset=level.offset + view.layer * level.slice_pitch,
            extent=with_axis(level.extent, axis, end - view.layer),
        )
        for level in levels
    )


def _range_end(noun: str, first: int, count: int | None, total: int) -> int:
    if first >= total:
        detail = f"{noun} {first} does not exist; the last {noun} is {total - 1}"
        raise BlitError(Code.OUT_OF_BOUNDS, detail, noun)
    if count and first + count > total:
        detail = f"{count} {noun}s from {first} on go past the image's {total}"
        raise BlitError(Code.OUT_OF_BOUNDS, detail, f"{noun}s")
    return first + count if count else total
