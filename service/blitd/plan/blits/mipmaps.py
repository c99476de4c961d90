"""The `mipmaps` command."""

import math
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from blitd.kernels.blits.blocks import MOST_LEVELS, BlockMeans, block_side
from blitd.kernels.blits.conversion import LARGE_WORK, Conversion, Step
from blitd.kernels.blits.copy import Fill
from blitd.kernels.blits.coverage import Coverage, CoverageStage, Histogram
from blitd.kernels.blits.resample import Resample
from blitd.model.batches.operation import Use
from blitd.model.blits.requests import BlitOptions, MipmapOptions, MipmapsCommand
from blitd.model.choices import Address, Alpha, Filter, Transfer
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.images.formats import Format
from blitd.model.images.image import Image
from blitd.model.images.regions import Region
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.blits.passes import resample, scaling_axes
from blitd.plan.textures.samplers import by_axis

_DEFAULTS = MipmapOptions()
_AVERAGES = (Filter.BOX, Filter.TRIANGLE, Filter.CUBIC, Filter.LANCZOS3)
"""Levels made with these look as the first would if it were scaled down."""


def plan_mipmaps(plan: Plan, scope: Scope, command: MipmapsCommand) -> None:
    build_mipmaps(plan, scope.target(command.image), command)


def build_mipmaps(plan: Plan, image: Image, options: MipmapOptions = _DEFAULTS) -> None:
    """Each level is made from the one before."""
    edges = by_axis(options.address)
    if Address.CLAMP_TO_BORDER in edges:
        raise invalid("address", "mip levels have no border: clamp to the edge, or repeat")
    image = image.with_nodata(options.nodata)
    meant = _as_vectors(image) if options.normal_map else replace(image, alpha=image.mip_alpha)
    conversion = plan_conversion(meant, meant, BlitOptions(nodata=image.nodata), options.filter)
    if options.normal_map and options.filter is not Filter.NEAREST:
        conversion = conversion._replace(steps=conversion.steps | Step.NORMALS)
    if conversion.steps & Step.WEIGH_BY_ALPHA:
        # A sampler blends in the colours beside an edge, however transparent they are.
        conversion = conversion._replace(steps=conversion.steps | Step.KEEP_HIDDEN)
    levels = [image.texels(level) for level in range(len(image.levels))]
    steps = [
        Resample(src, dst, scaling_axes(src, dst, options.filter, edges), conversion)
        for src, dst in pairwise(levels)
    ]
    is_large = math.prod(image.extent) >= LARGE_WORK
    for halves, group in groupby(steps, lambda it: is_large and block_side(*it[:4]) == 2):
        if halves:
            _halve(plan, list(group))
        else:
            for step in group:
                with plan.covering(Use.OVERWRITE, step.dst.region):
                    resample(plan, step)
    if options.alpha_coverage is not None:
        preserve_coverage(plan, image, options.alpha_coverage)
    elif options.filter in _AVERAGES and not options.normal_map:
        plan.batch.mip_chains[image.memory] = image.mip_chain


def _halve(plan: Plan, steps: list[Resample]) -> None:
    """A small level takes less time than a launch, so one launch makes several."""
    for at in range(0, len(steps), MOST_LEVELS):
        levels = tuple(step.dst for step in steps[at : at + MOST_LEVELS])
        plan.add(BlockMeans(steps[at].src, levels, steps[at].conversion, is_chain=True))


def _as_vectors(image: Image) -> Image:
    if image.format.is_integer or "g" not in image.format.order.stores:
        detail = f"a normal map needs at least r and g, as fractions or floats, not {image.format}"
        raise BlitError(Code.FORMAT_UNSUPPORTED, detail, "normal_map")
    return replace(image, transfer=Transfer.DATA, alpha=Alpha.DATA)


def preserve_coverage(plan: Plan, image: Image, cutoff: float) -> None:
    """Runs after all levels are built, so that no level is made from rescaled alpha."""
    format, axis = image.format, image.geometry.layer_axis or 0
    layers = image.extent[axis] if axis else 1
    if format.is_integer or "a" not in format.order.stores:
        detail = f"alpha_coverage needs an alpha from 0 to 1, which {format} does not have"
        raise BlitError(Code.FORMAT_UNSUPPORTED, detail, "alpha_coverage")
    if (count := math.prod(image.extent) // layers) >= 2**32:
        detail = f"alpha_coverage counts fewer than 2³² texels in a layer, not {count}"
        raise BlitError(Code.SIZE_UNSUPPORTED, detail, "alpha_coverage")

    if image.alpha is not Alpha.PREMULTIPLIED:
        conversion = Conversion(format, format, Step.KEEP_CHANNELS, channels="a")
    else:
        curves = Step.DECODE | Step.ENCODE if image.transfer is Transfer.SRGB else Step.NONE
        conversion = Conversion(format, format, curves)
    size = layers * Histogram.c_type.size
    histograms = Region(plan.workspace("histograms", size), 0, size)
    alphas = (cutoff, *_neighbours(format, cutoff))
    first = Coverage(
        CoverageStage.COUNT_FIRST, image.texels(), histograms, axis, conversion, alphas
    )
    plan.add(Fill(histograms, b"\0", b"\xff"), first)
    for level in range(1, len(image.levels)):
        texels = image.texels(level)
        shrinkage = math.prod(texels.extent) / math.prod(image.extent)
        for stage in (CoverageStage.COUNT, CoverageStage.CHOOSE, CoverageStage.APPLY):
            plan.add(first._replace(stage=stage, texels=texels, shrinkage=shrinkage))


def _neighbours(format: Format, cutoff: float) -> tuple[float, float]:
    """The storable alphas just above and just below the cut-off."""
    if format.is_float:
        nearest = np.array(cutoff, format.type.dtype)
        return float(np.nextafter(nearest, 1)), float(np.nextafter(nearest, 0))
    greatest = format.greatest_code("a")
    code = round(cutoff * greatest, 6)
    return (math.floor(code) + 1) / greatest, (math.ceil(code) - 1) / greatest
