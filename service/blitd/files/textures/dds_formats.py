"""The three ways in which a DDS file names its format: bit masks, four letters, or DXGI."""

from enum import IntFlag
from typing import NamedTuple

from blitd.files.reader import unsupported_file
from blitd.files.textures.storage import (
    SHARED_EXPONENT,
    SMALL_FLOATS,
    BlockCodes,
    Storage,
    check_masks,
    compressed,
    masked,
    plain,
)
from blitd.model.files.texture_codes import DXGI
from blitd.model.images.formats import FORMATS, Format
from blitd.model.textures.blocks import Blocks


class Has(IntFlag):
    ALPHA = 0x1
    ONLY_ALPHA = 0x2
    FOURCC = 0x4
    PALETTE = 0x20
    RGB = 0x40
    YUV = 0x200
    PREMULTIPLIED = 0x8000
    LUMINANCE = 0x20000
    SIGNED = 0x80000


class PixelFormat(NamedTuple):
    flags: int
    fourcc: bytes = bytes(4)
    bits: int = 0
    red: int = 0
    green: int = 0
    blue: int = 0
    alpha: int = 0

    def with_missing_flags(self) -> "PixelFormat":
        """If no flag says whether the letters or the masks count, those that are set do."""
        flags = self.flags if any(self.fourcc) or not self.bits else self.flags & ~Has.FOURCC.value
        if flags & ~Has.ALPHA.value:
            return self._replace(flags=flags)
        if any(self.fourcc):
            return self._replace(flags=flags | Has.FOURCC)
        kind = Has.RGB if self.green else Has.LUMINANCE if self.red else Has.ONLY_ALPHA
        return self._replace(flags=kind | (Has.ALPHA if self.alpha else 0)) if self.bits else self


DX10 = PixelFormat(Has.FOURCC, b"DX10")
DXGI_BLOCKS = {
    Blocks.BC1: BlockCodes(71, 72),
    Blocks.BC2: BlockCodes(74, 75),
    Blocks.BC3: BlockCodes(77, 78),
    Blocks.BC4: BlockCodes(80),
    Blocks.BC4_SIGNED: BlockCodes(81),
    Blocks.BC5: BlockCodes(83),
    Blocks.BC5_SIGNED: BlockCodes(84),
    Blocks.BC6H: BlockCodes(95),
    Blocks.BC6H_SIGNED: BlockCodes(96),
    Blocks.BC7: BlockCodes(98, 99),
}
DXGI_SRGB = (29, 91, 93, *(codes.srgb for codes in DXGI_BLOCKS.values() if codes.srgb))

_BGRX = masked(4, 0xFF0000, 0xFF00, 0xFF)
_DXGI = {
    **{code: plain(format.plain) for code, format in DXGI.items()},
    # A typeless format is read as the first of its typed ones.
    **{code: plain(DXGI[code + 1].plain) for code in (1, 5, 9, 15, 27, 33, 48, 53, 60, 90)},
    39: plain("r_float32"),
    # Unless blitd wrote them, WebGPU's packed formats widen.
    **dict.fromkeys((23, 24), masked(4, 0x3FF, 0xFFC00, 0x3FF00000, 0xC0000000)),
    26: SMALL_FLOATS,
    67: SHARED_EXPONENT,
    86: masked(2, 0x7C00, 0x3E0, 0x1F, 0x8000),
    **dict.fromkeys((88, 92, 93), _BGRX),
    115: masked(2, 0xF00, 0xF0, 0xF, 0xF000),
    191: masked(2, 0xF000, 0xF00, 0xF0, 0xF),
    **{code: compressed(it) for it, codes in DXGI_BLOCKS.items() for code in codes if code},
    **{codes.plain - 1: compressed(it) for it, codes in DXGI_BLOCKS.items() if not it.is_signed},
}
FOURCCS = {71: b"DXT1", 77: b"DXT5", 80: b"ATI1", 81: b"BC4S", 83: b"BC5U", 84: b"BC5S"}
"""The letters that most programs know a DXGI format by. Some swap the channels of ATI2."""
_D3D9_AS_DXGI = {36: 11, 110: 13, 111: 54, 112: 34, 113: 10, 114: 41, 115: 16, 116: 2}
_FOURCC_AS_DXGI = {
    **{letters: code for code, letters in FOURCCS.items()},
    **dict.fromkeys((b"DXT2", b"DXT3"), 74),
    b"DXT4": 77,
    b"BC4U": 80,
    b"ATI2": 83,
    # Direct3D 9's own numbers stand in for letters.
    **{old.to_bytes(4, "little"): new for old, new in _D3D9_AS_DXGI.items()},
}
_SIGNED = {(16, 0xFF): "rg_snorm8", (32, 0xFF): "rgba_snorm8", (32, 0xFFFF): "rg_snorm16"}
_GREY = {
    (8, False): plain("luminance_unorm8"),
    (16, False): plain("luminance_unorm16"),
    (8, True): masked(1, 0xF, 0xF, 0xF, 0xF0),
    (16, True): masked(2, 0xFF, 0xFF, 0xFF, 0xFF00),
}


