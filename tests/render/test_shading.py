"""Windows, channels, colour maps and exposure, against NumPy and cmap."""

import cmap
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.reference.filters import premultiplied, resize, unpremultiplied
from tests.reference.formats import FORMATS, Format, to_linear, to_srgb
from tests.reference.looks import percentiles
from tests.support.client import as_npy, fill, ok, opened, refused
from tests.support.looks import close, shown, window_of


@pytest.mark.parametrize("format", FORMATS, ids=str)
def test_every_format_by_default_and_halved_through_a_window(api, rng, format):
    codes = format.codes(format.random(rng, 12, 20))
    if format.number == "float":
        codes = format.codes(format.pack(rng.uniform(0, 1, codes.shape)))
    if format.number == "snorm":
        codes = np.maximum(codes, -format.greatest)
    image = api.image_of(format.name, format.pack(codes), transfer=None, alpha="data")
    white = 1 if format.number == "float" else format.greatest
    names = "r" if format.channels == "a" else format.channels
    colors = [index for index, name in enumerate(names) if name != "a"]

    def picture(values, low, high):
        places = dict(zip(names, np.moveaxis((values - low) / (high - low), -1, 0), strict=True))
        red, alpha = places["r"], (values / white)[..., names.find("a")]
        absent = 0 * red if "g" in names else red
        alpha = alpha if "a" in names else 1 + 0 * red
        return np.stack([red, places.get("g", absent), places.get("b", absent), alpha], -1)

    is_deep = format.bits[0] > 8
    ends = percentiles(codes[..., colors]) if is_deep else (0, white)
    close(shown(api, image), picture(codes, *ends))

    halved = resize(codes, (6, 10), "box")
    if format.is_srgb:
        halved[..., :3] = 255 * to_srgb(resize(to_linear(codes[..., :3] / 255), (6, 10), "box"))
    ends = np.quantile(codes, [0.2, 0.9]).tolist()
    close(shown(api, image, width=10, filter="box", window=ends), picture(halved, *ends))

    last = codes[..., -1]
    alone = shown(api, image, channel=len(names) - 1, window=ends)
    close(alone, np.dstack([(last - ends[0]) / (ends[1] - ends[0])] * 3 + [1 + 0 * last]))


@pytest.mark.parametrize(
    ("format", "dtype", "middle", "outliers"),
    [
        ("r_float32", "f4", 0, [3e38, -3e38, np.inf, -np.inf, np.nan]),
        ("r_float16", "f2", -40, [6e4, np.nan]),
        ("r_uint32", "u4", 4e9, [0, 2**32 - 1]),
        ("r_sint32", "i4", -2e9, [2**31 - 1]),
        ("r_unorm16", "u2", 2000, [0, 65535]),
    ],
)
def test_auto_is_exact_beside_far_outliers(api, rng, format, dtype, middle, outliers):
    values = rng.normal(middle, 30, (200, 300, 1)).astype(dtype)
    values[-1, : len(outliers), 0] = outliers
    image, (low, high) = api.image_of(format, values), percentiles(values)
    assert window_of(api.render(image, extent=[3, 3], width=2)) == (low, high)
    whole = shown(api, image)
    close(whole[:-1, :, :1], (values[:-1].astype(float) - low) / (high - low))
    assert_array_equal(shown(api, image, origin=[7, 9], extent=[5, 4]), whole[9:13, 7:12])


def test_auto_of_sparse_flat_and_missing_values(api):
    values = np.zeros((30, 30, 1), "f4")
    assert window_of(api.render(api.image_of("r_float32", values))) == (0, 1)
    assert window_of(api.render(api.image_of("r_float32", values + np.nan))) == (0, 1)
    values[3, 3] = 700
    assert window_of(api.render(api.image_of("r_float32", values))) == (0, 700)
    values[10:] = -9999
    assert window_of(api.render(api.image_of("r_float32", values), nodata=-9999)) == (0, 700)


def test_auto_follows_writes_and_channels(api):
    image = api.image_of("rg_uint16", np.array([[[10, 500], [20, 900]]], "u2"))
    assert window_of(api.render(image)) == (10, 900)
    assert window_of(api.render(image, channel="G")) == (500, 900)
    api.run(fill({"image": image, "extent": [1]}, [5, 5]))
    assert window_of(api.render(image)) == (5, 900)


def test_a_file_and_a_result_get_the_same_window(api, rng):
    values = rng.normal(50, 9, (40, 50, 1)).astype("f4")
    image = api.image_of("r_float32", values)
    for options in ({}, {"colormap": "magma", "width": 20, "exposure": 0.5}):
        posted = api.post("/v1/render.png", params=options, content=as_npy(values))
        assert_array_equal(opened(posted), opened(api.render(image, **options)))
    result = api.run(fill(image, [50], channels="g"), result={"image": image, "as": "png"})
    assert_array_equal(opened(result), opened(api.render(image)))


@pytest.mark.parametrize("name", ["viridis", "RdBu_r", "tab10", "crameri:batlow", "turbo"])
def test_colormaps_agree_with_cmap(api, name):
    values = np.arange(-20, 1300, dtype="i2").reshape(1, -1, 1)
    picture = shown(api, api.image_of("r_sint16", values), window=[0, 1280], colormap=name)
    close(picture, cmap.Colormap(name)(np.clip(values[..., 0] / 1280, 0, 1)))
    colors = ok(api.get(f"/v1/colormaps/{name}")).json()["colors"]
    assert colors[0] == "#{:02x}{:02x}{:02x}".format(*picture[0, 0])


