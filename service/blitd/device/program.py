"""A program is one kernel of a source. This has its text, and launches it once it is loaded."""

import re
import threading
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from blitd.model.batches.launch import Source, Text, WorkShape
from blitd.model.images.geometry import Triple

DeviceArgument = cl.Buffer | bytes | None

_KERNEL = re.compile(r"^KERNEL (\w+)\((?:[^\n]*}$|.*?^})", re.MULTILINE | re.DOTALL)


class Program(NamedTuple):
    source: Source
    kernel: str


def is_cpu(device: cl.Device) -> bool:
    return bool(device.type & cl.device_type.CPU)


def work_shape(device: cl.Device, wanted: str) -> WorkShape:
    """`wanted` is `auto`, or `gpu` to have a CPU run the kernels that a GPU would."""
    if is_cpu(device) and wanted != "gpu":
        return WorkShape(on_cpu=True, group=1, run=1024)
    return WorkShape(on_cpu=False, group=min(128, device.max_work_group_size), run=4)


class Kernel:
    def __init__(self, loaded: cl.Program, program: Program, shape: WorkShape) -> None:
        self.users = 0
        """The batches that hold it."""
        constants, on_cpu = dict(program.source.constants), is_cpu(loaded.devices[0])
        self.pace = 1e-7 if on_cpu else 1e-10
        """Seconds for each texel of work: a gloomy guess, until a large launch has been timed."""
        self.least_pace = self.pace / uneven if (uneven := constants.get("UNEVEN")) else 0
        """An UNEVEN kernel may skip its work at some texels, which says nothing of the next. It is
        trusted to be at most that many times as quick as the guess."""
        # A fixed group size also saves PoCL a compilation for each new size of image.
        self.group = constants.get("GROUP", shape.group)
        self._kernel = cl.Kernel(loaded, program.kernel)
        self._knows_types = False
        self._arguments_in_use = threading.Lock()

    def launch(
        self,
        queue: cl.CommandQueue,
        grid: Triple,
        offset: Triple | None,
        arguments: Sequence[DeviceArgument],
    ) -> cl.Event:
        with self._arguments_in_use:
            if not self._knows_types:
                # Otherwise PyOpenCL finds out by trial, which takes 20 µs an argument.
                types = [np.dtype("V") if isinstance(it, bytes) else None for it in arguments]
                self._kernel.set_scalar_arg_dtypes(types)
                self._knows_types = True
            self._kernel.set_args(*arguments)
            return cl.enqueue_nd_range_kernel(queue, self._kernel, grid, (self.group, 1, 1), offset)

    def release(self) -> None:
        """Now, and not with the last reference: PoCL would remove the files of a later load."""
        del self._kernel


def program_text(program: Program, shape: WorkShape) -> str:
    """The source's other kernels are left out, since each can add seconds to a build."""

    def blanked_unless_wanted(kernel: re.Match[str]) -> str:
        return kernel[0] if kernel[1] == program.kernel else "\n" * kernel[0].count("\n")

    source = program.source
    constants = {
        "ON_CPU": shape.on_cpu,
        "GROUP": shape.group,
        "RUN": shape.run,
        **dict(source.constants),
    }
    folder = files("blitd.kernels")
    parts = [f"#define {name} {value:d}" for name, value in constants.items()]
    parts += source.structs
    for name in ("work.cl", *source.files):
        if isinstance(name, Text):
            parts += ['#line 1 "generated"', name.code]
        else:
            parts += [f'#line 1 "{name}"', (folder / name).read_text(encoding="utf-8")]
    return _KERNEL.sub(blanked_unless_wanted, "\n".join(parts))
