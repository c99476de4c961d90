"""Binds a texture reference."""

from dataclasses import replace

from blitd.model.errors import invalid
from blitd.model.requests.textures import BufferResource, Resource
from blitd.model.textures import TextureRef
from blitd.plan.scope import Scope
from blitd.plan.textures import plan_texture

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
