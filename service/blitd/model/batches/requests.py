"""What the commands of a batch share, and its `result`."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from blitd.model.choices import Container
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
    """An id, or `$NAME` for a temp or a file part."""

    @property
    def name(self) -> str:
        return self.image


class Result(ImageSide):
    container: Container = Field(default=Container.RAW, alias="as")
    channels_first: bool = False
    """Orders `npy` and `raw` as [layers,] C, H, W."""
    quality: Annotated[int, Field(ge=1, le=100)] = 85
    """Of `jpg`, `webp` and `avif`."""
