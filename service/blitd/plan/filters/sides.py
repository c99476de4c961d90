"""What the filters share: their two boxes, and the conversion from one to the other."""

from blitd.kernels.blits.conversion import Conversion, Step
from blitd.kernels.filters.passes import Reduction
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Filter
from blitd.model.errors import invalid, within
from blitd.model.filters.requests import FilterCommand
from blitd.model.images.geometry import Triple
from blitd.model.images.meaning import NodataOption
from blitd.model.textures.requests import BoxCommand, TextureSide
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.images.selection import Selection
from blitd.plan.textures.descriptors import resolve_texture
from blitd.plan.textures.source import texture_selection


def select_sides(plan: Plan, scope: Scope, command: BoxCommand) -> tuple[Selection, Selection]:
    """A source that overlaps the destination is read first."""
    side, dst = command.src, scope.select(command.dst, "dst")
    if isinstance(side, TextureSide) or scope.is_texture(side.image):
        with within("src"):
            texture = resolve_texture(scope, side.image, "image")
            src, dst = texture_selection(plan, texture, side, dst)
    else:
        src = scope.read(side, "src")
    [texels] = plan.read_texels_first([src.texels], dst.texels.region)
    return src._replace(texels=texels), dst


def check_extent(dst: Selection, wanted: Triple, whose: str) -> None:
    if dst.texels.extent != wanted:
        detail = f"the extent of dst is {list(dst.texels.extent)}, but {whose} is {list(wanted)}"
        raise invalid("dst.extent", detail)


def conversion_for(
    src: Selection, dst: Selection, command: FilterCommand, reduction: Reduction
) -> Conversion:
    def planned(filter: Filter, nodata: NodataOption | None) -> Conversion:
        options = BlitOptions.model_construct(scale=command.scale, bias=command.bias, nodata=nodata)
        return plan_conversion(src.image, dst.image, options, filter)

    averaging = planned(Filter.BOX, command.nodata)
    if reduction in (Reduction.WEIGHTED, Reduction.MEAN):
        return averaging
    if reduction is Reduction.SUM:
        return averaging._replace(steps=averaging.steps & ~Step.WEIGH_BY_ALPHA)
    # The others give stored codes or integers, which convert as exactly as one texel does.
    exact = planned(Filter.NEAREST, None)
    return averaging._replace(steps=exact.steps | averaging.steps & Step.FIND_MISSING)
