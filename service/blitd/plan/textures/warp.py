"""The `warp` command."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from blitd.kernels.blits.conversion import Conversion, Step
from blitd.kernels.textures.warp import Warp
from blitd.model.batches.requests import ImageSide
from blitd.model.blits.options import ColorOptions
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Filter, Transfer, Units
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.images.geometry import Geometry
from blitd.model.images.regions import Texels
from blitd.model.textures.descriptors import Texture
from blitd.model.textures.requests import WarpCommand
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.conversion import needs_scale, plan_conversion
from blitd.plan.images.selection import Selection
from blitd.plan.textures.descriptors import resolve_texture
from blitd.plan.textures.source import as_images, texture_unit


def plan_warp(plan: Plan, scope: Scope, command: WarpCommand) -> None:
    texture = resolve_texture(scope, command.texture, "texture")
    dst = scope.select(command.dst, "dst")
    if texture.image.geometry is Geometry.D1_BUFFER:
        raise invalid("texture", "linear memory is only fetched, so it cannot be warped")
    coordinates = _map(plan, scope, command.map, dst.texels) if command.map is not None else None
    matrix = _full_matrix(command, texture, coordinates)
    if coordinates is None and (axis := dst.image.geometry.layer_axis):
        # The kernel gives centres, but a layer's coordinate is its whole number.
        matrix[:, -1] -= matrix[:, axis] / 2
    conversion, decodes = _conversion(texture, dst, command)
    normalized = texture.cube or command.units is Units.NORMALIZED
    sampler = replace(texture.sampler, normalized=normalized)
    unit = texture_unit(plan, replace(texture, sampler=sampler, srgb=decodes), dst.texels.region)
    plan.add(Warp(unit, dst.texels, coordinates, tuple(map(tuple, matrix.tolist())), conversion))


def _map(plan: Plan, scope: Scope, side: str | ImageSide, dst: Texels) -> Texels:
    texels = scope.read(ImageSide(image=side) if isinstance(side, str) else side, "map").texels
    if texels.extent != dst.extent:
        detail = f"the map's extent is {list(texels.extent)}, but dst's is {list(dst.extent)}"
        raise invalid("map", detail)
    return plan.read_texels_first([texels], dst.region, "map")[0]


def _full_matrix(command: WarpCommand, texture: Texture, map: Texels | None) -> NDArray[np.float64]:
    """Three coordinates and a divisor or a cube's index, from four inputs and a 1."""
    count = len(texture.axes)
    if command.matrix is not None:
        given = command.matrix
    elif map is None:
        raise invalid("matrix", "a warp needs a matrix, a map, or both")
    elif set(map.format.order.reads[:count]) <= set("rgba"):
        given = np.eye(count, count + 1).tolist()
    else:
        detail = f"the texture takes {count} coordinates, which a {map.format} map does not hold"
        raise BlitError(Code.FORMAT_MISMATCH, detail, "map")

    if texture.cube and len(given) != count:
        detail = (
            f"the matrix has {len(given)} rows; it needs one each for {', '.join(texture.axes)}"
        )
        raise invalid("matrix", detail)
    if len(given) not in (count, count + 1):
        detail = (
            f"the matrix has {len(given)} rows; it needs {count}, and may have one to divide by"
        )
        raise invalid("matrix", detail)
    lengths = {len(row) for row in given}
    if len(lengths) > 1 or not lengths <= ({2, 3, 4, 5} if map else {3, 4}):
        inputs = "1 to 4 channels of the map" if map else "x, y and perhaps z"
        raise invalid("matrix", f"each row needs a number for {inputs}, and a constant")
    matrix, full = np.array(given), np.zeros((4, 5))
    full[3, 4] = 0 if texture.cube else 1
    for index, row in enumerate(matrix):
        full[index if index < count else 3] = [*row[:-1], *[0] * (5 - len(row)), row[-1]]
    return full


def _conversion(texture: Texture, dst: Selection, options: ColorOptions) -> tuple[Conversion, bool]:
    """The steps after sampling, and whether the sampler decodes before them."""
    source, target = as_images(texture, dst.image)
    ours, theirs = source.format, target.format
    if needs_scale(ours, theirs) and options.scale is None:
        detail = (
            f"a warp cannot take {ours} to {theirs}: only one is normalized. "
            "Give a scale, or see read_mode"
        )
        raise BlitError(Code.FORMAT_MISMATCH, detail, "dst.image")
    decodes = source.transfer is Transfer.SRGB and target.transfer is not Transfer.DATA
    sampled = replace(source, transfer=Transfer.LINEAR) if decodes else source
    as_blit = BlitOptions(**{name: getattr(options, name) for name in ColorOptions.model_fields})
    conversion = plan_conversion(sampled, target, as_blit, Filter.NEAREST)
    if conversion.steps == Step.MOVE:
        # What comes from a sampler is a value, not bytes.
        conversion = conversion._replace(
            steps=Step.INTEGERS if texture.reads_integers else Step.NONE
        )
    return conversion, decodes
