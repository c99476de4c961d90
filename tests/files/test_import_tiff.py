"""TIFF files in, as tifffile, Pillow and OpenCV write them."""

import gc
import io
import struct
import sys

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms

from blitd.files.tiff.read import open_tiff
from blitd.model.images.requests import ImportOptions
from tests.support.client import as_file, refused
from tests.support.picture_files import as_tiff, meaning
from tests.support.tiff_files import noise, retagged, texels, with_strip


@pytest.mark.parametrize(
    ("dtype", "grey", "color", "transfers"),
    [
        ("u1", "luminance_unorm8", "srgb_unorm8", ("srgb", "srgb")),
        ("u2", "luminance_unorm16", "rgb_unorm16", ("data", "srgb")),
        ("u4", "r_uint32", "rgb_uint32", ("data", "data")),
        ("i1", "r_sint8", "rgb_sint8", ("data", "data")),
        ("i2", "r_sint16", "rgb_sint16", ("data", "data")),
        ("i4", "r_sint32", "rgb_sint32", ("data", "data")),
        ("i8", "r_sint32", "rgb_sint32", ("data", "data")),
        ("f2", "luminance_float16", "rgb_float16", ("data", "data")),
        ("f4", "luminance_float32", "rgb_float32", ("data", "data")),
        ("f8", "luminance_float32", "rgb_float32", ("data", "data")),
    ],
)
@pytest.mark.parametrize("byteorder", "<>")
def test_every_type_of_number(api, rng, dtype, grey, color, transfers, byteorder):
    for channels, format, transfer in zip((1, 3), (grey, color), transfers, strict=True):
        array = noise(rng, dtype, 9, 11, channels)
        photometric = "rgb" if channels == 3 else "minisblack"
        image = api.imported(as_tiff(array.squeeze(), photometric=photometric, byteorder=byteorder))
        assert meaning(image)[:2] == (format, transfer)
        assert api.read(image["id"]) == array.astype(dtype.replace("8", "4")).tobytes()


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits", "zstd", "lzma"])
@pytest.mark.parametrize("chunks", [{"rowsperstrip": 8}, {"tile": (16, 32)}], ids=str)
@pytest.mark.parametrize("planarconfig", ["contig", "separate"])
def test_every_layout(api, rng, compression, chunks, planarconfig):
    options = {"photometric": "rgb", "compression": compression, "planarconfig": planarconfig}
    for dtype, byteorder, bigtiff in (("u2", ">", False), ("f4", "<", True), ("f8", ">", True)):
        array = noise(rng, dtype, 37, 45, 3)
        stored = np.moveaxis(array, -1, 0) if planarconfig == "separate" else array
        options["predictor"] = compression not in (None, "packbits")
        file = as_tiff(stored, byteorder=byteorder, bigtiff=bigtiff, **options, **chunks)
        assert_array_equal(texels(api, file), array.astype(dtype.replace("8", "4")))


@pytest.mark.parametrize(
    ("mode", "compression", "as_mode"),
    [
        ("1", None, "L"),
        ("1", "group4", "L"),
        ("1", "group3", "L"),
        ("P", "tiff_lzw", "RGB"),
        ("PA", None, "RGBA"),
        ("LA", None, "RGBA"),
        ("RGBA", "tiff_adobe_deflate", "RGBA"),
        ("RGB", "jpeg", "RGB"),
        ("YCbCr", "jpeg", "RGB"),
        ("L", "jpeg", "L"),
    ],
)
def test_pillows_files(api, rng, mode, compression, as_mode):
    smooth = Image.fromarray(noise(rng, "u1", 5, 7, 4)).resize((56, 40))
    picture = smooth.convert("RGB").quantize(99) if mode[0] == "P" else smooth
    file = as_file(picture.convert(mode), "TIFF", compression=compression, tiffinfo={65000: "?"})
    expected = np.atleast_3d(Image.open(io.BytesIO(file)).convert(as_mode))
    assert_array_equal(texels(api, file), expected)


