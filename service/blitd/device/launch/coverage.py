"""Launches kernels/coverage.cl."""

from blitd.device.launch import conversion
from blitd.device.launch.base import Launch, Resources, floats, uint4, view
from blitd.device.programs import Argument, Source
from blitd.model.operations import COVERAGE_BINS, Coverage, CoverageStage

SOURCE = Source((*conversion.FILES, "coverage.cl"), (("COVERAGE_BINS", COVERAGE_BINS),))


def launch_coverage(resources: Resources, op: Coverage) -> Launch:
    layers = op.texels.extent[op.layer_axis] if op.layer_axis else 1
    parameters = (
        conversion.packed_conversion(op.conversion),
        view(op.texels),
        uint4(*op.texels.extent),
        floats(*op.alphas, op.shrinkage),
        uint4(op.layer_axis, layers, op.stage is CoverageStage.COUNT_FIRST),
    )
    buffers = resources.buffers[op.texels.memory], resources.buffers[op.tallies]
    arguments: tuple[Argument, ...] = (*buffers, b"".join(parameters))
    name, grid = "coverage_count", resources.programs.shape.over_texels(*op.texels.extent)
    if op.stage is CoverageStage.CHOOSE:
        name, grid = "coverage_choose", resources.programs.shape.along_rows(layers, 1, 1)
    elif op.stage is CoverageStage.APPLY:
        name, arguments = "coverage_apply", (*arguments, resources.tables.srgb)
    return Launch(resources.programs.kernel(SOURCE, name), grid, arguments)
