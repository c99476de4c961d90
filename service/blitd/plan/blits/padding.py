"""`pad` and `background` as texels, which blend and convert as the picture does."""

from dataclasses import replace

from blitd.kernels.blits.conversion import Color, Step
from blitd.kernels.blits.pad import Padding
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Alpha, Blend, Filter, Fit, Transfer
from blitd.model.images.formats import FORMATS, Format, Number
from blitd.model.images.image import Image
from blitd.plan.blits.colors import as_color, color_as_stored, stored_bits
from blitd.plan.blits.conversion import background_color, plan_conversion

_FLOATS = FORMATS["rgba_float32"]
_INTEGERS = {Number.UINT: FORMATS["rgba_uint32"], Number.SINT: FORMATS["rgba_sint32"]}


def plan_padding(src: Image, dst: Image, options: BlitOptions) -> Padding | None:
    """What fills the margins of `contain`, if anything does."""
    if options.pad is not None:
        return _pad(src, dst, options.pad, options)
    if options.fit is Fit.CONTAIN and (color := background_color(src, dst, options)):
        return _background(src, dst, color, options)
    return None


def _pad(src: Image, dst: Image, given: list[float] | str, options: BlitOptions) -> Padding:
    """It reads as a texel of the source would, but has more bits, and an alpha to be seen by."""
    format = _INTEGERS.get(src.format.type.number, _FLOATS)
    if not src.format.has_alpha:
        src = replace(src, alpha=Alpha.STRAIGHT)
    stored = color_as_stored(given, src, "pad")
    channels = dict(zip("rgba01", (*stored, 0, 1), strict=True))
    color = [channels[channel] for channel in src.format.order.reads]
    if not (src.format.has_alpha or src.format.is_integer):
        color[3] = stored[3]
    options = options.model_copy(update={"nodata": None})
    conversion = plan_conversion(replace(src, format=format), dst, options, Filter.NEAREST)
    if "b" not in src.format.order.stores:
        conversion = conversion._replace(steps=conversion.steps & ~Step.LUMA)
    return Padding(_codes(format, as_color(color)), conversion)


def _background(src: Image, dst: Image, color: Color, options: BlitOptions) -> Padding:
    is_exact = options.blend is Blend.REPLACE
    format = _INTEGERS.get(dst.format.type.number, _FLOATS) if is_exact else _FLOATS
    transfer = Transfer.DATA if src.transfer is Transfer.DATA else Transfer.LINEAR
    texel = replace(src, format=format, transfer=transfer, alpha=Alpha.STRAIGHT)
    written = BlitOptions.model_construct(blend=options.blend, channels=options.channels)
    conversion = plan_conversion(texel, dst, written, Filter.NEAREST)
    never_missing = conversion._replace(steps=conversion.steps & ~Step.FIND_MISSING)
    return Padding(_codes(format, color), never_missing)


def _codes(format: Format, color: Color) -> list[int]:
    return [stored_bits(format, component, value) for component, value in enumerate(color)]
