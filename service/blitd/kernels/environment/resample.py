"""Takes light from one grid of directions to another."""

from math import ceil, prod
from typing import NamedTuple

from blitd.kernels.environment.sphere import Sides, Spheres
from blitd.kernels.structs import Uint, packed
from blitd.model.batches.launch import Argument, Launch, WorkShape
from blitd.model.batches.operation import Use, Uses

MOST_SHRINKAGE = 16
"""On each axis in one pass, so that no work-item runs long."""
_TAPS_OF_A_PROBE = 8
"""On average. Near a panorama's poles there are more than four."""


class Shrink(NamedTuple):
    """To the same kind, and no larger. Each texel is the mean over its solid angle."""

    src: Spheres
    dst: Spheres

    @property
    def work(self) -> int:
        sizes = zip(self.src.texels.extent[:2], self.dst.texels.extent, strict=False)
        taps = prod(ceil(old / new) + (old % new > 0) for old, new in sizes)
        return prod(self.dst.texels.extent) * taps

    def uses(self) -> Uses:
        return [(Use.READ, self.src.texels.region), (Use.OVERWRITE, self.dst.texels.region)]

    def launch(self, shape: WorkShape) -> Launch:
        return _launch("shrink", Sides(self.src, self.dst), self.work, shape)


class Reproject(NamedTuple):
    """Into cubes. Each texel is the mean of a square of interpolated probes."""

    src: Spheres
    dst: Spheres

    @property
    def probes(self) -> int:
        """Along a texel's side: two for each of the source's texels."""
        ratio = self.dst.texel_angles[0] / min(self.src.texel_angles)
        return 1 if self.src.is_cube else ceil(2 * ratio)

    @property
    def work(self) -> int:
        return prod(self.dst.texels.extent) * self.probes**2 * _TAPS_OF_A_PROBE

    def uses(self) -> Uses:
        return [(Use.READ, self.src.texels.region), (Use.OVERWRITE, self.dst.texels.region)]

    def launch(self, shape: WorkShape) -> Launch:
        sides = Sides(self.src, self.dst)
        return _launch("reproject", sides, self.work, shape, packed(Uint, self.probes))


def _launch(kernel: str, sides: Sides, work: int, shape: WorkShape, *more: Argument) -> Launch:
    src, dst = (it.texels for it in sides)
    source = sides.source(work).plus("environment/resample.cl")
    arguments = src.memory, dst.memory, *sides.arguments(), *more
    return Launch(source, kernel, shape.down_columns(*dst.extent, run=1), arguments)
