"""Checks an image's descriptor and lays it out."""

from dataclasses import replace
from itertools import pairwise

from blitd.model.choices import Transfer
from blitd.model.errors import BlitError, Code, invalid, within
from blitd.model.images.formats import Format
from blitd.model.images.geometry import CUBE_FACES, Geometry, Triple, triple
from blitd.model.images.image import Buffer, Image
from blitd.model.images.layout import Level, check_alignment, lay_out_level
from blitd.model.images.requests import ImageMemory, ImageShape, Placement
from blitd.plan.images.cubes import check_cube, check_cube_geometry
from blitd.plan.images.meaning import with_meaning


def plan_image(shape: ImageShape, memory: str, placed: ImageMemory | None = None) -> Image:
    placed = placed or ImageMemory()
    shape = _with_cube_defaults(shape) if shape.cube else shape
    geometry = shape.geometry or _infer_geometry(shape)
    if shape.cube:
        check_cube_geometry(geometry)
    check_geometry_takes(geometry, shape.format)
    extent = _extent(shape, geometry)
    count = _level_count(shape, geometry, extent, placed)
    extents = [geometry.level_extent(extent, level) for level in range(count)]
    with within("memory"):
        levels = _lay_out(shape.format, geometry, extents, placed)
    transfer = resolve_transfer(shape.format, shape.transfer)
    image = Image(
        memory, shape.format, geometry, levels, transfer, shape.alpha, shape.access, cube=shape.cube
    )
    if image.cube:
        check_cube(image)
    return with_meaning(image, shape)


def plan_image_over(shape: ImageShape, placed: ImageMemory, buffer: Buffer) -> Image:
    image = plan_image(shape, buffer.memory, placed)
    for level in range(len(image.levels)):
        buffer.check_fits(image.texels(level).region, "memory")
    return replace(image, buffer=placed.buffer)


def check_geometry_takes(geometry: Geometry, format: Format) -> None:
    if geometry.is_depth != format.is_depth:
        detail = (
            f"a {geometry} image cannot be {format}: the depth orders go only with the "
            "geometries 2d_depth and 2d_array_depth"
        )
        raise BlitError(Code.FORMAT_UNSUPPORTED, detail, "format")


def resolve_transfer(format: Format, given: Transfer | None) -> Transfer:
    if format.is_srgb and given not in (None, Transfer.SRGB):
        raise invalid("transfer", f"{format} is always srgb; for {given}, use {format.plain}")
    if (format.is_integer or format.is_depth) and given not in (None, Transfer.DATA):
        raise invalid("transfer", f"{format} holds plain numbers, so its transfer is data")
    return Transfer.SRGB if format.is_srgb else given or Transfer.DATA


def _with_cube_defaults(shape: ImageShape) -> ImageShape:
    sizes = {
        "height": shape.height or shape.width,
        "depth": None if shape.depth == 1 else shape.depth,
        "layers": shape.layers or CUBE_FACES,
    }
    return shape.model_copy(update=sizes)


def _infer_geometry(shape: ImageShape) -> Geometry:
    if shape.format.is_depth:
        return Geometry.D2_ARRAY_DEPTH if shape.layers else Geometry.D2_DEPTH
    if shape.depth:
        return Geometry.D3
    if shape.height:
        return Geometry.D2_ARRAY if shape.layers else Geometry.D2
    return Geometry.D1_ARRAY if shape.layers else Geometry.D1


def _extent(shape: ImageShape, geometry: Geometry) -> Triple:
    for field in ("height", "depth", "layers"):
        if field not in geometry.axes and (size := getattr(shape, field)) not in (None, 1):
            raise invalid(field, f"a {geometry} image has no {field}, but {size} was given")
    sizes = [1, 1, 1]
    for axis, (field, limit) in enumerate(zip(geometry.axes, geometry.max_extent, strict=False)):
        if (size := getattr(shape, field)) is None:
            raise invalid(field, f"a {geometry} image needs its {field}")
        if size > limit:
            detail = f"{field} is {size}; the limit for a {geometry} image is {limit}"
            raise BlitError(Code.SIZE_UNSUPPORTED, detail, field)
        sizes[axis] = size
    return triple(sizes)


def _level_count(shape: ImageShape, geometry: Geometry, extent: Triple, placed: ImageMemory) -> int:
    most = geometry.max_levels(extent)
    listed = len(placed.levels or ())
    count = most if shape.levels == "all" else shape.levels or listed or 1
    if count > most:
        raise invalid("levels", f"levels is {count}, but this {geometry} image has at most {most}")
    if listed and listed != count:
        raise invalid("memory.levels", f"the image has {count} levels, but {listed} are placed")
    return count


def _lay_out(
    format: Format, geometry: Geometry, extents: list[Triple], placed: ImageMemory
) -> tuple[Level, ...]:
    def place(extent: Triple, at: Placement) -> Level:
        level = lay_out_level(format, geometry, extent, at.offset, at.row_pitch, at.slice_pitch)
        check_alignment(level, format)
        return level

    if placed.levels is None:
        levels = [place(extents[0], placed)]
        for extent in extents[1:]:
            offset = levels[-1].offset + levels[-1].size(geometry)
            levels.append(lay_out_level(format, geometry, extent, offset))
        return tuple(levels)

    if placed.offset or placed.row_pitch or placed.slice_pitch:
        raise invalid("levels", "with `levels`, each level gives its own offset and pitches")
    levels = []
    for index, (extent, at) in enumerate(zip(extents, placed.levels, strict=True)):
        with within(f"levels.{index}"):
            levels.append(place(extent, at))
    regions = sorted(level.texels("", format, geometry).region for level in levels)
    for lower, upper in pairwise(regions):
        if lower.may_overlap(upper):
            detail = f"a level starts at {upper.offset}, inside one that ends at {lower.end}"
            raise invalid("levels", detail)
    return tuple(levels)
