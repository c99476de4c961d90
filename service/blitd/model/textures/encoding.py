"""Asking for block compression."""

from collections.abc import Iterable
from enum import auto
from typing import Annotated, Literal

from pydantic import AfterValidator, WithJsonSchema

from blitd.model.batches.requests import Command, ImageSide
from blitd.model.choices import Choice
from blitd.model.textures.blocks import Blocks


class Effort(Choice):
    """How long an encoder searches for each block."""

    FAST = auto()
    NORMAL = auto()
    BEST = auto()


def _encodable(blocks: Blocks) -> Blocks:
    if blocks is Blocks.BC2:
        raise ValueError("bc2 is only decoded: bc3 has the same size and a finer alpha")
    return blocks


Compression = Annotated[
    Blocks,
    AfterValidator(_encodable),
    WithJsonSchema({"type": "string", "enum": [it.value for it in Blocks if it is not Blocks.BC2]}),
]


class EncodeCommand(Command):
    """Compresses the stored values of a box into blocks of 4×4 texels."""

    op: Literal["encode"]
    src: ImageSide
    dst: ImageSide
    """A box of ⌈width/4⌉ by ⌈height/4⌉ in the `uint32` image that a block view reads."""
    compression: Compression
    effort: Effort = Effort.NORMAL

    def names(self) -> Iterable[str]:
        return self.src.name, self.dst.name
