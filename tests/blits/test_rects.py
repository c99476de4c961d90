"""`rects` in a blit, against the reference, Pillow and plain blits."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.blits.test_filters import PILLOW
from tests.reference.filters import FILTERS, premultiplied, unpremultiplied
from tests.reference.formats import on_color, to_linear, to_srgb
from tests.reference.rects import blitted, cut
from tests.support.client import acquired, blit, frame, refused, side

FITS = ["fill", "contain", "cover", "none"]
PAD = [-1, 2, 3, 0.5]
AWKWARD = [
    [3, 2, 17, 11],
    [4.25, 1.5, 9.75, 20.125, 2],
    [-6.5, -3, 21, 14.25, 1],
    [20, 12, 30, 25],
    [-20, -10, 70, 51, 2],
    [-40, 5, 12, 8],
    [33, 40, 5, 9, 1],
    [7.375, 8.5, 0.25, 0.125],
    [0, 0, 31, 23, 1],
    [5, 6, 13, 10],
]


def layers_of(api, format, texels, **fields):
    return api.image_of(format, texels, layers=len(texels), **fields)


def random_rects(rng, count, width, height, least, most):
    """In eighths of a texel. Some reach outside."""
    sizes = rng.integers(8 * least, 8 * most, (count, 2))
    origins = rng.integers(-sizes // 2, 8 * np.array([width, height]) - sizes // 2)
    return (np.c_[origins, sizes] / 8).tolist()


@pytest.fixture
def check(api, rng):
    """Blits from a box with NaN around it, into a box of noise, and compares every texel."""

    def check(rects, size=(13, 10), source=(3, 23, 31), **options):
        colors = rng.random((*source, 4), np.float32)
        around = np.pad(colors, [(1, 1), (2, 2), (3, 3), (0, 0)], constant_values=np.nan)
        wanted = rng.random((len(rects) + 2, size[1] + 2, size[0] + 3, 4), np.float32)
        dst = layers_of(api, "rgba_float32", wanted)
        src = side(layers_of(api, "rgba_float32", around), origin=[3, 2, 1], extent=source[::-1])
        api.run(blit(src, side(dst, origin=[2, 1, 1], extent=size), rects=rects, **options))
        box = np.s_[1:, 1:-1, 2:-1]
        wanted[box] = blitted(colors, rects, wanted[box], **options)
        assert_allclose(api.array(dst), wanted, rtol=0, atol=1e-5, err_msg=str(options))

    return check


@pytest.mark.parametrize("pad", [None, PAD], ids=["edge", "pad"])
@pytest.mark.parametrize("filter", FILTERS)
def test_every_filter(check, filter, pad):
    check(AWKWARD, (7, 5), filter=filter, pad=pad)
    check(AWKWARD[:3], (33, 29), filter=filter, pad=pad)


@pytest.mark.parametrize("pad", [None, PAD], ids=["edge", "pad"])
@pytest.mark.parametrize("fit", FITS)
def test_every_flip_and_turn(check, fit, pad):
    for flip, rotate in itertools.product([{}, {"flip": "x"}, {"flip": "y"}], range(0, 360, 90)):
        check(AWKWARD, filter="linear", fit=fit, pad=pad, rotate=rotate, **flip)


@pytest.mark.parametrize("filter", FILTERS)
def test_large_work(check, rng, filter):
    rects = [*random_rects(rng, 20, 300, 170, 10, 250), [-900, 30, 40, 40], [10, 400, 9, 9]]
    check(rects, (90, 77), (1, 170, 300), filter=filter)
    check(rects, (90, 77), (1, 170, 300), filter=filter, fit="contain", pad=PAD, rotate=270)


@pytest.mark.parametrize("filter", ["box", "lanczos3", "max"])
@pytest.mark.parametrize("size", [(1, 1), (2, 9), (9, 2)], ids=str)
def test_great_reductions(check, rng, filter, size):
    rects = [
        *random_rects(rng, 9, 500, 400, 200, 600),
        [-1e6, -3e6, 2e6 + 99, 6e6 + 99],
        [9, 9, 2, 2],
    ]
    check(rects, size, (1, 400, 500), filter=filter, flip="x")


def test_more_rects_than_one_launch_takes(check, rng):
    check(random_rects(rng, 1100, 31, 23, 1, 12), (3, 2), filter="nearest", fit="contain", pad=PAD)


@pytest.mark.parametrize("filter", ["triangle", "cubic", "lanczos3"])
def test_agrees_with_pillows_box(api, rng, filter):
    values = rng.random((40, 50, 1), np.float32)
    rects = [[0, 0, 50, 40], [3.5, 2.25, 30, 33.5], [41, 30, 9, 10]]
    src = api.image_of("r_float32", values)
    result = api.blitted(src, "r_float32", 16, 12, {"layers": 3}, rects=rects, filter=filter)
    picture = Image.fromarray(values[..., 0])
    wanted = [
        picture.resize((16, 12), PILLOW[filter], (x, y, x + w, y + h)) for x, y, w, h in rects
    ]
    assert_allclose(result[..., 0], wanted, rtol=0, atol=1e-5)


@pytest.mark.parametrize("fit", FITS)
def test_whole_numbers_give_what_a_box_gives(api, rng, fit):
    src = api.image_of("r_uint32", rng.integers(0, 2**32, (50, 60, 1), np.uint32))
    rects = [[3, 4, 14, 21], [0, 7, 42, 6], [9, 9, 28, 35], [50, 1, 1, 49]]
    for turn in {}, {"rotate": 90}, {"rotate": 180, "flip": "y"}:
        options = {"fit": fit, "background": [2**32 - 2], **turn}
        result = api.blitted(src, "r_uint32", 21, 15, {"layers": 4}, rects=rects, **options)
        boxes = [side(src, origin=it[:2], extent=it[2:]) for it in rects]
        assert_array_equal(result, [api.blitted(it, "r_uint32", 21, 15, **options) for it in boxes])


def test_rects_that_are_not_scaled_keep_every_bit(api, rng):
    codes = rng.integers(0, 256, (9, 9, 4), np.uint8)
    codes[::2, :, 3] = 0
    src, rects = (
        api.image_of("srgba_unorm8", codes, alpha="straight"),
        [[1, 2, 4, 5], [-2, 6, 4, 5]],
    )
    result = api.blitted(src, "srgba_unorm8", 4, 5, {"layers": 2}, rects=rects, filter="lanczos3")
    extended = np.pad(codes, [(0, 2), (2, 0), (0, 0)], "edge")
    assert_array_equal(result, [codes[2:7, 1:5], extended[6:, :4]])


def test_colour_is_filtered_in_linear_light_and_by_alpha(api, rng):
    codes = rng.integers(64, 256, (120, 160, 4), np.uint8)
    rects = random_rects(rng, 6, 160, 120, 30, 150)
    src = api.image_of("srgba_unorm8", codes, alpha="straight")
    result = api.blitted(src, "srgba_unorm8", 48, 40, {"layers": 6}, rects=rects)
    light = premultiplied(on_color(to_linear, codes / 255))
    wanted = np.array([cut(light, it, (48, 40), "triangle") for it in rects])
    assert_allclose(result, 255 * on_color(to_srgb, unpremultiplied(wanted)), rtol=0, atol=0.52)


@pytest.mark.parametrize("filter", ["linear", "triangle"])
def test_a_detectors_crops_become_a_tensor(api, rng, filter):
    codes = rng.integers(0, 256, (270, 480, 3), np.uint8)
    rects = random_rects(rng, 24, 480, 270, 8, 200)
    options = {"rects": rects, "filter": filter, "swizzle": "bgra", "scale": 2, "bias": -1}
    src = api.image_of("srgb_unorm8", codes)
    result = api.blitted(src, "rgb_float32", 56, 56, {"layers": 24}, **options)
    wanted = [cut(codes[..., ::-1] / 255, it, (56, 56), filter) * 2 - 1 for it in rects]
    assert_allclose(result, wanted, rtol=0, atol=1e-5)


def test_missing_texels_are_left_out(api):
    src = api.image_of("r_uint8", np.uint8([[[7], [10], [30], [7], [7]]]))
    options = {"rects": [[0, 0, 3, 1], [3, 0, 2, 1]], "filter": "box", "nodata": 7}
    assert api.blitted(src, "r_uint8", 1, 1, {"layers": 2}, **options).ravel().tolist() == [20, 7]


def test_the_source_is_read_first(api):
    image = layers_of(api, "r_uint8", np.uint8([1, 2, 3, 4]).reshape(2, 1, 2, 1))
    api.run(blit(image, image, rects=[[0, 0, 2, 1, 1], [1, 0, 2, 1, 0]]))
    assert list(api.read(image)) == [3, 4, 2, 2]


def test_an_empty_list_does_nothing(api):
    src, dst = (api.image_of("r_uint8", np.full((2, 2, 1), it, np.uint8)) for it in (1, 2))
    api.run(blit(src, dst, rects=[], fit="contain", pad=[3]))
    assert list(api.read(dst)) == [2] * 4


def test_rects_of_a_video_frame_and_into_one(api, rng):
    data = rng.integers(64, 192, 16 * 12 * 3 // 2, np.uint8).tobytes()
    src, dst, boxed = (api.shared_surface("NV12", 16, 12, data)["id"] for _ in range(3))
    api.run({"op": "acquire", **frame(src)})
    rgb = api.blitted(frame(src), "rgb_unorm8", 16, 12)
    result = api.blitted(frame(src), "rgb_unorm8", 16, 12, rects=[[2, 0, 16, 12]], pad="#000000")
    assert_array_equal(result, np.pad(rgb[:, 2:], [(0, 0), (0, 2), (0, 0)]))

    picture, options = api.image_of("rgb_unorm8", rgb), {"fit": "contain", "filter": "nearest"}
    api.run(*acquired(dst, blit(picture, frame(dst), rects=[])))
    assert api.read(dst) == data
    api.run(*acquired(dst, blit(picture, frame(dst), rects=[[4, 0, 4, 6]], **options)))
    box = side(picture, origin=[4, 0], extent=[4, 6])
    api.run(*acquired(boxed, blit(box, frame(boxed), **options)))
    assert data != api.read(dst) == api.read(boxed)


@pytest.mark.parametrize(
    ("rects", "code", "field"),
    [
        ([[0, 0, 1]], "invalid_value", "rects.0"),
        ([[0, 0, 1, 1, 0, 0]], "invalid_value", "rects.0"),
        ([[0, 0, 1, 1], [0, 0, 0, 1]], "invalid_value", "rects.1"),
        ([[0, 0, 1, -2]], "invalid_value", "rects.0"),
        ([[0, np.nan, 1, 1]], "invalid_value", "rects.0.1"),
        ([[0, 0, 1e30, 1]], "invalid_value", "rects.0.2"),
        ([[True, 0, 1, 1]], "invalid_value", "rects.0.0"),
        ([[0, 0, 1, 1, 0.5]], "invalid_value", "rects.0.4"),
        ([[0, 0, 1, 1], [0, 0, 1, 1, 2]], "out_of_bounds", "rects.1.4"),
        ([[0, 0, 1, 1, -1]], "out_of_bounds", "rects.0.4"),
        ([[0, 0, 1, 1]] * 3, "invalid_value", "rects"),
    ],
)
def test_a_wrong_rect_is_named(api, rects, code, field):
    src, dst = (api.image("r_uint8", 4, 4, layers=2) for _ in range(2))
    assert refused(api.try_run(blit(src, dst, rects=rects)), 422, code, field)["command"] == 0


def test_the_least_and_the_farthest_rects_read_the_source(api):
    src = api.image_of("r_float32", np.float32([[[1], [2]], [[3], [4]]]))
    far = 2**24
    rects = [[0.5, 1.5, 5e-324, 5e-324], [far, -far, far, 1e-300], [-far, far, 1e-9, far]]
    for filter, fit in itertools.product(FILTERS, ["fill", "contain", "cover"]):
        options = {"rects": rects, "filter": filter, "fit": fit}
        result = api.blitted(src, "r_float32", 1, 1, {"layers": 3}, **options)
        assert_allclose(result.ravel(), [3, 2, 3], atol=1e-5, err_msg=str(options))
