"""Compresses a box of texels into blocks."""

from math import prod
from typing import NamedTuple

from blitd.kernels.images.formats import FORMAT_SOURCE, TexelView, format_code
from blitd.kernels.structs import Struct, Uint, Uint4
from blitd.model.batches.launch import Launch, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.images.regions import Texels
from blitd.model.textures.blocks import Blocks
from blitd.model.textures.encoding import Effort


class Encoder(NamedTuple):
    files: tuple[str, ...]
    """The last defines `encode_block`."""
    passes: tuple[int, int, int]
    """At each effort, about how many reads of a texel take as long as its share of the search."""


_LINES = "encoders/lines.cl", "encoders/codes.cl"
_BPTC = (
    "textures/bptc_partitions.cl",
    "textures/bptc.cl",
    *_LINES,
    "encoders/partitions.cl",
    "encoders/bptc.cl",
)

_ENCODERS: dict[str, Encoder] = {
    "bc1": Encoder((*_LINES, "encoders/colors.cl", "encoders/bc1.cl"), (20, 50, 150)),
    "bc3": Encoder(
        (*_LINES, "encoders/channel.cl", "encoders/colors.cl", "encoders/bc3.cl"), (40, 80, 250)
    ),
    "bc4": Encoder((*_LINES, "encoders/channel.cl", "encoders/bc4.cl"), (20, 30, 100)),
    "bc5": Encoder((*_LINES, "encoders/channel.cl", "encoders/bc5.cl"), (40, 60, 200)),
    "bc6h": Encoder(
        (*_BPTC, "textures/bc6h_modes.cl", "encoders/bc6h_endpoints.cl", "encoders/bc6h.cl"),
        (200, 330, 900),
    ),
    "bc7": Encoder(
        (*_BPTC, "textures/bc7.cl", "encoders/bc7_line.cl", "encoders/bc7.cl"), (100, 230, 1000)
    ),
}
"""By the name of the unsigned form."""

_EFFORTS = {effort: number for number, effort in enumerate(Effort)}


class Encoding(Struct):
    src: TexelView
    dst: TexelView
    extent: Uint4
    format: Uint
    effort: Uint
    is_signed: Uint


_SOURCE = FORMAT_SOURCE.plus(
    "encoders/block.cl",
    structs=Encoding.declarations,
    # A flat block needs no search.
    UNEVEN=200,
    **{f"EFFORT_{effort.name}": number for effort, number in _EFFORTS.items()},
)


class Encode(NamedTuple):
    src: Texels
    dst: Texels
    blocks: Blocks
    effort: Effort

    @property
    def work(self) -> int:
        return 16 * prod(self.dst.extent) * self._encoder.passes[_EFFORTS[self.effort]]

    def uses(self) -> Uses:
        return (Use.READ, self.src.region), (Use.OVERWRITE, self.dst.region)

    def launch(self, shape: WorkShape) -> Launch:
        encoding = Encoding(
            src=TexelView.of(self.src),
            dst=TexelView.of(self.dst),
            extent=self.src.extent,
            format=format_code(self.src.format),
            effort=_EFFORTS[self.effort],
            is_signed=self.blocks.is_signed,
        )
        source = _SOURCE.plus(
            *self._encoder.files, "encoders/encode.cl", BLOCK_BYTES=self.dst.format.element_size
        )
        grid = shape.down_columns(*self.dst.extent, run=1)
        return Launch(source, "encode", grid, (self.src.memory, self.dst.memory, encoding))

    @property
    def _encoder(self) -> Encoder:
        return _ENCODERS[self.blocks.removesuffix("_signed")]
