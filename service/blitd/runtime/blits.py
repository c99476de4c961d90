"""Batches of commands."""

from collections.abc import Iterable
from dataclasses import replace

from blitd.model.batches.records import Reply
from blitd.model.batches.report import InputSize
from blitd.model.errors import invalid, within
from blitd.model.files.bundle import Bundle
from blitd.model.files.output import Output
from blitd.model.handles.handle import Descriptor, Handle
from blitd.model.images.requests import ImportOptions
from blitd.model.sharing.access import Role
from blitd.model.sources.source import Source
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.commands import plan_commands
from blitd.plan.batches.read_only import check_only_reads
from blitd.plan.batches.request import BlitsRequest
from blitd.plan.batches.result import plan_result, plan_results
from blitd.plan.batches.scope import Scope
from blitd.plan.files.imports import in_part, plan_input
from blitd.plan.images.descriptors import plan_image
from blitd.plan.sources.boxes import SourceBoxes
from blitd.runtime.call import Call
from blitd.runtime.download import Download
from blitd.runtime.inputs import Inputs, StagedFile
from blitd.runtime.sources.batches import measure_results, stage_boxes
from blitd.runtime.threads import in_turns

_FEW_STEPS = 8
_SMALL_BYTES = 64 << 20


async def run_blits(
    call: Call, request: BlitsRequest, inputs: Inputs, as_job: bool
) -> Handle | Download | Reply:
    """Gives the job, or the results, or else the batch's figures."""
    _check_names(call, request, inputs)
    plan, named = inputs.plan, await inputs.look_up(request)
    for name, shape in request.temps.items():
        with within(f"temps.{name}"):
            image = plan_image(shape, "")
        named[f"${name}"] = replace(image, memory=plan.temp(image.size))
    task = await inputs.task()
    task.check_temps_fit(plan)
    files = await inputs.staged()
    is_long = len(files) > _FEW_STEPS
    parts = in_turns(files.items()) if is_long else files.items()
    boxes = SourceBoxes(plan)
    scope = Scope(named | await call.planned(is_long, _plan_inputs, plan, request, parts), boxes)

    size = sum(plan.batch.temps.values()) + sum(it.size for it in call.allocations)
    wanted = request.results_by_field()
    is_long = len(request.commands) + len(request.results or ()) > _FEW_STEPS or size > _SMALL_BYTES
    is_long = is_long or any(it.is_long_to_plan for it in request.commands)
    is_long = is_long or any(it.is_long_to_plan for it in wanted.values())
    commands = in_turns(request.commands) if is_long else request.commands
    await call.planned(is_long, plan_commands, plan, scope, commands, call.limits)

    # While it waits for a store, a batch keeps no place at a device unless it has files there.
    leaves_device = not files and any(isinstance(it, Source) for it in named.values())
    if leaves_device:
        await call.end_tasks()
    await measure_results(call, scope, wanted, boxes)
    output: Output | Bundle | None = None
    if request.result:
        output = await call.planned(is_long, plan_result, plan, scope, request.result)
    elif request.results is not None:
        results = in_turns(request.results.items()) if is_long else request.results.items()
        output = await call.planned(is_long, plan_results, plan, scope, results, _sizes(files))
    if call.grant.role is Role.READ:
        check_only_reads(plan.batch)
    await stage_boxes(call, plan, boxes)
    if leaves_device:
        task = await call.begin()

    if as_job:
        return await task.submit(plan, output)
    if output:
        return await task.fetch(plan, output)
    outcome = await task.run(plan)
    times = outcome.queue_ms, outcome.device_ms, task.codec_ms, outcome.build_ms
    return Reply(plan.commands, None, None, *times)


def _check_names(call: Call, request: BlitsRequest, inputs: Inputs) -> None:
    files = inputs.files
    call.limits.check("max_temps", len(request.temps) + len(files), "temps and files", "temps")
    for name in request.temps.keys() & files.keys():
        raise invalid(f"temps.{name}", f"{name!r:.80} is both a temp and a file part")
    for name in request.inputs.keys() - files.keys():
        raise invalid(f"inputs.{name}", f"the request has no file part {name!r:.80}")


def _plan_inputs(
    plan: Plan, request: BlitsRequest, files: Iterable[tuple[str, StagedFile]]
) -> dict[str, Descriptor]:
    images: dict[str, Descriptor] = {}
    for name, (shape, memory) in files:
        with in_part(name):
            options = request.inputs.get(name) or ImportOptions()
            images[f"${name}"] = plan_input(plan, shape, options, memory)
    return images


def _sizes(files: dict[str, StagedFile]) -> dict[str, InputSize]:
    extents = {name: file.shape.full_extent for name, file in files.items()}
    return {name: InputSize(width=it[0], height=it[1]) for name, it in extents.items()}
