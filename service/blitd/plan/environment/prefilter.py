"""Chooses the trees of light from which rough levels are summed."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil, log2

from blitd.kernels.environment.lobe import Lobe
from blitd.kernels.environment.sphere import Spheres
from blitd.kernels.environment.tree import Cell, Leaves, Parents, Trees, cells_in_a_tree
from blitd.plan.batches.builder import Plan
from blitd.plan.environment.resample import no_larger_than

_LARGEST_PANORAMA, _LARGEST_CUBE = (8192, 4096), (2048, 2048)
"""A leaf would take too long over the texels of larger ones."""
_WIDEST_TEXEL = 0.3
"""In radians. One that is wider than this or than the lobe cannot be taken for a point."""
_PARTS_ACROSS_A_LOBE = 4
_DEEP, _DEEPEST = 8, 9
"""Depths at which a leaf is small beside the horizon's edge, and beside the narrowest lobe."""
_NARROW_LOBE = 0.05
_TREE_BYTES = 256 << 20
"""For the trees of all the cubes that are taken together."""


def prefilter(
    plan: Plan, src: Spheres, levels: Sequence[tuple[Spheres, float]], samples: int
) -> None:
    """Each level comes with its perceptual roughness, and the least is first."""
    if not levels:
        return
    src = no_larger_than(plan, src, *(_LARGEST_CUBE if src.is_cube else _LARGEST_PANORAMA))
    for parts, group in groupby(levels, lambda level: _parts(src, level[1])):
        alike = list(group)
        depth = _depth(src, parts, roughness=alike[0][1])
        at_once = _TREE_BYTES // (cells_in_a_tree(depth) * Cell.c_type.size)
        for first in range(0, src.number, at_once):
            number = min(at_once, src.number - first)
            trees = _trees(plan, src.some(first, number), parts, depth)
            for level, roughness in alike:
                plan.add(Lobe(trees, level.some(first, number), roughness**2, samples))
            plan.limits.check("max_launches", len(plan.batch.operations), "the batch's launches")


def _lobe_width(roughness: float) -> float:
    """The angle at which it has fallen to about a quarter."""
    return 2 * roughness**2


def _parts(src: Spheres, roughness: float) -> tuple[int, int]:
    widest = min(_lobe_width(roughness), _WIDEST_TEXEL)
    across, down = (
        ceil(_PARTS_ACROSS_A_LOBE * angle / widest) if angle > widest else 1
        for angle in src.texel_angles
    )
    return across, down


def _depth(src: Spheres, parts: tuple[int, int], roughness: float) -> int:
    """Leaves need be no smaller than texels."""
    finest = min(angle / count for angle, count in zip(src.texel_angles, parts, strict=True))
    return min(ceil(log2(2 / finest)), _DEEPEST if _lobe_width(roughness) < _NARROW_LOBE else _DEEP)


def _trees(plan: Plan, src: Spheres, parts: tuple[int, int], depth: int) -> Trees:
    trees = Trees("light-trees", src.number, depth)
    plan.workspace(trees.memory, trees.region.size)
    plan.add(Leaves(src, parts, trees), *(Parents(trees, it) for it in reversed(range(depth))))
    return trees
