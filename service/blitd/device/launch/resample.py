"""Launches kernels/resample.cl, in a hot build where one fits."""

from blitd.device.format_codes import format_code
from blitd.device.launch import conversion
from blitd.device.launch.base import Launch, Resources, uint4, view
from blitd.device.programs import Source
from blitd.model.formats import FORMATS
from blitd.model.operations import Resample, Step
from blitd.model.regions import Texels

GENERIC = Source((*conversion.FILES, "sums.cl", "resample.cl"))

_LINEAR_LIGHT = Step.DECODE | Step.ENCODE
_HOT_CONVERSIONS = (
    ("rgb_unorm8", "rgb_unorm8", _LINEAR_LIGHT),
    ("rgba_unorm8", "rgba_unorm8", _LINEAR_LIGHT | Step.WEIGH_BY_ALPHA),
    ("rgba_unorm8", "rgba_unorm8", Step.NONE),
    ("rgba_unorm8", "rgba_float32", Step.NONE),
    ("rgb_unorm8", "rgb_unorm8", Step.NONE),
)


def _hot_source(src: int, dst: int, steps: Step) -> Source:
    constants = {"HOT_SRC_FORMAT": src, "HOT_DST_FORMAT": dst, "HOT_STEPS": steps, "ALIGNED": 1}
    return Source(GENERIC.files, tuple(constants.items()))


HOT = {
    key: _hot_source(*key)
    for key in (
        (format_code(FORMATS[src]), format_code(FORMATS[dst]), steps)
        for src, dst, steps in _HOT_CONVERSIONS
    )
}


def launch_resample(resources: Resources, op: Resample) -> Launch:
    name = _kernel_name(op)
    always = 2 if name == "resample_bilinear" else 0
    tables = [
        resources.tables.taps(*axis[:4]) if index < always or not axis.is_identity else (None, 0)
        for index, axis in enumerate(op.axes)
    ]
    filtered = next((index for index, axis in enumerate(op.axes) if axis.is_filtered), 0)
    parameters = (
        conversion.packed_conversion(op.conversion),
        view(op.src),
        view(op.dst),
        uint4(*op.dst.extent),
        uint4(*(axis.start for axis in op.axes)),
        uint4(*(row_words for _, row_words in tables)),
        uint4(filtered, op.from_sums, op.to_sums, op.axes[filtered].source),
    )
    arguments = (
        resources.buffers[op.src.memory],
        resources.buffers[op.dst.memory],
        *(table for table, _ in tables),
        resources.tables.srgb,
        b"".join(parameters),
    )
    grid = resources.programs.shape.over_texels(*op.dst.extent)
    return Launch(resources.programs.kernel(_source(op), name), grid, arguments)


def _kernel_name(op: Resample) -> str:
    if not any(axis.is_filtered for axis in op.axes):
        return "resample_point"
    return "resample_bilinear" if op.is_bilinear else "resample_pass"


def _source(op: Resample) -> Source:
    """The choice rests on the request alone, so a rerun gives the same bytes."""
    src_format, dst_format, steps = op.conversion[:3]
    hot = HOT.get((format_code(src_format), format_code(dst_format), steps))
    return hot if hot and _is_aligned(op.src) and _is_aligned(op.dst) else GENERIC


def _is_aligned(texels: Texels) -> bool:
    size = texels.format.element_size
    return size == 3 or all(step % size == 0 for step in (texels.offset, *texels.strides))
