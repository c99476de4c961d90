"""Vulkan's formats, and the data format descriptor (DFD) by which a KTX2 file describes them."""

import struct
from typing import NamedTuple

from blitd.files.color import curves
from blitd.files.color.curves import CICP_CURVES
from blitd.files.color.primaries import ADOBE_RGB, BT709, CICP_PRIMARIES, Primaries
from blitd.files.color.spaces import Colorimetry
from blitd.files.reader import unsupported_file
from blitd.files.textures.storage import (
    SHARED_EXPONENT,
    SMALL_FLOATS,
    BlockCodes,
    Storage,
    compressed,
    masked,
    plain,
)
from blitd.model.choices import Alpha, Transfer
from blitd.model.files.texture_codes import VULKAN, VULKAN_SRGB, stores_srgb
from blitd.model.images.formats import FORMATS, Format, Number
from blitd.model.images.image import Image
from blitd.model.textures.blocks import Blocks

DESCRIPTOR = struct.Struct("<IIHH4B4sB7x")
_SAMPLE = struct.Struct("<HBB4xII")

_RGBSDA = 1
_BT709 = 1
_UNSPECIFIED, _LINEAR, _SRGB = 0, 1, 2
_CAMERA_CURVES = 3, 15
"""Those of BT.709 and SMPTE 240M, which count as sRGB's, as their CICP numbers do."""
_PREMULTIPLIED = 1
_CHANNELS = {"r": 0, "g": 1, "b": 2, "a": 15}
_DEPTH = 14
_MINUS_ONE, _ONE = 0xBF800000, 0x3F800000
_IS_LINEAR, _IS_EXPONENT, _IS_SIGNED, _IS_FLOAT = 0x10, 0x20, 0x40, 0x80
_MODELS = {
    **dict.fromkeys((160, 161), "ETC"),
    162: "ASTC",
    163: "BasisLZ (ETC1S)",
    **dict.fromkeys((164, 165), "PVRTC"),
    **dict.fromkeys((166, 167, 168), "Basis Universal UASTC"),
}

_ACES_WHITE = 0.32168, 0.33767
_PRIMARIES = {
    **{ours: CICP_PRIMARIES[it] for ours, it in {2: 5, 3: 6, 4: 9, 5: 10, 8: 4, 10: 12}.items()},
    6: Primaries((0.7347, 0.2653), (0, 1), (0.0001, -0.077), _ACES_WHITE),
    7: Primaries((0.713, 0.293), (0.165, 0.830), (0.128, 0.044), _ACES_WHITE),
    9: CICP_PRIMARIES[6]._replace(white=CICP_PRIMARIES[4].white),
    11: ADOBE_RGB,
}
_CURVES = {
    **dict.fromkeys((4, 13), curves.power(2.2)),
    7: curves.power(2.4),
    **dict.fromkeys((8, 9), curves.hlg),
    **dict.fromkeys((10, 11), curves.pq),
    12: curves.power(2.6),
    14: CICP_CURVES[5],
    18: curves.power(563 / 256),
}
"""Cameras' logarithmic curves are not among them, so such a file stays `data`."""

