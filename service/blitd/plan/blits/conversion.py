"""Chooses the steps that take a colour from one image's meaning to another's."""

import math

from blitd.kernels.blits.conversion import Color, Conversion, Step, Steps
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Alpha, Blend, Filter, Transfer
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.images.formats import Format
from blitd.model.images.image import Image
from blitd.plan.blits.colors import (
    as_color,
    encoded,
    nodata_bits,
    parse_color,
    premultiplied,
    stored_bits,
)

_CURVES = Step.DECODE | Step.ENCODE
_BLENDS = {Blend.REPLACE: Step.NONE, Blend.OVER: Step.OVER, Blend.ADD: Step.ADD}
_EXTREMES = {Filter.MIN: Step.MINIMUM, Filter.MAX: Step.MAXIMUM}
_EXACT_IN_INTEGERS = Step.SWIZZLE | Step.CLAMP | Step.ADD | Step.KEEP_CHANNELS | Step.FIND_MISSING


def plan_conversion(
    src: Image, dst: Image, options: BlitOptions, filter: Filter, *, clear_missing: bool = False
) -> Conversion:
    """`filter` is `nearest` whenever no two texels are combined."""
    _check(src.format, dst.format, options)
    scale = _per_channel(options.scale, 1, "scale")
    bias = _per_channel(options.bias, 0, "bias")
    background = background_color(src, dst, options)
    nodata = nodata_bits(src.format, src.nodata_for(options.nodata))

    steps = _curve_steps(src, dst) | _BLENDS[options.blend]
    if options.swizzle != "rgba":
        steps |= Step.SWIZZLE
    if scale != (1, 1, 1, 1) or bias != (0, 0, 0, 0):
        steps |= Step.SCALE
    if options.clamp:
        steps |= Step.CLAMP
    if background and not dst.format.is_integer:
        steps |= Step.FLATTEN
    if clear_missing or steps & Step.FLATTEN:
        steps |= Step.CLEAR_MISSING
    steps |= _alpha_steps(src, dst, steps) | _filter_steps(src, filter)
    if dst.format.order.name == "luminance" and "b" in src.format.order.stores:
        steps |= Step.LUMA
    if not set(dst.format.order.stores) <= set(options.channels):
        steps |= Step.KEEP_CHANNELS

    nan_matters = filter is not Filter.NEAREST or steps & (Step.CLEAR_MISSING | Step.OVER)
    if (has_nodata := nodata is not None) or (src.format.is_float and nan_matters):
        steps |= Step.FIND_MISSING
        nodata = stored_bits(src.format, 0, math.nan) if nodata is None else nodata
    else:
        steps &= ~Step.CLEAR_MISSING
    if filter is Filter.NEAREST:
        steps = _exact_where_possible(src.format, dst.format, steps)
    least, greatest = options.clamp or (0, 0)
    flatten_onto = premultiplied(background or (0, 0, 0, 0))
    return Conversion(
        src.format,
        dst.format,
        steps,
        options.swizzle,
        scale,
        bias,
        flatten_onto,
        nodata or 0,
        options.channels,
        has_nodata,
        (least, greatest),
    )


def background_color(src: Image, dst: Image, options: BlitOptions) -> Color | None:
    """The background with straight alpha, in the space that the filter works in."""
    if options.background is None:
        return None
    color = parse_color(options.background, dst, "background")
    stays_encoded = src.transfer is Transfer.DATA and dst.transfer is Transfer.SRGB
    color = encoded(color) if stays_encoded else color
    if dst.format.order.name != "luminance":
        return color
    is_grey = len(options.background) < 3
    luma = color[0] if is_grey else 0.2126 * color[0] + 0.7152 * color[1] + 0.0722 * color[2]
    return luma, luma, luma, color[3]


def needs_scale(src: Format, dst: Format) -> bool:
    return (src.is_integer and dst.is_normalized) or (src.is_normalized and dst.is_integer)


def _check(src: Format, dst: Format, options: BlitOptions) -> None:
    if needs_scale(src, dst) and options.scale is None:
        detail = f"going from {src} to {dst} needs a scale, since only one of them is normalized"
        raise BlitError(Code.FORMAT_MISMATCH, detail, "scale")
    if options.blend is Blend.OVER and dst.is_integer:
        raise invalid("blend", f"over needs an alpha from 0 to 1, which {dst} cannot hold")


def _per_channel(given: float | list[float] | None, neutral: float, field: str) -> Color:
    values = given if isinstance(given, list) else [neutral if given is None else given]
    if len(values) == 2:
        raise invalid(field, f"{field} takes one, three or four numbers, not two")
    values = values * 3 if len(values) == 1 else values
    return as_color([*values, neutral][:4])


def _curve_steps(src: Image, dst: Image) -> Steps:
    if Transfer.DATA in (src.transfer, dst.transfer):
        return Step.NONE
    decode = Step.DECODE if src.transfer is Transfer.SRGB else Step.NONE
    return decode | (Step.ENCODE if dst.transfer is Transfer.SRGB else Step.NONE)


def _filter_steps(src: Image, filter: Filter) -> Steps:
    if filter in _EXTREMES:
        return _EXTREMES[filter]
    weighs = src.alpha is Alpha.STRAIGHT and src.format.has_alpha and filter is not Filter.NEAREST
    return Step.WEIGH_BY_ALPHA if weighs else Step.NONE


def _alpha_steps(src: Image, dst: Image, steps: Steps) -> Steps:
    """Compositing works on premultiplied colour; otherwise only a change of mode needs it."""
    if steps & (Step.FLATTEN | Step.OVER):
        before = Step.NONE if src.alpha is Alpha.PREMULTIPLIED else Step.PREMULTIPLY
        return before | (Step.NONE if dst.alpha is Alpha.PREMULTIPLIED else Step.UNPREMULTIPLY)
    opaque = src.format.order.reads[3] == "1" and not steps & (Step.SWIZZLE | Step.SCALE)
    if opaque or dst.format.is_integer:
        return Step.NONE
    return {
        (Alpha.STRAIGHT, Alpha.PREMULTIPLIED): Step.PREMULTIPLY,
        (Alpha.PREMULTIPLIED, Alpha.STRAIGHT): Step.UNPREMULTIPLY,
    }.get((src.alpha, dst.alpha), Step.NONE)


def _exact_where_possible(src: Format, dst: Format, steps: Steps) -> Steps:
    """Without a filter, leave out arithmetic that could only add rounding."""
    if steps & ~Step.KEEP_CHANNELS == _CURVES:
        steps &= ~_CURVES
    if src.plain is dst.plain and not steps:
        return Step.MOVE
    if src.is_integer and dst.is_integer and not steps & ~_EXACT_IN_INTEGERS:
        return steps | Step.INTEGERS
    return steps
