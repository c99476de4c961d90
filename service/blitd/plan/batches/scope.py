"""What the names in a request stand for."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from blitd.model.batches.requests import ImageSide
from blitd.model.errors import BlitError, Code, invalid, within
from blitd.model.handles.handle import Descriptor, Kind, not_found, wrong_kind
from blitd.model.images.image import Buffer, Image
from blitd.model.sources.estimate import Estimate
from blitd.model.sources.source import Source
from blitd.model.textures.descriptors import Surface, Texture, TextureRef
from blitd.plan.images.selection import Selection, select, select_level
from blitd.plan.render.spec import RenderSpec
from blitd.plan.sources.boxes import SourceBoxes
from blitd.plan.sources.described import stand_in

D = TypeVar("D", bound=Descriptor)


class Scope:
    def __init__(self, named: Mapping[str, Descriptor], boxes: SourceBoxes | None = None) -> None:
        """Only with `boxes` can sources be read."""
        self.find = named.get
        self._boxes = boxes

    def get(self, name: str, wanted: type[D], field: str) -> D:
        found = self.find(name)
        if isinstance(found, wanted):
            return found
        if isinstance(found, Source) and wanted is Image:
            detail = f"{name} is a source, which can only be read: copy a box of it to an image"
            raise invalid(field, detail)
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

    def read(self, side: ImageSide, field: str, extent: Sequence[int] | None = None) -> Selection:
        """As `select`, for a box that is only read, and may therefore be a source's."""
        with within(field):
            if image := self.staged(side, extent):
                return select_level(image)
            return select(self.target(side.image), side, extent)

    def staged(self, side: ImageSide, extent: Sequence[int] | None = None) -> Image | None:
        """If the box is a source's, the image that it will be once the request has read it."""
        found = self.find(side.image)
        if isinstance(found, Source) and self._boxes:
            return self._boxes.add(found, side, extent)
        return None

    def drawable(self, name: str, spec: RenderSpec) -> RenderSpec:
        """`spec` is of what `described` gave."""
        found = self.find(name)
        return (
            self._boxes.add_shown(found, spec)
            if isinstance(found, Source) and self._boxes
            else spec
        )

    def window_from(self, field: str) -> Estimate | None:
        """Of the result at that field."""
        return self._boxes.estimates.get(field) if self._boxes else None

    def described(self, name: str) -> Image:
        """As `target`, to learn of its shape alone, which a source has too."""
        found = self.find(name)
        return stand_in(found.shape) if isinstance(found, Source) else self.target(name)


def binding(ref: TextureRef, field: str | None = None) -> Texture:
    if ref.binding is None:
        raise BlitError(Code.NOT_BOUND, f"the reference {ref.name!r:.80} is not bound", field)
    return ref.binding
