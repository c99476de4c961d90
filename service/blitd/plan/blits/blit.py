"""Scales one box of texels onto another."""

from blitd.kernels.blits.conversion import Step
from blitd.kernels.blits.copy import Copy
from blitd.kernels.blits.pad import Pad
from blitd.kernels.blits.resample import Resample
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Filter
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.images.geometry import MAX_SIDE
from blitd.model.images.image import Image
from blitd.model.images.regions import Texels
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.blits.fit import fit_boxes, oriented, rect_in, unoriented
from blitd.plan.blits.padding import plan_padding
from blitd.plan.blits.passes import resample, scaling_axes
from blitd.plan.images.selection import Selection


def blit(
    plan: Plan, src: Selection, dst: Selection, options: BlitOptions, *, clear_missing: bool = False
) -> Texels:
    """Gives the texels that it writes."""
    [whole] = plan.read_texels_first([src.texels], dst.texels.region)
    turn = options.flip, options.rotate
    fitted = fit_boxes(oriented(whole, *turn), dst.texels, options.fit)
    _check_scalable(src.image, dst.image, fitted.src, fitted.dst)

    # The kernels read the source upright, and turn it by how they step through the destination.
    source, target = unoriented(fitted.src, *turn), unoriented(fitted.dst, *turn)
    filter = options.filter or default_filter(src.image, dst.image)
    axes = scaling_axes(source, target, filter)
    if not any(axis.is_filtered for axis in axes):
        filter = Filter.NEAREST
    conversion = plan_conversion(src.image, dst.image, options, filter, clear_missing=clear_missing)
    padding = plan_padding(src.image, dst.image, options)
    if options.has_fit:
        plan.placed(rect_in(whole, source), rect_in(dst.texels, fitted.dst))

    written = dst.texels if padding and fitted.margins else fitted.dst
    with plan.covering(conversion.write, written.region):
        if (
            conversion.steps == Step.MOVE
            and target == fitted.dst
            and source.extent == target.extent
        ):
            plan.add(Copy(source.region, target.region))
        else:
            resample(plan, Resample(source, target, axes, conversion))
        if padding:
            plan.add(*(Pad(padding, margin) for margin in fitted.margins))
    return written


def default_filter(src: Image, dst: Image) -> Filter:
    exact = any(image.format.is_integer or image.format.is_depth for image in (src, dst))
    return Filter.NEAREST if exact else Filter.TRIANGLE


def _check_scalable(src: Image, dst: Image, source: Texels, target: Texels) -> None:
    for axis, (ours, theirs) in enumerate(zip(source.extent, target.extent, strict=True)):
        if ours == theirs:
            continue
        if axis in (src.geometry.layer_axis, dst.geometry.layer_axis):
            detail = f"layers are never mixed: the source has {ours} and the destination {theirs}"
            raise invalid("dst.extent", detail)
        if max(ours, theirs) > MAX_SIDE:
            detail = f"{ours} texels cannot be scaled to {theirs}; the limit is {MAX_SIDE}"
            raise BlitError(Code.SIZE_UNSUPPORTED, detail, "dst.extent")
