"""What an image's `nodata`, `axes` and `opaque` do to its pictures, its stats and its mips."""

from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from blitd.model.images.requests import ImageShape
from blitd.plan.images.descriptors import plan_image
from tests.support.client import blit, mipmaps, ok, opened, query, refused, url_of

HEIGHTS = np.float32([[[-9999], [100], [150], [200]]])
WITH_A_GAP = [[[0, 0], [0, 255], [128, 255], [255, 255]]]


def shown(answer):
    return np.asarray(opened(answer)).astype(int)


def try_stats(api, image, **options):
    return api.get(f"{url_of(image)}/stats", params=query(options))


def stats(api, image, **options):
    return ok(try_stats(api, image, **options)).json()["channels"]


def test_nodata_is_the_default_of_every_picture_and_of_stats(api):
    image = api.image_of("r_float32", HEIGHTS, nodata=-9999)
    temp = {"format": "r_float32", "width": 4, "height": 1, "nodata": -9999}
    for answer in (
        api.render(image),
        api.get(f"/iiif/3/{api.link(image)}/full/max/0/default.png"),
        api.get(f"{url_of(api.surface(image))}/render.png"),
        api.run(blit(image, "$t"), temps={"t": temp}, result={"image": "$t", "as": "png"}),
    ):
        assert_array_equal(shown(answer), WITH_A_GAP)
    assert_array_equal(shown(api.render(image, nodata="none"))[..., 0], [[0, 252, 254, 255]])
    assert_array_equal(shown(api.render(image, nodata=200))[..., 1], [[255, 255, 255, 0]])
    for options, expected in [({}, (100, 1)), ({"nodata": "none"}, (-9999, 0))]:
        [channel] = stats(api, image, **options)
        assert (channel["min"], channel["nodata_count"]) == expected
    refused(api.render(image, nodata="some"), 422, "invalid_value", "nodata", "'none'")


def test_no_cache_outlives_a_change(api):
    image = api.image_of("r_float32", HEIGHTS)
    token = api.link(image)
    before = ok(api.render(image, token=token))
    assert stats(api, image)[0]["min"] == -9999
    ok(api.patch(url_of(image), json={"nodata": -9999}))
    after = api.get(before.url, headers={"If-None-Match": before.headers["etag"]})
    assert_array_equal(shown(after), WITH_A_GAP)
    assert after.headers["render-window"] == "100,200"
    assert stats(api, image)[0]["min"] == 100


