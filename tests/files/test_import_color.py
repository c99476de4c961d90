"""The colour spaces and the alpha that PNG, JPEG, WebP, AVIF and GIF files declare."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms
from PIL.TiffImagePlugin import IFDRational

from tests.reference.color_spaces import BT2020_TO_709, P3_TO_709, hlg_signal, pq_signal
from tests.reference.formats import to_linear, to_srgb
from tests.support import gif_files
from tests.support.avif_files import avif, box, nclx
from tests.support.client import as_file, ok
from tests.support.picture_files import meaning
from tests.support.png_files import chunk, png

ADOBE_RGB = bytes(imagecodecs.cms_profile("adobergb"))
ICCP = chunk(b"iCCP", b"Adobe\0\0" + zlib.compress(ADOBE_RGB))
SRGB = chunk(b"sRGB", b"\0")
BT709_POINTS = 0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06
P3_POINTS = 0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06


def gama(gamma):
    return chunk(b"gAMA", round(gamma * 100_000).to_bytes(4))


def chrm(points):
    return chunk(b"cHRM", struct.pack(">8I", *(round(it * 100_000) for it in points)))


def cicp(primaries, transfer, is_full_range=True):
    return chunk(b"cICP", bytes([primaries, transfer, 0, is_full_range]))


def lossless_avif(codes, **options):
    return bytes(imagecodecs.avif_encode(np.ascontiguousarray(codes), 100, speed=10, **options))


def from_p3(signal):
    return to_srgb((to_linear(signal) @ P3_TO_709.T).clip(0, 1))


def from_adobe_rgb(signal):
    picture = Image.fromarray(np.uint8(np.rint(signal * 255)))
    srgb = ImageCms.createProfile("sRGB")
    return np.array(ImageCms.profileToProfile(picture, io.BytesIO(ADOBE_RGB), srgb)) / 255


def unchanged(signal):
    return signal


@pytest.fixture
def codes(rng):
    return rng.integers(0, 256, (16, 16, 3), np.uint8)


def check(api, file, codes, convert, tolerance=0.6):
    """The file is converted, but for its alpha, unless another transfer is asked for."""
    white, image = np.iinfo(codes.dtype).max, api.imported(file)
    assert meaning(image)[1:] == ("srgb", "straight")
    texels = api.array(image["id"])
    assert_allclose(texels[..., :3], convert(codes[..., :3] / white) * white, 0, tolerance)
    assert_array_equal(texels[..., 3:], codes[..., 3:])
    for transfer in ("data", "linear"):
        assert_array_equal(api.array(api.imported(file, transfer=transfer)["id"]), codes)


PNGS = {
    "gamma 1": ([gama(1)], to_srgb),
    "gamma 1/1.8": ([gama(1 / 1.8)], lambda it: to_srgb(it ** (1 / 0.55556))),
    "the usual gamma": ([gama(0.45), chrm(BT709_POINTS)], unchanged),
    "zeros": ([gama(0), chrm([0] * 8)], unchanged),
    "chromaticities": ([chrm(P3_POINTS)], from_p3),
    "chromaticities and the usual gamma": ([gama(1 / 2.2), chrm(P3_POINTS)], from_p3),
    "both": ([gama(1), chrm(P3_POINTS)], lambda it: from_p3(to_srgb(it))),
    "sRGB before gAMA": ([gama(1), chrm(P3_POINTS), SRGB], unchanged),
    "cICP before all": ([gama(1), ICCP, cicp(12, 13)], from_p3),
    "a camera's curve": ([gama(1), cicp(1, 1)], unchanged),
    "an unknown cICP": ([cicp(2, 2), gama(1)], to_srgb),
    "a broken iCCP": ([chunk(b"iCCP", b"x\0\0" + zlib.compress(b"no")), gama(1)], to_srgb),
    "a wrong checksum": ([gama(1)[:-4] + bytes(4)], unchanged),
    "narrow range": ([cicp(1, 13, False)], lambda it: ((it * 255 - 16) / 219).clip(0, 1)),
}


@pytest.mark.parametrize(("chunks", "convert"), PNGS.values(), ids=PNGS)
def test_png(api, codes, chunks, convert):
    check(api, png(codes, *chunks), codes, convert)


def test_a_profile_comes_before_a_pngs_gamma(api, codes):
    check(api, png(codes, gama(1), ICCP, SRGB), codes, from_adobe_rgb, 1.001)


def test_a_gamma_after_the_pixels_says_nothing(api, codes):
    check(api, png(codes, after=gama(1)), codes, unchanged)


@pytest.mark.parametrize("shape", [(150, 130), (2, 16_500)])
def test_a_deep_png_with_alpha_of_several_pieces(api, rng, shape):
    codes = rng.integers(0, 65536, (*shape, 4), np.uint16)
    check(api, png(codes, cicp(12, 13)), codes, from_p3, 1)


def test_white_stays_white_under_another_white_point(api, codes):
    """Little CMS adapts the same chromaticities, which are ProPhoto's."""
    points = np.reshape([0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001], (4, 2))
    white, *colors = ((x, y, 1) for x, y in points)
    icc = imagecodecs.cms_profile("rgb", whitepoint=white, primaries=np.ravel(colors), gamma=1.8)
    expected = imagecodecs.cms_transform(
        np.float32(codes / 255),
        icc,
        imagecodecs.cms_profile("srgb"),
        colorspace="rgb",
        outcolorspace="rgb",
    )
    file = png(codes, gama(1 / 1.8), chrm(points.ravel()))
    check(api, file, codes, lambda _: expected.clip(0, 1), 1)


