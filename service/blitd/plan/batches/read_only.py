"""The batches that a read key may run."""

from bisect import bisect_right

from blitd.model.batches.batch import Batch
from blitd.model.batches.operation import Use
from blitd.model.errors import BlitError, Code


def check_only_reads(batch: Batch) -> None:
    """The worker changes handles' memory by a plan's uses alone, whatever the commands were."""
    for index, (use, _) in enumerate(batch.uses):
        if use is not Use.READ:
            error = needs_write_role("write anything but its temps, nor acquire or release")
            error.command = bisect_right(batch.command_starts, index) - 1
            raise error


def needs_write_role(deed: str, field: str | None = None) -> BlitError:
    detail = f"this needs the role write; a read key's batch may not {deed}"
    return BlitError(Code.FORBIDDEN, detail, field)
