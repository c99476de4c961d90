"""What the commands of a batch read and write."""

from dataclasses import dataclass
from typing import Any

from blitd_client.types import Coordinates, Durability


@dataclass(frozen=True)
class Region:
    """A box of an image, or a place in a buffer."""

    _fields: dict[str, Any]
    _durability: Durability | None
    """None for a temp."""


class Operand:
    """Stands in a command for all of itself."""

    def _whole(self) -> Region:
        raise NotImplementedError

    def _part(self, **fields: Any) -> Region:
        whole = self._whole()
        return Region(whole._fields | fields, whole._durability)


class Boxed(Operand):
    def box(self, origin: Coordinates = (), extent: Coordinates = (), *, level: int = 0) -> Region:
        """A part, for a command. x comes first, and a missing extent reaches the end."""
        return self._part(origin=origin, extent=extent, **({"level": level} if level else {}))


def layer_of(image: Boxed, index: int, width: int, height: int | None) -> Region:
    if height is None:
        return image.box((0, index), (width, 1))
    return image.box((0, 0, index), (width, height, 1))
