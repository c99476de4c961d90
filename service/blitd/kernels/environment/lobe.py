"""Sums a GGX lobe around each texel's direction over a tree of light."""

from math import ceil, prod
from typing import NamedTuple

from blitd.kernels.environment.sphere import FORMATLESS_SOURCE, Sides, Spheres
from blitd.kernels.environment.tree import Cell, Trees
from blitd.kernels.structs import Float, Struct, Uint
from blitd.model.batches.launch import Launch, WorkShape
from blitd.model.batches.operation import Use, Uses

_READS_ON_THE_WAY = 32
"""At each depth of the tree, the most cells that are read for being near the lobe's peak."""
_TOLERANCE = 300
"""Divided by the square of the samples, it is the share of a result by which one cell may be off.
With that a texel reads about half of the cells that it may."""


class _Arguments(Struct, name="Lobe"):
    alpha_squared: Float
    tolerance: Float
    cells: Uint
    near_reads: Uint
    samples: Uint


_SOURCE = FORMATLESS_SOURCE.plus(
    "environment/lobe.cl", structs=Cell.declarations + _Arguments.declarations, UNEVEN=20
)


class Lobe(NamedTuple):
    trees: Trees
    dst: Spheres
    alpha: float
    """The square of the perceptual roughness. At 1 the lobe is a plain cosine."""
    samples: int

    @property
    def near_reads(self) -> int:
        return _READS_ON_THE_WAY * self.trees.depth

    @property
    def work(self) -> int:
        """A texel goes through the tree twice, the first time only for a rough answer."""
        reads = self.near_reads + min(self.near_reads + self.samples, self.trees.cells)
        return prod(self.dst.texels.extent) * reads

    def uses(self) -> Uses:
        return [(Use.READ, self.trees.region), (Use.OVERWRITE, self.dst.texels.region)]

    def launch(self, shape: WorkShape) -> Launch:
        lobe = _Arguments(
            alpha_squared=self.alpha**2,
            tolerance=_TOLERANCE / self.samples**2,
            cells=self.trees.cells,
            near_reads=self.near_reads,
            samples=self.samples,
        )
        dst = self.dst.texels
        arguments = self.trees.memory, dst.memory, *Sides.writing(self.dst).arguments(), lobe
        (side, _, layers), (width, height) = dst.extent, (4, 2) if shape.on_cpu else (1, 1)
        grid = shape.down_columns(ceil(side / width), side, layers, run=height)
        return Launch(_SOURCE.plus(TILE_WIDTH=width, TILE_HEIGHT=height), "lobe", grid, arguments)
