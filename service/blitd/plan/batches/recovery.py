"""The copies that let a batch be undone, or its output be sent again."""

from collections.abc import Container

from blitd.kernels.blits.copy import Copy
from blitd.model.batches.batch import NewAllocation
from blitd.model.choices import Durability
from blitd.model.files.bundle import Bundle
from blitd.model.files.output import Output
from blitd.model.images.regions import Region
from blitd.plan.batches.builder import Plan


def plan_undo(plan: Plan, scratch: Container[str]) -> None:
    """Save the scratch memory that a batch overwrites, if it also has something to commit.

    When a commit fails, durable memory is reloaded from the store, but scratch has no such copy.
    """
    batch = plan.batch
    written = {region for use, region in batch.uses if use.writes}
    if not batch.records and all(region.memory in scratch for region in written):
        return
    at_risk = [region for region in written if region.memory in scratch]
    saves = [Copy(region, region.packed(plan.temp(region.size))) for region in at_risk]
    batch.operations[:0] = saves
    batch.undo = [Copy(save.dst, save.src) for save in saves]


def store_output(plan: Plan, output: Output | Bundle, memory: str, tenant: str) -> None:
    """Copy it to durable memory, which is committed with the rest of the batch."""
    assert plan.batch.output is not None
    plan.batch.creates.append(NewAllocation(memory, tenant, output.size, Durability.DURABLE))
    plan.copy(Region(plan.batch.output, 0, output.size), Region(memory, 0, output.size))


def recall_output(plan: Plan, output: Output | Bundle, memory: str) -> None:
    plan.copy(Region(memory, 0, output.size), Region(plan.output(output.size), 0, output.size))