@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate"])
def test_bits_that_are_stored_lowest_first(api, rng, compression):
    array = noise(rng, "u2", 9, 11)
    file = as_file(array, "TIFF", compression=compression, tiffinfo={266: 2})
    assert tifffile.TiffFile(io.BytesIO(file)).pages[0].fillorder == 2
    assert_array_equal(texels(api, file)[..., 0], array)


def test_opencvs_fourth_channel_is_alpha(api, rng):
    array = noise(rng, "u2", 9, 11, 4)
    image = api.imported(cv2.imencode(".tif", array)[1].tobytes())
    assert meaning(image) == ("rgba_unorm16", "srgb", "straight")
    assert_array_equal(api.array(image["id"]), array[..., [2, 1, 0, 3]])


def test_a_palette_of_greys_and_four_bits(api, rng):
    codes, greys = noise(rng, "u1", 9, 11), np.arange(256, dtype="u2")[::-1] * 257
    file = as_tiff(codes, colormap=np.stack([greys] * 3))
    assert_array_equal(texels(api, file), np.dstack([255 - codes] * 3))
    assert_array_equal(texels(api, as_tiff(codes % 16, bitspersample=4))[..., 0], codes % 16 * 17)


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535)])
def test_min_is_white(api, rng, dtype, white):
    array = noise(rng, dtype, 9, 11)
    assert_array_equal(texels(api, as_tiff(array, photometric="miniswhite"))[..., 0], white - array)


@pytest.mark.parametrize(("extra", "alpha"), [(0, "data"), (2, "straight")])
def test_the_fourth_sample_is_kept_as_it_is(api, rng, extra, alpha):
    array = noise(rng, "u1", 9, 11, 4)
    image = api.imported(as_tiff(array, photometric="rgb", extrasamples=[extra]))
    assert (meaning(image), image["opaque"]) == (("srgba_unorm8", "srgb", alpha), extra == 0)
    assert_array_equal(api.array(image["id"]), array)


@pytest.mark.parametrize(("bands", "format", "layers"), [(2, "rg", 1), (4, "rgba", 1), (7, "r", 7)])
def test_bands_are_channels_or_else_layers(api, rng, bands, format, layers):
    array = noise(rng, "u2", 9, 11, bands)
    image = api.imported(as_tiff(array, photometric="minisblack", planarconfig="contig"))
    assert (meaning(image), image["layers"]) == ((f"{format}_unorm16", "data", "data"), layers)
    assert api.read(image["id"]) == (np.moveaxis(array, -1, 0) if layers > 1 else array).tobytes()


def test_cmyk(api):
    inks = np.uint8([[[0, 0, 0, 0, 9], [0, 255, 255, 0, 99], [0, 0, 0, 255, 199]]])
    for array in (inks[..., :4], inks, inks.astype("u2") * 257):
        extra = {"extrasamples": [2]} if array.shape[-1] == 5 else {}
        file = as_tiff(array, photometric="separated", planarconfig="contig", **extra)
        [[paper, red, black]] = result = texels(api, file) / (257 if array.itemsize == 2 else 1)
        assert min(*paper[:3], red[0]) > 200
        assert max(*red[1:3], *black[:3]) < 80
        assert_array_equal(result[..., 3:], inks[..., 4 : array.shape[-1]])
    file = as_tiff(inks[..., :4], photometric="separated")
    assert_array_equal(texels(api, file, transfer="data"), inks[..., :4])