def halved(values, nodata):
    blocks = np.ma.masked_equal(values, nodata).reshape(len(values) // 2, 2, -1, 2)
    return blocks.mean((1, 3)).filled(nodata)


@pytest.mark.parametrize("side", [8, 512])
def test_mipmaps_leave_nodata_out(api, rng, side):
    values = rng.integers(1000, 2000, (side, side))
    values[(rng.random(values.shape) < 0.3) | (np.indices(values.shape).max(0) < 4)] = 7
    image = api.image_of("r_unorm16", values.astype("u2")[..., None], levels=3, nodata=7)
    api.run(mipmaps(image))
    first, second = (api.array(image, level=level)[..., 0] for level in (1, 2))
    assert_allclose(first, halved(values, 7), rtol=0, atol=0.501)
    assert_allclose(second, halved(first, 7), rtol=0, atol=0.501)
    assert second[0, 0] == 7
    if side == 8:
        api.run(mipmaps(image, nodata="none"))
        means = values.reshape(4, 2, 4, 2).mean((1, 3))
        assert_allclose(api.array(image, level=1)[..., 0], means, rtol=0, atol=0.501)


def uses_mips(api, image, **options):
    smaller, first = (
        shown(api.render(image, width=7, **options, **it)) for it in ({}, {"level": 0})
    )
    return not np.array_equal(smaller, first)


def test_renders_use_only_the_mips_that_were_built_alike(api, rng):
    texels = rng.integers(0, 256, (64, 64, 4), np.uint8)
    image = api.image_of("rgba_unorm8", texels, levels="all", alpha="straight", nodata=0)
    api.run(mipmaps(image))
    assert uses_mips(api, image)
    for options in ({"nodata": "none"}, {"nodata": 1}, {"opaque": True}, {"channel": "r"}):
        assert not uses_mips(api, image, **options)

    ok(api.patch(url_of(image), json={"nodata": 1, "opaque": True}))
    assert not uses_mips(api, image)
    assert uses_mips(api, image, nodata=0, opaque=False)
    api.run(mipmaps(image, nodata="none"))
    assert uses_mips(api, image, nodata="none")
    assert not uses_mips(api, image)
    unweighted = texels.reshape(32, 2, 32, 2, 4).mean((1, 3))
    assert_allclose(api.array(image, level=1), unweighted, rtol=0, atol=0.501)


def test_the_mips_that_the_release_stored_keep_their_name():
    shape = ImageShape(
        format="srgba_unorm8", width=4, height=4, layers=2, levels="all", alpha="straight"
    )
    assert plan_image(shape, "").mip_chain == "86542466b91f6c0e"


@pytest.mark.parametrize(
    ("format", "twin", "dtype", "alpha"),
    [
        ("srgba_unorm8", "srgb_unorm8", "u1", "straight"),
        ("bgra_unorm8", "bgr_unorm8", "u1", "premultiplied"),
        ("rgba_unorm16", "rgb_unorm16", "u2", "data"),
        ("rgba_sint16", "rgb_sint16", "i2", "data"),
        ("ra_float32", "r_float32", "f4", "straight"),
    ],
)
def test_an_opaque_image_looks_as_it_would_without_its_last_channel(
    api, rng, format, twin, dtype, alpha
):
    texels = rng.integers(0, 256, (8, 8, len(format.split("_")[0].lstrip("s")))).astype(dtype)
    texels[:2, :2] = 3
    image = api.image_of(format, texels, alpha=alpha, opaque=True)
    without = api.image_of(twin, texels[..., :-1])
    for options in ({}, {"width": 3}, {"width": 4, "nodata": 3}, {"extension": "jpg"}):
        expected = shown(api.render(without, **options))
        assert_array_equal(shown(api.render(image, **options)), expected)


def test_a_render_has_the_last_word_on_opaque(api):
    texels = np.uint8([[[10, 20, 30, 0], [40, 50, 60, 70]]])
    plain, opaque = (api.image_of("rgba_unorm8", texels, opaque=it) for it in (False, True))
    assert_array_equal(shown(api.render(plain, opaque=True)), texels[..., :3])
    result = {"image": plain, "as": "png", "opaque": True}
    assert_array_equal(shown(api.run(result=result)), texels[..., :3])
    assert_array_equal(shown(api.render(opaque, opaque=False)), texels)
    assert_array_equal(shown(api.render(opaque, channel="a")), texels[..., 3])
    assert [stats(api, it, nodata=0)[3]["min"] for it in (plain, opaque)] == [0, 70]


@pytest.mark.parametrize("order", [*map("".join, permutations("tzc")), "cz"])
def test_each_band_has_its_own_window_and_stats(api, rng, order):
    sizes = [{"t": 2, "z": 4, "c": 3}[name] for name in order]
    bands = np.indices(sizes)[order.index("c")].ravel()
    values = (rng.integers(1, 900, (len(bands), 3, 5, 1)).T + 1000 * bands).T.astype("u2")
    axes = [{"name": name, "size": size} for name, size in zip(order, sizes, strict=True)]
    image = api.image_of("r_uint16", values, layers=len(bands), axes=axes)
    for layer in (0, 5, len(bands) - 1):
        band = values[bands == bands[layer]]
        window = np.percentile(band, [1, 99], method="nearest")
        for options in ({"slice": layer}, {"origin": [1, 1, layer]}):
            answer = ok(api.render(image, **options))
            assert answer.headers["render-window"] == "{},{}".format(*window)

    part = values[3:-2, 1:, 2:][bands[3:-2] == 1]
    [channel] = stats(api, image, c=1, origin=[2, 1, 3], extent=[3, 2, len(bands) - 5], bins=4)
    assert (channel["count"], channel["mean"]) == (part.size, pytest.approx(part.mean()))
    assert channel["histogram"] == np.histogram(part, 4)[0].tolist()
    assert stats(api, image)[0]["count"] == values.size


def test_stats_of_a_band_that_is_not_there(api):
    image = api.image("r_uint8", 2, 2, depth=2, levels=2, axes=[{"name": "c", "size": 2}])
    refused(try_stats(api, image, c=2), 422, "out_of_bounds", "c", "the last is 1")
    refused(try_stats(api, image, c=1, extent=[2, 2, 1]), 422, "invalid_value", "c", "no layer")
    refused(try_stats(api, image, c=0, level=1), 422, "invalid_value", "c", "level 1")
    refused(try_stats(api, api.image("r_uint8", 1), c=0), 422, "invalid_value", "c", "no c axis")
