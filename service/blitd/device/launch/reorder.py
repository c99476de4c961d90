"""Launches the conversions that need no colours: kernels/reorder.cl and widen.cl."""

from blitd.device.launch.base import Launch, Resources, long, uint4, view
from blitd.device.programs import Source
from blitd.model.operations import Conversion, Resample

_WIDEN = Source(("formats.cl", "widen.cl"))


def launch_reorder(resources: Resources, op: Resample) -> Launch:
    sizes = ("SRC_SIZE", op.src.format.element_size), ("DST_SIZE", op.dst.format.element_size)
    source = Source(("formats.cl", "strips.cl", "reorder.cl"), sizes)
    stores, origins = op.src.format.order.stores, _origins(op.conversion)
    width, height, depth = op.dst.extent
    parameters = (
        view(op.src),
        view(op.dst),
        uint4(*(8 * max(0, stores.find(it)) for it in origins)),
        uint4(*(255 * (it in stores) for it in origins)),
        uint4(sum(255 << 8 * index for index, it in enumerate(origins) if it == "1"), width, 0),
    )
    buffers = resources.buffers[op.src.memory], resources.buffers[op.dst.memory]
    return Launch(
        resources.programs.kernel(source, "reorder"),
        resources.programs.shape.along_strips(width, height, depth),
        (*buffers, b"".join(parameters)),
    )


def launch_widen(resources: Resources, op: Resample) -> Launch:
    width, height, depth = op.dst.extent
    components = width * op.dst.format.components
    buffers = resources.buffers[op.src.memory], resources.buffers[op.dst.memory]
    return Launch(
        resources.programs.kernel(_WIDEN, "widen"),
        resources.programs.shape.along_rows(components, height, depth),
        (*buffers, view(op.src), view(op.dst), long(components)),
    )


def _origins(conversion: Conversion) -> str:
    """For each of a result's four bytes: the source's channel that it takes, or 0 or 1."""
    swizzled = str.maketrans("rgba", conversion.swizzle)
    read = str.maketrans("rgba", conversion.src_format.order.reads)
    return conversion.dst_format.order.stores.translate(swizzled).translate(read).ljust(4, "0")
