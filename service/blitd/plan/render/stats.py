"""Measures images: the statistics of each channel, and the window that `auto` means."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blitd.kernels.render.stats import (
    COUNTS,
    DIGIT_BITS,
    FIXED_POINT,
    WINDOW_BYTES,
    ChooseDigit,
    Component,
    Measure,
    MeasureStage,
    Search,
    Totals,
)
from blitd.model.choices import Container
from blitd.model.files.output import Output
from blitd.model.images.formats import Number
from blitd.model.images.geometry import resolve_box
from blitd.model.images.image import Image
from blitd.model.images.regions import Region, Texels
from blitd.model.render.requests import StatsQuery
from blitd.model.render.tints import Ends
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.colors import nodata_bits
from blitd.plan.render.channels import channel_names, shown_components, white
from blitd.plan.render.stack import AutoWindow, band_texels, in_layers


class ChannelStats(NamedTuple):
    name: str
    counts: dict[str, int]
    histogram: NDArray[np.uint64]
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    std: float | None = None


def plan_stats(plan: Plan, image: Image, query: StatsQuery) -> Output:
    image = image.with_nodata(query.nodata)
    box = resolve_box(query.origin, query.extent, image.texels(query.level).extent)
    pieces = band_texels(image, query.level, box, query.c)
    size = Totals.size(query.bins)
    output = Output(Container.RAW, (image.format.components, size))
    memory = plan.output(output.size)
    for index, name in enumerate(channel_names(image.format)):
        is_value = index in shown_components(image.format, None) or (image.opaque and name == "a")
        parts = [_component(it, index, image.nodata if is_value else None) for it in pieces]
        totals = Region(memory, index * size, size)
        for stage in (MeasureStage.SURVEY, MeasureStage.SPREAD):
            plan.add(*(Measure(stage, part, totals, query.bins) for part in parts))
    return output


def read_stats(image: Image, totals: NDArray[np.uint8]) -> list[ChannelStats]:
    return [
        _channel_stats(name, _component(image.texels(), index, None), totals[index].tobytes())
        for index, name in enumerate(channel_names(image.format))
    ]


def plan_windows(plan: Plan, image: Image, windows: Sequence[AutoWindow]) -> str:
    """Gives the memory that has them, one after another. It is the batch's report."""
    memory = plan.report(len(windows) * WINDOW_BYTES)
    for index, window in enumerate(windows):
        _plan_window(plan, image, window, Region(memory, index * WINDOW_BYTES, WINDOW_BYTES))
    return memory


def read_windows(report: bytes) -> list[Ends]:
    """Each end is the sum of two floats."""
    windows = np.frombuffer(report, "<f4").reshape(-1, 4).tolist()
    return [(low + low_rest, high + high_rest) for low, low_rest, high, high_rest in windows]


def _plan_window(plan: Plan, image: Image, wanted: AutoWindow, window: Region) -> None:
    components, stack = wanted.components, image.geometry.stack_axis
    pieces = [in_layers(image.texels(), stack, it) for it in wanted.layers]
    sizes = Totals.size(2 << DIGIT_BITS), Search.c_type.size
    totals, search = (Region(plan.temp(size), 0, size) for size in sizes)
    pooled = [_component(it, index, image.nodata) for index in components for it in pieces]
    for component in pooled:
        plan.add(Measure(MeasureStage.SURVEY, component, totals))
    widest = max(pooled, key=lambda component: component.bits)
    for top in range(widest.bits, 0, -DIGIT_BITS):
        digit = max(0, top - DIGIT_BITS), min(top, DIGIT_BITS)
        for component in pooled:
            stage = MeasureStage.COUNT_DIGITS
            plan.add(Measure(stage, component, totals, search=search, digit=digit))
        flat = white(image.format, components[0])
        plan.add(ChooseDigit(widest, totals, search, digit, window, flat))


def _component(texels: Texels, index: int, nodata: float | None) -> Component:
    format = texels.format
    type, marker = format.type, nodata_bits(format, nodata, index)
    if type.packed_bits:
        return Component(texels, type.number, type.size, index, type.code_bits(index), marker)
    shift, bits = format.bit_field(index)
    number = Number.UINT if format.has_stencil and index else type.number
    texels = texels._replace(offset=texels.offset + shift // 8)
    return Component(texels, number, bits // 8, 0, bits, marker)


def _channel_stats(name: str, component: Component, data: bytes) -> ChannelStats:
    fields = Totals.fields_of(data)
    histogram = np.frombuffer(fields.pop("bins"), "<u8")
    counts = dict(zip(COUNTS, np.frombuffer(fields.pop("counts"), "<u8").tolist(), strict=True))
    totals = {name: int.from_bytes(value, "little") for name, value in fields.items()}
    count = counts["count"]
    if not count:
        return ChannelStats(name, counts, histogram)
    least = _value(component, 0xFFFFFFFF - totals["inverted_least"])
    greatest = _value(component, totals["greatest"])
    unit = _fixed_point_unit(component, max(-least, greatest))
    mean = (math.trunc(Fraction(least) / unit) + Fraction(totals["sum"], count)) * unit
    std = math.sqrt(Fraction(count * totals["squares"] - totals["sum"] ** 2, count**2)) * unit
    return ChannelStats(name, counts, histogram, least, greatest, float(mean), std)


def _value(component: Component, key: int) -> float:
    if component.number in (Number.UNORM, Number.UINT):
        return key
    signed = key - (1 << component.bits - 1)
    if component.number is not Number.FLOAT:
        return signed
    size = np.array(abs(signed), f"<u{component.size}").view(f"<f{component.size}")
    return math.copysign(size.item(), signed)


def _fixed_point_unit(component: Component, largest: float) -> Fraction:
    if component.number is not Number.FLOAT:
        return Fraction(1)
    least_normal = float(np.finfo(f"<f{component.size}").smallest_normal)
    _, exponent = math.frexp(max(largest, least_normal))
    return Fraction(2) ** (exponent - 1 - FIXED_POINT)
