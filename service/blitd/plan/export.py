"""Lays an image's stored values out for a file, without loss."""

from dataclasses import replace
from math import prod

from blitd.model.batch import Use
from blitd.model.choices import Alpha, Container, Transfer
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.formats import FORMATS, Format
from blitd.model.geometry import Geometry
from blitd.model.operations import Unpack
from blitd.model.output import Output
from blitd.model.regions import Texels
from blitd.model.requests.blits import BlitOptions
from blitd.plan.blit import blit
from blitd.plan.builder import Plan
from blitd.plan.pictures import check_picture_size, output_picture
from blitd.plan.selection import Selection

_WORDS = {1: FORMATS["r_uint8"], 2: FORMATS["r_uint16"], 4: FORMATS["r_uint32"]}


def plan_export(
    plan: Plan, source: Selection, container: Container, *, channels_first: bool = False
) -> Output:
    if container is Container.RAW and not channels_first:
        region = source.texels.region
        plan.copy(region, region.packed(plan.output(region.size)))
        return Output(container, (region.size,))
    if container in (Container.RAW, Container.NPY):
        return _array(plan, source, container, channels_first)
    return _picture(plan, source, container)


def picture_format(format: Format, container: Container) -> Format | None:
    """The format in which a picture file keeps every stored value of `format`, if it has one."""
    deepest = {Container.PNG: ("<u1", "<u2"), Container.WEBP: ("<u1",)}.get(container, ())
    if format.type.dtype not in deepest:
        return None
    stores = format.order.stores
    order = {1: "r", 4: "rgba"}.get(len(stores), "ra" if stores == "ra" else "rgb")
    bits = 8 * int(format.type.dtype[2:])
    return FORMATS[f"{order}_{'uint' if format.is_integer else 'unorm'}{bits}"]


def _array(plan: Plan, source: Selection, container: Container, channels_first: bool) -> Output:
    image, texels = source
    format, count = image.format, image.format.components
    word = int(format.type.dtype[2:])
    width, height, depth = texels.extent
    memory = plan.output(prod(texels.extent) * count * word)
    outer = (depth,) if len(image.geometry.axes) == 3 else ()
    if channels_first:
        plane = width * height * word
        # A volume is one C, D, H, W sample; the layers of an array are several.
        is_volume = image.geometry is Geometry.D3
        shape = (count, depth, height, width) if is_volume else (*outer, count, height, width)
        strides = (word, width * word, plane if is_volume else plane * count)
        target = Texels(memory, 0, _WORDS[word], texels.extent, strides)
        component_stride = plane * depth if is_volume else plane
    else:
        shape = (*outer, height, width, count)
        target = Texels.packed(memory, _WORDS[word], texels.extent, count * word)
        component_stride = word
    plan.use(Use.READ, texels.region)
    plan.add(Unpack(texels, target, component_stride))
    return Output(container, shape, format.type.dtype)


def _picture(plan: Plan, source: Selection, container: Container) -> Output:
    image, texels = source
    format = picture_format(image.format, container)
    if format is None:
        able = "png or npy" if picture_format(image.format, Container.PNG) else "npy"
        detail = (
            f"{container} cannot hold {image.format} without loss: export it as {able}, "
            f"or look at it with render.{container}"
        )
        raise BlitError(Code.FORMAT_UNSUPPORTED, detail)
    if (depth := texels.extent[2]) > 1:
        detail = f"{container} holds one slice, not {depth}: choose one with a box, or export npy"
        raise invalid("extent", detail)
    check_picture_size(container, *texels.extent[:2])
    as_stored = replace(image, transfer=Transfer.DATA, alpha=Alpha.DATA)
    target, output = output_picture(plan, container, format, *texels.extent[:2])
    swizzle = "aaaa" if image.format.order.stores == "a" else "rgba"
    blit(plan, Selection(as_stored, texels), target, BlitOptions(swizzle=swizzle))
    return output