def masks_of(format: Format) -> PixelFormat:
    stores, bits = format.order.stores, 8 * format.element_size
    fields = {channel: format.bit_field(index) for index, channel in enumerate(stores)}
    masks = [(1 << width) - 1 << at for at, width in (fields.get(it, (0, 0)) for it in "rgba")]
    flags = Has.LUMINANCE if stores == "r" else Has.RGB | (Has.ALPHA if "a" in stores else 0)
    return PixelFormat(flags, bytes(4), bits, *masks)


_SAME_BITS: dict[tuple[int, ...], Storage] = {
    masks_of(FORMATS[name])[2:]: plain(name)
    for name in ("rgb_unorm565", "rgb_unorm555", "rgb_unorm101010", "rgb_unorm8", "rgba_unorm8")
}


def dxgi_storage(code: int) -> Storage:
    if code not in _DXGI:
        family = "YUV video" if 100 <= code <= 110 else "ASTC" if 133 <= code <= 188 else "texels"
        raise unsupported_file("DDS", f"{family} of DXGI format {code}")
    return _DXGI[code]


def old_storage(pixel: PixelFormat) -> Storage:
    if pixel.flags & Has.FOURCC:
        if pixel.fourcc not in _FOURCC_AS_DXGI:
            number = int.from_bytes(pixel.fourcc, "little")
            name = pixel.fourcc.decode() if pixel.fourcc.replace(b" ", b"").isalnum() else number
            raise unsupported_file("DDS", f"texels of the format {name}")
        return _DXGI[_FOURCC_AS_DXGI[pixel.fourcc]]
    if pixel.flags & (Has.PALETTE | Has.YUV):
        raise unsupported_file("DDS", "YUV video" if pixel.flags & Has.YUV else "a palette")
    has_alpha = bool(pixel.flags & Has.ALPHA and pixel.alpha)
    # The masks of grey files are often wrong, and there is only one layout of each size.
    if pixel.flags & Has.LUMINANCE and (grey := _GREY.get((pixel.bits, has_alpha))):
        return grey
    if pixel.flags & Has.ONLY_ALPHA and pixel.bits == 8:
        return plain("a_unorm8")
    if pixel.flags & Has.SIGNED and (signed := _SIGNED.get((pixel.bits, pixel.red))):
        return plain(signed)
    if not pixel.flags & Has.RGB:
        raise unsupported_file("DDS", f"{pixel.bits}-bit texels with the flags {pixel.flags:#x}")
    return _by_masks(pixel.bits, [pixel.red, pixel.green, pixel.blue, pixel.alpha * has_alpha])


def _by_masks(bits: int, masks: list[int]) -> Storage:
    check_masks("DDS", bits, masks)
    if same := _SAME_BITS.get((bits, *masks)):
        return same
    while not masks[-1]:
        del masks[-1]
    return masked(bits // 8, *masks)
