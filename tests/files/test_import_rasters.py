"""BMP, TGA, PNM, Radiance HDR, QOI, JPEG 2000, JPEG XL and HEIC files in."""

import io
import struct
import subprocess
import sys

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from tests.support.avif_files import box
from tests.support.client import as_file, opened, refused
from tests.support.needs import need_program
from tests.support.picture_files import meaning
from tests.support.raster_files import P3, bmp, j2k, jp2, jxl, radiance, tga

RGBA = np.random.default_rng(0).integers(0, 256, (9, 13, 4), np.uint8)
RGB, GREY, BGR, BGRA = (
    RGBA[..., :3].copy(),
    RGBA[..., 0].copy(),
    RGBA[..., 2::-1],
    RGBA[..., [2, 1, 0, 3]],
)
DEEP = np.random.default_rng(1).integers(0, 2**16, (9, 13, 5), np.uint16)
PALETTE = RGBA.reshape(-1, 4)[:16]
BGRX_PALETTE = PALETTE[:, [2, 1, 0, 3]].tobytes()
ADOBE = imagecodecs.cms_profile("adobergb")
ORANGE = 200, 100, 50
INDICES = "r_uint8", "data", "data"


def flat(*color, dtype=np.uint8):
    return np.full((16, 16, len(color)), color, dtype)


def texels(api, file, **options):
    return api.array(api.imported(file, **options)["id"]).squeeze()


def heic(samples, mode="RGB", *others, **options):
    file = io.BytesIO()
    heif = pillow_heif.from_bytes(mode, samples.shape[1::-1], samples.tobytes())
    for other in others:
        heif.add_frombytes(mode, other.shape[1::-1], other.tobytes())
    heif.save(file, **{"quality": -1, "chroma": 444, "matrix_coefficients": 0} | options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("type", "options", "modes"),
    [
        ("BMP", {}, "1 L P RGB"),
        ("TGA", {}, "L LA P RGB RGBA"),
        ("TGA", {"rle": True, "orientation": 1}, "L LA P RGB RGBA"),
        ("PPM", {}, "1 L RGB"),
        ("QOI", {"colorspace": "sRGB"}, "RGB RGBA"),
        # By default, Pillow calls them linear.
        ("QOI", {}, "RGB RGBA"),
        ("JPEG2000", {}, "L LA RGB RGBA"),
        ("JPEG2000", {"no_jp2": True, "tile_size": (8, 8)}, "L LA RGB RGBA"),
    ],
    ids=str,
)
def test_pillows_files(api, type, options, modes):
    for mode in modes.split():
        picture = Image.fromarray(RGBA.repeat(2, axis=1) if "A" in mode else RGB).convert(mode)
        expected = picture.convert({"1": "L", "LA": "RGBA", "P": "RGB"}.get(mode, mode))
        image = api.imported(as_file(picture, type, **options))
        format = {"L": "luminance", "RGB": "srgb", "RGBA": "srgba"}[expected.mode]
        assert meaning(image) == (f"{format}_unorm8", "srgb", "straight")
        assert api.read(image["id"]) == expected.tobytes()


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_bmp_palettes(api, bits):
    indices = GREY % min(2**bits, 16)
    rows = np.packbits(np.unpackbits(indices[..., None], axis=-1)[..., -bits:].reshape(9, -1), 1)
    file = bmp(rows, 13, -9, bits, table=BGRX_PALETTE)
    assert_array_equal(texels(api, file), PALETTE[indices, :3])
    image = api.imported(file, palette="indices")
    assert (meaning(image), api.read(image["id"])) == (INDICES, indices.tobytes())


def test_the_bmp_of_os2(api):
    head = struct.pack("<2s8xII4H", b"BM", 26 + 48, 12, 4, 1, 1, 8)
    file = head + PALETTE[:, 2::-1].tobytes() + bytes([3, 1, 15, 0])
    assert_array_equal(texels(api, file), PALETTE[[3, 1, 15, 0], :3])


@pytest.mark.parametrize(
    ("bits", "runs"),
    [
        (8, "0205 0003 01020300 0000 0002 0201 0107 0001"),
        (4, "0255 0003 1230 0000 0002 0201 0170 0001"),
    ],
)
def test_bmp_runs_with_a_jump_and_an_early_end(api, bits, runs):
    file = bmp(bytes.fromhex(runs), 5, 4, bits, 1 if bits == 8 else 2, table=BGRX_PALETTE)
    expected = [[0] * 5, [0, 0, 7, 0, 0], [0] * 5, [5, 5, 1, 2, 3]]
    assert texels(api, file, palette="indices").tolist() == expected


