"""Asking for block compression."""

from enum import auto
from typing import Annotated, Literal

from pydantic import BeforeValidator, WithJsonSchema

from blitd.model.batches.requests import ImageSide
from blitd.model.choices import Choice
from blitd.model.textures.blocks import Blocks
from blitd.model.textures.requests import BoxCommand


class Effort(Choice):
    """How long an encoder searches for each block."""

    FAST = auto()
    NORMAL = auto()
    BEST = auto()


_ENCODED = [blocks.value for blocks in Blocks if blocks is not Blocks.BC2]


def _encoded_blocks(name: object) -> Blocks:
    try:
        blocks = Blocks(str(name))
    except ValueError:
        if "srgb" in str(name).lower():
            raise ValueError("leave out srgb, which follows from the image's transfer") from None
        raise ValueError(f"choose one of {', '.join(_ENCODED)}") from None
    if blocks is Blocks.BC2:
        raise ValueError("bc2 is only decoded: bc3 has the same size and a finer alpha")
    return blocks


Compression = Annotated[
    Blocks,
    BeforeValidator(_encoded_blocks),
    WithJsonSchema({"type": "string", "enum": _ENCODED}),
]


class EncodeCommand(BoxCommand):
    """Compresses the stored values of a box into blocks of 4×4 texels."""

    op: Literal["encode"]
    dst: ImageSide
    """A box of ⌈width/4⌉ by ⌈height/4⌉ in the `uint32` image that a block view reads."""
    compression: Compression
    effort: Effort = Effort.NORMAL
