"""The tile routes."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.client import from_npy, mipmaps, ok, opened, refused, url_of
from tests.support.tiles import get_tile, mosaic, rgba

BANDS = ["0:ff0000:0,60000", "@green:00ff00:auto:2", "2:2040ff"]
AXES = [{"name": "z", "size": 2}, {"name": "c", "size": 3, "labels": ["red", "green", "blue"]}]


@pytest.fixture
def stack(api, rng):
    pixels = rng.integers(0, 2**16, (6, 301, 523, 1), "u2")
    return api.image_of("r_unorm16", pixels, layers=6, axes=AXES), pixels[..., 0]


def describe(api, id, **options):
    return ok(api.get(f"{url_of(id)}/tiles.json", params=options)).json()


def assert_zooms_are_renders(api, id, size=256, **look):
    info = describe(api, id, size=size, **look)
    for zoom in range(info["maxzoom"] + 1):
        scale = 2 ** (info["maxzoom"] - zoom)
        width, height = (math.ceil(info[side] / scale) for side in ("width", "height"))
        whole = {"width": width, "height": height, "fit": "fill"}
        render = rgba(api.get(f"{url_of(id)}/render.png", params=whole | look))
        tiles = mosaic(api, id, zoom, width, height, size, **look)
        assert_allclose(tiles[:height, :width], render, rtol=0, atol=1, err_msg=f"zoom {zoom}")
        assert not tiles[height:, :, 3].any()
        assert not tiles[:, width:, 3].any()


@pytest.mark.parametrize(
    ("width", "height", "size"),
    [
        (1031, 517, 256),
        (1031, 517, 512),
        (512, 256, 256),
        (257, 1, 256),
        (3, 1025, 256),
        (1, 1, 256),
    ],
)
def test_tiles_put_together_are_one_render(api, rng, width, height, size):
    image = api.image_of("srgb_unorm8", rng.integers(0, 256, (height, width, 3), "u1"))
    assert_zooms_are_renders(api, image, size)


@pytest.mark.parametrize(
    "look",
    [
        {"z": 1, "c": 2},
        {"slice": 4, "colormap": "gray_r", "window": "9000,50000", "gamma": 1.5},
        {"band": BANDS, "z": 1},
        {"band": BANDS, "project": "max", "filter": "lanczos3"},
        {"expression": "(b0 - b1) / (b0 + b1 + 1)", "window": "-1,1"},
        {"axis": "y", "slice": 7, "filter": "max"},
        {"filter": "nearest", "exposure": -1},
    ],
    ids=lambda look: "-".join(look),
)
def test_every_look_is_seamless(api, stack, look):
    assert_zooms_are_renders(api, stack[0], **look)


def test_tiles_from_mips_are_seamless(api, rng):
    pixels = rng.integers(0, 256, (301, 2055, 3), "u1")
    image = api.image_of("srgb_unorm8", pixels, levels="all")
    before = rgba(get_tile(api, image, 0, 0, 0))
    api.run(mipmaps(image))
    assert (rgba(get_tile(api, image, 0, 0, 0)) != before).any()
    assert_zooms_are_renders(api, image)


def test_a_surface_has_the_tiles_of_its_level(api, rng):
    image = api.image("rgba_unorm8", 600, 40, levels=2)
    pixels = rng.integers(0, 256, (20, 300, 4), "u1")
    api.write(image, pixels.tobytes(), level=1)
    surface = api.surface(image, level=1)
    assert describe(api, surface)["maxzoom"] == 1
    assert_array_equal(mosaic(api, surface, 1, 300, 20)[:20, :300], pixels)


def test_a_composite_tile_agrees_with_numpy(api, stack):
    image, pixels = stack
    tile = rgba(get_tile(api, image, 2, 1, 0, z=1, band=["0:ff8000:0,60000", "2:0080ff:0,30000:2"]))
    first, second = pixels[3, :256, 256:512, None], pixels[5, :256, 256:512, None]
    expected = (first / 60000).clip(0, 1) * [255, 128, 0]
    expected += (second / 30000).clip(0, 1) ** 0.5 * [0, 128, 255]
    assert_allclose(tile[..., :3], expected.clip(0, 255), rtol=0, atol=0.51)


@pytest.mark.parametrize(("background", "padding"), [(None, 255), ("203040", (32, 48, 64))])
def test_a_jpeg_is_padded_with_the_background(api, background, padding):
    image = api.image_of("r_unorm8", np.full((32, 288, 1), 100, "u1"))
    options = {"background": background} if background else {}
    tile = np.asarray(opened(get_tile(api, image, 1, 1, 0, "jpg", **options)).convert("RGB"))
    assert tile.shape == (256, 256, 3)
    assert_allclose(tile[:30, :30], 100, atol=2)
    for outside in (tile[34:], tile[:, 34:]):
        assert_allclose(outside, np.broadcast_to(padding, outside.shape), atol=2)


@pytest.mark.parametrize("extension", ["webp", "avif"])
def test_the_other_pictures_are_padded_with_transparency(api, extension):
    image = api.image_of("r_unorm8", np.full((32, 64, 1), 100, "u1"))
    expected = np.zeros((256, 256))
    expected[:32, :64] = 255
    assert_allclose(rgba(get_tile(api, image, 0, 0, 0, extension))[..., 3], expected, atol=4)


def test_npy_has_the_resized_values(api, rng):
    pixels = rng.integers(0, 2**16, (100, 600, 2), "u2")
    image = api.image_of("rg_unorm16", pixels)
    halved = pixels.reshape(50, 2, 300, 2, 2).mean((1, 3))
    for zoom, x, expected in [(2, 2, pixels[:, 512:]), (1, 1, halved[:, 256:])]:
        tile = from_npy(get_tile(api, image, zoom, x, 0, "npy", filter="box"))
        padded = np.full((256, 256, 2), np.nan)
        padded[: len(expected), : expected.shape[1]] = expected
        assert tile.dtype == np.float32
        assert_allclose(tile, padded, rtol=1e-6)


@pytest.mark.parametrize(
    ("place", "field"),
    [
        ((2, 0, 0), "zoom"),
        ((-1, 0, 0), "zoom"),
        ((10**30, 0, 0), "zoom"),
        ((0, 1, 0), "x"),
        ((1, 2, 0), "x"),
        ((1, -1, 0), "x"),
        ((1, 0, 1), "y"),
    ],
)
def test_a_tile_outside_is_not_found(api, place, field):
    refused(get_tile(api, api.image("r_unorm8", 512, 256), *place), 404, "tile_not_found", field)


@pytest.mark.parametrize(
    ("tail", "field"),
    [
        ("/0/0/0.png?size=300", "size"),
        ("/0/0/0.png?width=5", "width"),
        ("/0/0/0.png?band=0:red", "band"),
        ("/0/0/0.png?slice=1", "slice"),
        ("/0/0.5/0.png", "x"),
        ("/{z}/0/0.png", "zoom"),
        ("/0/0/0.gifs", "extension"),
        ("/0/0/0.tif", None),
        (".json?format=tif", "format"),
        (".json?band=5:ff0000", "band"),
        (".json?expression=b0", "window"),
    ],
)
def test_a_wrong_request_names_its_field(api, tail, field):
    answer = api.get(f"{url_of(api.image('r_unorm8', 4, 4))}/tiles{tail}")
    assert (answer.status_code, answer.json().get("field")) == (422, field), answer.text


@pytest.mark.parametrize("size", [256, 512])
def test_the_last_zoom_is_the_first_that_has_every_pixel(api, size):
    for side in (1, 256, 257, 512, 513, 1024, 1025, 16384):
        info = describe(api, api.image("r_unorm8", 2, side), size=size)
        assert (info["width"], info["height"], info["size"]) == (2, side, size)
        assert info["maxzoom"] == max(0, math.ceil(math.log2(side / size)))


def test_the_template_passes_the_query_on(api, rng):
    axes = [{"name": "c", "size": 2, "labels": ["{x} & y=100% +é", "plain"]}]
    image = api.image_of(
        "r_unorm8", rng.integers(0, 256, (2, 9, 600, 1), "u1"), layers=2, axes=axes
    )
    info = describe(api, image)
    assert info["tiles"] == f"{api.base_url.join(url_of(image))}/tiles/{{z}}/{{x}}/{{y}}.png"
    assert (info["bands"], info["axes"], info["revision"]) == (2, axes, api.info(image)["revision"])

    look = {"band": ["@{x} & y=100%25 +é:ff0000", "1:00ff00"], "size": 512}
    template = describe(api, image, format="jpg", **look)["tiles"]
    expected = ok(get_tile(api, image, 1, 1, 0, "jpg", **look))
    assert ok(api.get(template.format(z=1, x=1, y=0))).content == expected.content


def test_a_link_opens_its_own_tiles_from_any_origin(shared, rng):
    owner, origin = shared.tenant(), {"Origin": "https://elsewhere.example"}
    image = owner.image_of("rg_unorm8", rng.integers(0, 256, (9, 300, 2), "u1"))
    token = owner.link(image, band=["0:ff0000", "1:00ffff"])
    expected = ok(get_tile(owner, image, 1, 1, 0, band=["0:ff0000", "1:00ffff"])).content
    other = owner.image("r_unorm8", 1, 1)
    del owner.headers["Authorization"]

    info = ok(owner.get(f"{url_of(image)}/tiles.json", params={"token": token}, headers=origin))
    tile = ok(owner.get(info.json()["tiles"].format(z=1, x=1, y=0), headers=origin))
    assert tile.content == expected
    for answer in (info, tile):
        assert answer.headers["access-control-allow-origin"] == "*"
    refused(get_tile(owner, image, 1, 1, 0), 401, "unauthenticated")
    refused(get_tile(owner, other, 0, 0, 0, token=token), 404, "handle_not_found")
    look = {"token": token, "expression": "b0", "window": "0,1"}
    refused(get_tile(owner, image, 0, 0, 0, **look), 403, "forbidden")
    refused(owner.get(f"{url_of(image)}/tiles.json", params=look), 403, "forbidden")


def test_head_gives_a_tiles_headers(api):
    url = f"{url_of(api.image('r_unorm8', 4, 4))}/tiles/0/0/0.png"
    head, get = ok(api.head(url)), ok(api.get(url))
    for name in ("etag", "content-type", "content-length"):
        assert head.headers[name] == get.headers[name]
