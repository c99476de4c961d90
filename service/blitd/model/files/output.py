"""The array that a batch leaves for its answer, and the file to make of it."""

from dataclasses import dataclass
from math import prod

from blitd.model.choices import Container
from blitd.model.images.image import Image
from blitd.model.sources.estimate import Estimate
from blitd.model.textures.blocks import Blocks


@dataclass(frozen=True)
class Output:
    container: Container
    shape: tuple[int, ...]
    """Slowest axis first; for a picture, height, width and channels."""
    dtype: str = "|u1"
    quality: int | None = None
    """None is lossless."""
    image: Image | None = None
    """How the texels lie in the output and what they mean, for a file that records it."""
    compression: Blocks | None = None
    """The image's format is then what the blocks decode to, and its pitches are of rows of them."""
    zstd: bool = False
    window_from: Estimate | None = None
    """What a picture's automatic windows rest on, if they are estimates."""

    @property
    def size(self) -> int:
        return prod(self.shape) * int(self.dtype[2:])