@pytest.mark.parametrize(
    ("bits", "compression", "where", "masks"),
    [
        (16, 0, None, (0x7C00, 0x3E0, 0x1F)),
        (16, 3, "table", (0xF800, 0x7E0, 0x1F)),
        (16, 3, "extra", (0xF00, 0xF0, 0xF, 0xF000)),
        (32, 0, None, (0xFF0000, 0xFF00, 0xFF)),
        (32, 0, "extra", (0xFF0000, 0xFF00, 0xFF, 0xFF000000)),
        (32, 6, "table", (0xFF000000, 0xFF0000, 0xFF00, 0xFF)),
        (32, 3, "extra", (0x3FF00000, 0xFFC00, 0x3FF, 0xC0000000)),
    ],
)
def test_bmp_bit_fields(api, bits, compression, where, masks):
    words = RGBA.view(f"<u{bits // 8}")[..., 0]
    listed = {where: np.uint32(masks).tobytes().ljust(68 * (where == "extra"), b"\0")}
    got = texels(api, bmp(words[::-1], 13, 9, bits, compression, **listed if where else {}))
    expected = np.dstack([(words & mask) / mask for mask in masks])
    assert_allclose(got, expected * np.iinfo(got.dtype).max, rtol=0, atol=0.5)


def test_blank_alpha_is_padding_only_where_the_header_leaves_doubt(api):
    blank, masks = BGRA * np.uint8([1, 1, 1, 0]), np.uint32([0xFF0000, 0xFF00, 0xFF, 0xFF000000])
    for file, alpha in [
        (bmp(blank, 13, 9, 32, 0, extra=masks.tobytes()), 255),
        (bmp(blank, 13, 9, 32, 3, extra=masks.tobytes()), 0),
        (tga(blank, 13, 9, 2, 32, 0), 255),
        (tga(blank, 13, 9, 2, 32, 8), 0),
    ]:
        assert set(texels(api, file)[..., 3].flat) == {alpha}


@pytest.mark.parametrize(("corner", "axes"), [(0, 0), (0x10, (0, 1)), (0x20, ()), (0x30, 1)])
def test_tga_origins(api, corner, axes):
    assert_array_equal(texels(api, tga(BGR, 13, 9, 2, 24, corner)), np.flip(RGB, axes))


def test_tga_runs_across_rows_and_16_bits(api):
    file = tga(bytes.fromhex("82 00fc 00 1f00"), 2, 2, 10, 16, 0x21)
    assert texels(api, file).reshape(4, 4).tolist() == [[255, 0, 0, 255]] * 3 + [[0, 0, 255, 0]]


def test_a_tga_palette_with_alpha_that_starts_late(api):
    indices = 300 + GREY.astype("<u2") % 16
    file = tga(indices, 13, 9, 1, 16, 0x28, palette=(300, 16, 32, BGRX_PALETTE))
    assert_array_equal(texels(api, file), PALETTE[indices - 300])
    assert_array_equal(texels(api, file, palette="indices"), indices)
    beyond = tga(indices + 1, 13, 9, 1, 16, palette=(300, 16, 32, BGRX_PALETTE))
    refused(api.try_import(beyond), 422, "invalid_file", None, "316")


def test_what_a_tgas_extension_says_of_alpha(api):
    unused, kept, straight = (tga(BGRA, 13, 9, 2, 32, 0x28, alpha=it) for it in (0, 2, 3))
    assert_array_equal(texels(api, unused), RGB)
    for file in kept, straight:
        image = api.imported(file)
        assert (image["opaque"], api.read(image["id"])) == (file is kept, RGBA.tobytes())


@pytest.mark.parametrize(
    ("at", "byte"), [(1, 2), (2, 4), (5, 1), (12, 0), (16, 8), (17, 0x40), (17, 3)]
)
def test_bytes_that_are_nearly_a_tga_are_not_taken_for_one(api, at, byte):
    file = bytearray(tga(BGR, 13, 9, 2, 24))
    file[at] = byte
    refused(api.try_import(bytes(file)), 415, "unsupported_file", None, "starts with", "TGA")