def test_values_are_averaged_before_they_are_coloured(api):
    image = api.image_of("r_float32", np.array([[[0], [10], [np.nan], [4], [-1], [np.nan]]], "f4"))
    options = {"window": [0, 10], "colormap": "jet", "nodata": -1, "width": 3, "filter": "box"}
    picture = shown(api, image, **options)[0]
    close(picture[:2], cmap.Colormap("jet")([0.5, 0.4]))
    assert picture[2, 3] == 0
    assert tuple(shown(api, image, background="102030", **options)[0, 2]) == (16, 32, 48, 255)


def test_the_listed_colormaps_have_names_that_work(api):
    items = ok(api.get("/v1/colormaps")).json()["items"]
    assert {"name": "viridis", "category": "sequential"} in items
    assert len({item["name"] for item in items}) == len(items) > 500
    for item in items[::10]:
        assert ok(api.get(f"/v1/colormaps/{item['name']}")).json()["category"] == item["category"]


def test_exposure_is_in_linear_light(api, rng):
    codes = rng.integers(0, 256, (4, 4, 3), "u1")
    light = to_linear(codes / 255)
    for image, expected in [
        (api.image_of("srgb_unorm8", codes), to_srgb(light / 4)),
        (
            api.image_of("rgb_float32", 9 * light.astype("f4"), transfer="linear"),
            to_srgb(9 * light / 4),
        ),
        (api.image_of("rgb_unorm8", codes), codes / 255 / 4),
    ]:
        close(shown(api, image, exposure=-2)[..., :3], expected)


@pytest.mark.parametrize("alpha", ["straight", "premultiplied"])
def test_alpha_weighs_colour_and_is_not_windowed(api, rng, alpha):
    colors = rng.uniform(0.1, 1, (8, 8, 4)).astype("f4")
    stored = premultiplied(colors) if alpha == "premultiplied" else colors
    image = api.image_of("rgba_float32", stored, transfer="linear", alpha=alpha)
    for side in (8, 3):
        expected = unpremultiplied(resize(premultiplied(colors), (side, side), "triangle"))
        expected[..., :3] = to_srgb(expected[..., :3] / 2)
        close(shown(api, image, window=[0, 2], width=side), expected)


def test_a_stencil_and_an_inverted_window(api):
    image = api.image("depth_stencil_float32", 2, 2)
    api.run(fill(image, [0.25, 9]))
    assert shown(api, image, channel="stencil", width=1, filter="box")[0, 0, 0] == 9
    assert shown(api, image, window=[1, 0])[0, 0, 0] == 191


@pytest.mark.parametrize("name", ["r_sint16", "r_float32", "bgr_unorm16"])
def test_a_picture_large_enough_for_a_build_of_its_own(api, rng, name):
    format = Format(name)
    values = rng.integers(0, 1400, (331, 403, len(format.channels)))
    values[100:120, 50:300] = 7
    image = api.image_of(name, format.pack(values))
    colors = np.broadcast_to(values[..., ::-1], (331, 403, 3))
    is_present = (values != 7).any(-1)

    picture = shown(api, image, window=[100, 1300], nodata=7)
    assert_array_equal(picture[..., 3], 255 * is_present)
    close(picture[is_present][:, :3], (colors[is_present] - 100) / 1200)
    mapped = shown(api, image, window=[0, 1280], channel=0, colormap="viridis")
    close(mapped, cmap.Colormap("viridis")(np.clip(values[..., 0] / 1280, 0, 1)))


def test_a_picture_of_several_bands(api, rng):
    values = rng.integers(0, 2**16, (700, 900, 1), "u2")
    picture = opened(api.render(api.image_of("r_unorm16", values), width=1800, window="0,65535"))
    close(np.asarray(picture), resize(values[..., 0] / 65535, (1400, 1800), "triangle"))


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"window": "1,1"}, "differ"),
        ({"window": "5"}, "lo,hi"),
        ({"window": "0,NaN"}, "finite"),
        ({"window": "0,1e39"}, "less than"),
        ({"window": "1,2,3"}, "2 items"),
        ({"channel": "b"}, "r, g"),
        ({"channel": 2}, "r, g"),
        ({"colormap": "nothing"}, "/v1/colormaps"),
        ({"exposure": 99}, 32),
        ({"axis": "w"}, "'z'"),
    ],
    ids=str,
)
def test_refusals(api, options, word):
    response = api.render(api.image("rg_unorm8", 2, 2), **options)
    refused(response, 422, "invalid_value", *options, word)


@pytest.mark.parametrize(
    ("format", "type", "gap"),
    [("r_float32", "f4", np.nan), ("r_sint16", "i2", -9999), ("rgba_float32", "f4", -9999)],
)
def test_a_resized_gap_has_no_colour(api, format, type, gap):
    """Whoever drops the alpha must not see a value from the middle of the window there."""
    values = np.ones((2, 4, format.index("_")), type)
    values[:, :3] = gap
    image = api.image_of(format, values, nodata=-9999)
    picture = opened(api.render(image, window=[-1, 1], width=2, filter="box")).convert("RGBA")
    assert np.asarray(picture).tolist() == [[[0, 0, 0, 0], [255, 255, 255, 255]]]
