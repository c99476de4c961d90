"""Reads what a batch needs of sources."""

from collections.abc import Mapping

from blitd.model.batches.results import Result
from blitd.model.errors import within
from blitd.model.sources.source import Source
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.result import result_spec
from blitd.plan.batches.scope import Scope
from blitd.plan.sources.boxes import SMALLER_BOX, SourceBoxes
from blitd.plan.sources.described import stand_in
from blitd.plan.sources.parts import Part, check_source_bytes
from blitd.runtime.call import Call
from blitd.runtime.sources.measures import auto_windows
from blitd.runtime.sources.texels import SourceTexels, check_fits_a_device, for_each

_BOXES_AT_ONCE = 8


async def measure_results(
    call: Call, scope: Scope, results: Mapping[str, Result], boxes: SourceBoxes
) -> None:
    """Finds the automatic windows of those that show sources, before they are planned."""
    for field, result in results.items():
        if isinstance(source := scope.find(result.image), Source):
            with within(field):
                spec = result_spec(stand_in(source.shape), result, call.limits)
            if spec and spec.auto_windows:
                texels = await SourceTexels.open(call, source)
                windows, boxes.estimates[field] = await auto_windows(texels, spec)
                boxes.windows_of(source, spec).update(windows)


async def stage_boxes(call: Call, plan: Plan, boxes: SourceBoxes) -> None:
    if not boxes.wanted:
        return
    jobs, cost = [], 0
    for source, parts in boxes.wanted.items():
        texels = await SourceTexels.open(call, source)
        cost += sum(map(texels.cost_of, parts))
        jobs += [(texels, part, memory) for part, memory in parts.items()]
    check_source_bytes(call.limits, cost, SMALLER_BOX)
    await check_fits_a_device(call, boxes.size, SMALLER_BOX)

    async def stage(job: tuple[SourceTexels, Part, str]) -> None:
        texels, part, memory = job
        plan.constants[memory] = await texels.read(part)

    await for_each(stage, jobs, _BOXES_AT_ONCE)