def test_a_profile_is_converted(api, rng):
    array, icc = noise(rng, "u1", 9, 11, 3), bytes(imagecodecs.cms_profile("adobergb"))
    srgb = ImageCms.createProfile("sRGB")
    expected = ImageCms.profileToProfile(Image.fromarray(array), io.BytesIO(icc), srgb)
    assert_allclose(texels(api, as_tiff(array, iccprofile=icc)), expected, rtol=0, atol=1)
    assert_array_equal(texels(api, as_tiff(array, iccprofile=icc), transfer="data"), array)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(api, rng, orientation):
    file = as_tiff(noise(rng, "u1", 9, 11, 3), extratags=[(274, "H", 1, orientation)])
    expected = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert_array_equal(texels(api, file), expected)


def test_pages_are_layers_or_a_volume(api, rng):
    stack = noise(rng, "u2", 5, 9, 11, 1)
    file = as_tiff(*stack[..., 0], compression="lzw")
    for options, geometry in (({}, "2d_array"), ({"geometry": "3d"}, "3d")):
        image = api.imported(file, **options)
        assert image["geometry"] == geometry
        assert_array_equal(api.array(image["id"]), stack)


def test_an_imagej_stack_with_one_directory(api, rng):
    stack, file = noise(rng, "u2", 5, 9, 11), io.BytesIO()
    tifffile.imwrite(file, stack, imagej=True, truncate=True)
    assert_array_equal(texels(api, file.getvalue())[..., 0], stack)


@pytest.mark.parametrize("black", [0, 16])
def test_plain_ycbcr_becomes_rgb(api, rng, black):
    bounds = [16, 235, 128, 240, 128, 240] if black else [0, 255, 128, 255, 128, 255]
    tag = (532, "2I", 6, [number for bound in bounds for number in (bound, 1)])
    stored = rng.integers(16, 236, (9, 11, 3), np.uint8)
    file = as_tiff(stored, photometric="ycbcr", subsampling=(1, 1), extratags=[tag])
    expected = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB)
    # libtiff cuts each component to a whole number before it mixes them.
    assert_allclose(texels(api, file), expected, rtol=0, atol=3 if black else 1)


def test_thumbnails_masks_and_pyramids_are_left_out(api, rng):
    first, second = noise(rng, "u1", 2, 32, 48, 3)
    mask = (first[..., 0] > 9, {"subfiletype": 4, "photometric": "mask"})
    reduced = (first[::2, ::2], {"subfiletype": 1})
    assert_array_equal(texels(api, as_tiff(first, mask, reduced)), first)
    file = as_tiff(first[::4, ::4], first, second[::2, ::2], second)
    assert_array_equal(texels(api, file), [first, second])
    assert_array_equal(texels(api, as_tiff((first, {"subifds": 1}), reduced)), first)


def test_the_missing_tiles_of_a_sparse_file_are_zeros(api):
    tiles = (tile for tile in [np.full((16, 16), 7, np.uint8), None])
    file = as_tiff(tiles, shape=(16, 32), dtype="u1", tile=(16, 16), compression="lzw")
    assert texels(api, file)[0, 14:18, 0].tolist() == [7, 7, 0, 0]


@pytest.mark.parametrize(
    ("dtype", "options", "word"),
    [
        ("c8", {}, "complex"),
        ("u1", {"compression": "jpegxr"}, "JPEGXR"),
        ("u2", {"photometric": "cfa"}, "camera"),
    ],
)
def test_unsupported_files_are_named(api, dtype, options, word):
    file = as_tiff(np.ones((8, 8), dtype), **options)
    refused(api.try_import(file), 415, "unsupported_file", None, word)


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits", "zstd", "jpeg"])
def test_damage_is_refused(api, rng, compression):
    file = as_tiff(noise(rng, "u1", 64, 64, 3), compression=compression, rowsperstrip=16)
    refused(api.try_import(file[:-100]), 422, "invalid_file", None, "TIFF")
    if compression not in (None, "packbits"):
        start = tifffile.TiffFile(io.BytesIO(file)).pages[0].dataoffsets[1] + 700
        holed = file[:start] + bytes(500) + file[start + 500 :]
        # zstd keeps noise as it is and has no checksum here, so only its framing can break.
        holed = (
            file[: start - 700] + bytes(9) + file[start - 691 :] if compression == "zstd" else holed
        )
        refused(api.try_import(holed), 422, "invalid_file", None, "TIFF")


