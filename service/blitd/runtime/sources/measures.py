"""Statistics and automatic windows of a source, which rest on few texels and are cached."""

from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from blitd.model.images.image import Image
from blitd.model.render.requests import StatsQuery
from blitd.model.render.tints import Ends
from blitd.model.sources.estimate import Estimate
from blitd.plan.batches.builder import Plan
from blitd.plan.render.spec import RenderSpec
from blitd.plan.render.stack import AutoWindow
from blitd.plan.render.stats import plan_stats, plan_windows, read_stats, read_windows
from blitd.plan.sources.described import part_of, stand_in
from blitd.plan.sources.parts import Part, Rect
from blitd.plan.sources.samples import Sample, part_measured, sample_of
from blitd.runtime.sources.texels import Rows, SourceTexels, for_each
from blitd.runtime.viewable import Measured

_TILES_AT_ONCE = 16
_ADVICE = "give a window or a smaller box, or give the file tiles and a pyramid"


async def source_stats(texels: SourceTexels, query: StatsQuery) -> Measured:
    image = stand_in(texels.shape).with_nodata(query.nodata)
    asked = part_measured(image, query)
    sample = sample_of(texels.shape, asked, texels.call.limits, texels.cost_of)

    async def measure(texels: SourceTexels) -> Rows:
        plan = Plan()
        row = await _staged(texels, plan, image, sample)
        output = plan_stats(plan, row, StatsQuery(bins=query.bins))
        return await (await (await texels.call.begin()).fetch(plan, output)).array()

    totals = await texels.cached((sample.parts, query.bins, image.nodata, image.opaque), measure)
    return Measured(read_stats(image, totals), sample.estimate)


async def auto_windows(
    texels: SourceTexels, spec: RenderSpec
) -> tuple[dict[AutoWindow, Ends], Estimate | None]:
    """Also gives the roughest of the estimates that they are."""
    windows, estimates = {}, []
    for window in spec.auto_windows:
        measure = partial(_measure_window, image=spec.image, window=window)
        found = await texels.cached((window, spec.image.nodata), measure)
        low, high, level, share = found.tolist()
        windows[window] = low, high
        if level or share < 1:
            estimates.append(Estimate(int(level), share))
    return windows, max(estimates, key=lambda it: (it.level, -it.share), default=None)


async def _measure_window(
    texels: SourceTexels, image: Image, window: AutoWindow
) -> NDArray[np.float64]:
    """Its two ends, and then its estimate."""
    whole = Part(0, tuple(sorted(chain(*window.layers))), Rect(0, 0, *image.extent[:2]))
    plan, sample = Plan(), sample_of(texels.shape, whole, texels.call.limits, texels.cost_of)
    row = await _staged(texels, plan, image, sample)
    plan_windows(plan, row, [window._replace(layers=(range(1),))])
    [ends] = read_windows((await (await texels.call.begin()).run(plan)).report)
    return np.array([*ends, *(sample.estimate or (0, 1))], np.float64)


async def _staged(texels: SourceTexels, plan: Plan, image: Image, sample: Sample) -> Image:
    """Where texels lie does not matter to a measurement, so they all go in one row."""
    texels.check_cost(sample.parts, _ADVICE)
    pieces: dict[Part, Rows] = {}

    async def read(part: Part) -> None:
        pieces[part] = await texels.read(part)

    await for_each(read, sample.parts, _TILES_AT_ONCE)
    row = np.concatenate([pieces[part] for part in sample.parts], axis=None)
    return part_of(image, plan.constant(row), (len(row) // image.format.element_size, 1, 1))