@pytest.mark.parametrize("channels", [1, 2])
def test_deep_grey_is_a_picture_only_with_a_colour_space(api, rng, channels):
    codes = rng.integers(0, 65536, (5, 7, channels), np.uint16)
    icc = imagecodecs.cms_profile("gray", gamma=1.0, whitepoint=(0.3457, 0.3585, 1.0))
    linear = chunk(b"iCCP", b"grey\0\0" + zlib.compress(icc))
    for chunks, transfer, convert, tolerance in [
        ([gama(1 / 2.2), chrm(BT709_POINTS)], "data", unchanged, 0.01),
        ([chrm(P3_POINTS)], "data", unchanged, 0.01),
        ([SRGB], "srgb", unchanged, 0.01),
        ([gama(1)], "srgb", to_srgb, 0.6),
        ([cicp(9, 8)], "srgb", to_srgb, 0.6),
        ([linear], "srgb", to_srgb, 8),
    ]:
        image = api.imported(png(codes, *chunks))
        texels = api.array(image["id"])
        assert image["transfer"] == transfer
        assert_allclose(texels[..., 0], convert(codes[..., 0] / 65535) * 65535, 0, tolerance)
        assert_array_equal(texels[..., 3:], codes[..., 1:])


def with_cicp_tag(icc, numbers):
    """In place of the first tag, which is the description."""
    tag = b"cicp" + bytes(4) + bytes(numbers)
    entry = struct.pack(">4sII", b"cicp", len(icc), len(tag))
    return (len(icc) + len(tag)).to_bytes(4) + icc[4:132] + entry + icc[144:] + tag


@pytest.mark.parametrize(("transfer", "signal"), [(16, pq_signal), (18, hlg_signal)])
@pytest.mark.parametrize("kind", ["png", "icc", "avif"])
def test_hdr_becomes_linear_halves(api, rng, transfer, signal, kind):
    nits, white = rng.uniform(20, 600, (8, 8, 3)), 4095 if kind == "avif" else 65535
    nits[0, :2] = (203, 203, 203), (20, 600, 20)
    alpha = rng.random((8, 8, 1))
    codes = np.uint16(np.rint(np.dstack([signal(nits), alpha]) * white))
    if kind == "avif":
        file = lossless_avif(codes, bitspersample=12, primaries=9, transfer=transfer)
    else:
        icc = zlib.compress(with_cicp_tag(ADOBE_RGB, [9, transfer, 0, 1]))
        file = png(codes, cicp(9, transfer) if kind == "png" else chunk(b"iCCP", b"HDR\0\0" + icc))
    image, light = api.imported(file), nits / 203 @ BT2020_TO_709.T
    assert meaning(image) == ("rgba_float16", "linear", "straight")
    assert_allclose(api.array(image["id"]), np.dstack([light, alpha]), 0.002, 0.004)
    as_srgb = api.imported(file, transfer="srgb")
    assert meaning(as_srgb) == ("rgba_unorm16", "srgb", "straight")
    assert_allclose(
        to_linear(api.array(as_srgb["id"])[..., :3] / 65535), light.clip(0, 1), 0, 0.005
    )
    stored = api.array(api.imported(file, transfer="data")["id"])
    assert_array_equal(stored, np.rint(codes / white * 65535))


