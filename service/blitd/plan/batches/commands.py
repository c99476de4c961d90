"""The command table, and the planning of a batch's commands in order."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from blitd.kernels.blits.runs import merge_runs
from blitd.model.batches.requests import Command
from blitd.model.blits.requests import BlitCommand, CopyCommand, FillCommand, MipmapsCommand
from blitd.model.errors import within
from blitd.model.filters.requests import ConvolveCommand, ProjectCommand, RankCommand
from blitd.model.limits import Limits
from blitd.model.programs.requests import ComputeCommand
from blitd.model.textures.encoding import EncodeCommand
from blitd.model.textures.environment import EnvironmentCommand
from blitd.model.textures.requests import WarpCommand
from blitd.model.video.requests import PlanesCommand
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.copy import plan_copy
from blitd.plan.blits.fill import plan_fill
from blitd.plan.blits.mipmaps import plan_mipmaps
from blitd.plan.blits.sides import plan_blit
from blitd.plan.environment.command import plan_environment
from blitd.plan.filters.neighbourhoods import plan_convolve, plan_rank
from blitd.plan.filters.project import plan_project
from blitd.plan.programs.compute import plan_compute
from blitd.plan.textures.encode import plan_encode
from blitd.plan.textures.warp import plan_warp
from blitd.plan.video.shared_surfaces import plan_planes

C = TypeVar("C", bound=Command)
Planner = Callable[[Plan, Scope, C], None]


def _row(model: type[C], planner: Planner[C]) -> tuple[type[Command], Planner[Any]]:
    """Has mypy check that the model is complete, and that the planner takes it."""
    return model, planner


COMMANDS = dict(
    [
        _row(CopyCommand, plan_copy),
        _row(FillCommand, plan_fill),
        _row(BlitCommand, plan_blit),
        _row(WarpCommand, plan_warp),
        _row(ComputeCommand, plan_compute),
        _row(ConvolveCommand, plan_convolve),
        _row(RankCommand, plan_rank),
        _row(ProjectCommand, plan_project),
        _row(MipmapsCommand, plan_mipmaps),
        _row(EnvironmentCommand, plan_environment),
        _row(EncodeCommand, plan_encode),
        _row(PlanesCommand, plan_planes),
    ]
)


def plan_commands(plan: Plan, scope: Scope, commands: Iterable[Command], limits: Limits) -> None:
    batch = plan.batch
    with within() as place:
        for place.command, command in enumerate(commands):
            first = len(batch.operations)
            batch.command_starts.append(len(batch.uses))
            COMMANDS[type(command)](plan, scope, command)
            plan.check_work(first, "the texels that the command reads")
            limits.check("max_launches", len(batch.operations), "the batch's kernel launches")
    plan.commands = len(batch.command_starts)
    batch.operations = list(merge_runs(batch.operations))
    # What follows is the result, which is no command.
    plan.batch.command_starts.append(len(plan.batch.uses))
