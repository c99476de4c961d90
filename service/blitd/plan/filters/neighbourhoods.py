"""The commands `convolve` and `rank`."""

from dataclasses import dataclass
from math import ceil, prod
from typing import TypeVar

import numpy as np

from blitd.kernels.filters.neighbourhood import Neighbourhood
from blitd.kernels.filters.passes import Reduction, Sides, partials
from blitd.kernels.filters.window import Line, Window
from blitd.model.errors import invalid
from blitd.model.filters.requests import (
    LARGEST_MEDIAN,
    SIGMAS_REACHED,
    ConvolveCommand,
    RankCommand,
    RankMode,
)
from blitd.model.images.geometry import Geometry, triple, with_axis
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.filters.sides import check_extent, conversion_for, select_sides
from blitd.plan.images.selection import Selection

T = TypeVar("T")

# What lies between passes is made a band at a time, small enough to stay in a GPU's cache.
_BAND_BYTES = 32 << 20


@dataclass
class _WeightCount:
    """Of a whole batch. One number in a request may stand for thousands of them."""

    so_far: int = 0


def plan_convolve(plan: Plan, scope: Scope, command: ConvolveCommand) -> None:
    src, dst = select_sides(plan, scope, command)
    window = _weighted_window(command, src.image.geometry)
    count = plan.shared.setdefault(_WeightCount, _WeightCount())
    count.so_far += len(window.rows) + sum(map(len, window.lines))
    plan.limits.check("max_weights", count.so_far, "the batch's weights")
    _filter(plan, src, dst, command, window)


def plan_rank(plan: Plan, scope: Scope, command: RankCommand) -> None:
    src, dst = select_sides(plan, scope, command)
    geometry = src.image.geometry
    sizes = triple(_for_each_axis(_listed(command.size, geometry), 1, geometry, "size"))
    if command.mode is RankMode.MEDIAN and max(sizes) > LARGEST_MEDIAN:
        raise invalid("size", f"a median's size is at most {LARGEST_MEDIAN}, not {max(sizes)}")
    # One texel has only one rank, and the networks for a median need three.
    reduction = Reduction[command.mode.name] if prod(sizes) > 1 else Reduction.MAX
    _filter(plan, src, dst, command, Window(reduction, sizes))


def _weighted_window(command: ConvolveCommand, geometry: Geometry) -> Window:
    forms = ("kernel", "separable", "sigma")
    given = [form for form in forms if getattr(command, form) is not None]
    if len(given) != 1:
        detail = "convolve takes exactly one of kernel, separable and sigma"
        raise invalid((given or forms)[-1], f"{detail}, not {' and '.join(given) or 'none'}")
    if command.kernel:
        if (rows := len(command.kernel)) > 1 and geometry.dimensions == 1:
            raise invalid("kernel", f"a kernel for a {geometry} image has one row, not {rows}")
        return Window.of_rows(command.kernel)
    if command.separable:
        lines = _for_each_axis(command.separable, [1.0], geometry, "separable")
        return Window.of_lines(list(map(tuple, lines)))
    assert command.sigma is not None
    sigmas = _for_each_axis(_listed(command.sigma, geometry), 0.0, geometry, "sigma")
    return Window.of_lines(list(map(_gaussian, sigmas)))


def _gaussian(sigma: float) -> Line:
    if not sigma:
        return (1,)
    reach = ceil(SIGMAS_REACHED * sigma)
    with np.errstate(over="ignore"):
        weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return tuple((weights / weights.sum()).tolist())


def _listed(given: T | list[T], geometry: Geometry) -> list[T]:
    """One value stands for every axis but the layers."""
    values = given if isinstance(given, list) else [given]
    return values * geometry.dimensions if len(values) == 1 else values


def _for_each_axis(values: list[T], neutral: T, geometry: Geometry, field: str) -> list[T]:
    """Three values. An axis that is not spatial may be given, if it is left alone."""
    axes = geometry.dimensions
    if len(values) < axes or any(value != neutral for value in values[axes:]):
        detail = (
            f"{field} has length {len(values)}, but a {geometry} image needs {axes}: "
            "one for each axis, x first"
        )
        why = "; layers are never mixed" if geometry.layer_axis and len(values) > axes else ""
        raise invalid(field, f"{detail}{why}; {neutral} leaves an axis alone")
    return [*values, neutral, neutral][:3]


def _filter(
    plan: Plan,
    src: Selection,
    dst: Selection,
    command: ConvolveCommand | RankCommand,
    window: Window,
) -> None:
    check_extent(dst, src.texels.extent, "that of src")
    conversion = conversion_for(src, dst, command, window.reduction)
    whole = Neighbourhood(Sides(src.texels, dst.texels, conversion), window, command.edge)
    if window.is_one_pass:
        plan.add(whole)
        return

    # Bands lie along the first pass's axis, so none needs anything from its neighbours.
    order = [axis for axis in (2, 1, 0) if window.taps[axis] > 1]
    extent, first = dst.texels.extent, order[0]
    _, line_bytes = partials("", with_axis(extent, first, 1), conversion, window.reduction)
    lines = max(1, _BAND_BYTES // line_bytes)
    taps = prod(extent) * sum(window.taps[axis] for axis in order)
    # Before the bands are planned, of which there could be very many.
    plan.limits.check("max_command_work", taps, "the texels that the command reads")
    with plan.covering(conversion.write, dst.texels.region):
        for start in range(0, extent[first], lines):
            _filter_band(plan, whole, order, start, min(lines, extent[first] - start))


def _filter_band(plan: Plan, whole: Neighbourhood, order: list[int], start: int, size: int) -> None:
    (src, dst, conversion), window = whole.sides[:3], whole.window
    centres, band = (it.band(order[0], start, size) for it in (src, dst))
    for index, axis in enumerate(order):
        is_first, is_last = index == 0, axis == order[-1]
        if is_last:
            target = band
        else:
            name = f"sums-{index}"
            target, needed = partials(name, band.extent, conversion, window.reduction)
            plan.workspace(name, needed)
        plan.add(
            Neighbourhood(
                Sides(src, target, conversion, not is_first, not is_last),
                window.pass_along(axis),
                whole.edge,
                with_axis((0, 0, 0), axis, start if is_first else 0),
                centres,
            )
        )
        src = target