def test_an_hdr_jpeg_of_8_bits(api):
    icc = with_cicp_tag(ADOBE_RGB, [9, 16, 0, 1])
    image = api.imported(as_file(np.full((8, 8, 3), 148, np.uint8), "JPEG", icc_profile=icc))
    assert meaning(image) == ("rgb_float16", "linear", "straight")
    assert_allclose(pq_signal(203 * np.float64(api.array(image["id"]))) * 255, 148, 0, 0.1)


AVIFS = {
    "the stream's own": ([], from_p3),
    "nclx before the stream": ([nclx(1, 8)], to_srgb),
    "nclx leaves it open": ([nclx(2, 2)], from_p3),
    "BT.709": ([nclx(1, 1)], unchanged),
    "BT.601's curve": ([nclx(1, 6)], unchanged),
    "BT.2020's curve": ([nclx(12, 14)], from_p3),
    "a profile before nclx": ([nclx(1, 8), box(b"colr", b"prof", ADOBE_RGB)], from_adobe_rgb),
}


@pytest.mark.parametrize(("boxes", "convert"), AVIFS.values(), ids=AVIFS)
def test_avif(api, codes, boxes, convert):
    file = avif(lossless_avif(codes, primaries=12, transfer=13), *boxes)
    check(api, file, codes, convert, 1.001 if convert is from_adobe_rgb else 0.6)


def test_an_avif_sequence(api, rng):
    codes = rng.integers(0, 256, (3, 9, 11, 4), np.uint8)
    file = lossless_avif(codes, primaries=12, transfer=13)
    texels = api.array(api.imported(file, frames="all")["id"])
    assert_allclose(texels[..., :3], from_p3(codes[..., :3] / 255) * 255, 0, 0.6)


def test_the_profile_of_a_webp_and_a_gif(api, codes):
    file = as_file(codes, "WEBP", lossless=True, icc_profile=ADOBE_RGB)
    check(api, file, codes, from_adobe_rgb, 1.001)
    profile = gif_files.application(b"ICCRGBG1012", ADOBE_RGB)
    frame = gif_files.frame(np.arange(256).reshape(16, 16))
    check(api, gif_files.gif(16, 16, codes.tobytes(), profile, frame), codes, from_adobe_rgb, 1.001)


def test_a_jpegs_profile_in_segments_out_of_order(api, codes):
    plain = as_file(codes, "JPEG")
    parts = ADOBE_RGB[:100], ADOBE_RGB[100:300], ADOBE_RGB[300:]
    bodies = (b"ICC_PROFILE\0" + bytes([it, 3]) + parts[it - 1] for it in (2, 3, 1))
    segments = b"".join(b"\xff\xe2" + (len(it) + 2).to_bytes(2) + it for it in bodies)
    file, stored = plain[:20] + segments + plain[20:], np.array(Image.open(io.BytesIO(plain)))
    # A padded file takes the other decoder.
    for variant in (file, file[:-2] + bytes(100) + file[-2:]):
        check(api, variant, stored, from_adobe_rgb, 1.001)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("tags", "icc", "convert"),
    [
        ({0xA001: 0xFFFF, 0xA005: {1: "R03"}}, None, from_adobe_rgb),
        ({0xA001: 0xFFFF, 0xA005: {1: "R03"}}, bytes(imagecodecs.cms_profile("srgb")), unchanged),
        ({0xA001: 1, 0xA005: {1: "R98"}}, None, unchanged),
        ({0xA001: 0xFFFF}, None, unchanged),
        ({0xA001: 0xFFFF, 0xA500: IFDRational(1)}, None, to_srgb),
    ],
    ids=["Adobe RGB", "a profile first", "sRGB", "uncalibrated", "gamma"],
)
def test_a_cameras_mark(api, codes, order, tags, icc, convert):
    exif = Image.Exif()
    exif.endian, exif[0x8769] = order, tags
    file = as_file(codes, "JPEG", exif=exif.tobytes(), icc_profile=icc)
    check(api, file, np.array(Image.open(io.BytesIO(file))), convert, 1.001)


