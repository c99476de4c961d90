"""DDS and KTX2 files in. Blocks are checked against imagecodecs, and bit masks against Pillow."""

import io

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.support.client import as_file, blit, from_npy, opened, refused
from tests.support.picture_files import meaning
from tests.support.texture_files import RGBA_MASKS, dds, ktx2, patched

pytestmark = pytest.mark.kernels

PICTURE, DATA = ("srgb", "straight"), ("data", "data")


def chain(rng, layers, *sizes):
    return [rng.integers(0, 256, (layers, *size, 4), np.uint8) for size in sizes]


def levels_of(api, image):
    return [api.read(image["id"], level=level) for level in range(image["levels"])]


def blocks_of(rng, number, width, height, layers=1):
    """Random blocks, and the texels of each layer."""
    across, down, number = -(-width // 4), -(-height // 4), abs(number)
    blocks = rng.integers(0, 256, (layers, down * across, 8 if number in (1, 4) else 16), np.uint8)
    blocks[..., 0] |= 0x40 * (number == 7)
    shape = (layers * down * 4, across * 4, *{4: (), 5: (2,), 6: (3,)}.get(number, (4,)))
    texels = imagecodecs.bcn_decode(blocks.tobytes(), number, shape=shape)
    return blocks, texels.reshape(layers, down * 4, across * 4, -1)[:, :height, :width]


@pytest.mark.parametrize(
    ("number", "dxgi", "vulkan", "format"),
    [
        (1, 72, 134, "srgba_unorm8"),
        (2, 74, 135, "rgba_unorm8"),
        (3, 78, 138, "srgba_unorm8"),
        (4, 80, 139, "r_unorm8"),
        (5, 83, 141, "rg_unorm8"),
        (6, 95, 143, "rgb_float16"),
        (7, 98, 145, "rgba_unorm8"),
    ],
)
def test_blocks_of_odd_sizes_in_layers_and_levels(api, rng, number, dxgi, vulkan, format):
    blocks, expected = zip(
        *(blocks_of(rng, number, *size, 2) for size in ((13, 7), (6, 3), (3, 1), (1, 1))),
        strict=True,
    )
    by_layer = b"".join(level[layer].tobytes() for layer in range(2) for level in blocks)
    for file in (
        dds(by_layer, 13, 7, dxgi, levels=4, layers=2),
        ktx2(blocks, vulkan, 13, 7, layers=2, scheme=2),
    ):
        image = api.imported(file)
        assert (image["format"], image["levels"], image["layers"]) == (format, 4, 2)
        for level, texels in enumerate(expected):
            # Only BC6H and BC7 fix their rounding.
            assert_allclose(api.array(image["id"], level=level), texels, rtol=0, atol=number < 6)


def test_signed_blocks(api):
    block = bytes([127, 129, 0b001000, 0, 0, 0, 0, 0])
    for file in (dds(block, 2, 1, b"BC4S"), ktx2([block], 140, 2, 1)):
        assert api.array(api.imported(file)["id"]).ravel().tolist() == [127, -127]


@pytest.mark.parametrize(
    ("masks", "format", "mode"),
    [
        ((0x41, 32, 0xFF0000, 0xFF00, 0xFF, 0xFF000000), "srgba_unorm8", "RGBA"),
        ((0x40, 32, 0xFF0000, 0xFF00, 0xFF, 0xFF000000), "srgb_unorm8", "RGB"),
        ((0x40, 24, 0xFF0000, 0xFF00, 0xFF, 0), "srgb_unorm8", "RGB"),
        ((0x40, 16, 0xF800, 0x7E0, 0x1F, 0), "rgb_unorm565", "RGB"),
        ((0x40, 16, 0x7C00, 0x3E0, 0x1F, 0), "rgb_unorm555", "RGB"),
        ((0x41, 16, 0x7C00, 0x3E0, 0x1F, 0x8000), "srgba_unorm8", "RGBA"),
        ((0x41, 16, 0xF00, 0xF0, 0xF, 0xF000), "srgba_unorm8", "RGBA"),
        ((0x40, 8, 0xE0, 0x1C, 0x3, 0), "srgb_unorm8", "RGB"),
        ((0x41, 32, 0x3FF00000, 0xFFC00, 0x3FF, 0xC0000000), "rgba_unorm16", "RGBA"),
    ],
)
def test_bit_masks(api, rng, masks, format, mode):
    file = dds(rng.bytes(35 * masks[1] // 8), 7, 5, masks)
    assert meaning(api.imported(file)) == (format, *PICTURE)
    texels = api.array(api.imported(file, format=f"{mode.lower()}_unorm8")["id"])
    # Pillow rounds down.
    assert_allclose(texels, Image.open(io.BytesIO(file)), rtol=0, atol=1)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_pillows_dds(api, rng, mode):
    picture = Image.fromarray(chain(rng, 1, (5, 7))[0][0]).convert(mode)
    expected = picture.convert("RGBA") if mode == "LA" else picture
    assert api.read(api.imported(as_file(picture, "DDS"))["id"]) == expected.tobytes()


@pytest.mark.parametrize(
    ("format", "options", "size", "expected"),
    [
        (b"q\0\0\0", {}, 8, ("rgba_float16", "linear", "data")),
        (b"r\0\0\0", {}, 4, ("r_float32", *DATA)),
        ((0x40, 32, 0xFFFF, 0xFFFF0000, 0, 0), {}, 4, ("rg_unorm16", *DATA)),
        ((0x80000, 16, 0xFF, 0xFF00, 0, 0), {}, 2, ("rg_snorm8", *DATA)),
        ((0x20000, 16, 0xFFFF, 0, 0, 0), {}, 2, ("luminance_unorm16", *DATA)),
        ((0x2, 8, 0, 0, 0, 0xFF), {}, 1, ("a_unorm8", *DATA)),
        (28, {}, 4, ("rgba_unorm8", *DATA)),
        (29, {"alpha_mode": 2}, 4, ("srgba_unorm8", "srgb", "premultiplied")),
        (91, {"alpha_mode": 4}, 4, ("sbgra_unorm8", "srgb", "data")),
        (38, {}, 4, ("rg_sint16", *DATA)),
        (40, {}, 4, ("depth_float32", *DATA)),
    ],
)
def test_dds_formats_that_keep_their_bytes(api, rng, format, options, size, expected):
    texels = rng.bytes(6 * size)
    image = api.imported(dds(texels, 3, 2, format, **options))
    assert (meaning(image), api.read(image["id"])) == (expected, texels)


@pytest.mark.parametrize(
    ("dxgi", "vulkan", "word", "expected"),
    [
        (26, 122, 15 << 6 | (16 << 6 | 32) << 11 | (14 << 5 | 8) << 22, [1, 3, 0.625]),
        (67, 123, 256 | 511 << 9 | 1 << 18 | 16 << 27, [1, 511 / 256, 1 / 256]),
    ],
)
def test_small_floats_become_halves(api, dxgi, vulkan, word, expected):
    texel = word.to_bytes(4, "little")
    for file in (dds(texel, 1, 1, dxgi), ktx2([texel], vulkan, 1, 1)):
        assert api.array(api.imported(file)["id"]).ravel().tolist() == expected


@pytest.mark.parametrize(
    ("layers", "as_dds", "as_ktx2"),
    [
        (6, {"format": RGBA_MASKS, "caps2": 0xFE00}, {"faces": 6}),
        (3, {"format": RGBA_MASKS, "caps2": 0x1E00}, {"layers": 3, "scheme": 3}),
        (12, {"format": 29, "layers": 2, "cube": True}, {"layers": 2, "faces": 6, "scheme": 2}),
    ],
)
def test_cube_maps_and_arrays(api, rng, layers, as_dds, as_ktx2):
    levels = chain(rng, layers, (4, 4), (2, 2))
    by_layer = b"".join(level[layer].tobytes() for layer in range(layers) for level in levels)
    for file in (dds(by_layer, 4, 4, levels=2, **as_dds), ktx2(levels, 43, 4, 4, **as_ktx2)):
        image = api.imported(file)
        assert (image["geometry"], image["layers"]) == ("2d_array", layers)
        assert image["cube"] == (layers != 3)
        assert levels_of(api, image) == list(map(bytes, levels))


@pytest.mark.parametrize(
    ("file", "options", "is_cube"),
    [
        (dds(bytes(48), 4, 4, b"DXT1", caps2=0xFE00), {"levels": "all"}, True),
        (dds(bytes(192), 3, 3, 98, layers=2, cube=True), {"format": "rgba_float16"}, True),
        (ktx2([bytes(96)], 143, 4, 4, faces=6), {}, True),
        (ktx2([bytes(48)], 124, 2, 2, layers=1, faces=6), {}, True),
        (ktx2([bytes(24)], 9, 2, 2, faces=6), {"geometry": "3d"}, False),
        (ktx2([bytes(12)], 9, 2, 1, faces=6), {}, False),
        (ktx2([bytes(24)], 9, 2, 2, layers=6), {}, False),
        (dds(bytes(24), 2, 2, 61, layers=6), {}, False),
    ],
    ids=range(8),
)
def test_only_whole_square_cubes_are_cubes(api, file, options, is_cube):
    assert api.imported(file, **options)["cube"] == is_cube


def test_volumes(api, rng):
    levels = list(map(bytes, chain(rng, 5, (2, 3)) + chain(rng, 2, (1, 1))))
    for file in (
        dds(b"".join(levels), 3, 2, RGBA_MASKS, depth=5, levels=2, caps2=0x200000),
        dds(b"".join(levels), 3, 2, 28, depth=5, levels=2),
        ktx2(levels, 37, 3, 2, depth=5),
    ):
        image = api.imported(file)
        assert (image["geometry"], levels_of(api, image)) == ("3d", levels)
    refused(api.try_import(file, geometry="2d_array"), 422, "invalid_value", "geometry", "levels")


def test_authored_levels_are_kept_and_only_missing_ones_built(api):
    levels = [bytes([9]) * 64, bytes([0, 100] * 8)]
    file = ktx2(levels, 9, 8, 8)
    built = [bytes([50]) * 4, bytes([50])]
    assert levels_of(api, api.imported(file, levels="all")) == levels + built
    assert levels_of(api, api.imported(file, levels=1)) == levels[:1]
    wide = api.imported(file, format="r_unorm16")
    assert levels_of(api, wide) == [(np.uint16(list(it)) * 257).tobytes() for it in levels]


@pytest.mark.parametrize(("letters", "axes"), [("rdi", ()), ("ru", (1,)), ("ldo", (0, 2))])
def test_ktx_orientation(api, rng, letters, axes):
    blocks, texels = blocks_of(rng, 7, 7, 5, 3)
    for levels, format in (([blocks], 145), ([texels], 37)):
        file = ktx2(levels, format, 7, 5, depth=3, keys={"KTXorientation": letters})
        assert_array_equal(api.array(api.imported(file)["id"]), np.flip(texels, axes))


@pytest.mark.parametrize(
    ("vulkan", "swizzle", "format", "texel"),
    [
        (9, "rrr1", "luminance_unorm8", [1]),
        (9, "000r", "a_unorm8", [1]),
        (9, "111r", "rgba_unorm8", [255, 255, 255, 1]),
        (16, "rrrg", "rgba_unorm8", [1, 1, 1, 2]),
        (16, "gr01", "rgb_unorm8", [2, 1, 0]),
        (37, "rgb1", "rgb_unorm8", [1, 2, 3]),
        (44, "rrga", "rgba_unorm8", [3, 3, 2, 4]),
    ],
)
def test_ktx_swizzle(api, vulkan, swizzle, format, texel):
    stored = bytes([1, 2, 3, 4][: {9: 1, 16: 2}.get(vulkan, 4)])
    image = api.imported(ktx2([stored], vulkan, 1, 1, keys={"KTXswizzle": swizzle}))
    assert (image["format"], list(api.read(image["id"]))) == (format, texel)


def test_blocks_are_swizzled_too(api, rng):
    blocks, texels = blocks_of(rng, 7, 7, 5)
    image = api.imported(ktx2([blocks], 145, 7, 5, keys={"KTXswizzle": "agg1"}))
    assert_array_equal(api.array(image["id"]), texels[0][..., [3, 1, 1]])


@pytest.mark.parametrize(
    ("vulkan", "descriptor", "expected"),
    [
        (43, {"transfer": 2, "flags": 1}, ("srgba_unorm8", "srgb", "premultiplied")),
        (37, {}, ("rgba_unorm8", "linear", "straight")),
        (37, {"primaries": 0}, ("rgba_unorm8", *DATA)),
        (41, {}, ("rgba_uint8", *DATA)),
        (37, {"transfer": 3}, ("srgba_unorm8", *PICTURE)),
        (77, {"transfer": 2}, ("rg_unorm16", *PICTURE)),
    ],
)
def test_the_descriptor_gives_transfer_and_alpha(api, vulkan, descriptor, expected):
    assert meaning(api.imported(ktx2([bytes(4)], vulkan, 1, 1, **descriptor))) == expected


@pytest.mark.parametrize(
    ("vulkan", "descriptor", "stored", "shown"),
    [
        (29, {"transfer": 2, "primaries": 10}, (200, 100, 50), (215, 93, 31)),
        (50, {"transfer": 2, "primaries": 10}, (50, 100, 200, 128), (215, 93, 31, 128)),
        (23, {"primaries": 10}, (148, 33, 8), (215, 93, 31)),
        (23, {"transfer": 10, "primaries": 4}, (125, 102, 77), (200, 100, 50)),
        (23, {"transfer": 12}, (64, 128, 192), (46, 114, 184)),
    ],
)
def test_ktx_primaries_and_curves(api, vulkan, descriptor, stored, shown):
    file = ktx2([stored * 4, stored], vulkan, 2, 2, **descriptor)
    image = api.imported(file)
    for level in range(2):
        picture = opened(api.render(image["id"], level=level))
        assert_allclose(picture.getpixel((0, 0))[: len(shown)], shown, rtol=0, atol=3)
    assert api.read(api.imported(file, transfer="data")["id"]) == bytes(stored * 4)


@pytest.mark.parametrize(("number", "vulkan", "plain"), [(7, 146, 43), (6, 143, 90)])
def test_blocks_with_other_primaries_give_what_their_texels_would(api, rng, number, vulkan, plain):
    blocks, texels = blocks_of(rng, number, 7, 5, 2)
    options = {"layers": 2, "primaries": 4, "keys": {"KTXorientation": "lu"}}
    files = ktx2([blocks], vulkan, 7, 5, **options), ktx2([texels], plain, 7, 5, **options)
    from_blocks, from_texels = (api.array(api.imported(file)["id"]) for file in files)
    assert_array_equal(from_blocks, from_texels)
    assert not np.array_equal(from_blocks, texels[:, ::-1, ::-1])


@pytest.mark.parametrize(
    ("format", "stored"),
    [
        (b"DXT2", bytes([0x88] * 8) + bytes.fromhex("0842 0842 00000000")),
        (b"DXT4", bytes([0x88] + [0] * 7) + bytes.fromhex("0842 0842 00000000")),
        ((0x8041, *RGBA_MASKS[1:]), bytes([66, 65, 66, 0x88])),
    ],
    ids=["DXT2", "DXT4", "a flag"],
)
def test_the_old_dds_header_multiplies_codes_by_alpha(api, format, stored):
    file = dds(stored, 1, 1, format)
    image, kept = api.imported(file), api.imported(file, transfer="data")
    assert meaning(image) == ("srgba_unorm8", *PICTURE)
    assert list(api.read(image["id"])) == [124, 122, 124, 136]
    assert list(api.read(kept["id"])) == [66, 65, 66, 136]


@pytest.mark.parametrize("faces", [1, 6])
def test_the_first_frame_of_an_array(api, rng, faces):
    levels = chain(rng, 2 * faces, (4, 4), (2, 2))
    by_layer = b"".join(level[layer].tobytes() for layer in range(2 * faces) for level in levels)
    for file in (
        dds(by_layer, 4, 4, 29, levels=2, layers=2, cube=faces > 1),
        ktx2(levels, 43, 4, 4, layers=2, faces=faces),
    ):
        image = api.imported(file, frames="first")
        assert image["cube"] == (faces > 1)
        assert levels_of(api, image) == [bytes(level[:faces]) for level in levels]


def test_as_a_part_of_a_batch_and_for_a_render(api, rng):
    blocks, [texels] = blocks_of(rng, 7, 7, 5)
    file = dds(blocks, 7, 5, 99)
    temps = {"out": {"format": "srgba_unorm8", "width": 7, "height": 5}}
    result = {"image": "$out", "as": "npy"}
    answer = api.run(blit("$in", "$out"), files={"in": file}, temps=temps, result=result)
    assert_array_equal(from_npy(answer), texels)
    assert_array_equal(opened(api.post("/v1/render.png", content=file)), texels)


ONE_DDS, ONE_KTX2 = dds(bytes(64), 4, 4, 28), ktx2([bytes(64)], 37, 4, 4, scheme=2)
BOMB = ktx2([bytes(10**7)], 37, 4, 4, scheme=2)


@pytest.mark.parametrize(
    ("file", "status", "word"),
    [
        (ONE_DDS[:100], 422, "header"),
        (ONE_DDS[:-1], 422, "212"),
        (patched(ONE_DDS, 12, 0), 422, "4×0"),
        (patched(ONE_DDS, 28, 4), 422, "4 levels"),
        (dds(bytes(64), 4, 4, (0x40, 32, 0xF0F, 0, 0, 0)), 422, "0xf0f"),
        (dds(b"", 4, 4, 103), 415, "YUV"),
        (dds(b"", 4, 4, b"ETC1"), 415, "ETC1"),
        (ONE_KTX2[:-1], 422, "level 0"),
        (ONE_KTX2[:-1] + b"?", 422, "checksum"),
        (BOMB, 422, "claims 10000000"),
        (patched(BOMB, 96, 64), 422, "holds more"),
        (patched(patched(BOMB, 20, 2**16, 2**16), 96, 0, 4), 413, "max_pixels"),
        (ktx2([b""], 0, 4, 4, scheme=1), 415, "BasisLZ"),
        (ktx2([b""], 0, 4, 4, model=166), 415, "UASTC"),
        (ktx2([b""], 157, 4, 4), 415, "ASTC"),
        (ktx2([b""], 151, 4, 4), 415, "ETC"),
        (b"\xabKTX 11\xbb", 415, "KTX version 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_files(api, file, status, word):
    code = {413: "too_large", 415: "unsupported_file", 422: "invalid_file"}[status]
    refused(api.try_import(file), status, code, None, word)
