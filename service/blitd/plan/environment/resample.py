"""The passes that take a source of any size to a cube of any size, without aliasing."""

from math import ceil, pi

from blitd.kernels.environment.resample import MOST_SHRINKAGE, Reproject, Shrink
from blitd.kernels.environment.sphere import LIGHT, Spheres
from blitd.model.images.regions import Texels
from blitd.plan.batches.builder import Plan

_TEXELS_ACROSS = 3
"""The most of a panorama's that go across one of the cube's. A larger one is shrunk first."""
_LEAST_SIDE = 64
"""A smaller cube is shrunk from one of about this side, so that its texels' edges stay sharp."""


def resample_to_cubes(plan: Plan, src: Spheres, dst: Spheres) -> None:
    side = dst.texels.extent[0]
    if src.is_cube and src.texels.extent[0] < side:
        plan.add(Reproject(src, dst))
    elif src.is_cube:
        _shrink(plan, src, dst)
    else:
        finer = side * ceil(min(_LEAST_SIDE, pi / min(src.texel_angles)) / side)
        width = int(_TEXELS_ACROSS * pi * finer)
        src = no_larger_than(plan, src, width, width // 2)
        cubes = dst if finer == side else _workspace(plan, "light-cubes", dst, finer, finer)
        plan.add(Reproject(src, cubes))
        if cubes is not dst:
            _shrink(plan, cubes, dst)


def no_larger_than(plan: Plan, src: Spheres, width: int, height: int) -> Spheres:
    """By whole factors where the size allows, which blur least."""
    old = src.texels.extent[:2]
    new = [ceil(size / ceil(size / most)) for size, most in zip(old, (width, height), strict=True)]
    if tuple(new) == old:
        return src
    smaller = _workspace(plan, "light", src, *new)
    _shrink(plan, src, smaller)
    return smaller


def _shrink(plan: Plan, src: Spheres, dst: Spheres, step: int = 0) -> None:
    sizes = zip(src.texels.extent[:2], dst.texels.extent, strict=False)
    # Whole multiples of the last size, so that the last pass splits no texel.
    between = [new * ceil(old / new / MOST_SHRINKAGE) for old, new in sizes]
    if tuple(between) == dst.texels.extent[:2]:
        plan.add(Shrink(src, dst))
        return
    halfway = _workspace(plan, f"light-{step}", src, *between)
    plan.add(Shrink(src, halfway))
    _shrink(plan, halfway, dst, step + 1)


def _workspace(plan: Plan, purpose: str, like: Spheres, *size: int) -> Spheres:
    texels = Texels.packed(purpose, LIGHT, (size[0], size[1], like.texels.extent[2]))
    plan.workspace(purpose, texels.size)
    return Spheres(texels, like.is_cube)
