"""`at_least`, against Pillow's `draft`."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms, ImageOps

from tests.support.client import as_file, opened, refused

SEEDS = Image.fromarray(np.random.default_rng(5).integers(0, 256, (12, 20, 3), "u1"))
PHOTO = SEEDS.resize((203, 117), Image.Resampling.BICUBIC)
JPEG = as_file(PHOTO, "JPEG")


def drafted(file, factor):
    picture = Image.open(io.BytesIO(file))
    picture.draft(None, (picture.width // factor, picture.height // factor))
    return np.atleast_3d(ImageOps.exif_transpose(picture))


def imported(api, file, at_least):
    return api.array(api.imported(file, at_least=at_least)["id"])


@pytest.mark.parametrize(
    ("at_least", "factor"),
    [
        ("1,1", 8),
        ("26,15", 8),
        ("27,15", 4),
        ("26,16", 4),
        ("102,1", 2),
        ("103,1", 1),
        ("9,999", 1),
    ],
)
def test_it_stays_at_least_so_large(api, at_least, factor):
    assert_array_equal(imported(api, JPEG, at_least), drafted(JPEG, factor))


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return as_file(PHOTO, "JPEG", exif=exif)


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
KINDS = {
    "4:4:4": as_file(PHOTO, "JPEG", subsampling=0),
    "4:2:2": as_file(PHOTO, "JPEG", subsampling=1),
    "grey": as_file(PHOTO.convert("L"), "JPEG"),
    "progressive": as_file(PHOTO, "JPEG", progressive=True),
    "with a profile": as_file(PHOTO, "JPEG", icc_profile=SRGB),
    "padded": JPEG[:-2] + bytes(99) + JPEG[-2:],
    "upside down": turned(3),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_jpeg_is_reduced_alike(api, kind):
    for at_least, factor in [("26,15", 8), ("51,30", 4), ("102,59", 2)]:
        assert_array_equal(imported(api, KINDS[kind], at_least), drafted(KINDS[kind], factor))


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_the_size_is_that_of_the_upright_picture(api, orientation):
    file = turned(orientation)
    assert_array_equal(imported(api, file, "30,51"), drafted(file, 4))
    assert imported(api, file, "51,30").shape == (102, 59, 3)


def test_cmyk_is_converted_after_the_reduction(api):
    file = as_file(PHOTO.convert("CMYK"), "JPEG", quality=95)
    inks = Image.open(io.BytesIO(file))
    inks.draft(None, (101, 58))
    assert_array_equal(imported(api, file, "102,59"), imported(api, as_file(inks, "TIFF"), "1,1"))


def test_a_rendered_file_takes_it_and_other_types_ignore_it(api):
    render = api.post("/v1/render.png?at_least=40,20", content=JPEG)
    assert_array_equal(opened(render), drafted(JPEG, 4))
    assert_array_equal(imported(api, as_file(PHOTO), "1,1"), PHOTO)


def test_damage_is_still_found(api):
    for damaged in (JPEG[:-500], JPEG[:-900] + bytes(898) + JPEG[-2:]):
        refused(api.try_import(damaged, at_least="1,1"), 422, "invalid_file")


def test_the_limits_count_the_whole_file(frugal):
    large = as_file(np.zeros((1000, 1001), "u1"), "JPEG")
    refused(frugal.api.try_import(large, at_least="1,1"), 413, "too_large", None, "1001×1000")


@pytest.mark.parametrize("at_least", ["5", "0,5", "1,2,3", "a,b", "1.5,2"])
def test_it_is_two_counts(api, at_least):
    refused(api.try_import(JPEG, at_least=at_least), 422, "invalid_value", "at_least")
