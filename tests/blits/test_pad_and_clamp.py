"""The options `pad` and `clamp` of `blit`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.reference.filters import resize
from tests.reference.formats import to_srgb
from tests.support.client import acquired, blit, frame, refused


def margin(api, src_format, dst_format, shape=None, **options):
    """What `contain` puts beside a black source, which is also what a rect has outside it."""
    src = api.image(src_format, 1, 1)
    padded = api.blitted(src, dst_format, 3, 1, shape, fit="contain", **options)
    outside = api.blitted(src, dst_format, 3, 1, shape, rects=[[-1, 0, 3, 1]], **options)
    assert_array_equal(outside, padded)
    assert_array_equal(padded[0, 0], padded[0, 2])
    return padded[0, 0]


def test_pad_is_normalised_with_the_picture(api):
    options = {
        "pad": "#727200",
        "swizzle": "bgra",
        "scale": [1, 2, 4],
        "bias": -1,
        "clamp": [-9, 0],
    }
    color = margin(api, "srgb_unorm8", "rgb_float32", **options)
    assert_allclose(color, [-1, 2 * 114 / 255 - 1, 0], rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("src", "dst", "options", "wanted"),
    [
        ("srgb_unorm8", "srgba_unorm8", {"pad": "#72c80140"}, [114, 200, 1, 64]),
        ("srgb_unorm8", "rgb_float32", {"pad": [0.5, 0, 1]}, [to_srgb(np.array(0.5)), 0, 1]),
        ("rgb_unorm8", "rgb_float32", {"pad": [0.5, -1, 2]}, [0.5, -1, 2]),
        ("luminance_unorm8", "rgb_unorm8", {"pad": [0.2]}, [51, 51, 51]),
        ("r_unorm8", "luminance_unorm8", {"pad": [0.2]}, [51]),
        ("rgb_unorm8", "luminance_unorm8", {"pad": [0, 1, 0]}, [182]),
        ("r_uint32", "r_uint32", {"pad": [2**32 - 2]}, [2**32 - 2]),
        ("r_sint16", "r_sint32", {"pad": [-100]}, [-100]),
        ("rgb_uint8", "rgb_float32", {"pad": "#720000", "scale": 0.5}, [57, 0, 0]),
        ("r_float32", "r_float16", {"pad": [np.nan]}, [np.nan]),
        ("rgb_unorm8", "rgb_unorm8", {"pad": "#ff0000", "background": "#00ff00"}, [255, 0, 0]),
        ("rgb_unorm8", "rgb_unorm8", {"pad": "#ff000033", "background": "#00ff00"}, [51, 204, 0]),
    ],
    ids=str,
)
def test_pad_is_a_colour_of_the_source(api, src, dst, options, wanted):
    assert_allclose(margin(api, src, dst, **options).astype(float), wanted, rtol=0, atol=1e-6)


def test_pad_takes_the_destinations_curve_and_alpha_mode(api):
    shape = {"transfer": "linear", "alpha": "premultiplied"}
    color = margin(api, "srgb_unorm8", "rgba_float32", shape, pad=[0.5, 0.25, 1, 0.5])
    assert_allclose(color, [0.25, 0.125, 0.5, 0.5], rtol=0, atol=1e-6)


@pytest.mark.parametrize("side", [2, 400])
def test_pad_is_blended_once_and_keeps_channels(api, side):
    src = api.image_of("rg_float32", np.full((side, side, 2), 10, np.float32))
    for how in {"fit": "contain"}, {"rects": [[-side, 0, 3 * side, side]]}:
        dst = api.image_of("rg_float32", np.ones((side, 3 * side, 2), np.float32))
        api.run(blit(src, dst, pad=[2, 2], blend="add", channels="g", **how))
        row = np.repeat([[1, 3], [1, 11], [1, 3]], side, 0)
        assert_array_equal(api.array(dst), [row] * side)


def test_pad_fills_a_video_frames_margins(api):
    surface = api.shared_surface("NV12", 6, 2)["id"]
    command = blit(api.image("rgb_unorm8", 2, 2), frame(surface), fit="contain", pad="#ffffff")
    api.run(*acquired(surface, command))
    assert list(api.read(surface)[:6]) == [235, 235, 16, 16, 235, 235]


def test_pad_needs_the_sources_channels(api):
    command = blit(api.image("rgb_unorm8", 1, 1), api.image("r_unorm8", 1, 1), pad=[1])
    refused(api.try_run(command), 422, "invalid_value", "pad", "rgb_unorm8")


@pytest.mark.parametrize("size", [(9, 7), (420, 330)], ids=str)
def test_clamp_follows_bias_and_leaves_alpha_alone(api, rng, size):
    colors = rng.random((14, 18, 4), np.float32)
    options = {"filter": "cubic", "scale": [2, 3, 4, 5], "bias": -1, "clamp": [-0.25, 1]}
    result = api.blitted(api.image_of("rgba_float32", colors), "rgba_float32", *size, **options)
    wanted = resize(colors, size[::-1], "cubic") * [2, 3, 4, 5] - [1, 1, 1, 0]
    wanted[..., :3] = wanted[..., :3].clip(-0.25, 1)
    assert_allclose(result, wanted, rtol=0, atol=1e-5)


@pytest.mark.parametrize("side", [4, 400])
def test_clamp_alone_changes_a_plain_copy(api, rng, side):
    codes = rng.integers(0, 256, (side, side, 3), np.uint8)
    result = api.blitted(
        api.image_of("rgb_unorm8", codes), "rgb_unorm8", side, side, clamp=[0.2, 0.6]
    )
    assert_array_equal(result, codes.clip(51, 153))


def test_clamp_keeps_integers_exact(api):
    labels = np.uint32([[[0], [2**24 + 1], [2**31 + 3], [2**32 - 1]]])
    result = api.blitted(api.image_of("r_uint32", labels), "r_uint32", 4, 1, clamp=[5, 2**32 - 3])
    assert_array_equal(result, labels.clip(5, 2**32 - 3))


def test_clamp_may_have_one_side_and_keeps_nan(api):
    src = api.image_of("r_float32", np.float32([[[-np.inf], [np.nan], [7], [np.inf]]]))
    result = api.blitted(src, "r_float32", 4, 1, clamp=[0, "Infinity"])
    assert_array_equal(result.ravel(), [0, np.nan, 7, np.inf])


@pytest.mark.parametrize("clamp", [[1, 0], [0], [0, 1, 2], [np.nan, 1], 1], ids=str)
def test_clamp_is_two_numbers_in_order(api, clamp):
    image = api.image("r_float32", 1, 1)
    refused(api.try_run(blit(image, image, clamp=clamp)), 422, "invalid_value", "clamp")
