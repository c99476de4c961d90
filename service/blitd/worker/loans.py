"""Follows a batch's acquires and releases, under its locks and before it writes anything."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple, cast

from blitd.model.batch import Batch, Use
from blitd.model.errors import BlitError, Code
from blitd.model.loans import CopyBack, Exchange, Loan, Loans, Standing
from blitd.model.operations import Copy, Operation
from blitd.model.regions import Region
from blitd.worker.stored import Stored


class Settled(NamedTuple):
    loans: dict[str, Loans]
    """As the batch will leave them."""
    operations: list[Operation]
    pushes: list[Exchange]


def settle(batch: Batch, blocks: Mapping[str, Stored]) -> Settled:
    loans = {id: list(block.state.loans) for id, block in blocks.items()}
    if not any(loans.values()):
        return Settled(
            dict.fromkeys(loans, ()), cast(list[Operation], batch.operations), batch.pushes
        )
    were_written: list[bool] = []
    for index, (use, region) in enumerate(batch.uses):
        try:
            for plane, loan in enumerate(loans[region.memory]):
                if use is Use.PRODUCE or _overlaps(loan, region):
                    loans[region.memory][plane] = loan._replace(standing=_after(use, loan, plane))
                    if use is Use.RELEASE:
                        were_written.append(loan.standing is Standing.WRITTEN)
        except BlitError as error:
            if (command := bisect_right(batch.command_starts, index)) < len(batch.command_starts):
                error.command = command - 1
            raise

    settled = Settled({id: tuple(its) for id, its in loans.items()}, [], list(batch.pushes))
    releases = iter(were_written)
    for operation in batch.operations:
        if not isinstance(operation, CopyBack):
            settled.operations.append(operation)
        elif next(releases):
            settled.operations.append(Copy(operation.src, operation.dst))
            if operation.frame:
                settled.pushes.append(Exchange(operation.frame, operation.dst))
    return settled


def _overlaps(loan: Loan, region: Region) -> bool:
    return region.offset < loan.end and loan.start < region.end


def _after(use: Use, loan: Loan, plane: int) -> Standing:
    is_acquired = loan.standing is not Standing.RELEASED
    if use in (Use.ACQUIRE, Use.PRODUCE):
        if is_acquired:
            detail = f"plane {plane} of the shared surface is acquired; release it first"
            raise BlitError(Code.ALREADY_ACQUIRED, detail)
        return Standing.ACQUIRED if use is Use.ACQUIRE else Standing.RELEASED
    if not is_acquired:
        raise BlitError(Code.NOT_ACQUIRED, f"plane {plane} of the shared surface is not acquired")
    if use is Use.RELEASE:
        return Standing.RELEASED
    return Standing.WRITTEN if use.writes else loan.standing
