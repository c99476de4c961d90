"""Checks the two sides of an `environment`, and chooses what each level gets."""

from dataclasses import replace

from blitd.kernels.blits.conversion import Step
from blitd.kernels.environment.sphere import Spheres
from blitd.model.batches.requests import ImageSide
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Filter
from blitd.model.errors import BlitError, Code, invalid, within
from blitd.model.fields import BoxRequest
from blitd.model.images.geometry import CUBE_FACES, Triple
from blitd.model.images.image import Image
from blitd.model.images.requests import View
from blitd.model.textures.environment import EnvironmentCommand, Prefilter
from blitd.model.textures.requests import TextureSide
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.conversion import plan_conversion
from blitd.plan.blits.mipmaps import build_mipmaps
from blitd.plan.environment.prefilter import prefilter
from blitd.plan.environment.resample import resample_to_cubes
from blitd.plan.images.selection import Selection, select, select_level
from blitd.plan.images.views import plan_view
from blitd.plan.textures.descriptors import resolve_texture
from blitd.plan.textures.source import as_images, texture_texels

_WRITING_STEPS = Step.PREMULTIPLY | Step.UNPREMULTIPLY | Step.LUMA | Step.ENCODE


def plan_environment(plan: Plan, scope: Scope, command: EnvironmentCommand) -> None:
    with within("dst"):
        dst = _destination(scope, command.dst)
    with within("src"):
        src, meant = _source(plan, scope, command.src, dst)
    steps = plan_conversion(src.image, meant, BlitOptions(), Filter.BOX).steps
    levels = [
        Spheres(dst.texels(level), is_cube=True, steps=steps & _WRITING_STEPS, is_final=True)
        for level in range(len(dst.levels))
    ]
    texels = src.texels
    for level in levels:
        [texels] = plan.read_texels_first([texels], level.texels.region)
    light = Spheres(texels, src.image.cube, steps & Step.DECODE)
    _check_numbers(light, levels[0])

    if command.prefilter is Prefilter.IRRADIANCE:
        prefilter(plan, light, [(level, 1) for level in levels], command.samples)
        return
    resample_to_cubes(plan, light, levels[0])
    if command.prefilter is Prefilter.NONE:
        build_mipmaps(plan, dst)
    else:
        rough = [(level, n / (len(levels) - 1)) for n, level in enumerate(levels) if n]
        prefilter(plan, light, rough, command.samples)


def _destination(scope: Scope, side: ImageSide) -> Image:
    """The box's cubes, from its level on."""
    image = scope.target(side.image)
    if not image.cube:
        raise invalid("image", "this image is no cube; make it, or a view of it, with cube: true")
    _check_holds_light(image)
    extent = select(image, side).texels.extent
    _check_whole_cubes(side, extent, image.texels(side.level).extent)
    return plan_view(image, View(level=side.level, layer=_first_layer(side), layers=extent[2]))


def _source(
    plan: Plan, scope: Scope, side: ImageSide | TextureSide, dst: Image
) -> tuple[Selection, Image]:
    """Also gives `dst` with the transfer that a texture's own `srgb` calls for."""
    if isinstance(side, TextureSide) or scope.is_texture(side.image):
        texture = resolve_texture(scope, side.image, "image")
        image, dst = as_images(texture, dst)
        image = replace(image, cube=image.cube or texture.cube)
        src = Selection(image, texture_texels(plan, texture, side))
        whole = texture.extent(side.level)
    elif staged := scope.staged(side):
        src, whole = select_level(image := staged), staged.extent
    else:
        src = select(image := scope.target(side.image), side)
        whole = image.texels(side.level).extent
    if image.geometry.dimensions != 2:
        raise invalid("image", f"a panorama is 2d or a 2d_array, not {image.geometry}")
    _check_holds_light(image)
    if image.cube:
        _check_whole_cubes(side, src.texels.extent, whole)
    return src, dst


def _first_layer(box: BoxRequest) -> int:
    return (*box.origin, 0, 0, 0)[2]


def _check_whole_cubes(box: BoxRequest, extent: Triple, whole: Triple) -> None:
    starts_inside = any(box.origin[:2]) or _first_layer(box) % CUBE_FACES
    if starts_inside or extent[:2] != whole[:2] or extent[2] % CUBE_FACES:
        detail = f"a box of a cube must hold whole cubes, each of {CUBE_FACES} whole faces"
        raise invalid("origin" if starts_inside else "extent", detail)


def _check_holds_light(image: Image) -> None:
    if image.format.is_integer:
        detail = f"light needs fractions or floats, not {image.format}; blit it with a scale"
        raise BlitError(Code.FORMAT_UNSUPPORTED, detail, "image")


def _check_numbers(src: Spheres, dst: Spheres) -> None:
    if src.number != dst.number:
        kind = "cubes" if src.is_cube else "panoramas (it lacks cube: true)"
        detail = f"src has {src.number} {kind} for dst's {dst.number}; each cube needs one"
        raise invalid("src", detail)
