"""Sorts the light of a source into a tree of cells, over which a lobe is then summed."""

from math import prod
from typing import NamedTuple

from blitd.kernels.environment.sphere import FORMATLESS_SOURCE, Sides, Spheres
from blitd.kernels.structs import Float, Float4, Struct, Uint, Uint4, packed
from blitd.model.batches.launch import Argument, Launch, Source, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.images.geometry import CUBE_FACES
from blitd.model.images.regions import Region

_SEARCHED = 3
"""A leaf looks through about this many of a panorama's texels for each that it holds."""
_MARGIN = 9
"""And through a few around it."""


class Cell(Struct):
    """The texels in one square of a face. Each sum is over their solid angles."""

    centre: Float4
    """Their mean direction, weighted by brightness. Its w is how far the square reaches from that,
    or 0 in a leaf."""
    light: Float4
    light_x: Float4
    """The sum of their light times their offset in x from the centre."""
    light_y: Float4
    light_z: Float4
    area: Float4
    """The sum of their offsets, and in w their solid angle."""
    area_spread: Float
    """The sum of their squared offsets."""
    brightness: Float
    spread: Float
    """The mean of their squared offsets, weighted by brightness."""
    least: Float
    """The least of their channels, or 0 if that is less."""


class Trees(NamedTuple):
    """One for each sphere. A tree has a root for each face, and four children for each cell."""

    memory: str
    number: int
    depth: int

    @property
    def cells(self) -> int:
        """In each tree."""
        return cells_in_a_tree(self.depth)

    @property
    def region(self) -> Region:
        return Region(self.memory, 0, self.number * self.cells * Cell.c_type.size)

    def extent(self, depth: int) -> tuple[int, int, int]:
        return 1 << depth, 1 << depth, self.number * CUBE_FACES

    def launch(
        self, source: Source, kernel: str, depth: int, shape: WorkShape, *more: Argument
    ) -> Launch:
        arguments = self.memory, packed(Uint, self.cells), packed(Uint, depth), *more
        grid = shape.down_columns(*self.extent(depth), run=1)
        source = source.plus("environment/tree.cl", structs=Cell.declarations)
        return Launch(source, kernel, grid, arguments)


def cells_in_a_tree(depth: int) -> int:
    return CUBE_FACES * ((4 << 2 * depth) - 1) // 3


class Leaves(NamedTuple):
    """Each texel goes to the leaf that its centre lies in, so no light is lost or moved."""

    src: Spheres
    parts: tuple[int, int]
    """That each texel is split into, across and down."""
    trees: Trees

    @property
    def work(self) -> int:
        texels = prod(self.src.texels.extent) * prod(self.parts)
        return _SEARCHED * texels + _MARGIN * prod(self.trees.extent(self.trees.depth))

    def uses(self) -> Uses:
        return [(Use.READ, self.src.texels.region), (Use.UPDATE, self.trees.region)]

    def launch(self, shape: WorkShape) -> Launch:
        sides, trees = Sides.reading(self.src), self.trees
        arguments = self.src.texels.memory, *sides.arguments(), packed(Uint4, self.parts)
        return trees.launch(sides.source(self.work), "leaves", trees.depth, shape, *arguments)


class Parents(NamedTuple):
    """The cells at one depth, from those below them."""

    trees: Trees
    depth: int

    @property
    def work(self) -> int:
        return 4 * prod(self.trees.extent(self.depth))

    def uses(self) -> Uses:
        return [(Use.UPDATE, self.trees.region)]

    def launch(self, shape: WorkShape) -> Launch:
        return self.trees.launch(FORMATLESS_SOURCE, "parents", self.depth, shape)
