"""Reads of a texture at a list of points."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.kernels.textures.sample import Sample
from blitd.model.choices import Container, SampleMode
from blitd.model.errors import invalid
from blitd.model.files.output import Output
from blitd.model.images.geometry import Geometry
from blitd.model.textures.descriptors import Texture
from blitd.model.textures.requests import PerPoint, SampleOptions, SampleQuery, SampleRequest
from blitd.plan.batches.builder import Plan
from blitd.plan.textures.points import as_table, check_columns
from blitd.plan.textures.source import texture_unit

Array = NDArray[Any]
_NO_TEXEL = 2**32 - 1


class Points(NamedTuple):
    """Each option is absent, one row for all points, or a row for each."""

    coords: Array
    lod: Array | None
    ddx: Array | None
    ddy: Array | None


def points_from_json(texture: Texture, request: SampleRequest) -> Points:
    coords = as_table(request.coords, _axes(texture, request), "coords")

    def option(field: str, rows: list[Any], columns: tuple[str, ...]) -> Array:
        if len(rows) not in (1, len(coords)):
            raise invalid(field, f"{field} has {len(rows)} entries, for {len(coords)} points")
        return as_table(rows, columns, field)

    def gradient(field: str, given: list[Any] | None) -> Array | None:
        if given is None:
            return None
        rows = [given] if given and not isinstance(given[0], list) else given
        return option(field, rows, texture.spatial_axes)

    lods = [request.lod] if isinstance(request.lod, float) else request.lod
    lod = None if lods is None else option("lod", [[value] for value in lods], ("lod",))
    return Points(coords, lod, gradient("ddx", request.ddx), gradient("ddy", request.ddy))


def points_from_array(texture: Texture, array: Array, query: SampleQuery) -> Points:
    axes = _axes(texture, query)
    count, dimensions = len(axes), len(texture.spatial_axes)
    further = {None: (), PerPoint.LOD: ("lod",)}.get(
        query.per_point, ("ddx",) * dimensions + ("ddy",) * dimensions
    )
    table = array[:, None] if array.ndim == 1 else array
    if table.ndim != 2:
        raise invalid("body", f"the array has shape {array.shape}; it needs a row for each point")
    check_columns(table.shape[1], (*axes, *further), "body")

    shared = SampleRequest(coords=[], lod=query.lod, ddx=query.ddx, ddy=query.ddy)
    points = points_from_json(texture, shared)._replace(coords=table[:, :count])
    if query.per_point and any(option is not None for option in points[1:]):
        raise invalid("per_point", "per_point takes the place of lod, ddx and ddy in the query")
    if query.per_point is PerPoint.LOD:
        return points._replace(lod=table[:, count:])
    if query.per_point is PerPoint.GRADIENTS:
        return points._replace(ddx=table[:, count:-dimensions], ddy=table[:, -dimensions:])
    return points


def plan_sampling(plan: Plan, texture: Texture, points: Points, options: SampleOptions) -> Output:
    count = len(points.coords)
    mode = _mode(texture, points, options)
    words = _indices if mode is SampleMode.FETCH else _floats
    if mode is SampleMode.FETCH:
        # Linear memory that is sampled takes the texel that each coordinate falls in.
        if options.mode is SampleMode.FETCH:
            _check_whole(points.coords, "coords")
        if points.lod is not None:
            _check_whole(points.lod, "lod")

    # An option with a row for each point follows the coordinates; the others are constants.
    table = [words(points.coords)]
    placed: list[int | bytes | None] = []
    for option in points[1:]:
        if option is not None and len(option) > 1:
            placed.append(sum(part.shape[1] for part in table))
            table.append(words(option))
        else:
            placed.append(None if option is None else words(option).tobytes())
    rows = np.ascontiguousarray(np.hstack(table) if len(table) > 1 else table[0])

    output = Output(Container.NPY, (count, 4), texture.value_dtype)
    if not count:
        return output
    unit = texture_unit(plan, texture)
    memory = plan.constant(rows), plan.output(output.size)
    sizes = count, rows.shape[1], points.coords.shape[1]
    plan.add(Sample(unit, *memory, *sizes, mode, options.component, *placed))
    return output


def _axes(texture: Texture, options: SampleOptions) -> tuple[str, ...]:
    return texture.image.geometry.axes if options.mode is SampleMode.FETCH else texture.axes


def _mode(texture: Texture, points: Points, options: SampleOptions) -> SampleMode:
    geometry, mode = texture.image.geometry, options.mode or SampleMode.SAMPLE
    if geometry is Geometry.D1_BUFFER and mode is SampleMode.SAMPLE:
        if options.mode and not texture.is_over_buffer:
            raise invalid("mode", "a 1d_buffer image is only fetched")
        mode = SampleMode.FETCH
    if mode is SampleMode.GATHER and geometry.dimensions != 2:
        raise invalid("mode", f"gather needs a 2D texture, not {geometry}")
    for field, given in (("ddx", points.ddx), ("ddy", points.ddy)):
        if given is not None and mode is not SampleMode.SAMPLE:
            raise invalid(field, f"{mode} takes no gradients")
        if given is not None and points.lod is not None:
            raise invalid(field, "the level comes from lod or from gradients, not from both")
    if mode is SampleMode.GATHER and points.lod is not None and points.lod.any():
        raise invalid("lod", "gather reads the first level; a view can make another the first")
    return mode


def _check_whole(values: Array, field: str) -> None:
    if (fractional := values[np.isfinite(values) & (values != np.floor(values))]).size:
        raise invalid(field, f"fetch takes whole numbers, not {fractional[0]}")


def _indices(values: Array) -> Array:
    values = values.astype(np.float64)
    return np.where((values >= 0) & (values < _NO_TEXEL), values, _NO_TEXEL).astype("<u4")


def _floats(values: Array) -> Array:
    """What is finite stays so, however large."""
    if values.dtype.kind == "f" and values.itemsize > 4:
        largest = float(np.finfo(np.float32).max)
        values = np.where(np.isfinite(values), values.clip(-largest, largest), values)
    return values.astype("<f4", copy=False)
