"""Damaged pictures are refused, and those with harmless quirks are not."""

import io

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from tests.support.avif_files import avif, box
from tests.support.client import as_file, as_npy, refused
from tests.support.gif_files import frame, gif
from tests.support.picture_files import as_exr, as_tiff
from tests.support.texture_files import dds, ktx2

JPEGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}]


@pytest.fixture
def photo(rng):
    return Image.fromarray(rng.integers(0, 256, (60, 80, 3), np.uint8)).resize((320, 240))


@pytest.mark.parametrize("options", JPEGS, ids=str)
@pytest.mark.parametrize("where", [0.3, 0.6, 0.95])
def test_a_jpeg_damaged_in_the_middle(api, photo, options, where):
    file = as_file(photo, "JPEG", **options)
    at = int(len(file) * where)
    start, rest = file[:at], file[at + 400 :]
    for broken in (
        start,
        start + b"\xff\xd9",
        start + rest,
        start + bytes(4096) + file[at + 4096 :],
        start.ljust(len(file), b"\0"),
        start + file[at - 400 :],
    ):
        refused(api.try_import(broken), 422, "invalid_file", None, "JPEG")


def with_zeroed_scan_parameters(file):
    at = file.index(b"\xff\xda") + 11
    return file[:at] + bytes(3) + file[at + 3 :]


@pytest.mark.parametrize(
    "quirk",
    [
        pytest.param(lambda file: file[:20] + b"stray bytes" * 9 + file[20:], id="stray bytes"),
        pytest.param(lambda file: file.replace(b"JFIF\0\1", b"JFIF\0\2"), id="JFIF 2"),
        pytest.param(lambda file: file[:-2] + bytes(999) + file[-2:], id="padding"),
        pytest.param(lambda file: file[:-2] + b"\1\2\3" + file[-2:], id="stray end"),
        pytest.param(lambda file: file[:-2], id="no end marker"),
        pytest.param(lambda file: file + b"\0\0\0\x18ftypmp42" + file, id="motion photo"),
        with_zeroed_scan_parameters,
    ],
)
def test_a_cameras_quirk_changes_nothing_and_hides_no_damage(api, photo, quirk):
    file = as_file(photo, "JPEG")
    assert_array_equal(api.array(api.imported(quirk(file))["id"]), Image.open(io.BytesIO(file)))
    refused(api.try_import(quirk(file[:5000] + file[7000:])), 422, "invalid_file")


def test_a_flat_jpeg_may_end_in_zeros(api):
    file = as_file(Image.new("L", (512, 512), 128), "JPEG", optimize=True)
    assert file.endswith(bytes(999) + b"\xff\xd9")
    assert set(api.read(api.imported(file)["id"])) == {128}


def test_stray_bytes_before_a_restart_marker(api, photo):
    file = as_file(photo, "JPEG", restart_marker_rows=1)
    image = api.imported(file.replace(b"\xff\xd3", b"\0\0\0\xff\xd3"))
    assert_array_equal(api.array(image["id"]), Image.open(io.BytesIO(file)))


def test_a_padded_progressive_jpeg(api, photo):
    file = as_file(photo, "JPEG", progressive=True)
    image = api.imported(file[:-2] + bytes(999) + file[-2:])
    assert_array_equal(api.array(image["id"]), Image.open(io.BytesIO(file)))


def test_a_rare_kind_of_jpeg_is_not_called_damaged(api):
    deep = imagecodecs.jpeg8_encode(np.ones((8, 8), np.uint16), bitspersample=12)
    refused(api.try_import(bytes(deep)), 415, "unsupported_file", None, "12-bit")
    lossless = imagecodecs.jpeg8_encode(np.ones((8, 8), np.uint8), lossless=True)
    refused(api.try_import(bytes(lossless)), 415, "unsupported_file", None, "lossless")


def test_a_header_that_claims_too_much(api):
    dot, sides = Image.new("RGB", (1, 1)), (40_000).to_bytes(2) * 2
    jpeg, gif = as_file(dot, "JPEG"), as_file(dot, "GIF")
    at = jpeg.index(b"\xff\xc0") + 5
    for file in (jpeg[:at] + sides + jpeg[at + 4 :], gif.replace(b"\1\0\1\0", sides[::-1])):
        refused(api.try_import(file), 413, "too_large", None, "40000×40000", "max_pixels")


def test_a_refusal_that_quotes_bytes_which_are_no_text(api):
    color = as_file(Image.new("RGB", (8, 8)), "AVIF")
    file = avif(color, box(b"irot", b"\1")).replace(b"irot", b"\xffrot")
    refused(api.try_import(file), 422, "invalid_file", None, "AVIF", "rot")
    api.imported(color)


def test_a_gif_of_too_many_frames(api):
    file = gif(1, 1, bytes(768), frame([[0]]) * 100_001)
    refused(api.try_import(file), 413, "too_large", None, "frames")


def test_a_damaged_gif(api, photo):
    file = as_file(photo, "GIF", save_all=True, append_images=[photo.rotate(180)])
    for at in (400, len(file) // 4, len(file) * 3 // 4, len(file) - 600):
        refused(api.try_import(file[:at]), 422, "invalid_file", None, "GIF")
        if at > 400:
            refused(api.try_import(file[:at] + bytes(500) + file[at + 500 :]), 422, "invalid_file")
    whole = api.read(api.imported(file)["id"])
    for harmless in (file[:-1], file + b"more"):
        assert api.read(api.imported(harmless)["id"]) == whole


@pytest.mark.slow
def test_a_batch_names_the_part_that_is_cut_short(api, photo):
    array = np.array(photo)
    for kind, file in {
        **{kind: as_file(photo, kind) for kind in ("PNG", "JPEG", "WebP", "AVIF", "GIF")},
        "TIFF": as_tiff(array),
        "EXR": as_exr({"RGB": np.float16(array)}),
        "DDS": dds(array, 240, 240, 28),
        "KTX2": ktx2([array], 23, 320, 240),
        ".npy": as_npy(array),
    }.items():
        files = {"sound": file, "cut": file[: len(file) // 2]}
        answer = api.try_run(files=files, result={"image": "$sound"})
        refused(answer, 422, "invalid_file", "inputs.cut", "part 'cut'", kind)
