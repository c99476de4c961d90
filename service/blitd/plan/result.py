"""The `result` of a batch."""

from blitd.model.choices import Alpha, Container, Transfer
from blitd.model.errors import invalid, within
from blitd.model.limits import Limits
from blitd.model.output import Output
from blitd.model.requests.blits import Result
from blitd.model.requests.renders import RenderQuery
from blitd.plan.builder import Plan
from blitd.plan.export import picture_format, plan_export
from blitd.plan.render import plan_render
from blitd.plan.scope import Scope


def plan_result(plan: Plan, scope: Scope, result: Result, limits: Limits) -> Output:
    """`png` is an export where it can hold the stored values and show them rightly."""
    source = scope.select(result, "result")
    image, container = source.image, result.container
    with within("result"):
        if container in (Container.RAW, Container.NPY):
            return plan_export(plan, source, container, channels_first=result.channels_first)
        if result.channels_first:
            raise invalid("channels_first", f"channels_first is for npy and raw, not {container}")
        if (depth := source.texels.extent[2]) > 1:
            raise invalid("extent", f"{container} holds one slice, not {depth}: choose a box")
        exact = container is Container.PNG and picture_format(image.format, container)
        if (
            exact
            and image.transfer is not Transfer.LINEAR
            and image.alpha is not Alpha.PREMULTIPLIED
        ):
            return plan_export(plan, source, container)
        query = RenderQuery(
            level=result.level, origin=result.origin, extent=result.extent, quality=result.quality
        )
        return plan_render(plan, image, query, container, limits)
