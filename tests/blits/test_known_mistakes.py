"""Small inputs that other image tools have got wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageOps

from tests.reference.filters import resize
from tests.reference.formats import to_linear, to_srgb
from tests.support.client import as_file, as_npy, ok, opened, refused
from tests.support.texture_files import parsed_ktx2, patched


def to_one_row(api, format, texels, dtype, width=1, meaning=None, into=None, **options):
    src = api.image_of(format, np.array(texels, dtype).reshape(1, len(texels), -1), **meaning or {})
    return api.blitted(src, into or format, width, 1, meaning, **options).ravel().tolist()


def test_orientation_comes_before_fitting(api, files):
    path = files / "exif-orientation/Landscape_6.jpg"
    picture = opened(api.post("/v1/render.png?width=300&height=225", content=path.read_bytes()))
    assert picture.size == (300, 225)
    assert 0x0112 not in picture.getexif()
    upright = ImageOps.exif_transpose(Image.open(path))
    light = to_linear(np.array(upright) / 255)
    expected = to_srgb(resize(light, (225, 300), "triangle")) * 255
    assert_allclose(picture, expected, rtol=0, atol=0.501)


def test_cmyk_is_not_inverted_and_black_is_not_alpha(api, files):
    image = api.imported((files / "pillow/pil_sample_cmyk.jpg").read_bytes())
    texels = api.array(image["id"])
    assert image["format"] == "srgb_unorm8"
    assert texels[0, 0, 0] > 200
    assert texels[0, 0, 1:].max() < 80
    assert texels[99, 99].max() < 80


def test_16_bit_grey_is_scaled_not_clipped(api):
    assert to_one_row(api, "r_unorm16", [0, 32896, 65535], "<u2", 3, into="r_unorm8") == [
        0,
        128,
        255,
    ]


def test_16_bit_colour_keeps_its_low_byte(api, files):
    file = (files / "pngsuite/basn2c16.png").read_bytes()
    assert api.array(api.imported(file, transfer="data")["id"])[0, 1].tolist() == [63421, 65535, 0]
    # The file declares a gamma of 1, and sRGB's curve takes 63421 to 64596.8.
    assert api.array(api.imported(file)["id"])[0, 1].tolist() == [64597, 65535, 0]


@pytest.mark.parametrize("name", ["tbbn3p08.png", "tbbn0g04.png"])
def test_a_transparency_chunk_becomes_alpha(api, files, name):
    assert api.array(api.imported((files / "pngsuite" / name).read_bytes())["id"])[0, 0, 3] == 0


def test_a_small_file_of_a_huge_image_is_refused_from_its_header(frugal):
    file = as_file(Image.new("L", (1001, 1000)))
    for body in (file, file[:200]):
        refused(frugal.api.try_import(body), 413, "too_large", None, "1001×1000", 1_000_000)
    assert frugal.api.imported(as_file(Image.new("L", (1000, 1000))))["width"] == 1000


def test_no_halo_from_transparent_texels(api):
    texels = [(255, 0, 0, 255), (0, 255, 0, 0)]
    result = to_one_row(
        api, "rgba_unorm8", texels, "u1", meaning={"alpha": "straight"}, filter="box"
    )
    assert result == [255, 0, 0, 128]


def test_packed_data_survives_a_zero_fourth_channel(api):
    assert to_one_row(api, "rgba_unorm8", [(200, 100, 50, 0)] * 2, "u1") == [200, 100, 50, 0]


@pytest.mark.parametrize(("transfer", "mean"), [("srgb", 188), ("data", 128)])
def test_averages_are_of_light(api, transfer, mean):
    meaning = {"transfer": transfer}
    assert to_one_row(api, "r_unorm8", [0, 255], "u1", meaning=meaning, filter="box") == [mean]


def test_no_half_texel_shift(api):
    assert to_one_row(api, "r_unorm8", range(5), "u1", 3, filter="nearest") == [0, 2, 4]


@pytest.mark.parametrize(("filter", "mean"), [("box", 32), ("triangle", 24)])
def test_no_aliasing(api, filter, mean):
    assert_allclose(to_one_row(api, "r_unorm8", [255] + [0] * 7, "u1", filter=filter), mean, atol=1)


def test_nodata_is_not_averaged_in(api):
    assert to_one_row(api, "r_float32", [100, -32767], "<f4", nodata=-32767) == [100]


def test_odd_mip_sizes(api):
    body = {"format": "r_unorm8", "width": 5, "height": 3, "levels": "all"}
    levels = api.post("/v1/layouts", json=body).json()["levels"]
    assert [level["extent"][:2] for level in levels] == [[5, 3], [2, 1], [1, 1]]
    image = api.imported(as_npy(np.uint8([[0, 0, 255]])), levels="all")
    assert list(api.read(image["id"], level=1)) == [85]


def test_a_pitch_is_not_a_width(api):
    image, body = api.image("r_uint8", 3, 2), bytes([1, 2, 3, 99, 4, 5, 6, 99])
    api.write(image, body, row_pitch=4)
    assert list(api.read(image)) == [1, 2, 3, 4, 5, 6]
    refused(
        api.put(api.data_url(image), content=body, params={"row_pitch": 2}),
        422,
        "pitch_unsupported",
    )


def test_the_size_field_of_a_dds_is_not_trusted(api, files):
    file = (files / "dds-oiio/dds_npot_bc3_mips.dds").read_bytes()
    sound, zeroed = (api.imported(it)["id"] for it in (file, patched(file, 20, 0)))
    for level in range(4):
        assert api.read(zeroed, level=level) == api.read(sound, level=level)


def test_level_0_is_first_in_a_ktx2_index_and_last_in_the_file(api):
    image = api.image("rgb_unorm8", 2, 2, levels=2)
    api.write(image, bytes(range(12)))
    file = ok(api.get(f"/v1/images/{image}/export.ktx2")).content
    (first, first_size, _), (second, second_size, _) = parsed_ktx2(file).index
    assert (first_size, second_size, first % 12, second % 12) == (12, 3, 0, 0)
    assert second < first
    assert file[first:] == bytes(range(12))
