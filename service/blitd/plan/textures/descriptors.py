"""Checks a texture's descriptor, and binds texture references."""

from dataclasses import replace

from blitd.model.batches.requests import ImageSide
from blitd.model.choices import Access, MipFilter, ReadMode, SamplerFilter, Transfer
from blitd.model.errors import BlitError, Code, invalid, within
from blitd.model.images.geometry import MAX_BUFFER_WIDTH, Geometry
from blitd.model.images.image import Image
from blitd.model.images.requests import ImageMemory, ImageShape, View
from blitd.model.sources.source import Source
from blitd.model.textures.blocks import Blocks
from blitd.model.textures.descriptors import Sampler, Texture, TextureRef
from blitd.model.textures.requests import (
    BufferResource,
    ReadSettings,
    Resource,
    TextureDescriptor,
    TextureView,
)
from blitd.plan.batches.scope import Scope
from blitd.plan.images.cubes import check_cube
from blitd.plan.images.descriptors import plan_image_over
from blitd.plan.images.views import plan_view
from blitd.plan.textures.samplers import plan_sampler, unsupported


def resource_id(resource: Resource) -> str:
    if resource.image is not None and resource.buffer is None:
        return resource.image
    if resource.buffer is not None and resource.image is None:
        return resource.buffer.id
    field = "image" if resource.image is None else "buffer"
    raise invalid(field, "a texture has exactly one resource: an image or a buffer")


def sampler_of(scope: Scope, settings: ReadSettings, base: Sampler | None = None) -> Sampler:
    if isinstance(settings.sampler, str):
        return scope.get(settings.sampler, Sampler, "sampler")
    with within("sampler"):
        return plan_sampler(settings.sampler, base)


def resolve_texture(scope: Scope, texture: str | TextureDescriptor, field: str) -> Texture:
    """What a command's `TextureOrId` stands for."""
    if isinstance(texture, str):
        return scope.texture(texture, field)
    with within(field):
        sampler = sampler_of(scope, texture)
        return plan_texture(scope, texture, sampler, texture.read_mode, texture.srgb)


def plan_texture(
    scope: Scope,
    resource: Resource,
    sampler: Sampler,
    read_mode: ReadMode | None,
    srgb: bool | None,
) -> Texture:
    id, view = resource_id(resource), resource.view or TextureView()
    blocks = view.format if isinstance(view.format, Blocks) else None
    if resource.buffer is None:
        image, view = _image_and_view(scope, id, view)
        if image.access is Access.WRITE_ONLY:
            raise BlitError(Code.ACCESS_DENIED, "a texture cannot read a write_only image", "image")
        with within("view"):
            image = (
                _block_view(image, view, blocks) if blocks else plan_view(image, View(**dict(view)))
            )
    elif resource.view is None:
        with within("buffer"):
            image = _over_buffer(scope, resource.buffer)
    else:
        raise invalid("view", "a view needs an image; a buffer resource gives its own format")

    format = blocks.decoded_as if blocks else image.format
    read_mode = read_mode or (
        ReadMode.NORMALIZED_FLOAT if format.is_normalized else ReadMode.ELEMENT
    )
    if resource.cube:
        check_cube(image)
    texture = Texture(
        image, sampler, read_mode, id, srgb, blocks, view.level, view.layer, resource.cube
    )
    _check_reads(texture)
    if image.geometry is not Geometry.D1_BUFFER:
        with within("sampler"):
            _check_sampler(texture)
    return texture


def _image_and_view(scope: Scope, id: str, view: TextureView) -> tuple[Image, TextureView]:
    """Of a source, only the view's first level is read, since its levels need not be mips."""
    if not isinstance(scope.find(id), Source):
        return scope.image(id), view
    with within("view"):
        if view.levels not in (1, "all"):
            raise invalid("levels", "a texture of a source has one level")
        whole = scope.described(id)
        layers = plan_view(whole, View(level=view.level, layer=view.layer, layers=view.layers))
        side = ImageSide(image=id, level=view.level, origin=[0, 0, view.layer])
    image = scope.staged(side, layers.extent) or scope.image(id)
    return image, view.model_copy(update={"level": 0, "layer": 0})


def _block_view(image: Image, view: TextureView, blocks: Blocks) -> Image:
    if image.format is not blocks.stored_as:
        detail = f"a {blocks} view needs {blocks.stored_as} texels, not {image.format}"
        raise BlitError(Code.FORMAT_MISMATCH, detail, "format")
    if image.geometry.dimensions < 2:
        detail = f"blocks are 4×4 texels, which a {image.geometry} image has no room for"
        raise BlitError(Code.FORMAT_UNSUPPORTED, detail, "format")
    stored = plan_view(image, View(**dict(view) | {"format": None, "transfer": None}))
    return replace(stored, transfer=view.transfer or Transfer.DATA)