@pytest.mark.parametrize("bits", [8, 10])
def test_premultiplied_avif(api, rng, bits):
    white, dtype = 2**bits - 1, np.uint8 if bits == 8 else np.uint16
    alpha = rng.integers(0, white + 1, (8, 8, 1))
    alpha[0, :2, 0] = 0, white
    stored = dtype(np.dstack([rng.random((8, 8, 3)) * alpha, alpha]))
    color, mask = (
        lossless_avif(it, bitspersample=bits) for it in (stored[..., :3], stored[..., 3])
    )
    file = avif(color, nclx(1, 8), alpha=mask, is_premultiplied=True)
    light = to_linear(api.array(api.imported(file)["id"])[..., :3] / np.iinfo(dtype).max)
    assert_allclose(light, stored[..., :3] / np.maximum(alpha, 1), 0, 2 / white)
    raw = api.array(api.imported(file, transfer="data")["id"])
    assert_array_equal(raw, np.rint(stored / white * np.iinfo(dtype).max))


@pytest.mark.parametrize("frames", ["first", "all"])
def test_alpha_is_divided_out_unless_the_client_says_what_it_is(api, frames):
    picture = Image.new("RGBA", (16, 16), (200, 100, 50, 128))
    options = {"alpha_premultiplied": True, "quality": 100, "subsampling": "4:4:4"}
    file = as_file(picture, "AVIF", save_all=True, append_images=[picture], **options)
    for given, alpha, texel in [
        ({}, "straight", (200, 100, 50, 128)),
        ({"alpha": "premultiplied"}, "premultiplied", (100, 50, 25, 128)),
        ({"transfer": "data"}, "data", (100, 50, 25, 128)),
    ]:
        image = api.imported(file, frames=frames, **given)
        assert image["alpha"] == alpha
        assert_allclose(api.array(image["id"]).reshape(-1, 4)[-1], texel, 0, 2)


def test_an_avifs_alpha_in_limited_range(api, codes):
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    mask = as_file(ramp, "AVIF", quality=100, subsampling="4:0:0", range="limited")
    file = avif(lossless_avif(codes), alpha=mask)
    texels = api.array(api.imported(file)["id"])
    assert_array_equal(texels[..., :3], codes)
    assert_allclose(texels[..., 3], ramp, 0, 1)
    assert (texels[0, 0, 3], texels[-1, -1, 3]) == (0, 255)


@pytest.mark.parametrize("frames", ["first", "all"])
def test_a_grey_avif_in_limited_range(api, frames):
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    picture = Image.fromarray(ramp)
    options = {"quality": 100, "subsampling": "4:0:0", "range": "limited"}
    file = as_file(picture, "AVIF", save_all=True, append_images=[picture], **options)
    texels = api.array(api.imported(file, frames=frames)["id"])
    assert np.abs(texels.astype(int) - ramp[..., None]).max() <= 1


@pytest.mark.parametrize("extension", ["png", "jpg", "webp", "avif"])
def test_a_render_declares_nothing_that_would_change_it(api, codes, extension):
    file = ok(api.render(api.imported(png(codes))["id"], extension)).content
    assert api.read(api.imported(file)["id"]) == api.read(api.imported(file, transfer="data")["id"])
