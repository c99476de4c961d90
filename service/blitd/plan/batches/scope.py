"""What the names in a request stand for."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from blitd.model.batches.requests import ImageSide
from blitd.model.errors import BlitError, Code, invalid, within
from blitd.model.handles.handle import Descriptor, Kind, not_found, wrong_kind
from blitd.model.images.image import Buffer, Image
from blitd.model.textures.descriptors import Surface, Texture, TextureRef
from blitd.plan.images.selection import Selection, select

D = TypeVar("D", bound=Descriptor)


class Scope:
    def __init__(self, named: Mapping[str, Descriptor]) -> None:
        self.find = named.get

    def get(self, name: str, wanted: type[D], field: str) -> D:
        found = self.find(name)
        if isinstance(found, wanted):
            return found
        if found is not None:
            raise invalid(field, wrong_kind(name, Kind.of(type(found)), Kind.of(wanted)))
        if name.startswith("$"):
            raise invalid(field, f"{name!r:.80} is neither a temp nor a file part of this request")
        raise not_found(name, field)

    def image(self, name: str) -> Image:
        return self.get(name, Image, "image")

    def buffer(self, name: str, field: str = "buffer") -> Buffer:
        return self.get(name, Buffer, field)

    def target(self, name: str) -> Image:
        """An image, or a surface's level of one."""
        found = self.find(name)
        return found.image if isinstance(found, Surface) else self.image(name)

    def is_texture(self, name: str) -> bool:
        return isinstance(self.find(name), (Texture, TextureRef))

    def texture(self, name: str, field: str) -> Texture:
        found = self.find(name)
        return (
            binding(found, field)
            if isinstance(found, TextureRef)
            else self.get(name, Texture, field)
        )

    def select(self, side: ImageSide, field: str, extent: Sequence[int] | None = None) -> Selection:
        with within(field):
            return select(self.target(side.image), side, extent)


def binding(ref: TextureRef, field: str | None = None) -> Texture:
    if ref.binding is None:
        raise BlitError(Code.NOT_BOUND, f"the reference {ref.name!r:.80} is not bound", field)
    return ref.binding
