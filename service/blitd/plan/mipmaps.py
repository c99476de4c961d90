"""The `mipmaps` command."""

from dataclasses import replace

from blitd.model.batch import Use
from blitd.model.choices import Address, Alpha, Filter, Transfer
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.fast_paths import MOST_HALVES, averages_blocks
from blitd.model.image import Image
from blitd.model.operations import Resample, Step
from blitd.model.requests.blits import BlitOptions, MipmapOptions, MipmapsCommand
from blitd.plan.builder import Plan
from blitd.plan.conversion import plan_conversion
from blitd.plan.coverage import preserve_coverage
from blitd.plan.passes import resample, scaling_axes
from blitd.plan.samplers import by_axis
from blitd.plan.scope import Scope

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
    meant = _as_vectors(image) if options.normal_map else image
    conversion = plan_conversion(meant, meant, BlitOptions(), options.filter)
    if options.normal_map and options.filter is not Filter.NEAREST:
        conversion = conversion._replace(steps=conversion.steps | Step.NORMALS)
    halving: Resample | None = None
    for level in range(1, len(image.levels)):
        src, dst = image.texels(level - 1), image.texels(level)
        plan.use(Use.READ, src.region)
        plan.use(Use.OVERWRITE, dst.region)
        step = Resample(src, dst, scaling_axes(src, dst, options.filter, edges), conversion)
        halves = averages_blocks(step, 2)
        # A small level takes less time than a launch, so one halving makes several.
        if halves and halving and len(halving.halves) < MOST_HALVES:
            halving = plan.batch.operations[-1] = halving._replace(halves=(*halving.halves, dst))
        else:
            resample(plan, src, dst, step.axes, conversion)
            halving = step if halves else None
    if options.alpha_coverage is not None:
        preserve_coverage(plan, image, options.alpha_coverage)
    elif options.filter in _AVERAGES and not options.normal_map:
        plan.batch.mip_chains[image.memory] = image.mip_chain


def _as_vectors(image: Image) -> Image:
    if image.format.is_integer or "g" not in image.format.order.stores:
        detail = f"a normal map needs at least r and g, as fractions or floats, not {image.format}"
        raise BlitError(Code.FORMAT_UNSUPPORTED, detail, "normal_map")
    return replace(image, transfer=Transfer.DATA, alpha=Alpha.DATA)