@pytest.mark.parametrize("compression", ["jpeg", "lzw", "packbits", "zlib", "jpeg2000", "png"])
def test_a_last_strip_may_be_as_high_as_the_others(api, rng, compression):
    file = io.BytesIO(
        as_tiff(noise(rng, "u1", 32, 32, 3), compression=compression, rowsperstrip=16)
    )
    with tifffile.TiffFile(file) as tiff:
        whole = tiff.asarray()
        tiff.pages[0].tags["ImageLength"].overwrite(29)
    assert_array_equal(texels(api, file.getvalue()), whole[:29])


def test_lying_directories(api):
    def changed(**tags):
        file = as_tiff(np.ones((16, 16), "u1"), tile=(16, 16), compression="zlib")
        return api.try_import(retagged(file, **tags))

    refused(changed(TileWidth=2**20, TileLength=2**20), 413, "too_large", None, "max_decoded_bytes")
    refused(changed(ImageWidth=2**16, ImageLength=2**16), 413, "too_large", None, "max_pixels")
    refused(changed(ImageWidth=99), 422, "invalid_file", None, "7 strips or tiles")
    refused(changed(TileOffsets=0), 422, "invalid_file", None, "no place")
    refused(changed(TileWidth=0), 422, "invalid_file", None, "size of 0")
    refused(api.try_import(b"II*\0\x08\0\0\0\0\0\x08\0\0\0"), 422, "invalid_file", None, "circle")


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_odd_depths_are_stretched_as_light_and_kept_as_data(api, rng, bits):
    for channels, photometric, format in ((1, "minisblack", "luminance"), (3, "rgb", "rgb")):
        codes = rng.integers(0, 2**bits, (19, 21, channels), np.uint16)
        options = {"bitspersample": bits, "photometric": photometric, "tile": (16, 16)}
        file, light = as_tiff(codes.squeeze(), **options), np.rint(codes * (65535 / (2**bits - 1)))
        assert api.imported(file)["format"] == f"{format}_unorm16"
        assert_array_equal(texels(api, file), codes if channels == 1 else light)
        assert_array_equal(texels(api, file, transfer="data"), codes)
        assert_array_equal(texels(api, file, transfer="srgb"), light)


def test_an_alpha_of_12_bits_can_be_opaque(api):
    codes, options = np.full((2, 2, 4), 4095, "u2"), {"photometric": "rgb", "extrasamples": [2]}
    assert_array_equal(
        texels(api, as_tiff(codes, bitspersample=12, **options), transfer="data"), 65535
    )


NEWER = [
    ("jpeg2000", "u1", 3, {"reversible": True}),
    ("jpeg2000", "u2", 1, {"reversible": True}),
    ("jpegxl", "u1", 4, {"lossless": True}),
    ("jpegxl", "f4", 1, {"lossless": True}),
    ("lerc", "f4", 1, {}),
    ("lerc", "i2", 3, {"compression": "zstd"}),
    ("lerc", "u1", 4, {"compression": "deflate"}),
    ("png", "u2", 3, {}),
    ("webp", "u1", 3, {"lossless": True}),
]


