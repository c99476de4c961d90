"""EXR files in."""

import io

import numpy as np
import OpenEXR
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.client import refused
from tests.support.picture_files import as_exr, from_exr, meaning
from tests.support.texture_files import patched

LIGHT, DATA = ("linear", "premultiplied"), ("data", "data")


def planes(rng, names, dtype="f2"):
    return {name: (rng.random((21, 35)) * 99).astype(dtype) for name in names.split()}


@pytest.mark.parametrize(
    ("names", "dtype", "picked", "expected"),
    [
        ("R G B", "f2", "R G B", ("rgb_float16", *LIGHT)),
        ("R G B A Z", "f4", "R G B A", ("rgba_float32", *LIGHT)),
        ("R G B", "u4", "R G B", ("rgb_uint32", *DATA)),
        ("R G", "f2", "R G", ("rg_float16", *LIGHT)),
        ("Y", "f4", "Y", ("luminance_float32", *LIGHT)),
        ("Y", "u4", "Y", ("r_uint32", *DATA)),
        ("Y A", "f2", "Y Y Y A", ("rgba_float16", *LIGHT)),
        ("Z", "f4", "Z", ("r_float32", *DATA)),
        ("N.X N.Y N.Z", "f2", "N.X N.Y N.Z", ("rgb_float16", *DATA)),
        ("X Y Z", "f2", "X Y Z", ("rgb_float16", *DATA)),
        (
            "v.AO.R v.AO.G v.AO.B v.Combined.R v.Combined.G v.Combined.B",
            "f2",
            "v.Combined.R v.Combined.G v.Combined.B",
            ("rgb_float16", *LIGHT),
        ),
    ],
)
def test_channel_sets(api, rng, names, dtype, picked, expected):
    channels = planes(rng, names, dtype)
    image = api.imported(as_exr(channels))
    assert meaning(image) == expected
    assert_array_equal(api.array(image["id"]), np.dstack([channels[it] for it in picked.split()]))


def test_many_unknown_channels_are_layers(api, rng):
    channels = planes(rng, "s400 s450 s500 s550 s600")
    assert_array_equal(
        api.array(api.imported(as_exr(channels))["id"])[..., 0], [*channels.values()]
    )


def test_halves_beside_floats_are_widened(api, rng):
    channels = planes(rng, "R G B") | planes(rng, "A", "f4")
    texels = api.array(api.imported(as_exr(channels))["id"])
    assert_array_equal(texels, np.dstack([*channels.values()]), strict=True)


@pytest.mark.parametrize("compression", ["NO", "RLE", "ZIP", "PIZ", "PXR24", "B44", "DWAB"])
@pytest.mark.parametrize("is_tiled", [False, True])
def test_compressions_tiles_and_the_data_window(api, rng, compression, is_tiled):
    header = {
        "compression": getattr(OpenEXR, f"{compression}_COMPRESSION"),
        "dataWindow": (np.int32([-5, 7]), np.int32([29, 27])),
        "lineOrder": OpenEXR.DECREASING_Y,
    }
    if is_tiled:
        header |= {"type": OpenEXR.tiledimage, "tiles": OpenEXR.TileDescription()}
    file = as_exr(planes(rng, "R G B"), **header)
    expected = np.dstack([from_exr(file)[name] for name in "RGB"])
    assert_array_equal(api.array(api.imported(file)["id"]), expected)


def test_the_first_part_of_several(api, rng):
    first, second, file = planes(rng, "Y"), planes(rng, "Z"), io.BytesIO()
    parts = [OpenEXR.Part({}, dict(first), "one"), OpenEXR.Part({}, second, "two")]
    OpenEXR.File(parts).write(file)
    assert api.read(api.imported(file.getvalue())["id"]) == first["Y"].tobytes()


def test_a_comment_in_latin_1(api, rng):
    channels = planes(rng, "Y")
    file = as_exr(channels, owner="(c) Renee").replace(b"Renee", "Renée".encode("latin-1"))
    assert api.read(api.imported(file)["id"]) == channels["Y"].tobytes()


def test_refusals(api, rng):
    file = as_exr(planes(rng, "R G B"))
    for broken in (file[:40], file[:-50], file[:-900] + bytes(99) + file[-801:]):
        refused(api.try_import(broken), 422, "invalid_file", None, "EXR")
    refused(api.try_import(patched(file, 4, 0x802)), 415, "unsupported_file", None, "deep")
    chroma = as_exr(planes(rng, "Y RY BY"))
    refused(api.try_import(chroma), 415, "unsupported_file", None, "chroma")
    wide = patched(file, file.index(b"dataWindow") + 21, 0, 0, 10**8, 20)
    refused(api.try_import(wide), 413, "too_large", None, "max_pixels")


@pytest.mark.parametrize(
    "box",
    [
        (2, 9, 5, 12),
        (-9, 0, 40, 30),
        (20, 20, 50, 40),
        (-5, 7, 29, 27),
        (40, 0, 43, 3),
        (-20, 8, -9, 9),
    ],
    ids=["overscan", "larger", "shifted", "the same", "apart", "beside"],
)
@pytest.mark.parametrize("names", ["A B G R", "s1 s2 s3 s4 s5"])
def test_the_display_window(api, rng, box, names):
    channels, (left, top, right, bottom) = planes(rng, names), box
    windows = {"dataWindow": (-5, 7, 29, 27), "displayWindow": box}
    file = as_exr(
        channels, **{name: tuple(np.int32(it).reshape(2, 2)) for name, it in windows.items()}
    )
    world = np.zeros((len(channels), 100, 100))
    world[:, 37:58, 25:60] = [*channels.values()]
    expected = world[:, top + 30 : bottom + 31, left + 30 : right + 31]
    texels = api.array(api.imported(file, area="display")["id"])
    assert_array_equal(
        texels[..., 0] if "s1" in names else texels.transpose(2, 0, 1)[::-1], expected
    )
    assert api.imported(file)["width"] == 35


def test_either_window_counts_against_the_limits(api, rng):
    file = as_exr(planes(rng, "Y"))
    for name in (b"dataWindow", b"displayWindow"):
        wide = patched(file, file.index(name) + len(name) + 11, 0, 0, 10**8, 99)
        refused(api.try_import(wide, area="display"), 413, "too_large")


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_chromaticities(api, dtype):
    red = {"RGBA": np.array([[[2, 0, 0, 0.5]]], dtype)}
    file = as_exr(red, chromaticities=(0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329))
    image = api.imported(file)
    assert meaning(image)[1:] == LIGHT
    # Twice the first column of BT.2087's matrix, inverted.
    assert_allclose(api.array(image["id"])[0, 0], [3.321, -0.2492, -0.0364, 0.5], atol=2e-3)
    usual = as_exr(red, chromaticities=(0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329))
    for kept in (api.imported(file, transfer="data"), api.imported(usual)):
        assert api.read(kept["id"]) == red["RGBA"].tobytes()
