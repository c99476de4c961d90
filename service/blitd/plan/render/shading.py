"""Takes scaled values through a window, a gamma, an exposure and a colour map."""

from dataclasses import replace

from blitd.kernels.blits.conversion import Color, Step
from blitd.kernels.render.shade import Shade, Tone
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Alpha, Filter, Transfer
from blitd.model.images.formats import Format
from blitd.model.images.image import Image
from blitd.model.images.regions import Texels
from blitd.model.render.colormaps import find_colormap
from blitd.model.render.tints import Ends
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.colors import as_color
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.images.selection import Selection
from blitd.plan.render.channels import as_codes
from blitd.plan.render.planes import (
    after_projection,
    as_floats,
    cropped,
    marking_gaps,
    opacity_scale,
    projected,
    strips,
)
from blitd.plan.render.spans import resample_spans
from blitd.plan.render.spec import RenderSpec
from blitd.plan.render.stack import AutoWindow
from blitd.plan.render.stats import plan_windows


def needs_shading(spec: RenderSpec) -> bool:
    query = spec.query
    changes = spec.windows[0] or query.colormap or query.exposure or query.gamma or query.project
    return bool(changes) or spec.tone is not Tone.COLOR


def plan_shading(
    plan: Plan, spec: RenderSpec, source: Selection, target: Selection, options: BlitOptions
) -> None:
    """`options` are those of a blit that would show `source` without a window."""
    image, filter = after_projection(spec, source.image), spec.filter
    if filter is Filter.NEAREST and image.alpha is not Alpha.PREMULTIPLIED:
        # Stored codes go all the way to the window, which is then exact for 32-bit integers.
        scaling = plan_conversion(image, image, BlitOptions(), filter)
        values, nodata = as_codes(image.format), image.nodata
    else:
        floats = replace(as_floats(image), alpha=Alpha.STRAIGHT)
        values, nodata = floats.format, None
        scaled = BlitOptions(nodata=image.nodata, scale=opacity_scale(image.format))
        scaling = marking_gaps(plan_conversion(image, floats, scaled, filter), floats)
    [wanted] = spec.windows
    window = plan_windows(plan, spec.image, [wanted]) if isinstance(wanted, AutoWindow) else wanted
    shade = shade_for(spec, replace(source.image, nodata=nodata), values, window, target, options)
    for whole in strips(spec, target.texels):
        [(_, plane)], strip = projected(plan, spec, [source], whole)
        if scaling.steps == Step.MOVE and spec.viewport.is_one_to_one:
            src = cropped(plane, strip)
        else:
            width, height, _ = extent = strip.dst.extent
            memory = plan.workspace("values", width * height * values.element_size)
            src = Texels.packed(memory, values, extent)
            resample_spans(plan, plane, strip.spans, src, filter, scaling)
        plan.add(shade._replace(src=src, dst=strip.dst))


def shade_for(
    spec: RenderSpec,
    stored: Image,
    values: Format,
    window: Ends | str | None,
    target: Selection,
    options: BlitOptions,
) -> Shade:
    """The operation for the whole picture, whose `src` is still to be filled in.

    It reads `values`, among which the `nodata` of `stored` marks those that are missing.
    """
    query = spec.query
    # A colour map's colours are ready to show, so its exposure comes first and no curve follows.
    palette = find_colormap(query.colormap).colors if query.colormap else b""
    gain = 2**query.exposure
    transfer = Transfer.DATA if palette else stored.transfer
    shaded = replace(stored, format=values, transfer=transfer, alpha=Alpha.STRAIGHT)
    shown = replace(target.image, transfer=Transfer.DATA) if palette else target.image
    exposed = options.model_copy(update={"scale": 1 if palette else gain, "swizzle": "rgba"})
    conversion = plan_conversion(shaded, shown, exposed, Filter.NEAREST, clear_missing=True)
    return Shade(
        target.texels,
        target.texels,
        conversion._replace(swizzle=options.swizzle),
        _units(stored.format, values, is_windowed=window is not None),
        window or (0, 1),
        query.gamma or 1,
        palette,
        gain,
        spec.tone,
    )


def _units(stored: Format, values: Format, is_windowed: bool) -> Color:
    """What takes a colour to stored units, or without a window to 1, and an alpha to 1."""
    units = []
    for channel in "rgb":
        greatest = _white_of(stored, channel)
        is_fraction = values.is_float and stored.is_normalized
        units.append((greatest if is_fraction else 1) / (1 if is_windowed else greatest))
    return as_color([*units, 1 / _white_of(values, "a") if values.has_alpha else 1])


def _white_of(format: Format, channel: str) -> int:
    return 1 if format.is_float else format.greatest_code(channel)
