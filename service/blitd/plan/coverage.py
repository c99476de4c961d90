"""`alpha_coverage`: keeps what an alpha test shows from thinning out in the smaller levels."""

import math

import numpy as np

from blitd.model.choices import Alpha, Transfer
from blitd.model.errors import BlitError, Code
from blitd.model.formats import Format
from blitd.model.image import Image
from blitd.model.operations import TALLY_BYTES, Conversion, Coverage, CoverageStage, Fill, Step
from blitd.model.regions import Region
from blitd.plan.builder import Plan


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
    tallies = Region(plan.workspace("tallies", layers * TALLY_BYTES), 0, layers * TALLY_BYTES)
    alphas = (cutoff, *_neighbours(format, cutoff))
    first = Coverage(
        CoverageStage.COUNT_FIRST, image.texels(), tallies.memory, axis, conversion, alphas
    )
    plan.add(Fill(tallies, b"\0", b"\xff"), first)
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
    greatest = format.code_range()[1]
    code = round(cutoff * greatest, 6)
    return (math.floor(code) + 1) / greatest, (math.ceil(code) - 1) / greatest
