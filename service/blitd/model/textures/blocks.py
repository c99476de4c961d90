"""The block-compressed formats that a texture can view its image as."""

from enum import auto
from typing import Self

from blitd.model.choices import Choice
from blitd.model.images.formats import FORMATS, Format
from blitd.model.images.geometry import Triple

_SPELLINGS = {
    "signed": ("s", "_snorm", "_sf16", "_sfloat", "-r-snorm", "-rg-snorm", "-rgb-float"),
    "unsigned": (
        "u",
        "_unorm",
        "_uf16",
        "_ufloat",
        "_unsigned",
        "-r-unorm",
        "-rg-unorm",
        "-rgba-unorm",
        "-rgb-ufloat",
    ),
}


class Blocks(Choice):
    """Each 4×4 texels are one texel of the image beneath."""

    BC1 = auto()
    BC2 = auto()
    BC3 = auto()
    BC4 = auto()
    BC4_SIGNED = auto()
    BC5 = auto()
    BC5_SIGNED = auto()
    BC6H = auto()
    BC6H_SIGNED = auto()
    BC7 = auto()

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        """Direct3D's, Vulkan's and WebGPU's endings are understood too."""
        name = str(value).lower()
        for blocks in cls:
            stem, _, sign = blocks.partition("_")
            if name == blocks or name in [stem + end for end in _SPELLINGS[sign or "unsigned"]]:
                return blocks
        return None

    @property
    def is_signed(self) -> bool:
        return self.endswith("signed")

    @property
    def stored_as(self) -> Format:
        return FORMATS["rg_uint32" if self.startswith(("bc1", "bc4")) else "rgba_uint32"]

    @property
    def decoded_as(self) -> Format:
        """A plain format with the same channels, and precision enough."""
        if self.startswith("bc6h"):
            return FORMATS["rgb_float16"]
        order = {"bc4": "r", "bc5": "rg"}.get(self[:3], "rgba")
        return FORMATS[f"{order}_{'snorm' if self.is_signed else 'unorm'}16"]


def extent_in_blocks(extent: Triple) -> Triple:
    width, height, depth = extent
    return -(-width // 4), -(-height // 4), depth
