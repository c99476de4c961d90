"""Checks the two sides of an `environment`, and chooses what each level gets."""

from blitd.kernels.blits.conversion import Step
from blitd.kernels.environment.sphere import Spheres
from blitd.model.batches.requests import ImageSide
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Filter
from blitd.model.errors import BlitError, Code, invalid, within
from blitd.model.images.geometry import CUBE_FACES
from blitd.model.images.image import Image
from blitd.model.images.requests import View
from blitd.model.textures.environment import EnvironmentCommand, Prefilter
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.blits.mipmaps import build_mipmaps
from blitd.plan.environment.prefilter import prefilter
from blitd.plan.environment.resample import resample_to_cubes
from blitd.plan.images.selection import Selection, select
from blitd.plan.images.views import plan_view

_WRITING_STEPS = Step.PREMULTIPLY | Step.UNPREMULTIPLY | Step.LUMA | Step.ENCODE


def plan_environment(plan: Plan, scope: Scope, command: EnvironmentCommand) -> None:
    with within("src"):
        src = _source(scope, command.src)
    with within("dst"):
        dst = _cubes(scope.target(command.dst.image), command.dst)
    steps = plan_conversion(src.image, dst, BlitOptions(), Filter.BOX).steps
    levels = [
        Spheres(dst.texels(level), is_cube=True, steps=steps & _WRITING_STEPS, is_final=True)
        for level in range(len(dst.levels))
    ]
    light = Spheres(src.texels, src.image.cube, steps & Step.DECODE)
    _check_numbers(light, levels[0])
    for level in levels:
        if level.texels.region.may_overlap(light.texels.region):
            [copy] = plan.read_texels_first([light.texels], level.texels.region)
            light = light._replace(texels=copy)

    if command.prefilter is Prefilter.IRRADIANCE:
        prefilter(plan, light, [(level, 1) for level in levels], command.samples)
        return
    resample_to_cubes(plan, light, levels[0])
    if command.prefilter is Prefilter.NONE:
        build_mipmaps(plan, dst)
    else:
        rough = [(level, n / (len(levels) - 1)) for n, level in enumerate(levels) if n]
        prefilter(plan, light, rough, command.samples)


def _source(scope: Scope, side: ImageSide) -> Selection:
    image = scope.target(side.image)
    if image.cube:
        return Selection(cubes := _cubes(image, side), cubes.texels())
    if image.geometry.dimensions != 2:
        raise invalid("image", f"a panorama is 2d or a 2d_array, not {image.geometry}")
    _check_holds_light(image)
    return select(image, side)


def _cubes(image: Image, side: ImageSide) -> Image:
    """The box's cubes, from its level on."""
    if not image.cube:
        raise invalid("image", "this image is no cube; make it, or a view of it, with cube: true")
    _check_holds_light(image)
    extent, layer = select(image, side).texels.extent, (*side.origin, 0, 0, 0)[2]
    cubes = plan_view(image, View(level=side.level, layer=layer, layers=extent[2]))
    if not cubes.cube or cubes.extent != extent:
        detail = f"a box of a cube must hold whole cubes, each of {CUBE_FACES} whole faces"
        raise invalid("origin" if layer % CUBE_FACES or any(side.origin[:2]) else "extent", detail)
    return cubes


def _check_holds_light(image: Image) -> None:
    if image.format.is_integer:
        detail = (
            f"light is fractions or floats, not {image.format}; a blit with a scale converts it"
        )
        raise BlitError(Code.FORMAT_UNSUPPORTED, detail, "image")


def _check_numbers(src: Spheres, dst: Spheres) -> None:
    if src.number != dst.number:
        kind = "cubes" if src.is_cube else "panoramas, since it lacks cube: true,"
        detail = f"src has {src.number} {kind} and dst has {dst.number} cubes; each needs its own"
        raise invalid("src", detail)
