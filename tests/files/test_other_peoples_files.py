"""The files under BLITD_TEST_FILES, each against an independent decoder."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, ImageOps

from tests.reference.formats import to_srgb
from tests.support.client import ok, refused
from tests.support.picture_files import from_exr, meaning
from tests.support.texture_files import parsed_ktx2, patched


def each(files, count, *patterns):
    paths = sorted(path for pattern in patterns for path in files.glob(pattern))
    assert len(paths) >= count
    return [(path.name, path.read_bytes()) for path in paths]


def test_png(api, files):
    for name, data in each(files, 27, "*/*.png"):
        expected = np.atleast_3d(imagecodecs.png_decode(data))
        expected = expected[..., [0, 0, 0, 1]] if expected.shape[-1] == 2 else expected
        assert_array_equal(api.array(api.imported(data, transfer="data")["id"]), expected, name)
        if Image.open(io.BytesIO(data)).info.get("gamma") == 1:
            white, expected = np.iinfo(expected.dtype).max, expected.copy()
            expected[..., :3] = np.rint(to_srgb(expected[..., :3] / white) * white)
        assert_array_equal(api.array(api.imported(data)["id"]), expected, name)


def test_jpeg_and_webp(api, files):
    for name, data in each(files, 7, "*/*.webp", "*/*.jpg"):
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
        stored = api.array(api.imported(data, transfer="data")["id"])
        assert_array_equal(stored, np.atleast_3d(picture), name)
        if icc := picture.info.get("icc_profile"):
            srgb = ImageCms.createProfile("sRGB")
            expected = ImageCms.profileToProfile(picture, io.BytesIO(icc), srgb, outputMode="RGB")
            texels = api.array(api.imported(data)["id"])
            assert_allclose(texels, expected, rtol=0, atol=1, err_msg=name)


def test_tiff(api, files):
    for name, data in each(files, 2, "*/*.tif", "*/*.tiff"):
        expected = np.atleast_3d(tifffile.imread(io.BytesIO(data)))
        assert_array_equal(api.array(api.imported(data)["id"]), expected, name, strict=True)


def test_exr(api, files):
    for name, data in each(files, 3, "*/*.exr"):
        expected = np.dstack([from_exr(data)[channel] for channel in "RGB"])
        image = api.imported(data)
        assert meaning(image) == ("rgb_float16", "linear", "premultiplied")
        assert api.read(image["id"]) == expected.tobytes(), name
        again = api.imported(ok(api.get(f"/v1/images/{image['id']}/export.exr")).content)
        assert api.read(again["id"]) == expected.tobytes(), name


def test_dds(api, files):
    for name, data in each(files, 17, "*/*.dds"):
        image = api.imported(data)
        assert image["levels"] == int.from_bytes(data[28:32], "little")
        if "bc6h" in name:
            expected = imagecodecs.bcn_decode(data[148:], 6, shape=(8, 16, 3))
            assert_array_equal(api.array(image["id"]), expected)
        elif "rgb10a2" in name:
            words = np.frombuffer(data[148:], "<u4").reshape(8, 16, 1)
            fractions = (words >> np.uint32([0, 10, 20, 30]) & 1023) / [1023, 1023, 1023, 3]
            assert_array_equal(api.array(image["id"]), np.rint(fractions * 65535))
        else:
            expected = np.atleast_3d(Image.open(io.BytesIO(data)))
            format = {1: "r", 3: "rgb", 4: "rgba"}[expected.shape[-1]] + "_unorm8"
            texels = api.array(api.imported(data, format=format)["id"])
            is_rounded = any(it in name for it in ("bc1", "bc3", "bc4", "bc5", "r5g6b5"))
            assert_allclose(texels, expected, rtol=0, atol=is_rounded, err_msg=name)


def test_ktx2(api, files):
    for name, data in each(files, 10, "*/*.ktx2"):
        if "basis" in name:
            refused(api.try_import(data), 415, "unsupported_file", None, "BasisLZ")
            continue
        file, image = parsed_ktx2(data), api.imported(data)
        assert image["levels"] == file.levels
        for level, stored in enumerate(file.texels):
            shape = (file.depth or file.layers or 1, file.height >> level, file.width >> level, -1)
            expected = np.frombuffer(stored, np.uint8).reshape(shape)
            expected = expected[:, ::-1] if file.keys.get("KTXorientation") == "ru" else expected
            expected = expected[..., [0, 0, 0, 1]] if "KTXswizzle" in file.keys else expected
            assert api.read(image["id"], level=level) == expected.tobytes(), name


def test_either_ktx_orientation_shows_the_same_picture(api, files):
    down, up = (api.imported(data)["id"] for _, data in each(files, 2, "*/orient-*.ktx2"))
    assert api.read(down) == api.read(up)


@pytest.mark.parametrize(
    "name",
    [
        "3dtex_7_reference_u",
        "arraytex_7_mipmap_reference_u",
        "rgb-mipmap-reference-u",
        "rg_reference_u",
    ],
)
def test_an_export_is_as_khronos_own_tool_wrote_it(api, files, name):
    data = (files / f"ktx2-khronos/{name}.ktx2").read_bytes()
    written = ok(api.get(f"/v1/images/{api.imported(data)['id']}/export.ktx2")).content
    ours, theirs = parsed_ktx2(written), parsed_ktx2(data)
    assert written[:60] == data[:60]
    assert (ours.descriptor, ours.texels) == (theirs.descriptor, theirs.texels)
    assert ours.keys["KTXorientation"] == theirs.keys["KTXorientation"]


def test_a_supercompressed_export_is_as_khronos_own_tool_wrote_it(api, files):
    data = (files / "ktx2-khronos/color_grid_zstd.ktx2").read_bytes()
    written = ok(api.get(f"/v1/images/{api.imported(data)['id']}/export.ktx2?zstd=true")).content
    ours, theirs = parsed_ktx2(written), parsed_ktx2(data)
    assert (written[:60], ours.texels) == (data[:60], theirs.texels)
    # That file dates from when the specification asked for 0 in place of a texel's 4 bytes.
    assert ours.descriptor == patched(theirs.descriptor, 20, 4)
    assert len(written) < 1.1 * len(data)
