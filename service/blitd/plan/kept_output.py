"""Keeps a batch's output, to be answered later or again."""

from blitd.model.batch import NewAllocation
from blitd.model.choices import Durability
from blitd.model.output import Output
from blitd.model.regions import Region
from blitd.plan.builder import Plan


def keep_output(plan: Plan, output: Output, memory: str, tenant: str) -> None:
    """Copy it to durable memory, which is committed with the rest of the batch."""
    assert plan.batch.output is not None
    plan.batch.creates.append(NewAllocation(memory, tenant, output.size, Durability.DURABLE))
    plan.copy(Region(plan.batch.output, 0, output.size), Region(memory, 0, output.size))


def recall_output(plan: Plan, output: Output, memory: str) -> None:
    plan.copy(Region(memory, 0, output.size), Region(plan.output(output.size), 0, output.size))
