"""What a TIFF says of its colours, alpha, missing values and axes, on the way in and out."""

import io
import json
from itertools import permutations
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms

from tests.support.client import as_file, ok, opened, refused
from tests.support.picture_files import as_tiff, meaning
from tests.support.service import Service
from tests.support.tiff_files import noise, texels, with_strip

CASES = Path(__file__).parent / "cases"
MASK = {"subfiletype": 4, "photometric": "mask"}


def rendered(api, file, **options):
    file = (CASES / file).read_bytes() if isinstance(file, str) else file
    answer = ok(api.post("/v1/render.png", content=file, params=options))
    return np.asarray(opened(answer).convert("RGBA"))


def exported(api, id):
    return ok(api.get(f"/v1/images/{id}/export.tif")).content


def written(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def sizes(image):
    return [(axis["name"], axis["size"]) for axis in image["axes"] or []]


def with_nodata(array, text, **options):
    return as_tiff(array, extratags=[(42113, "s", 0, text)], **options)


def fractions(code, *values):
    return code, "2I", len(values), [n for value in values for n in (round(value * 1e5), 10**5)]


def test_the_reported_cases(api):
    assert_allclose(rendered(api, "associated-alpha.tif")[0, 0], (199, 100, 50, 128), atol=2)
    assert_allclose(rendered(api, "rgba-jpeg-tiles.tif")[9, 9], (200, 100, 50, 255), atol=2)
    assert_allclose(rendered(api, "grey16-icc.tif")[0, :, 0], (79, 129, 181), atol=1)
    missing, *others = rendered(api, "nodata.tif")[0].tolist()
    assert (missing[3], [it[0] for it in others]) == (0, [0, 128, 255])
    alpha = rendered(api, "masked.tif", mask=True)[..., 3]
    assert (alpha[:, :16].max(), alpha[:, 16:].min()) == (0, 255)
    assert rendered(api, "masked.tif")[..., 3].min() == 255


@pytest.mark.parametrize(("dtype", "colors"), [("u1", 3), ("u2", 3), ("u1", 1)])
def test_associated_alpha_is_divided_out(api, rng, dtype, colors):
    white = np.iinfo(dtype).max
    alpha = rng.integers(1, white, (9, 11, 1))
    stored = np.dstack([rng.integers(0, alpha, (9, 11, colors)), alpha]).astype(dtype)
    file = as_tiff(stored, photometric="rgb" if colors == 3 else "minisblack", extrasamples=[1])
    stored = stored[..., [0, 0, 0, 1]] if colors == 1 else stored
    image = api.imported(file)
    assert image["alpha"] == "straight"
    straight = np.dstack([stored[..., :3] / alpha * white, alpha])
    assert_allclose(api.array(image["id"]), straight, rtol=0, atol=0.501)
    assert_array_equal(texels(api, file, transfer="data"), stored)


def test_floats_stay_premultiplied(api, rng):
    stored = noise(rng, "f4", 9, 11, 4)
    image = api.imported(as_tiff(stored, photometric="rgb", extrasamples=[1]))
    assert image["alpha"] == "premultiplied"
    assert_array_equal(api.array(image["id"]), stored)


def test_our_premultiplied_srgb_comes_back_whole(api, rng):
    stored = noise(rng, "u1", 9, 11, 4)
    file = exported(api, api.image_of("srgba_unorm8", stored, alpha="premultiplied"))
    tags = {259: 1, 262: 2, 277: 4, 284: 1, 338: 1, 339: 1}
    unsigned = with_strip(stored.tobytes(), 11, 9, tags, directory_at=16)
    for image in map(api.imported, (file, unsigned)):
        assert meaning(image) == ("srgba_unorm8", "srgb", "premultiplied")
        assert_array_equal(api.array(image["id"]), stored)
    page = tifffile.TiffFile(io.BytesIO(file)).pages[0]
    assert [page.tags.valueof(code) for code in (282, 283, 296)] == [(1, 1), (1, 1), 1]


def test_a_profile_of_deep_grey_with_alpha_holds_for_every_page(api, rng):
    stored, icc = noise(rng, "u2", 2, 9, 11, 2), bytes(imagecodecs.cms_profile("gray", gamma=1.0))
    options = {"photometric": "minisblack", "extrasamples": [2]}
    file = as_tiff((stored[0], {"iccprofile": icc}), stored[1], **options)
    result = texels(api, file)
    assert_allclose(result[..., 0] / 65535, in_srgb(stored[..., 0] / 65535), rtol=0, atol=0.001)
    assert_array_equal(result[..., 3], stored[..., 1])
    assert_array_equal(texels(api, file, transfer="data")[..., 2:], stored)


def in_srgb(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def test_primaries_and_a_transfer_function(api):
    stored = np.full((2, 2, 3), (200, 100, 50), np.uint8)
    p3 = [fractions(318, 0.3127, 0.329), fractions(319, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)]
    assert_allclose(texels(api, as_tiff(stored, extratags=p3))[0, 0], (215, 93, 31), atol=1)
    assert_array_equal(texels(api, as_tiff(stored, extratags=p3), transfer="data"), stored)
    icc = bytes(imagecodecs.cms_profile("srgb"))
    assert_array_equal(texels(api, as_tiff(stored, extratags=p3, iccprofile=icc)), stored)
    for tables in (1, 3):
        linear = (301, "H", 256 * tables, list(range(0, 65536, 257)) * tables)
        result = texels(api, as_tiff(stored, extratags=[linear]))
        assert_allclose(result, 255 * in_srgb(stored / 255), rtol=0, atol=0.51)


def test_a_cameras_mark_for_adobe_rgb(api, rng):
    picture, exif = Image.fromarray(noise(rng, "u1", 9, 11, 3)), {0x8769: {0xA001: 2}}
    icc = io.BytesIO(imagecodecs.cms_profile("adobergb"))
    srgb, exact = ImageCms.createProfile("sRGB"), ImageCms.Flags.NOOPTIMIZE
    expected = ImageCms.profileToProfile(picture, icc, srgb, flags=exact)
    assert_allclose(texels(api, as_file(picture, "TIFF", tiffinfo=exif)), expected, rtol=0, atol=1)


def test_lab(api, rng):
    srgb, lab = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    colors = Image.fromarray(rng.integers(60, 256, (9, 11, 3), np.uint8))
    picture = ImageCms.profileToProfile(colors, srgb, lab, outputMode="LAB")
    exact = ImageCms.Flags.NOOPTIMIZE
    expected = ImageCms.profileToProfile(picture, lab, srgb, outputMode="RGB", flags=exact)
    file = as_file(picture, "TIFF")
    assert_allclose(texels(api, file), expected, rtol=0, atol=1)
    stored = tifffile.imread(io.BytesIO(file))
    assert_array_equal(texels(api, file, transfer="data"), stored)
    icc_lab = as_tiff(stored ^ np.uint8([0, 128, 128]), photometric="icclab")
    assert_allclose(texels(api, icc_lab), expected, rtol=0, atol=1)
    deep = as_tiff(stored * np.uint16([257, 256, 256]), photometric="cielab")
    assert_allclose(texels(api, deep) / 257, expected, rtol=0, atol=1)


@pytest.mark.parametrize(
    ("dtype", "text", "nodata"),
    [
        ("f4", "-9999", -9999),
        ("f4", "nan", "NaN"),
        ("f4", "-3.40282e+38", float(np.finfo("f4").min)),
        ("f8", "-1.7976931348623157e+308", "-Infinity"),
        ("i2", "-32768.0", -32768),
        ("u2", "65535", 65535),
        ("u1", "-9999", None),
        ("u1", "none", None),
    ],
)
def test_nodata_comes_in_and_goes_out(api, dtype, text, nodata):
    image = api.imported(with_nodata(np.ones((4, 4), dtype), text))
    assert image["nodata"] == nodata
    file = exported(api, image["id"])
    assert api.imported(file)["nodata"] == nodata
    if nodata is not None:
        tag = tifffile.TiffFile(io.BytesIO(file)).pages[0].tags["GDAL_NODATA"]
        assert_array_equal(float(tag.value), float(nodata))


def test_nodata_follows_the_samples(api):
    ones = np.ones((16, 16), np.uint8)
    assert api.imported(with_nodata(ones, "0", photometric="miniswhite"))["nodata"] == 255
    with_palette = with_nodata(ones, "7", colormap=np.ones((3, 256), "u2"))
    assert api.imported(with_palette)["nodata"] is None
    assert api.imported(with_palette, palette="indices")["nodata"] == 7
    sparse = with_nodata(iter([ones, None]), "9", shape=(16, 32), dtype="u1", tile=(16, 16))
    assert texels(api, sparse)[0, 14:18, 0].tolist() == [1, 1, 9, 9]


def test_nodata_among_colours_that_change_becomes_transparent(api):
    classes, palette = np.uint8([[7, 1, 2], [1, 7, 7]]), np.full((3, 256), 9 * 257, "u2")
    expected = np.where(classes[..., None] == 7, 0, [9, 9, 9, 255])
    assert_array_equal(texels(api, with_nodata(classes, "7", colormap=palette)), expected)
    inks = with_nodata(np.uint8([[[7] * 4, [7, 7, 7, 0]]]), "7", photometric="separated")
    assert texels(api, inks)[0, :, 3].tolist() == [0, 255]


@pytest.mark.parametrize(("dtype", "channels"), [("u1", 1), ("u2", 3), ("u1", 4), ("f4", 1)])
def test_a_mask_becomes_alpha(api, rng, dtype, channels):
    array, mask = noise(rng, dtype, 9, 11, channels), rng.random((9, 11)) < 0.5
    page = (array.squeeze(), {"photometric": "rgb" if channels > 1 else "minisblack"})
    pyramid = (page[0][::2, ::2], page[1] | {"subfiletype": 1})
    below = (page[0], page[1] | {"subifds": 1})
    alpha = array[..., 3] if channels == 4 else 1 if dtype == "f4" else np.iinfo(dtype).max
    expected = np.dstack([np.broadcast_to(array[..., :3], (9, 11, 3)), alpha * mask])
    for file in (as_tiff(page, pyramid, (mask, MASK)), as_tiff(below, (mask, MASK))):
        assert_array_equal(texels(api, file, mask=True), expected)
    assert_array_equal(texels(api, as_tiff(page), mask=True), array)


def test_a_mask_needs_a_channel(api):
    bands = (np.ones((4, 4, 4), "u1"), {"photometric": "rgb", "extrasamples": [0]})
    file = as_tiff(bands, (np.ones((4, 4), bool), MASK))
    refused(api.try_import(file, mask=True), 422, "invalid_value", "mask", "no channel")


@pytest.mark.parametrize(("photometric", "extras"), [("rgb", [0]), ("minisblack", [0, 0, 0])])
def test_infrared_is_no_opacity(api, rng, photometric, extras):
    array = noise(rng, "u1", 9, 11, 4)
    file = as_tiff(array, photometric=photometric, extrasamples=extras, planarconfig="contig")
    assert rendered(api, file)[..., 3].min() == 255
    file = exported(api, api.imported(file)["id"])
    assert tifffile.TiffFile(io.BytesIO(file)).pages[0].extrasamples == (0,)
    image = api.imported(file)
    assert image["opaque"]
    assert_array_equal(api.array(image["id"]), array)
    assert_array_equal(rendered(api, file)[..., :3], array[..., :3])


def test_an_ome_stack_comes_in_and_goes_out(api, rng):
    stack, names = noise(rng, "u2", 12, 5, 6, 7), ["DAPI", "GFP", "früh", "Cy5", "bright"]
    metadata = {"axes": "ZCYX", "Channel": {"Name": names}}
    image = api.imported(written(stack, ome=True, photometric="minisblack", metadata=metadata))
    assert (sizes(image), image["axes"][1]["labels"]) == ([("z", 12), ("c", 5)], names)
    file = exported(api, image["id"])
    with tifffile.TiffFile(io.BytesIO(file)) as tiff:
        assert tiff.series[0].axes == "ZCYX"
        assert_array_equal(tiff.asarray(), stack)
        pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
        assert [channel["Name"] for channel in pixels["Channel"]] == names
    assert api.imported(file)["axes"] == image["axes"]


@pytest.mark.parametrize("order", ["".join(it) for it in permutations("TZC")])
def test_every_dimension_order(api, rng, order):
    stack = noise(rng, "u1", 2, 3, 4, 5, 6)
    file = written(stack, ome=True, photometric="minisblack", metadata={"axes": order + "YX"})
    image = api.imported(file)
    assert sizes(image) == list(zip(order.lower(), (2, 3, 4), strict=True))
    assert api.read(image["id"]) == stack.tobytes()
    assert tifffile.TiffFile(io.BytesIO(exported(api, image["id"]))).series[0].axes == order + "YX"


def test_what_ome_cannot_say_comes_back_too(api, rng):
    axes = [{"name": "t", "size": 3, "labels": ["früh", "a & b", ""]}, {"name": "z", "size": 1}]
    id = api.image("rgba_unorm8", 4, 4, layers=3, axes=axes)
    file = exported(api, id)
    assert api.imported(file)["axes"] == api.info(id)["axes"]
    assert tifffile.TiffFile(io.BytesIO(file)).series[0].axes == "TYXS"


def ome(pages, blocks, z=2, c=2, **options):
    xml = f"""<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:a"><Image>
        <Pixels DimensionOrder="XYCZT" SizeT="1" SizeZ="{z}" SizeC="{c}">
        <Channel Name="red"/><Channel Name="green"/>{blocks}</Pixels></Image></OME>"""
    first = (pages[0], {"description": xml})
    return as_tiff(first, *pages[1:], metadata=None, **options)


def test_ome_may_place_each_page(api, rng):
    pages, places = noise(rng, "u1", 4, 5, 6), [(1, 1), (0, 0), (1, 0), (0, 1)]
    blocks = [f'<TiffData IFD="{n}" FirstZ="{z}" FirstC="{c}"/>' for n, (z, c) in enumerate(places)]
    image = api.imported(ome(pages, "".join(blocks)))
    assert sizes(image) == [("z", 2), ("c", 2)]
    assert api.read(image["id"]) == pages[[1, 3, 2, 0]].tobytes()


def test_ome_that_describes_more_than_the_file_holds(api, rng):
    pages = noise(rng, "u1", 4, 5, 6)
    here, there = "<UUID>urn:a</UUID>", '<UUID FileName="other.ome.tif">urn:b</UUID>'
    one_channel = "".join(
        f'<TiffData IFD="{z}" FirstZ="{z}" FirstC="{c}">{uuid}</TiffData>'
        for z in range(4)
        for c, uuid in enumerate((there, here))
    )
    for file, expected in (
        (ome(pages, one_channel, z=4), [("z", 4)]),
        (ome(pages, '<TiffData PlaneCount="2000000"/>', z=10**6), [("z", 2), ("c", 2)]),
        (ome(pages, "<TiffData/>", z=3, c=3), []),
        (ome(pages, "<TiffData"), []),
    ):
        image = api.imported(file)
        assert sizes(image) == expected
        assert api.read(image["id"]) == pages.tobytes()


@pytest.mark.parametrize("options", [{}, {"truncate": True}, {"truncate": True, "rowsperstrip": 2}])
def test_an_imagej_hyperstack(api, rng, options):
    stack = noise(rng, "u2", 2, 3, 4, 5, 6)
    file = written(stack, imagej=True, metadata={"axes": "TZCYX"}, **options)
    image = api.imported(file)
    assert sizes(image) == [("t", 2), ("z", 3), ("c", 4)]
    assert api.read(image["id"]) == stack.tobytes()
    refused(api.try_import(file[:-50]), 422, "invalid_file", None, "cut short")


def test_imagejs_labels_name_the_channels(api, rng):
    metadata = {"axes": "CYX", "Labels": ["DAPI", "GFP"]}
    image = api.imported(written(noise(rng, "u1", 2, 5, 6), imagej=True, metadata=metadata))
    assert image["axes"] == [{"name": "c", "size": 2, "labels": ["DAPI", "GFP"]}]


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_long_labels_are_shortened(api, kind):
    names = ["a" * 2**20, "b"]
    metadata = {"axes": "CYX", "Labels": names, "Channel": {"Name": names}}
    metadata.pop("Channel" if kind == "imagej" else "Labels")
    image = api.imported(written(np.zeros((2, 5, 6), "u1"), metadata=metadata, **{kind: True}))
    assert image["axes"] == [{"name": "c", "size": 2, "labels": ["a" * 256, "b"]}]


def test_what_else_ome_holds_does_no_harm(api):
    def with_xml(old, new):
        stack = np.zeros((2, 5, 6), "u1")
        xml = tifffile.tiffcomment(io.BytesIO(written(stack, ome=True))).replace(old, new)
        return api.imported(written(stack, description=xml, metadata=None))

    repeated = json.dumps([{"name": "c", "size": 2}, *[{"name": "t", "size": 1}] * 50_000])
    ours = f'<CommentAnnotation Namespace="blitd/axes"><Value>{repeated}</Value>'
    assert sizes(with_xml("</OME>", f"{ours}</CommentAnnotation></OME>")) == [("c", 2)]
    assert sizes(with_xml("</OME>", "</OME><!-- saved by hand -->")) == [("c", 2)]
    assert sizes(with_xml("</OME>", "<a/>" * 2**20 + "</OME>")) == []


def test_every_page_may_have_long_texts(api):
    file, page = io.BytesIO(), np.zeros((2, 2), "u1")
    with tifffile.TiffWriter(file) as writer:
        for _ in range(35):
            writer.write(page, description="d" * 10**6, software="s" * 10**6, metadata=None)
    assert api.imported(file.getvalue())["layers"] == 35


@pytest.mark.processes
def test_a_files_text_stays_out_of_the_log(tmp_path):
    file = with_nodata(np.ones((4, 4), "u1"), "a secret")
    with (tmp_path / "log").open("wb") as log, Service(tmp_path / "data", log=log) as service:
        service.api.imported(file)
    assert b"secret" not in (tmp_path / "log").read_bytes()