VULKAN_BLOCKS = {
    Blocks.BC1: BlockCodes(133, 134),
    Blocks.BC2: BlockCodes(135, 136),
    Blocks.BC3: BlockCodes(137, 138),
    Blocks.BC4: BlockCodes(139),
    Blocks.BC4_SIGNED: BlockCodes(140),
    Blocks.BC5: BlockCodes(141),
    Blocks.BC5_SIGNED: BlockCodes(142),
    Blocks.BC6H: BlockCodes(143),
    Blocks.BC6H_SIGNED: BlockCodes(144),
    Blocks.BC7: BlockCodes(145, 146),
}
_BLOCK_MODELS = {
    "bc1": (128, [1]),  # Its channel 1 is colour with a one-bit alpha.
    "bc3": (130, [15, 0]),
    "bc4": (131, [0]),
    "bc5": (132, [0, 1]),
    "bc6h": (133, [0]),
    "bc7": (134, [0]),
}
"""The colour model, and the channels that have equal parts of a block."""
WRITTEN = {
    **{code: plain(format) for code, format in (VULKAN | VULKAN_SRGB).items()},
    **{code: compressed(it) for it, codes in VULKAN_BLOCKS.items() for code in codes if code},
}
"""How blitd's own files store their texels. In those of others, WebGPU's packed formats widen."""
_STORAGES = {
    **WRITTEN,
    # The packed A8B8G8R8 formats have the bytes of R8G8B8A8.
    **{code + 14: plain((VULKAN | VULKAN_SRGB)[code]) for code in (37, 38, 41, 42, 43)},
    2: masked(2, 0xF000, 0xF00, 0xF0, 0xF),
    3: masked(2, 0xF0, 0xF00, 0xF000, 0xF),
    5: masked(2, 0x1F, 0x7E0, 0xF800),
    6: masked(2, 0xF800, 0x7C0, 0x3E, 0x1),
    7: masked(2, 0x3E, 0x7C0, 0xF800, 0x1),
    8: masked(2, 0x7C00, 0x3E0, 0x1F, 0x8000),
    58: masked(4, 0x3FF00000, 0xFFC00, 0x3FF, 0xC0000000),
    64: masked(4, 0x3FF, 0xFFC00, 0x3FF00000, 0xC0000000),
    122: SMALL_FLOATS,
    123: SHARED_EXPONENT,
    **dict.fromkeys((131, 132), compressed(Blocks.BC1)._replace(format=FORMATS["rgb_unorm8"])),
    1000470001: plain("a_unorm8"),
}
_SRGB_CODES = (*VULKAN_SRGB, 57, 132, *(it.srgb for it in VULKAN_BLOCKS.values() if it.srgb))


class Descriptor(NamedTuple):
    """The DFD up to its samples."""

    total_bytes: int
    vendor_and_type: int
    version: int
    block_bytes: int
    model: int
    primaries: int
    transfer: int
    flags: int
    texel_extent: bytes
    """Of a texel or of a block, less one on each axis."""
    texel_bytes: int


class _Sample(NamedTuple):
    offset: int
    bits: int
    channel: int
    qualifiers: int
    lower: int
    """The stored value that means 0, or -1 if it has a sign."""
    upper: int
    """The one that means 1."""


def vulkan_storage(code: int, descriptor: Descriptor) -> Storage:
    if code not in _STORAGES:
        family = "ETC" if 147 <= code <= 156 else "ASTC" if 157 <= code <= 184 else "texels"
        name = _MODELS.get(descriptor.model, family)
        raise unsupported_file("KTX2", f"{name} of Vulkan format {code}" if code else name)
    return _STORAGES[code]


def meaning_of(code: int, descriptor: Descriptor, format: Format) -> tuple[Transfer, Alpha]:
    if format.is_integer or format.is_depth:
        transfer = Transfer.DATA
    elif code in _SRGB_CODES or descriptor.transfer in (_SRGB, *_CAMERA_CURVES):
        transfer = Transfer.SRGB
    else:
        # Numbers that are not colour are marked linear too, but have no primaries.
        is_light = descriptor.transfer == _LINEAR and descriptor.primaries
        transfer = Transfer.LINEAR if is_light else Transfer.DATA
    if descriptor.flags & _PREMULTIPLIED:
        return transfer, Alpha.PREMULTIPLIED
    return transfer, Alpha.DATA if transfer is Transfer.DATA else Alpha.STRAIGHT


