"""The command `project`."""

from itertools import count

from blitd.kernels.blits.conversion import Conversion, Step
from blitd.kernels.filters.passes import Reduction, Sides, partials
from blitd.kernels.filters.projection import Projection, chunk_length
from blitd.model.filters.requests import ProjectCommand
from blitd.model.images.geometry import triple, with_axis
from blitd.model.images.regions import Texels
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.filters.sides import check_extent, conversion_for, select_sides


def plan_project(plan: Plan, scope: Scope, command: ProjectCommand) -> None:
    src, dst = select_sides(plan, scope, command)
    source, axis = src.texels, "xyz".index(command.axis)
    across, down = (size for index, size in enumerate(source.extent) if index != axis)
    check_extent(dst, (across, down, 1), f"a projection of src along {command.axis}")

    reduction = Reduction[command.mode.name]
    conversion = conversion_for(src, dst, command, reduction)
    are_integers = source.format.is_integer and dst.texels.format.is_integer
    if reduction is Reduction.SUM and are_integers and not conversion.steps & ~Step.FIND_MISSING:
        reduction = Reduction.EXACT_SUM
        conversion = conversion._replace(steps=conversion.steps | Step.INTEGERS)
    project(plan, source, dst.texels, axis, reduction, conversion)


def project(
    plan: Plan, source: Texels, dst: Texels, axis: int, reduction: Reduction, conversion: Conversion
) -> None:
    """A long axis is reduced in chunks, and then those are, until one is left."""
    # The plane, as a box that is one texel thick along the axis.
    strides = [*dst.strides[:2]]
    strides.insert(axis, 0)
    plane = dst._replace(extent=with_axis(source.extent, axis, 1), strides=triple(strides))
    length = source.extent[axis]
    for index in count():
        chunk = chunk_length(source, axis)
        if (chunks := -(-source.extent[axis] // chunk)) == 1:
            break
        name, extent = f"sums-{index % 2}", with_axis(source.extent, axis, chunks)
        target, needed = partials(name, extent, conversion, reduction)
        plan.workspace(name, needed)
        sides = Sides(source, target, conversion, index > 0, True)
        plan.add(Projection(sides, reduction, axis, chunk, length, target.region))
        source = target
    sides = Sides(source, plane, conversion, index > 0)
    plan.add(Projection(sides, reduction, axis, chunk, length, dst.region))
