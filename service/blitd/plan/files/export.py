"""Lays an image's stored values out for a file."""

from collections.abc import Callable
from dataclasses import replace
from math import prod
from typing import assert_never

from blitd.kernels.files.unpack import Unpack
from blitd.model.blits.requests import BlitOptions
from blitd.model.choices import Alpha, Container, Transfer
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.files.file_types import WRITERS, TexelOrder, Writer, one_of, usual_extensions
from blitd.model.files.output import Output
from blitd.model.files.requests import ExportQuery
from blitd.model.files.texture_codes import has_dds_masks
from blitd.model.images.formats import FORMATS, Format
from blitd.model.images.geometry import Geometry
from blitd.model.images.image import Image
from blitd.model.images.layout import lay_out_level
from blitd.model.images.regions import Texels
from blitd.plan.batches.builder import Plan
from blitd.plan.blits.blit import blit
from blitd.plan.files.export_textures import export_texture, exported_part
from blitd.plan.files.pictures import check_picture_size, output_picture
from blitd.plan.images.meaning import as_converted
from blitd.plan.images.selection import Selection, select, select_level

_WORDS = {1: FORMATS["r_uint8"], 2: FORMATS["r_uint16"], 4: FORMATS["r_uint32"]}


def plan_export(
    plan: Plan,
    image: Image,
    query: ExportQuery,
    container: Container,
    *,
    channels_first: bool = False,
) -> Output:
    check_export_options(query, container)
    source, order = select(image, query), WRITERS[container].order
    if order.is_texture:
        image = exported_part(image, query)
    if query.compression is None:
        _check_holds(container, image)
    if order.is_one_slice and (depth := source.texels.extent[2]) > 1:
        able = one_of(_suggested(lambda writer: not writer.order.is_one_slice))
        detail = f"{container} holds one slice, not {depth}: choose one with a box"
        raise invalid("extent", f"{detail}, or export {able}")
    match order:
        case TexelOrder.AS_STORED if not channels_first:
            region = source.texels.region
            plan.copy(region, region.packed(plan.output(region.size)))
            return Output(container, (region.size,))
        case TexelOrder.AS_STORED | TexelOrder.ARRAY:
            return _array(plan, source, container, channels_first)
        case TexelOrder.PICTURE:
            return _picture(plan, source, container)
        case TexelOrder.PAGE | TexelOrder.PAGES:
            return _pages(plan, source, container)
        case TexelOrder.SMALLEST_LEVEL_FIRST | TexelOrder.LAYER_BY_LAYER:
            return export_texture(plan, image, query, container)
        case _:
            assert_never(order)


def check_export_options(query: ExportQuery, container: Container) -> None:
    options: dict[str, Callable[[Writer], object]] = {
        "compression": lambda writer: writer.order.is_texture,
        "effort": lambda writer: writer.order.is_texture,
        "zstd": lambda writer: writer.zstd_encoder,
    }
    for option, takes_it in options.items():
        if getattr(query, option) and not takes_it(WRITERS[container]):
            able = one_of(usual_extensions(takes_it))
            raise invalid(option, f"{option} is for {able}, not {container}")
    if query.effort and not query.compression:
        raise invalid("effort", "effort needs a compression, such as bc7")


def _check_holds(container: Container, image: Image) -> None:
    if WRITERS[container].holds(image):
        return
    able = ", ".join(_suggested(lambda writer: writer.holds(image)))
    is_of_geometry = container is Container.DDS and has_dds_masks(image.format)
    what = f"{image.format} as {image.geometry}" if is_of_geometry else image.format
    detail = f"{container} cannot hold {what} without loss: export it as {able}"
    if WRITERS[container].is_rendered:
        detail += f", or look at it with render.{container}"
    else:
        detail += ", or blit it to another format"
    raise BlitError(Code.FORMAT_UNSUPPORTED, detail)


def _suggested(is_able: Callable[[Writer], bool]) -> list[Container]:
    """`npy` comes last: it holds anything, but few programs show it."""
    able = usual_extensions(lambda writer: writer.is_suggested and is_able(writer))
    return sorted(able, key=lambda container: container is Container.NPY)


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
    plan.add(Unpack(texels, target, component_stride))
    return Output(container, shape, format.type.dtype)


def _picture(plan: Plan, source: Selection, container: Container) -> Output:
    image, texels = source
    format = _picture_format(image.format)
    check_picture_size(container, *texels.extent[:2])
    target, output = output_picture(plan, container, format, *texels.extent[:2])
    swizzle = "aaaa" if image.format.order.stores == "a" else "rgba"
    blit(plan, _as_stored(source, image.format), target, BlitOptions(swizzle=swizzle))
    return output


def _picture_format(format: Format) -> Format:
    """The format in which a picture keeps every stored value of `format`."""
    stores = format.order.stores
    order = {1: "r", 4: "rgba"}.get(len(stores), "ra" if stores == "ra" else "rgb")
    bits = 8 * int(format.type.dtype[2:])
    return FORMATS[f"{order}_{'uint' if format.is_integer else 'unorm'}{bits}"]


def _pages(plan: Plan, source: Selection, container: Container) -> Output:
    """Slices without padding, with the channels in the order r, g, b, a."""
    image, texels = source
    stores, type = image.format.order.stores, image.format.type
    if type.packed_bits:
        format = FORMATS["rgb_float16"] if type.is_packed_float else _picture_format(image.format)
        src, dst = image.format, format
    else:
        order = "".join(sorted(stores, key="rgba".index))
        format = image.format if order == stores else FORMATS[f"{order}_{type.name}"]
        # Moved as integers, NaNs and the least snorm code keep their bits.
        src, dst = (FORMATS[f"{it}_uint{8 * type.size}"] for it in (stores, order))
    level = lay_out_level(format, Geometry.D3, texels.extent)
    file = Image("", format, Geometry.D3, (level,), image.transfer, image.alpha)
    file = as_converted(file, image)
    target = select_level(replace(file, memory=plan.output(file.size)))
    blit(plan, _as_stored(source, src), _as_stored(target, dst), BlitOptions())
    return Output(container, (*texels.extent[::-1], len(stores)), format.type.dtype, image=file)


def _as_stored(selection: Selection, format: Format) -> Selection:
    image = replace(selection.image, format=format, transfer=Transfer.DATA, alpha=Alpha.DATA)
    return Selection(image, selection.texels._replace(format=format))
