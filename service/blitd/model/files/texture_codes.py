"""The numbers by which DDS and KTX2 files name the formats that have the same bytes as ours."""

from blitd.model.choices import Transfer
from blitd.model.images.formats import FORMATS, Format
from blitd.model.images.geometry import CUBE_FACES
from blitd.model.images.image import Image
from blitd.model.textures.blocks import Blocks


def _numbered(first: int, order: str, *types: str) -> dict[int, Format]:
    return {first + index: FORMATS[f"{order}_{type}"] for index, type in enumerate(types)}


def _dxgi_run(first: int, order: str, bits: int) -> dict[int, Format]:
    numbers = {
        8: ("unorm", "uint", "snorm", "sint"),
        16: ("float", "unorm", "uint", "snorm", "sint"),
        32: ("float", "uint", "sint"),
    }
    return _numbered(first, order, *(f"{number}{bits}" for number in numbers[bits]))


def _vulkan_run(first: int, order: str, bits: int) -> dict[int, Format]:
    if bits == 32:
        return _numbered(first, order, "uint32", "sint32", "float32")
    # The two that are skipped are the scaled formats, which KTX2 does not allow.
    return (
        _numbered(first, order, f"unorm{bits}", f"snorm{bits}")
        | _numbered(first + 4, order, f"uint{bits}", f"sint{bits}")
        | (_numbered(first + 6, order, "float16") if bits == 16 else {})
    )


DXGI = {
    **_dxgi_run(2, "rgba", 32),
    **_dxgi_run(6, "rgb", 32),
    **_dxgi_run(10, "rgba", 16),
    **_dxgi_run(16, "rg", 32),
    20: FORMATS["depth_stencil_float32"],
    24: FORMATS["rgba_unorm1010102"],
    26: FORMATS["rgb_ufloat111110"],
    28: FORMATS["rgba_unorm8"],
    29: FORMATS["srgba_unorm8"],
    **_numbered(30, "rgba", "uint8", "snorm8", "sint8"),
    **_dxgi_run(34, "rg", 16),
    40: FORMATS["depth_float32"],
    **_dxgi_run(41, "r", 32),
    45: FORMATS["depth_stencil_unorm24"],
    **_dxgi_run(49, "rg", 8),
    54: FORMATS["r_float16"],
    55: FORMATS["depth_unorm16"],
    **_numbered(56, "r", "unorm16", "uint16", "snorm16", "sint16"),
    **_dxgi_run(61, "r", 8),
    65: FORMATS["a_unorm8"],
    67: FORMATS["rgb_ufloat999e5"],
    85: FORMATS["rgb_unorm565"],
    87: FORMATS["bgra_unorm8"],
    91: FORMATS["sbgra_unorm8"],
}

_VULKAN_BYTES = {9: "r", 16: "rg", 23: "rgb", 30: "bgr", 37: "rgba", 44: "bgra"}
VULKAN = {
    4: FORMATS["rgb_unorm565"],
    **{
        code: format
        for bits, runs in (
            (8, _VULKAN_BYTES),
            (16, {70: "r", 77: "rg", 84: "rgb", 91: "rgba"}),
            (32, {98: "r", 101: "rg", 104: "rgb", 107: "rgba"}),
        )
        for first, order in runs.items()
        for code, format in _vulkan_run(first, order, bits).items()
    },
    64: FORMATS["rgba_unorm1010102"],
    122: FORMATS["rgb_ufloat111110"],
    123: FORMATS["rgb_ufloat999e5"],
    124: FORMATS["depth_unorm16"],
    126: FORMATS["depth_float32"],
}
VULKAN_SRGB = {first + 6: VULKAN[first] for first in _VULKAN_BYTES}

_DXGI_CODES = {format: code for code, format in DXGI.items()}
_VULKAN_CODES = {format: code for code, format in VULKAN.items()}
_VULKAN_SRGB_CODES = {format: code for code, format in VULKAN_SRGB.items()}
_BY_POSITION = {"a": "r", "ra": "rg"}


def srgb_twin(format: Format) -> Format:
    return FORMATS.get(f"s{format.name}", format)


def _same_bytes(format: Format) -> Format:
    """The format without what only blitd says of it, such as that its one channel is grey."""
    if format.is_depth:
        return format
    stores = format.order.stores
    return FORMATS[f"{_BY_POSITION.get(stores, stores)}_{format.type.name}"]


def dxgi_code(format: Format, transfer: Transfer) -> int | None:
    exact = srgb_twin(format) if transfer is Transfer.SRGB else format
    return _DXGI_CODES.get(exact) or _DXGI_CODES.get(_same_bytes(format))


def has_dds_masks(format: Format) -> bool:
    """The bit masks of the old header say what DXGI cannot."""
    is_grey = format.name in ("luminance_unorm8", "luminance_unorm16")
    is_packed = format.type.packed_bits and format.is_normalized
    is_color = format.components == 3 and (format.type.name == "unorm8" or is_packed)
    is_turned = format.name in ("argb_unorm8", "abgr_unorm8")
    return bool(is_grey or is_color or is_turned)


def fits_old_dds_header(image: Image) -> bool:
    """It has no 1D images and no arrays, not even of cubes."""
    is_one_cube = image.cube and image.extent[2] == CUBE_FACES
    return image.geometry.dimensions > 1 and (is_one_cube or not image.geometry.layer_axis)


def stores_srgb(format: Format, transfer: Transfer) -> bool:
    """An alpha that is stored as red or green must not be decoded as they are."""
    return transfer is Transfer.SRGB and format.order.stores not in _BY_POSITION


def vulkan_code(format: Format, transfer: Transfer) -> int | None:
    is_srgb = stores_srgb(format, transfer)
    stored = _same_bytes(format)
    return (is_srgb and _VULKAN_SRGB_CODES.get(stored)) or _VULKAN_CODES.get(stored)


def imported_format(blocks: Blocks) -> Format:
    return FORMATS[blocks.decoded_as.name.replace("norm16", "norm8")]


def format_after(blocks: Blocks, format: Format, transfer: Transfer) -> Format:
    """What an image is once it has been in these blocks. Grey stays grey, and alpha stays alpha."""
    imported = imported_format(blocks)
    if format.components == imported.components <= 2 and not format.is_depth:
        return FORMATS[f"{format.order.name}_{imported.type.name}"]
    return srgb_twin(imported) if transfer is Transfer.SRGB else imported
