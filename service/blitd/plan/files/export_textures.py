"""Lays levels and layers out in the order of a texture file, such as KTX2 or DDS."""

from dataclasses import replace
from math import lcm

from blitd.model.choices import Container
from blitd.model.fields import BoxRequest
from blitd.model.files.file_types import WRITERS, TexelOrder
from blitd.model.files.output import Output
from blitd.model.files.requests import ExportQuery
from blitd.model.files.texture_codes import format_after
from blitd.model.images.geometry import Box, Geometry, resolve_box
from blitd.model.images.image import Image
from blitd.model.images.layout import Level, lay_out_level
from blitd.model.images.requests import View
from blitd.model.textures.blocks import Blocks, extent_in_blocks
from blitd.model.textures.encoding import Effort
from blitd.plan.batches.builder import Plan
from blitd.plan.images.views import plan_view
from blitd.plan.textures.encode import check_encodable, encode


def exported_part(image: Image, box: BoxRequest) -> Image:
    """The box's layers from its level on. A box that crops them has only its own level."""
    first, spatial = image.texels(box.level), image.geometry.dimensions
    origin, extent = resolve_box(box.origin, box.extent, first.extent)
    if extent[:spatial] != first.extent[:spatial]:
        offset = first.crop(Box(origin, extent)).offset
        level = replace(image.levels[box.level], offset=offset, extent=extent)
        return replace(image, levels=(level,), cube=False)
    axis = image.geometry.layer_axis
    layer, layers = (origin[axis], extent[axis]) if axis else (0, None)
    return plan_view(image, View(level=box.level, layer=layer, layers=layers))


def export_texture(plan: Plan, image: Image, query: ExportQuery, container: Container) -> Output:
    """All of `image`, which is the `exported_part`."""
    if blocks := query.compression:
        check_encodable(image, blocks)
    stored = _lay_out(image, blocks, WRITERS[container].order)
    targets = [stored.texels(level) for level in range(len(stored.levels))]
    memory = plan.output(size := max(target.region.end for target in targets))
    first, effort = len(plan.batch.operations), query.effort or Effort.NORMAL
    for level, target in enumerate(targets):
        source, target = image.texels(level), target._replace(memory=memory)
        if blocks:
            encode(plan, source, target, blocks, effort)
        else:
            plan.copy(source.region, target.region)
    if blocks:
        plan.check_work(first, f"the work of {blocks} at the effort {effort}", "compression")
    file = _as_decoded(stored, image, blocks) if blocks else stored
    return Output(container, (size,), image=file, compression=blocks, zstd=query.zstd)


def _lay_out(image: Image, blocks: Blocks | None, order: TexelOrder) -> Image:
    """The image of the file's texels, or of its blocks."""
    format, geometry = blocks.stored_as if blocks else image.format, image.geometry
    extents = (extent_in_blocks(it.extent) if blocks else it.extent for it in image.levels)
    tight = [lay_out_level(format, geometry, extent) for extent in extents]
    if order is TexelOrder.SMALLEST_LEVEL_FIRST:
        levels = _smallest_first(tight, geometry, lcm(format.element_size, 4))
    else:
        levels = _layer_by_layer(tight, geometry)
    return Image("", format, geometry, tuple(levels), image.transfer, image.alpha, cube=image.cube)


def _as_decoded(stored: Image, source: Image, blocks: Blocks) -> Image:
    """A header counts texels, not blocks."""
    pairs = zip(stored.levels, source.levels, strict=True)
    levels = tuple(replace(level, extent=original.extent) for level, original in pairs)
    format = format_after(blocks, source.format, source.transfer)
    return replace(stored, format=format, levels=levels)


def _smallest_first(levels: list[Level], geometry: Geometry, alignment: int) -> list[Level]:
    placed, end = [], 0
    for level in reversed(levels):
        placed.append(replace(level, offset=end + -end % alignment))
        end = placed[-1].offset + level.size(geometry)
    return placed[::-1]


def _layer_by_layer(levels: list[Level], geometry: Geometry) -> list[Level]:
    if geometry.layer_axis:
        sizes = [level.slice_pitch for level in levels]
        levels = [replace(level, slice_pitch=sum(sizes)) for level in levels]
    else:
        sizes = [level.size(geometry) for level in levels]
    return [replace(level, offset=sum(sizes[:index])) for index, level in enumerate(levels)]