def _over_buffer(scope: Scope, resource: BufferResource) -> Image:
    buffer, format = scope.buffer(resource.id, "id"), resource.format
    if format is None:
        raise invalid("format", "a buffer resource needs a format")
    if resource.height is None and resource.row_pitch:
        raise invalid("height", "a buffer resource with a row_pitch needs a height")
    if resource.height is not None and resource.width is None:
        raise invalid("width", "a buffer resource with a height needs a width")
    rest = buffer.span(resource.offset, None).size // format.element_size
    shape = ImageShape(
        format=format,
        width=resource.width or min(max(rest, 1), MAX_BUFFER_WIDTH),
        height=resource.height,
        geometry=None if resource.height else Geometry.D1_BUFFER,
    )
    placed = ImageMemory(buffer=resource.id, offset=resource.offset, row_pitch=resource.row_pitch)
    try:
        return plan_image_over(shape, placed, buffer)
    except BlitError as error:
        # These fields stand in the resource itself, not under `memory`.
        error.field = (error.field or "").removeprefix("memory").lstrip(".") or None
        raise


def _check_reads(texture: Texture) -> None:
    format = texture.format
    if format.is_integer and format.type.size == 4 and not texture.reads_integers:
        detail = f"normalized_float promotes only 8- and 16-bit integers, not {format}"
        raise BlitError(Code.FORMAT_UNSUPPORTED, detail, "read_mode")
    if texture.blocks and texture.reads_integers:
        raise invalid("read_mode", f"{texture.blocks} has no stored integers to read")
    if texture.srgb and texture.reads_integers:
        raise invalid("srgb", "the sRGB curve cannot apply to reads of integers")


def _check_sampler(texture: Texture) -> None:
    sampler, has_mips = texture.sampler, len(texture.image.levels) > 1
    if has_mips and not sampler.normalized:
        raise unsupported("normalized", "a mipmapped texture needs normalized coordinates")
    if texture.cube and not sampler.normalized:
        raise unsupported("normalized", "a cube is sampled by direction, and not in texels")
    if texture.cube and sampler.seamless and sampler.filter is SamplerFilter.CUBIC:
        detail = "cubic does not reach across a cube's edges: choose linear, or seamless: false"
        raise unsupported("filter", detail)
    averages = {
        "filter": sampler.filter is not SamplerFilter.NEAREST,
        "mip_filter": sampler.mip_filter is MipFilter.LINEAR and has_mips,
        "max_anisotropy": sampler.max_anisotropy > 1,
    }
    for field, is_set in averages.items():
        if is_set and texture.reads_integers:
            detail = f"this {field} averages texels, but {texture.format} is read as integers"
            raise unsupported(field, detail)


TEXTURE_ALIGNMENT = 256


def bound(ref: TextureRef, scope: Scope, resource: Resource) -> TextureRef:
    """The binding takes the reference's settings as they are now."""
    remainder = 0
    if buffer := resource.buffer:
        buffer = buffer.model_copy(update={"format": buffer.format or ref.format})
        if buffer.height is None:
            # What was asked for must be legal before it is widened.
            plan_texture(
                scope, resource.model_copy(update={"buffer": buffer}), ref.sampler, None, None
            )
            buffer, remainder = _aligned(buffer)
        resource = resource.model_copy(update={"buffer": buffer})
    texture = plan_texture(scope, resource, ref.sampler, ref.read_mode, ref.srgb)
    return replace(ref, binding=texture, alignment_offset=remainder)


def _aligned(buffer: BufferResource) -> tuple[BufferResource, int]:
    """Linear memory is bound from the boundary below, and so is that much wider."""
    remainder = buffer.offset % TEXTURE_ALIGNMENT
    assert buffer.format is not None
    texels, spare = divmod(remainder, buffer.format.element_size)
    if spare:
        detail = (
            f"{buffer.offset} is {remainder} bytes past a multiple of {TEXTURE_ALIGNMENT}, "
            f"which is no whole number of {buffer.format} texels"
        )
        raise invalid("buffer.offset", detail)
    changes = {"offset": buffer.offset - remainder, "width": buffer.width and buffer.width + texels}
    return buffer.model_copy(update=changes), remainder
