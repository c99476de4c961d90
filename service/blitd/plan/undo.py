"""Keeps a batch whole when it writes scratch memory and also has something to commit.

If its commit fails, durable memory is reloaded from the store. Scratch memory has no such copy, so
the batch first puts aside what it will overwrite.
"""

from collections.abc import Container

from blitd.model.operations import Copy
from blitd.plan.builder import Plan


def plan_undo(plan: Plan, scratch: Container[str]) -> None:
    batch = plan.batch
    written = {region for use, region in batch.uses if use.writes}
    if not batch.records and all(region.memory in scratch for region in written):
        return
    at_risk = [region for region in written if region.memory in scratch]
    saves = [Copy(region, region.packed(plan.temp(region.size))) for region in at_risk]
    batch.operations[:0] = saves
    batch.undo = [Copy(save.dst, save.src) for save in saves]
