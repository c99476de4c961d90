"""The `result` of a batch, or its `results`."""

import secrets
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from blitd.model.batches.report import FitPlacement, InputSize, Report, WindowFrom
from blitd.model.batches.results import Result
from blitd.model.choices import Alpha, Container, Transfer
from blitd.model.errors import invalid, within
from blitd.model.fields import BoxRequest
from blitd.model.files.bundle import Bundle, TableOfContents, is_streamed
from blitd.model.files.file_types import RENDERED, WRITERS, one_of
from blitd.model.files.output import Output
from blitd.model.images.image import Image
from blitd.model.images.regions import Region
from blitd.model.limits import Limits
from blitd.model.render.requests import RenderQuery
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.files.export import check_export_options, plan_export
from blitd.plan.images.selection import select
from blitd.plan.render.render import plan_picture, render_spec
from blitd.plan.render.spec import RenderSpec


def plan_result(plan: Plan, scope: Scope, result: Result, field: str = "result") -> Output:
    with within(field):
        image = scope.described(result.image)
        if spec := result_spec(image, result, plan.limits):
            picture = plan_picture(plan, scope.drawable(result.image, spec))
            return replace(picture, window_from=scope.window_from(field))
        if staged := scope.staged(result):
            image, result = staged, result.model_copy(update=dict(BoxRequest()))
        container, channels_first = result.container, result.channels_first
        return plan_export(plan, image, result, container, channels_first=channels_first)


def result_spec(image: Image, result: Result, limits: Limits) -> RenderSpec | None:
    """None for a result that is an export."""
    box, container, look = select(image, result).texels, result.container, result.look
    if result.channels_first and container not in (Container.RAW, Container.NPY):
        raise invalid("channels_first", f"channels_first is for npy and raw, not {container}")
    if not WRITERS[container].is_rendered and look:
        detail = f"{next(iter(look))} makes a render, which is {one_of(RENDERED)}"
        raise invalid("as", f"{detail}, not {container}")
    if not look and _is_exported(image, container):
        return None
    check_export_options(result, container)
    if not look and (depth := box.extent[2]) > 1:
        detail = f"{container} holds one slice, not {depth}: choose a box or a slice"
        raise invalid("extent", detail)
    query = RenderQuery(
        level=result.level,
        origin=result.origin,
        extent=result.extent,
        quality=result.quality,
        **look,
    )
    return render_spec(image, query, container, limits)


def plan_results(
    plan: Plan, scope: Scope, results: Iterable[tuple[str, Result]], inputs: dict[str, InputSize]
) -> Bundle:
    """Each is made as if it were the only one, and then they are copied side by side."""
    batch, outputs, memories = plan.batch, {}, {}
    for name, result in results:
        outputs[name] = plan_result(plan, scope, result, f"results.{name}")
        memories[name] = batch.output or ""
        launches = len(batch.operations) + len(outputs)
        plan.limits.check("max_launches", launches, "the batch's kernel launches", "results")
    pictures = sum(it.size for it in outputs.values() if not is_streamed(it))
    plan.limits.check("max_decoded_bytes", pictures, "the pictures' bytes", "results")

    placements = [FitPlacement(**it._asdict()) for it in plan.placements]
    estimated = {
        name: WindowFrom(**it.window_from._asdict())
        for name, it in outputs.items()
        if it.window_from
    }
    report = Report(inputs=inputs, placements=placements, windows_from=estimated)
    contents = TableOfContents(
        report=report.model_dump_json(exclude_defaults=True), outputs=outputs
    )
    table = np.frombuffer(contents.model_dump_json().encode(), np.uint8)
    pieces = [(plan.constant(table), 0, len(table))]
    pieces += [(memories[name], at, it.size) for name, it, at in contents.laid_out(len(table))]
    whole = plan.output(total := max(at + size for _, at, size in pieces))
    for memory, at, size in pieces:
        plan.copy(Region(memory, 0, size), Region(whole, at, size))
    return Bundle(total, len(table), pictures, secrets.token_hex(16))


def _is_exported(image: Image, container: Container) -> bool:
    """`png` is an export where it can hold the stored values and show them rightly."""
    if container is not Container.PNG:
        return not WRITERS[container].is_rendered
    is_as_png = image.transfer is not Transfer.LINEAR and image.alpha is not Alpha.PREMULTIPLIED
    return is_as_png and WRITERS[container].holds(image)