@pytest.mark.parametrize(("compression", "dtype", "channels", "arguments"), NEWER)
def test_picture_codecs(api, rng, compression, dtype, channels, arguments):
    array = noise(rng, dtype, 37, 45, channels)
    options = {"compression": compression, "compressionargs": arguments}
    options["photometric"] = "rgb" if channels > 1 else "minisblack"
    for chunks in ({"rowsperstrip": 16}, {"tile": (32, 32)}):
        file = as_tiff(array.squeeze(), **options, **chunks)
        assert_array_equal(texels(api, file), array)
    sizes = tifffile.TiffFile(io.BytesIO(file)).pages[0].databytecounts
    for damaged in (
        file[:-100],
        retagged(file, TileByteCounts=[size // 2 for size in sizes]),
        retagged(file, ImageWidth=20, ImageLength=20, TileWidth=16, TileLength=16),
    ):
        refused(api.try_import(damaged), 422, "invalid_file", None, "TIFF")
    oversized = retagged(file, ImageWidth=2**16, ImageLength=2**16)
    refused(api.try_import(oversized), 413, "too_large", None, "max_pixels")


def test_jpeg_of_12_bits_and_of_two_samples(api):
    ramp = np.add.outer(np.arange(24), np.arange(32)).astype("u2") * 64
    file = as_tiff(ramp, compression="jpeg", bitspersample=12)
    assert_allclose(texels(api, file)[..., 0] / 4095, ramp / 4095, rtol=0, atol=0.002)
    grey = np.dstack([ramp // 16, 255 - ramp // 16]).astype("u1")
    file = as_tiff(grey, compression="jpeg", photometric="minisblack", extrasamples=[2])
    assert_allclose(texels(api, file), grey[..., [0, 0, 0, 1]], rtol=0, atol=2)


@pytest.mark.parametrize("compression", ["jpeg2000", "jpegxl"])
def test_picture_codecs_of_12_bits(api, rng, compression):
    codes = rng.integers(0, 4096, (19, 21), np.uint16)
    file = as_tiff(codes, compression=compression, bitspersample=12)
    assert_array_equal(texels(api, file)[..., 0], codes)


def test_a_jpeg_with_fewer_bits_than_its_page(api, rng):
    file = retagged(as_tiff(noise(rng, "u1", 16, 16), compression="jpeg"), BitsPerSample=12)
    refused(api.try_import(file), 422, "invalid_file", None, "TIFF")


def test_what_lerc_leaves_out_of_floats_is_nan(api, rng):
    values, is_valid = noise(rng, "f4", 9, 11), rng.random((9, 11)) < 0.5
    strip = imagecodecs.lerc_encode(values, masks=is_valid)
    file = with_strip(strip, 11, 9, {258: 32, 259: 34887, 262: 1, 339: 3})
    assert_array_equal(texels(api, file)[..., 0], np.where(is_valid, values, np.nan))


def test_floats_of_24_bits(api):
    file = with_strip(bytes.fromhex("00003f 0080c0"), 2, 1, {258: 24, 262: 1, 339: 3})
    assert texels(api, file).ravel().tolist() == [1, -3]


def test_old_style_jpeg(api, rng):
    picture = Image.fromarray(noise(rng, "u1", 4, 6, 3)).resize((48, 32))
    jpeg = as_file(picture, "JPEG", quality=95, subsampling=0)
    tags = {259: 6, 262: 6, 277: 3, 512: 1, 530: (1, 1)}
    file = with_strip(jpeg, 48, 32, tags | {513: 512, 514: len(jpeg)})
    assert_allclose(texels(api, file), Image.open(io.BytesIO(jpeg)), rtol=0, atol=1)
    refused(api.try_import(file[:-100]), 422, "invalid_file", None, "cut short")


def test_subsampled_ycbcr(api, rng):
    blocks = noise(rng, "u1", 8 * 12 * 6).tobytes()
    tags = {259: 8, 262: 6, 277: 3, 530: (2, 2)}
    file = with_strip(imagecodecs.zlib_encode(blocks), 24, 16, tags)
    expected = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert_array_equal(texels(api, file), expected)
    refused(api.try_import(file[:-30] + bytes(30)), 422, "invalid_file", None, "TIFF")


def test_a_palette_of_16_bits(api, rng):
    indices, palette = noise(rng, "u2", 9, 11), noise(rng, "u2", 3, 65536)
    file = as_tiff(indices, colormap=palette)
    assert meaning(api.imported(file)) == ("rgb_unorm16", "srgb", "straight")
    assert_array_equal(texels(api, file), palette.T[indices])


@pytest.mark.parametrize(("dtype", "bits"), [("u1", 4), ("u1", 8), ("u2", 16)])
def test_a_palettes_indices(api, rng, dtype, bits):
    indices = rng.integers(0, 2**bits, (9, 11), dtype)
    palette = noise(rng, "u2", 3, 256**indices.itemsize)
    file = as_tiff(indices, colormap=palette, bitspersample=bits)
    image = api.imported(file, palette="indices")
    assert meaning(image) == (f"r_uint{8 * indices.itemsize}", "data", "data")
    assert_array_equal(api.array(image["id"])[..., 0], indices)


def test_the_first_frame_is_the_first_page(api, rng):
    stack = noise(rng, "u1", 3, 9, 11, 1)
    file = as_tiff(*stack[..., 0])
    assert_array_equal(texels(api, file, frames="first"), stack[0])
    assert_array_equal(texels(api, file, frames="all"), stack)


def test_the_usual_mistakes_of_writers(api, rng):
    array = noise(rng, "u1", 20, 11, 3)
    file = as_tiff(array, rowsperstrip=8)
    for mistaken in (
        retagged(file, StripByteCounts=[0, 0, 0]),
        retagged(file, StripByteCounts=[8 * 11 * 3] * 3),
        retagged(as_tiff(array), RowsPerStrip=0),
        retagged(as_tiff(array, compression="zlib"), StripByteCounts=0),
        retagged(file, BitsPerSample=8),
        retagged(file, BitsPerSample=(8, 8, 8, 0)),
    ):
        assert_array_equal(texels(api, mistaken), array)
    indices, palette = array[..., 0], noise(rng, "u1", 3, 256)
    of_bytes = as_tiff(indices, colormap=palette.astype("u2"))
    assert_array_equal(texels(api, of_bytes), palette.T[indices])


def test_a_damaged_fax(api, rng):
    file = as_file(noise(rng, "u1", 64, 64) > 99, "TIFF", compression="group3")
    refused(api.try_import(file[:300] + bytes(200) + file[500:]), 422, "invalid_file", None, "line")


def test_a_file_that_is_cut_in_its_tags_or_between_its_pages(api, rng):
    file = as_file(
        Image.fromarray(noise(rng, "u1", 9, 11)).convert("P"), "TIFF", compression="tiff_lzw"
    )
    refused(api.try_import(file[:-100]), 422, "invalid_file", None, "tag 320")
    file = as_tiff(*noise(rng, "u1", 2, 9, 11))
    second = tifffile.TiffFile(io.BytesIO(file)).pages[1].offset
    refused(api.try_import(file[:second]), 422, "invalid_file", None, "a directory")


def test_tags_that_share_one_long_value_cannot_fill_the_memory(api):
    entries = struct.pack("<HHII", 273, 3, 20000, 8) * 4000
    file = b"II*\0\x08\0\0\0" + struct.pack("<H", 4000) + entries + bytes(4)
    refused(api.try_import(file), 413, "too_large", None, "tags")


def test_an_orientation_in_xmp(api, rng):
    array, xmp = noise(rng, "u1", 9, 11, 3), b'<rdf:Description tiff:Orientation="6"/>'
    file = as_tiff(array, extratags=[(700, "B", len(xmp), xmp)])
    assert_array_equal(texels(api, file), np.rot90(array, -1))


def test_a_file_is_let_go_without_a_collection(rng):
    file = as_tiff(noise(rng, "u1", 9, 11))
    holders = sys.getrefcount(file)
    gc.disable()
    try:
        open_tiff(file, ImportOptions()).decode()
        holders_after = sys.getrefcount(file)
    finally:
        gc.enable()
    assert holders_after == holders