def color_space(descriptor: Descriptor, transfer: Transfer) -> Colorimetry | None:
    """None where the image's `transfer` says it all."""
    primaries = _PRIMARIES.get(descriptor.primaries, BT709)
    if transfer is Transfer.DATA:
        curve = _CURVES.get(descriptor.transfer)
        return Colorimetry((curve,), primaries) if curve else None
    curve = curves.srgb if transfer is Transfer.SRGB else curves.linear
    return None if primaries == BT709 else Colorimetry((curve,), primaries)


def data_format_descriptor(image: Image, code: int) -> bytes:
    storage = WRITTEN[code]
    if storage.blocks:
        model, samples = _block_samples(storage.blocks)
    else:
        model, samples = _RGBSDA, _texel_samples(storage.format)
    transfer = _transfer_function(image)
    packed = b"".join(_packed(sample, transfer) for sample in samples)
    descriptor = Descriptor(
        total_bytes=DESCRIPTOR.size + len(packed),
        vendor_and_type=0,
        version=2,
        block_bytes=DESCRIPTOR.size + len(packed) - 4,
        model=model,
        primaries=_UNSPECIFIED if image.transfer is Transfer.DATA else _BT709,
        transfer=transfer,
        flags=_PREMULTIPLIED if image.alpha is Alpha.PREMULTIPLIED else 0,
        texel_extent=bytes([3, 3] if storage.blocks else []),
        texel_bytes=storage.size,
    )
    return DESCRIPTOR.pack(*descriptor) + packed


def _transfer_function(image: Image) -> int:
    """A format without an sRGB twin, such as BC4, may still claim that curve here."""
    if image.format.is_integer or image.format.is_depth:
        return _UNSPECIFIED
    return _SRGB if stores_srgb(image.format, image.transfer) else _LINEAR


def _packed(sample: _Sample, transfer: int) -> bytes:
    offset, bits, channel, qualifiers, lower, upper = sample
    if channel == _CHANNELS["a"] and transfer == _SRGB:
        qualifiers |= _IS_LINEAR
    return _SAMPLE.pack(offset, bits - 1, channel | qualifiers, lower % 2**32, upper)


def _texel_samples(format: Format) -> list[_Sample]:
    samples = sorted(_texel_sample(format, component) for component in range(format.components))
    if not format.type.shares_exponent:
        return samples
    # Each mantissa is followed by the exponent. The specification prescribes these bounds.
    return [
        part
        for it in samples
        for part in (
            it._replace(qualifiers=0, upper=8448),
            _Sample(27, 5, it.channel, _IS_EXPONENT, 15, 31),
        )
    ]


def _texel_sample(format: Format, component: int) -> _Sample:
    _, greatest = format.code_range(component)
    qualifiers, lower, upper = {
        Number.UNORM: (0, 0, greatest),
        Number.SNORM: (_IS_SIGNED, -greatest, greatest),
        Number.UINT: (0, 0, 1),
        Number.SINT: (_IS_SIGNED, -1, 1),
        Number.FLOAT: (_IS_SIGNED | _IS_FLOAT, _MINUS_ONE, _ONE),
    }[format.type.number]
    if format.type.is_packed_float:
        qualifiers, lower = _IS_FLOAT, 0
    channel = _DEPTH if format.is_depth else _CHANNELS[format.order.stores[component]]
    return _Sample(*format.bit_field(component), channel, qualifiers, lower, upper)


def _block_samples(blocks: Blocks) -> tuple[int, list[_Sample]]:
    model, channels = _BLOCK_MODELS[blocks.removesuffix("_signed")]
    bits = 8 * blocks.stored_as.element_size // len(channels)
    numbers = {
        (False, False): (0, 0, 2**32 - 1),
        (False, True): (_IS_SIGNED, -(2**31), 2**31 - 1),
        (True, False): (_IS_FLOAT, 0, _ONE),
        (True, True): (_IS_SIGNED | _IS_FLOAT, _MINUS_ONE, _ONE),
    }[blocks.decoded_as.is_float, blocks.is_signed]
    return model, [_Sample(at * bits, bits, it, *numbers) for at, it in enumerate(channels)]
