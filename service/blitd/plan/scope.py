"""What the names in a request stand for."""

from collections.abc import Mapping
from typing import TypeVar

from blitd.model.errors import invalid, within
from blitd.model.handles import Descriptor, kind_of, not_found
from blitd.model.image import Buffer, Image
from blitd.model.requests.blits import ImageSide
from blitd.plan.selection import Selection, select

D = TypeVar("D", bound=Descriptor)


class Scope:
    def __init__(self, named: Mapping[str, Descriptor]) -> None:
        self._named = named

    def get(self, name: str, wanted: type[D], field: str) -> D:
        found = self._named.get(name)
        if isinstance(found, wanted):
            return found
        if found is not None:
            kind = kind_of(name)
            noun = wanted.__name__.lower()
            detail = (
                f"{name} is the wrong kind of handle: {kind.noun if kind else 'temp'}, not {noun}"
            )
            raise invalid(field, detail)
        if name.startswith("$"):
            raise invalid(field, f"{name!r:.80} is neither a temp nor a file part of this request")
        raise not_found(name, field)

    def image(self, name: str) -> Image:
        return self.get(name, Image, "image")

    def buffer(self, name: str) -> Buffer:
        return self.get(name, Buffer, "buffer")

    def select(self, side: ImageSide, field: str) -> Selection:
        with within(field):
            return select(self.image(side.image), side)
