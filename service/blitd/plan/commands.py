"""Plans the commands of a batch in order."""

from collections.abc import Iterator

from blitd.model.errors import within
from blitd.model.requests.blits import (
    BlitCommand,
    BlitsRequest,
    BufferSide,
    Command,
    CopyCommand,
    FillCommand,
)
from blitd.plan.blit import plan_blit
from blitd.plan.builder import Plan
from blitd.plan.copy import plan_copy
from blitd.plan.fill import plan_fill
from blitd.plan.scope import Scope


def names_in(request: BlitsRequest) -> Iterator[str]:
    """Every id and `$NAME` that the request mentions."""
    for command in request.commands:
        for side in (
            [command.dst] if isinstance(command, FillCommand) else [command.src, command.dst]
        ):
            yield side.buffer if isinstance(side, BufferSide) else side.image
    if request.result:
        yield request.result.image


def plan_commands(plan: Plan, scope: Scope, commands: list[Command]) -> None:
    for index, command in enumerate(commands):
        with within(command=index):
            match command:
                case CopyCommand():
                    plan_copy(plan, scope, command)
                case FillCommand():
                    plan_fill(plan, scope, command)
                case BlitCommand():
                    plan_blit(plan, scope, command)
