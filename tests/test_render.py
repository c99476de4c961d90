"""Renders, read back by Pillow."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.reference.filters import resize
from tests.reference.formats import to_linear, to_srgb
from tests.support.client import as_file, fill, ok, opened, refused


@pytest.fixture
def photo(rng):
    return rng.integers(0, 256, (20, 40, 3), np.uint8)


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({}, (40, 20)),
        ({"width": 15}, (15, 8)),
        ({"height": 50}, (100, 50)),
        ({"width": 10, "height": 10}, (10, 5)),
        ({"width": 10, "height": 10, "fit": "cover"}, (10, 10)),
        ({"width": 10, "height": 10, "fit": "fill"}, (10, 10)),
        ({"width": 10, "rotate": 90}, (10, 20)),
        ({"origin": [30, 0], "width": 1}, (1, 2)),
        ({"extent": [40, 1], "width": 2}, (2, 1)),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("extension", "format"), [("png", "PNG"), ("jpg", "JPEG"), ("webp", "WEBP")]
)
def test_render_sizes(api, photo, options, size, extension, format):
    picture = opened(api.render(api.image_of("srgb_unorm8", photo), extension, **options))
    assert (picture.format, picture.size) == (format, size)


def test_render_crops_and_filters_in_linear_light(api, photo):
    image = api.image_of("srgb_unorm8", photo)
    options = {"origin": [4, 2], "extent": [30, 16], "width": 6, "height": 6, "fit": "cover"}
    expected = to_srgb(resize(to_linear(photo[2:18, 11:27] / 255), (6, 6), "cubic")) * 255
    assert_allclose(
        opened(api.render(image, filter="cubic", **options)), expected, rtol=0, atol=0.501
    )
    assert_array_equal(opened(api.render(image, flip="y")), photo[::-1])


@pytest.mark.parametrize(
    ("format", "fields", "color", "shown"),
    [
        ("r_unorm8", {}, [0.5], (128, 128, 128, 255)),
        ("a_unorm16", {}, [0, 0, 0, 0.5], (128, 128, 128, 255)),
        ("r_uint8", {}, [77], (77, 77, 77, 255)),
        ("rgb_float16", {"transfer": "linear"}, [0.5, 0, 9], (188, 0, 255, 255)),
        ("rgba_float32", {"alpha": "premultiplied"}, [0.5, 0.25, 0, 0.5], (255, 128, 0, 128)),
        ("bgra_unorm8", {}, [1, 0.5, 0, 0], (255, 128, 0, 0)),
        ("r_float32", {}, ["NaN"], (0, 0, 0, 0)),
    ],
)
def test_what_a_render_shows(api, format, fields, color, shown):
    image = api.image(format, 2, 2, **fields)
    api.run(fill(image, color))
    assert opened(api.render(image)).convert("RGBA").getpixel((0, 0)) == shown


def test_jpeg_is_flattened_and_nodata_is_clear(api):
    clear, zeros = api.image("srgba_unorm8", 8, 8, alpha="straight"), api.image("r_unorm8", 8, 8)
    assert opened(api.render(clear, "jpg")).getpixel((0, 0)) == (255, 255, 255)
    assert opened(api.render(clear, "jpg", background="ffffff00")).getpixel((0, 0)) == (255,) * 3
    assert opened(api.render(clear, background="204080")).getpixel((0, 0)) == (32, 64, 128, 255)
    assert opened(api.render(clear, background=[1, 0, 0])).getpixel((0, 0)) == (255, 0, 0, 255)
    assert opened(api.render(zeros, nodata=0, width=3)).getpixel((0, 0)) == (0, 0)
    assert opened(api.render(zeros, "jpg", nodata=0)).getpixel((0, 0)) == 255


def test_render_a_slice_of_a_level(api):
    image = api.image("r_unorm8", 2, 2, layers=3, levels=2)
    api.write(image, [10, 20, 30], level=1)
    assert opened(api.render(image, level=1, slice=2)).getpixel((0, 0)) == 30
    refused(api.render(image, slice=3), 422, "out_of_bounds", "slice")


@pytest.mark.parametrize("durability", ["durable", "scratch"])
def test_a_tag_holds_until_the_next_write(api, durability):
    image = api.image("r_unorm8", 2, 2, durability=durability)
    first = ok(api.render(image))
    url, held = first.url, {"If-None-Match": f"W/{first.headers['etag']}"}
    assert first.headers["cache-control"] == "no-cache"
    assert api.get(url, headers=held).status_code == 304
    assert api.get(url, headers={"If-None-Match": "*"}).status_code == 304
    assert api.get(url, params={"width": 1}, headers=held).status_code == 200
    api.run(fill(image, [1]))
    assert opened(api.get(url, headers=held)).getpixel((0, 0)) == 255


def test_render_a_file_without_keeping_it(api, photo):
    before = api.get("/v1/usage").json()
    assert_array_equal(
        opened(api.post("/v1/render.png?rotate=180", content=as_file(photo))), photo[::-1, ::-1]
    )
    assert api.get("/v1/usage").json() == before


def test_renders_that_are_too_large(api):
    image = api.image("r_unorm8", 2, 2)
    refused(api.render(image, "webp", width=16384), 422, "size_unsupported", None, 16383)
    refused(api.render(image, width=2**70), 422, "size_unsupported", None, 65536)
    refused(api.render(image, width=40_000), 413, "too_large", None, "max_pixels")
