"""Takes scaled values through a window, an exposure and a colour map."""

from dataclasses import replace

from blitd.kernels.blits.conversion import Color, Step
from blitd.kernels.render.shade import Shade, Tone
from blitd.kernels.render.stats import WINDOW_BYTES
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Alpha, Filter, Transfer
from blitd.model.images.formats import FORMATS, Format, Number
from blitd.model.images.geometry import Box
from blitd.model.images.image import Image
from blitd.model.images.regions import Texels
from blitd.model.render.colormaps import find_colormap
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.colors import as_color
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.images.selection import Selection
from blitd.plan.render.channels import white
from blitd.plan.render.spans import resample_spans
from blitd.plan.render.spec import RenderSpec
from blitd.plan.render.stats import plan_window

# Scaled values wait for their shading a band at a time.
_BAND_TEXELS = 1 << 21
_CODES = {Number.UNORM: Number.UINT, Number.SNORM: Number.SINT}


def needs_shading(spec: RenderSpec) -> bool:
    query = spec.query
    changes = query.window or query.colormap or query.exposure or spec.has_auto_window
    return bool(changes) or spec.tone is not Tone.COLOR


def plan_shading(
    plan: Plan, spec: RenderSpec, source: Selection, target: Selection, options: BlitOptions
) -> None:
    """`options` are those of a blit that would show `source` without a window."""
    image, filter = source.image, spec.filter
    if filter is Filter.NEAREST and image.alpha is not Alpha.PREMULTIPLIED:
        # Stored codes go all the way to the window, which is then exact for 32-bit integers.
        scaling = plan_conversion(image, image, BlitOptions(), filter)
        number = image.format.type.number
        values, nodata = image.format.read_as(_CODES.get(number, number)), options.nodata
    else:
        values, nodata = _floats_for(image.format, image.nodata), None
        floats = replace(image, format=values, alpha=Alpha.STRAIGHT)
        opacity = 1 / white(image.format) if image.format.is_integer else 1
        scale = [1, 1, 1, opacity if image.format.has_alpha else 1]
        scaled = BlitOptions(nodata=options.nodata, scale=scale)
        scaling = plan_conversion(image, floats, scaled, filter, clear_missing=True)
    options = options.model_copy(update={"nodata": nodata})
    shade = _shade(plan, spec, image, values, target, options)
    if scaling.steps == Step.MOVE and spec.viewport.is_one_to_one:
        (left, _), (top, _) = spec.viewport.spans
        box = Box((int(left), int(top), 0), target.texels.extent)
        plan.add(shade._replace(src=source.texels.crop(box)))
        return

    (width, height), (across, (top, bottom)) = spec.viewport.size, spec.viewport.spans
    rows, pitch = max(1, _BAND_TEXELS // width), (bottom - top) / height
    for first in range(0, height, rows):
        dst = target.texels.band(1, first, count := min(rows, height - first))
        memory = plan.workspace("values", width * count * values.element_size)
        band = Texels.packed(memory, values, dst.extent)
        down = top + first * pitch, top + (first + count) * pitch
        resample_spans(plan, source.texels, (across, down), band, filter, scaling)
        plan.add(shade._replace(src=band, dst=dst))


def _floats_for(format: Format, nodata: float | None) -> Format:
    """Missing texels become transparent ones."""
    sees_through = format.has_alpha or format.is_float or nodata is not None
    order = "rgb" if "g" in format.order.stores else "r"
    return FORMATS[f"{order}{'a' * sees_through}_float32"]


def _shade(
    plan: Plan,
    spec: RenderSpec,
    stored: Image,
    values: Format,
    target: Selection,
    options: BlitOptions,
) -> Shade:
    """The operation for the whole picture, whose `src` is still to be filled in."""
    query = spec.query
    window: tuple[float, float] | str | None = None
    if spec.has_auto_window:
        window = plan.report(WINDOW_BYTES)
        plan_window(plan, spec.image, spec.components, spec.band, window)
    elif isinstance(query.window, list):
        window = query.window[0], query.window[1]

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
