"""What the commands of a batch share."""

from abc import abstractmethod
from collections.abc import Iterable

from blitd.model.fields import BoxRequest, Request


class Command(Request):
    """A subclass has a field `op`, which is a `Literal` of its names."""

    @abstractmethod
    def names(self) -> Iterable[str]:
        """Every id and `$NAME` that it mentions, so that one query can look them all up."""

    @property
    def is_long_to_plan(self) -> bool:
        """Whether it would hold up the event loop even with small images."""
        return False


class ImageSide(BoxRequest):
    image: str
    """An id, or `$NAME` for a temp or a file part. A box that is only read may be a source's."""

    @property
    def name(self) -> str:
        return self.image