@pytest.mark.parametrize("white", [1, 100, 255, 256, 1023, 65535])
def test_pnm_of_any_depth(api, white):
    samples = DEEP[..., :4].astype(int) % (white + 1)
    stored = samples.astype(">u2" if white > 255 else "u1")
    size = f"# by hand\n13 9 #width, height\n{white}\n".encode()
    pam = (
        f"P7\nWIDTH 13\n# DEPTH 1\nHEIGHT 9\nDEPTH 4\nMAXVAL {white}\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    )
    for bands, file in [
        (1, b"P2 " + size + " ".join(map(str, samples[..., 0].flat)).encode()),
        (3, b"P3\n" + size + " # more\n".join(map(str, samples[..., :3].flat)).encode()),
        (1, b"P5\n" + size + stored[..., 0].tobytes()),
        (3, b"P6\n" + size + stored[..., :3].tobytes() + b"P6 and the next picture"),
        (4, pam.encode() + stored.tobytes()),
    ]:
        expected = samples[..., :bands].squeeze() * (65535 if white > 255 else 255) / white
        assert_allclose(texels(api, file), expected, rtol=0, atol=0.501)


def test_a_pnm_header_with_the_line_ends_of_windows(api):
    assert texels(api, b"P5\r\n2 1\r\n255\r\n\1\2").tolist() == [1, 2]
    assert texels(api, b"P5\r2 1\r255\r\n\1").tolist() == [10, 1]


def test_a_plain_bitmap(api):
    assert texels(api, b"P1 3 2\n0 1\n1100").tolist() == [[255, 0, 0], [0, 255, 255]]


def test_many_bands_are_layers(api):
    pam = b"P7\nWIDTH 13\nHEIGHT 9\nDEPTH 5\nMAXVAL 65535\nENDHDR\n" + DEEP.byteswap().tobytes()
    for file in pam, j2k(DEEP):
        assert_array_equal(texels(api, file), DEEP.transpose(2, 0, 1))


def test_pfm(api):
    light = np.float32(RGB) / 7
    image = api.imported(cv2.imencode(".pfm", light[..., ::-1])[1].tobytes())
    assert (image["transfer"], api.read(image["id"])) == ("linear", light.tobytes())
    image = api.imported(b"Pf\n13 9\n1.0\n" + GREY[::-1].astype(">f4").tobytes())
    assert (image["transfer"], api.read(image["id"])) == ("data", np.float32(GREY).tobytes())


def test_radiance_runs(api):
    _, file = cv2.imencode(".hdr", np.float32(RGB.repeat(5, axis=1)) ** 3 / 999)
    image = api.imported(file.tobytes() + b"\n")
    assert meaning(image)[:2] == ("rgb_float32", "linear")
    assert_array_equal(api.array(image["id"]), cv2.imdecode(file, cv2.IMREAD_UNCHANGED)[..., ::-1])


RGBE = np.dstack([RGB | 128, np.full((9, 13), 136, np.uint8)])


@pytest.mark.parametrize("rows", ["-Y", "+Y", "+X", "-X"])
@pytest.mark.parametrize("sign", "+-")
def test_radiance_orientations(api, rows, sign):
    columns = sign + ("X" if "Y" in rows else "Y")
    backwards = [axis for axis, it in enumerate((rows, columns)) if it in ("+Y", "-X")]
    expected = np.flip(RGB | 128, backwards).swapaxes(0, "X" in rows)
    assert_array_equal(texels(api, radiance(RGBE, axes=f"{rows} {{}} {columns} {{}}")), expected)


def test_radiance_exposures_are_undone(api):
    file = radiance(RGBE, "EXPOSURE=2", "\tEXPOSURE=9", "EXPOSURE= 4e0", "COLORCORR=1 2 4")
    assert_array_equal(texels(api, file), (RGB | 128) / [8, 16, 32])
    assert_array_equal(texels(api, file, transfer="data"), RGB | 128)


def test_radiance_xyz_has_an_equal_energy_white(api):
    to_d65 = [
        [0.95319, -0.02659, 0.02387],
        [-0.03825, 1.02884, 0.00941],
        [0.00261, -0.00303, 1.08926],
    ]
    to_rgb = [
        [3.24045, -1.53714, -0.49853],
        [-0.96927, 1.87601, 0.04156],
        [0.05564, -0.20403, 1.05723],
    ]
    light = texels(api, radiance(RGBE, "FORMAT=32-bit_rle_xyze"))
    assert_allclose(light, (RGB | 128) @ np.transpose(np.dot(to_rgb, to_d65)), rtol=0, atol=0.2)


def test_linear_codes_become_srgb(api):
    image = api.imported(jxl(flat(64, 128, 192), transfer=8))
    assert meaning(image)[:2] == ("srgb_unorm8", "srgb")
    assert_allclose(api.array(image["id"])[0, 0], (137, 188, 225), atol=1)


@pytest.mark.parametrize(
    ("samples", "bits", "format", "scale"),
    [
        (GREY >> 4, 4, "luminance_unorm8", 17),
        (DEEP[..., :3] >> 4, 12, "rgb_unorm16", 65535 / 4095),
        (DEEP[..., 0], 16, "luminance_unorm16", 1),
        (DEEP[..., 0] >> 4, 12, "luminance_unorm16", 1),
        (RGB.view(np.int8), 8, "rgb_sint8", 1),
        (DEEP[..., 0].view(np.int16) >> 4, 12, "r_sint16", 1),
        (np.uint32(DEEP[..., 0]) << 4, 20, "r_uint32", 1),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_jpeg_2000_depths(api, samples, bits, format, scale):
    image = api.imported(j2k(samples, bitspersample=bits))
    assert image["format"] == format
    assert_allclose(api.array(image["id"]).squeeze(), samples * scale, rtol=0, atol=0.5)


def test_a_jp2_palette(api):
    pclr = struct.pack(">H4B", 16, 3, 7, 7, 7) + PALETTE[:, :3].tobytes()
    file = jp2(GREY % 16, 16, pclr=pclr, cmap=bytes([0, 0, 1, 2, 0, 0, 1, 1, 0, 0, 1, 0]))
    assert_array_equal(texels(api, file), PALETTE[GREY % 16, 2::-1])
    assert_array_equal(texels(api, file, palette="indices"), GREY % 16)


def cdef(*channels):
    return struct.pack(f">{1 + len(channels)}H", len(channels) // 3, *channels)


def test_jp2_channel_definitions(api):
    abgr = jp2(RGBA[..., ::-1], 16, cdef=cdef(0, 1, 0, 1, 0, 3, 2, 0, 2, 3, 0, 1))
    assert_array_equal(texels(api, abgr), RGBA)
    infrared = jp2(RGBA, 16, cdef=cdef(0, 0, 1, 1, 0, 2, 2, 0, 3, 3, 65535, 65535))
    assert api.imported(infrared)["opaque"]


def test_jp2_sycc_and_cmyk(api):
    assert_allclose(texels(api, jp2(flat(124, 86, 182), 18)), flat(*ORANGE), atol=2)
    inks = flat(10, 150, 200, 20)
    as_tiff = as_file(Image.frombytes("CMYK", (16, 16), inks), "TIFF")
    assert_array_equal(texels(api, jp2(inks, 12)), texels(api, as_tiff))


def test_jpeg_2000_with_halved_chroma(api):
    def encoded(layout):
        source = "-f rawvideo -pix_fmt rgb24 -s 16x16 -i - -vf scale=out_range=pc"
        command = f"-v error {source} -pix_fmt {layout} -c:v jpeg2000 -f image2pipe -".split()
        return subprocess.check_output(
            [need_program("ffmpeg"), *command], input=flat(*ORANGE).tobytes()
        )

    assert_allclose(texels(api, encoded("yuv420p")), flat(*ORANGE), atol=3)
    refused(api.try_import(encoded("yuv410p")), 415, "unsupported_file", None, "subsampled")


def test_a_missing_jpeg_2000_tile(api):
    file = as_file(RGB, "JPEG2000", no_jp2=True, tile_size=(8, 8))
    without = file[: file.rindex(b"\xff\x90")] + b"\xff\xd9"
    refused(api.try_import(without), 422, "invalid_file", None, "3 of its 4 tiles")


@pytest.mark.parametrize(
    ("samples", "format"),
    [
        (GREY, "luminance_unorm8"),
        (RGBA, "srgba_unorm8"),
        (DEEP[..., :3], "rgb_unorm16"),
        (np.float16(RGBA) / 64, "rgba_float16"),
        (np.float32(RGB) / 7, "rgb_float32"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_lossless_jpeg_xl(api, samples, format):
    # imagecodecs calls 16-bit samples linear, and those would be converted.
    options = {"transfer": "linear"} if samples.dtype == np.uint16 else {}
    for container in False, True:
        file = imagecodecs.jpegxl_encode(samples.copy(), lossless=True, usecontainer=container)
        image = api.imported(bytes(file), **options)
        assert (image["format"], api.read(image["id"])) == (format, samples.tobytes())


def test_lossy_jpeg_xl(api):
    file = bytes(imagecodecs.jpegxl_encode(RGB, distance=2))
    assert_array_equal(texels(api, file), imagecodecs.jpegxl_decode(file))


@pytest.mark.parametrize("orientation", range(2, 9))
def test_orientations(api, orientation):
    picture = Image.fromarray(RGB)
    picture.getexif()[0x112] = orientation
    for file in jxl(RGB, orientation=orientation), heic(RGB, exif=picture.getexif().tobytes()):
        assert_array_equal(texels(api, file), ImageOps.exif_transpose(picture))


def test_frames(api):
    frames = np.stack([RGB, RGB[::-1], ~RGB])
    animation = bytes(imagecodecs.jpegxl_encode(frames, lossless=True))
    for file in animation, heic(frames[0], "RGB", *frames[1:], flat(*ORANGE)):
        assert_array_equal(texels(api, file), RGB)
        # pillow-heif writes all but the first as YCbCr.
        assert_allclose(texels(api, file, frames="all"), frames, rtol=0, atol=file is not animation)


def test_heic(api):
    phone = heic(flat(*ORANGE), quality=90, chroma=420, matrix_coefficients=6)
    assert_allclose(opened(api.post("/v1/render.png", content=phone)), flat(*ORANGE), atol=3)
    assert_array_equal(texels(api, heic(RGBA, "RGBA")), RGBA)
    assert_array_equal(texels(api, heic(GREY, "L")), GREY)
    ten_bits = DEEP[..., :3] >> 6
    deep = texels(api, heic(ten_bits << 6, "RGB;16"))
    assert_allclose(deep, ten_bits * (65535 / 1023), rtol=0, atol=0.5)


def test_a_heic_is_turned_after_its_chroma_is_widened(api):
    odd, halved = np.tile(RGB, (7, 5, 1)), {"chroma": 420, "matrix_coefficients": 6}
    exif = Image.Exif()
    exif[0x112] = 3
    turned = heic(odd, exif=exif.tobytes(), **halved)
    assert_array_equal(texels(api, turned), texels(api, heic(odd, **halved))[::-1, ::-1])


def test_a_heic_of_tiles(api):
    large = np.tile(RGB, (11, 11, 1))
    assert_array_equal(texels(api, heic(large, tile_size=64)), large)


def test_a_heic_that_ends_inside_a_tile(api):
    file = heic(np.tile(RGB, (11, 11, 1)), tile_size=64)
    refused(api.post("/v1/images/import", content=file[:-20]), 422, "invalid_file", None, "ends")


def test_a_heic_video_is_not_called_damaged(api):
    file = box(b"ftyp", b"msf1", bytes(4), b"msf1hevc") + box(b"moov")
    refused(api.post("/v1/images/import", content=file), 415, "unsupported_file", None, "video")


def test_heic_without_its_extra():
    program = (
        "import sys; sys.modules['pillow_heif'] = None\n"
        "from blitd.files.rasters.heic import *\n"
        "try: open_heic(b'', ImportOptions())\n"
        "except BlitError as error: print(error.code, error.detail)"
    )
    said = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert said.startswith("unsupported_file")
    assert "extra `heic`" in said


def calibrated_bmp(color, points, gamma):
    xyz = [(x, y, 1 - x - y) for x, y in np.reshape(points, (-1, 2))[:3]]
    extra = bytes(20) + np.int32(np.multiply(xyz, 2**30)).tobytes()
    return bmp(
        flat(*color[::-1]), 16, 16, 24, extra=extra + np.int32([gamma * 2**16] * 3).tobytes()
    )


DARK, MULTIPLIED = (64, 128, 192), (100, 50, 25, 128)
FROM_P3, FROM_LINEAR, DIVIDED = (215, 93, 31), (137, 188, 225), (199, 100, 50, 128)
FROM_ADOBE = 227, 100, 42
PQ, NCLX = (125, 102, 77), {"save_nclx_profile": True, "full_range_flag": 1}
DECLARED = {
    "BMP primaries": (lambda it: calibrated_bmp(it, P3, 2.2), ORANGE, FROM_P3),
    "BMP gamma": (
        lambda it: calibrated_bmp(it, (0.64, 0.33, 0.3, 0.6, 0.15, 0.06), 1),
        DARK,
        FROM_LINEAR,
    ),
    "BMP profile": (lambda it: bmp(flat(*it[::-1]), 16, 16, 24, profile=ADOBE), ORANGE, FROM_ADOBE),
    "TGA gamma": (
        lambda it: tga(it[::-1], 1, 1, 2, 24, alpha=0, gamma=(10, 10)),
        DARK,
        FROM_LINEAR,
    ),
    "TGA usual gamma": (lambda it: tga(it[::-1], 1, 1, 2, 24, alpha=0, gamma=(22, 10)), DARK, DARK),
    "TGA alpha": (
        lambda it: tga((*it[2::-1], it[3]), 1, 1, 2, 32, 8, alpha=4),
        MULTIPLIED,
        DIVIDED,
    ),
    "Radiance primaries": (
        lambda it: radiance(
            flat(*np.multiply(it, 256), 128), "PRIMARIES=" + " ".join(map(str, P3))
        ),
        (148 / 256, 33 / 256, 8 / 256),
        FROM_P3,
    ),
    "JP2 profile": (lambda it: jp2(flat(*it), ADOBE), ORANGE, FROM_ADOBE),
    "JP2 alpha": (
        lambda it: jp2(flat(*it), 16, cdef=cdef(0, 0, 1, 1, 0, 2, 2, 0, 3, 3, 2, 0)),
        MULTIPLIED,
        DIVIDED,
    ),
    "JPEG XL primaries": (lambda it: jxl(flat(*it), primaries=11), ORANGE, FROM_P3),
    "JPEG XL gamma": (lambda it: jxl(flat(*it), transfer=65535, gamma=0.999), DARK, FROM_LINEAR),
    "JPEG XL PQ": (lambda it: jxl(flat(*it), primaries=9, transfer=16), PQ, ORANGE),
    "JPEG XL profile": (lambda it: jxl(flat(*it), profile=ADOBE), ORANGE, FROM_ADOBE),
    "JPEG XL alpha": (lambda it: jxl(flat(*it), premultiplied=True), MULTIPLIED, DIVIDED),
    "JPEG XL sRGB floats": (lambda it: jxl(flat(*it, dtype="f4")), (0.25, 0.5, 0.75), DARK),
    "HEIC primaries": (
        lambda it: heic(flat(*it), color_primaries=12, transfer_characteristics=13, **NCLX),
        ORANGE,
        FROM_P3,
    ),
    "HEIC BT.709": (
        lambda it: heic(flat(*it), color_primaries=1, transfer_characteristics=1, **NCLX),
        DARK,
        DARK,
    ),
    "JPEG XL BT.709": (lambda it: jxl(flat(*it), transfer=1), DARK, DARK),
    "HEIC PQ": (
        lambda it: heic(flat(*it), color_primaries=9, transfer_characteristics=16, **NCLX),
        PQ,
        ORANGE,
    ),
    "HEIC profile": (lambda it: heic(flat(*it), icc_profile=ADOBE), ORANGE, FROM_ADOBE),
    "HEIC alpha": (lambda it: heic(flat(*it), "RGBa"), MULTIPLIED, DIVIDED),
}


@pytest.mark.parametrize("case", DECLARED)
def test_declared_colour_and_alpha(api, case):
    write, stored, shown = DECLARED[case]
    picture = opened(api.post("/v1/render.png", content=write(stored)))
    assert_allclose(picture.getpixel((0, 0))[: len(shown)], shown, rtol=0, atol=3)
    kept = api.array(api.imported(write(stored), transfer="data")["id"])
    assert_array_equal(kept[0, 0], stored)


def test_a_lossy_jpeg_xl_with_a_profile(api):
    """The encoder keeps a profile only if primaries and a named curve cannot stand for it."""
    light = np.linspace(0, 1, 256, dtype="f4")
    points = [0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1]
    odd = imagecodecs.cms_profile(
        "rgb",
        whitepoint=[0.3127, 0.329, 1],
        primaries=points,
        transferfunction=(light + light**4) / 2,
    )
    for profile, expected in (ADOBE, FROM_ADOBE), (odd, (200, 126, 89)):
        file = jxl(flat(*ORANGE), profile=profile, lossless=False)
        assert_allclose(texels(api, file)[8, 8], expected, rtol=0, atol=3)


def oversized_jxl(file):
    """Its size, 15 bits for a height and a ratio, gives way to two sides of 18 bits."""
    rest = int.from_bytes(file[2:], "little") >> 15
    side = 2 | 39_999 << 2
    return file[:2] + (side << 1 | side << 24 | rest << 44).to_bytes(len(file) + 2, "little")


def with_sides(offset, layout, after=b""):
    def change(file):
        at, sides = file.index(after) + offset, struct.pack(layout, 40_000, 40_000)
        return file[:at] + sides + file[at + len(sides) :]

    return change


RUNS = b"".join(b"\0\x0d" + row.tobytes() + b"\0\0\0" for row in GREY % 16) + b"\0\1"
SOUND = {
    "BMP": (as_file(RGB, "BMP"), with_sides(18, "<2i")),
    "BMP, runs": (bmp(RUNS, 13, 9, 8, 1, table=BGRX_PALETTE), with_sides(18, "<2i")),
    "TGA": (tga(BGR, 13, 9, 2, 24), with_sides(12, "<2H")),
    "TGA, runs": (as_file(RGB, "TGA", rle=True)[:-26], with_sides(12, "<2H")),
    "PNM": (as_file(RGB, "PPM"), lambda it: it.replace(b"13 9", b"40000 40000", 1)),
    "PNM, plain": (
        b"P2 13 9 9\n" + b"1 " * 116 + b"1",
        lambda it: it.replace(b"13 9", b"40000 40000"),
    ),
    "Radiance HDR": (radiance(RGBE), lambda it: it.replace(b"9 +X 13", b"40000 +X 40000")),
    "QOI": (as_file(RGB, "QOI"), with_sides(4, ">2I")),
    "JPEG 2000": (jp2(RGB, 16), with_sides(8, ">2I", b"\xff\x4f\xff\x51")),
    "JPEG 2000, bare": (j2k(RGB), with_sides(8, ">2I")),
    "JPEG XL": (jxl(RGB), oversized_jxl),
    "HEIC": (heic(RGB.repeat(8, 0).repeat(8, 1)), with_sides(8, ">2I", b"ispe")),
}


@pytest.mark.parametrize("case", SOUND)
def test_cut_short_or_oversized(api, case):
    (file, oversized), kind = SOUND[case], case.partition(",")[0]
    api.imported(file)
    for length in (24, 60, len(file) // 2, len(file) - 9, len(file) - 1):
        refused(api.try_import(file[:length]), 422, "invalid_file", None, f"the {kind} file")
    refused(api.try_import(oversized(file)), 413, "too_large", None, "40000×40000", "max_pixels")


def test_a_qoi_that_lacks_its_middle(api):
    file = as_file(RGB, "QOI")
    refused(api.try_import(file[:94] + file[-88:]), 422, "invalid_file", None, "13×9")


@pytest.mark.parametrize(
    ("file", "status", "word"),
    [
        (bmp(b"\x89PNG", 1, 1, 0, 5), 415, "a PNG"),
        (bmp(bytes(4), 1, 1, 32, 3, table=bytes([5] * 12)), 422, "masks"),
        (bmp(bytes(4), 0, 1, 24), 422, "0×1"),
        (b"BMX is a kind of bicycle", 415, "starts with"),
        (b"P2 1 1 9 10", 422, "0 to 9"),
        (b"P2 1 1 9 one", 422, "not a number"),
        (b"P5 1 1 0 0", 422, "greatest value is 0"),
        (b"P7\nWIDTH 1\nENDHDR\n", 422, "HEIGHT"),
        (radiance(RGBE, "FORMAT=ascii"), 415, "ascii"),
        (radiance(RGBE, "EXPOSURE=long"), 422, "EXPOSURE"),
        (jp2(RGB, 14), 415, "L*a*b*"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_refusal_names_its_cause(api, file, status, word):
    code = {415: "unsupported_file", 422: "invalid_file"}[status]
    refused(api.try_import(file), status, code, None, word)
