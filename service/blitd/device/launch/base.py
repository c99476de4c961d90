"""What every launcher is given, and what it gives back."""

import struct
from collections.abc import Mapping
from typing import NamedTuple

import pyopencl as cl

from blitd.device.programs import Argument, Kernel, Programs
from blitd.device.tables import Tables
from blitd.model.regions import Texels


class Resources(NamedTuple):
    programs: Programs
    tables: Tables
    buffers: Mapping[str, cl.Buffer]


class Launch(NamedTuple):
    kernel: Kernel
    grid: tuple[int, int, int]
    arguments: tuple[Argument, ...]

    def enqueue(self, queue: cl.CommandQueue) -> cl.Event:
        return self.kernel.launch(queue, self.grid, *self.arguments)


uint = struct.Struct("I").pack
long = struct.Struct("q").pack


def uint4(x: int, y: int, z: int, w: int = 0) -> bytes:
    return struct.pack("4I", x, y, z, w)


def view(texels: Texels) -> bytes:
    return struct.pack("4q", texels.offset, *texels.strides)
