"""Batches of commands."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import BinaryIO

from blitd.model.batches.records import Reply
from blitd.model.errors import BlitError, invalid, within
from blitd.model.handles.handle import Handle
from blitd.model.images.image import Image
from blitd.model.images.requests import ImportOptions
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.commands import plan_commands
from blitd.plan.batches.request import BlitsRequest
from blitd.plan.batches.result import plan_result
from blitd.plan.batches.scope import Scope
from blitd.plan.files.imports import plan_input
from blitd.plan.images.descriptors import plan_image
from blitd.runtime.call import Call
from blitd.runtime.download import Download
from blitd.runtime.task import Task
from blitd.runtime.threads import in_turns

_FEW_COMMANDS = 8
_SMALL_BYTES = 64 << 20


async def run_blits(
    call: Call, request: BlitsRequest, files: Mapping[str, BinaryIO], as_job: bool
) -> Handle | Download | Reply:
    """Gives the job, or the `result`, or else the batch's figures."""
    _check_names(call, request, files)
    plan = Plan(call.limits)
    named = await call.look_up(request.names())
    for name, shape in request.temps.items():
        with within(f"temps.{name}"):
            image = plan_image(shape, "")
        named[f"${name}"] = replace(image, memory=plan.temp(image.size))
    task = await call.begin()
    task.check_temps_fit(plan)
    named |= await _stage_inputs(task, plan, files, request.inputs, call.limits.max_decodes)
    scope = Scope(named)
    size = sum(plan.batch.temps.values()) + sum(it.size for it in call.allocations)
    is_long = len(request.commands) > _FEW_COMMANDS or size > _SMALL_BYTES
    is_long = is_long or any(command.is_long_to_plan for command in request.commands)
    commands = in_turns(request.commands) if is_long else request.commands
    await call.planned(is_long, plan_commands, plan, scope, commands, call.limits)
    output = plan_result(plan, scope, request.result, call.limits) if request.result else None
    if as_job:
        return await task.submit(plan, output)
    if output:
        return await task.fetch(plan, output)
    outcome = await task.run(plan)
    times = outcome.queue_ms, outcome.device_ms, task.codec_ms, outcome.build_ms
    return Reply(plan.commands, None, None, *times)


def _check_names(call: Call, request: BlitsRequest, files: Mapping[str, BinaryIO]) -> None:
    call.limits.check("max_temps", len(request.temps) + len(files), "temps and files", "temps")
    for name in request.temps.keys() & files.keys():
        raise invalid(f"temps.{name}", f"{name!r:.80} is both a temp and a file part")
    for name in request.inputs.keys() - files.keys():
        raise invalid(f"inputs.{name}", f"the request has no file part {name!r:.80}")


async def _stage_inputs(
    task: Task,
    plan: Plan,
    files: Mapping[str, BinaryIO],
    options: Mapping[str, ImportOptions],
    at_once: int,
) -> dict[str, Image]:
    """With a task for every file, a few requests could fill the queue that all tenants share."""
    unstaged, staged = iter(files), {}

    async def stage_the_rest() -> None:
        for name in unstaged:
            wanted = options.get(name, ImportOptions())
            try:
                with within(f"inputs.{name}"):
                    image = await task.stage_file(plan, files[name], wanted)
                    staged[f"${name}"] = plan_input(plan, image, wanted)
            except BlitError as error:
                error.detail = f"part {name!r:.80}: {error.detail}"
                raise

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(at_once, len(files))):
                group.create_task(stage_the_rest())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return staged
