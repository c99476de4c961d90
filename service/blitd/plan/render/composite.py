"""What is made of several bands: a composite, an expression's picture, or an array of values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from blitd.kernels.blits.conversion import Conversion
from blitd.kernels.render.bands import Band, BandValues, Composite, FormulaCode, packed_bands
from blitd.language.formula import compile_formula
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Alpha, Filter, Transfer
from blitd.model.images.formats import FORMATS, Format
from blitd.model.images.image import Image
from blitd.model.images.regions import Texels
from blitd.model.limits import Limits
from blitd.model.render.tints import Ends
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.colors import decode_srgb
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.images.selection import Selection
from blitd.plan.render.channels import as_codes, component_alone, white
from blitd.plan.render.planes import band_planes, projected, resized, strips
from blitd.plan.render.shading import shade_for
from blitd.plan.render.spec import RenderSpec
from blitd.plan.render.stack import AutoWindow
from blitd.plan.render.stats import plan_windows

FLOAT = FORMATS["r_float32"]


def formula_code(expression: str, limits: Limits) -> FormulaCode:
    size = len(expression.encode(errors="replace"))
    limits.check("max_code_bytes", size, "the expression's bytes", "expression")
    text, numbers, width, cost = compile_formula(expression, limits.max_program_steps)
    limits.check("max_program_steps", cost.steps, "the steps for one texel", "expression")
    return FormulaCode(text, numbers, width, cost.load)


def formula_format(formula: FormulaCode) -> Format:
    return FORMATS[f"{'rgba'[: formula.width]}_float32"]


def plan_composite(plan: Plan, spec: RenderSpec, target: Selection, options: BlitOptions) -> None:
    wanted = spec.auto_windows
    measured = plan_windows(plan, spec.image, wanted) if wanted else None
    windows: list[Ends | int] = [
        wanted.index(it) if isinstance(it, AutoWindow) else it or (0, 1) for it in spec.windows
    ]
    tints, gamma = spec.query.tints, spec.query.gamma or 1
    # The sum is encoded if the image is linear, and each colour must still come out as itself.
    is_linear = spec.image.transfer is Transfer.LINEAR
    colors = [tuple(map(decode_srgb, it.color)) if is_linear else it.color for it in tints]
    for dst, (image, first), places in _band_strips(plan, spec, target.texels):
        bands = (
            Band(offset, unit, window, tint.gamma or gamma, color)
            for (offset, unit), window, tint, color in zip(
                places, windows, tints, colors, strict=True
            )
        )
        stored = replace(image, transfer=spec.image.transfer)
        shade = shade_for(spec, stored, image.format, measured, target, options)
        plan.add(Composite(shade._replace(src=first, dst=dst), packed_bands(*bands)))


def plan_expression(
    plan: Plan, spec: RenderSpec, formula: FormulaCode, target: Selection, options: BlitOptions
) -> None:
    format, [window] = formula_format(formula), spec.windows
    assert not isinstance(window, AutoWindow)
    values = replace(spec.image, format=format, alpha=Alpha.STRAIGHT, nodata=None)
    shade = shade_for(spec, values, format, window, target, options)
    for dst, first, places in _band_strips(plan, spec, target.texels):
        width, height, _ = dst.extent
        memory = plan.workspace("expression", width * height * format.element_size)
        src = Texels.packed(memory, format, dst.extent)
        plan.add(_band_values(first, places, src, formula), shade._replace(src=src, dst=dst))


def plan_values(plan: Plan, spec: RenderSpec, formula: FormulaCode | None, target: Texels) -> None:
    for dst, first, places in _band_strips(plan, spec, target):
        plan.add(_band_values(first, places, dst, formula))


def _band_values(
    first: Selection, places: Sequence[tuple[int, float]], dst: Texels, formula: FormulaCode | None
) -> BandValues:
    bands = packed_bands(*(Band(offset, unit) for offset, unit in places))
    return BandValues(first.texels, dst, _finding_gaps(first.image), bands, formula)


def _finding_gaps(image: Image) -> Conversion:
    stored = replace(image, transfer=Transfer.DATA)
    floats = replace(stored, format=FLOAT)
    return plan_conversion(stored, floats, BlitOptions(nodata="image"), Filter.NEAREST)


def _band_strips(
    plan: Plan, spec: RenderSpec, target: Texels
) -> Iterator[tuple[Texels, Selection, list[tuple[int, float]]]]:
    """Strips of the picture, each with its first band, and every band's offset and unit."""
    planes, units = _bands_alone(spec)
    for strip in strips(spec, target):
        bands = resized(plan, spec, *projected(plan, spec, planes, strip))
        offsets = (texels.offset - bands[0].texels.offset for _, texels in bands)
        yield strip.dst, bands[0], list(zip(offsets, units, strict=True))


def _bands_alone(spec: RenderSpec) -> tuple[list[Selection], list[float]]:
    """Each band as an image of its own, and what takes its values to stored units."""
    planes = band_planes(spec)
    components = [band.component or 0 for band in spec.bands]
    first = Selection(spec.image, planes[0])
    alone = {it: _component(spec, first, it) for it in set(components)}
    bands, units = [], []
    for component, plane in zip(components, planes, strict=True):
        (image, texels), unit = alone[component]
        offset = texels.offset + plane.offset - first.texels.offset
        bands.append(Selection(image, texels._replace(offset=offset)))
        units.append(unit)
    return bands, units


def _component(spec: RenderSpec, plane: Selection, component: int) -> tuple[Selection, float]:
    """Values stay in stored units, unless they are to be averaged in linear light."""
    image, texels = alone = component_alone(plane, component)
    averages = spec.filter is not Filter.NEAREST or spec.query.project == "mean"
    if image.transfer is Transfer.SRGB and averages:
        return alone, white(spec.image.format, component) if image.format.is_normalized else 1
    format = as_codes(image.format)
    codes = replace(image, format=format, transfer=Transfer.DATA)
    return Selection(codes, texels._replace(format=format)), 1
