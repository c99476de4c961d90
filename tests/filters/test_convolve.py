import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from tests.filters.boxes import (
    LARGE,
    SIZES,
    Boxes,
    command,
    drawn,
    image_of,
    random_texels,
    with_holes,
)
from tests.filters.expected import EDGES, SCIPY_MODES, convolved, factors
from tests.reference.formats import FORMATS, Format, on_color, to_linear, to_srgb
from tests.support.client import from_npy, side
from tests.support.nearest import assert_nearest

FLOATS = Format("r_float32")
LAPLACIAN = [[0, 1, 0], [1, -4, 1], [0, 1, 0]]
each_build = pytest.mark.parametrize("shape", SIZES.values(), ids=SIZES)


def weights(rng, *shape, signed=False):
    """Lopsided, so that a flip or a shift shows. Their magnitudes add up to 1."""
    drawn = rng.uniform(-1 if signed else 0, 1, shape)
    return (drawn / abs(drawn).sum()).tolist()


def check(boxes, colors, edge="clamp_to_edge", missing=None, nodata=None, error=2e-6, **form):
    made = boxes.run("convolve", edge=edge, nodata=nodata, **form)
    wanted = convolved(colors, factors(**form), edge, missing)
    assert_nearest(boxes.format, made, wanted, np.nan if nodata is None else nodata, error)


@each_build
@pytest.mark.parametrize("edge", EDGES)
def test_it_agrees_with_scipy_in_every_edge_mode(api, rng, edge, shape):
    texels = random_texels(rng, FLOATS, shape)
    boxes, values = Boxes(api, FLOATS, texels), FLOATS.codes(texels)[0, ..., 0]
    mode = SCIPY_MODES[edge]
    kernel, across, down = weights(rng, 3, 5, signed=True), weights(rng, 15), weights(rng, 11)
    for form, wanted in [
        ({"kernel": kernel}, ndimage.correlate(values, kernel, mode=mode)),
        (
            {"separable": [across, down]},
            ndimage.correlate(values, np.outer(down, across), mode=mode),
        ),
        ({"sigma": 1.3}, ndimage.gaussian_filter(values, 1.3, mode=mode, radius=6)),
        (
            {"sigma": [2.6, 3]},
            ndimage.gaussian_filter(values, (3, 2.6), mode=mode, radius=(12, 11)),
        ),
    ]:
        made = FLOATS.codes(boxes.run("convolve", edge=edge, **form))
        assert_allclose(made[0, ..., 0], wanted, rtol=0, atol=1e-6)


def test_it_correlates_as_opencv_does(api, rng):
    picture, kernel = rng.integers(0, 256, (40, 50, 3), np.uint8), weights(rng, 5, 7)
    src, dst = api.image_of("rgb_unorm8", picture), api.image("rgb_unorm8", 50, 40)
    api.run(command("convolve", src, dst, kernel=kernel, edge="mirrored_101"))
    wanted = cv2.filter2D(picture.astype(float), -1, np.array(kernel))
    assert_allclose(api.array(dst), wanted, rtol=0, atol=0.501)


def test_every_format_in_the_general_build(api, rng):
    for format in FORMATS:
        texels = random_texels(rng, format, (1, 5, 7))
        boxes = Boxes(api, format, texels, transfer="data" if not format.is_srgb else "srgb")
        colors, kernel = format.read(texels), weights(rng, 3, 3, signed=True)
        curves = (to_linear, to_srgb) if format.is_srgb else (np.array, np.array)
        wanted = convolved(on_color(curves[0], colors), factors(kernel), "repeat")
        made = boxes.run("convolve", kernel=kernel, edge="repeat")
        assert_nearest(format, made, on_color(curves[1], wanted))


@pytest.mark.parametrize(
    "name", drawn("convolve", "rgb_ufloat111110", "r_unorm8", "rgb_unorm16", "rgba_float16")
)
def test_formats_in_specialised_builds(api, rng, name):
    format = Format(name)
    texels = random_texels(rng, format, (1, 70, 1403))
    if format.is_srgb:
        format = Format(f"{format.channels}_unorm8")
    boxes = Boxes(api, format, texels, margin=16 if format.size % 3 else 3)
    check(boxes, format.read(texels), "mirrored_101", kernel=weights(rng, 5, 5, signed=True))
    check(boxes, format.read(texels), "zero", sigma=[1.75, 1.75])


@pytest.mark.parametrize("edge", EDGES)
def test_a_box_may_be_smaller_than_the_reach(api, rng, edge):
    for shape in (1, 1, 1), (1, 2, 3), (1, 30, 1), (1, 5, 40):
        texels = random_texels(rng, FLOATS, shape)
        boxes, colors = Boxes(api, FLOATS, texels), FLOATS.read(texels)
        check(boxes, colors, edge, kernel=weights(rng, 31, 31, signed=True))
        check(boxes, colors, edge, separable=[weights(rng, 1025), weights(rng, 1025)])
    # As layers, even such boxes are large work.
    texels = random_texels(rng, FLOATS, (200, 2, 3))
    boxes = Boxes(api, FLOATS, texels, layers=200)
    check(boxes, FLOATS.read(texels), edge, separable=[weights(rng, 15), weights(rng, 11)])


@pytest.mark.parametrize("shape", [(4, 5, 6), (20, 30, 70)], ids=SIZES)
def test_a_volume_is_filtered_in_depth_and_an_array_is_not(api, rng, shape):
    texels = random_texels(rng, FLOATS, shape)
    volume, colors = Boxes(api, FLOATS, texels), FLOATS.read(texels)
    for edge in EDGES:
        check(volume, colors, edge, separable=[weights(rng, n, signed=True) for n in (3, 5, 7)])
    check(volume, colors, separable=[[2], [0.25], weights(rng, 5)])
    check(volume, colors, kernel=weights(rng, 3, 5))
    array = Boxes(api, FLOATS, texels, layers=shape[0])
    for boxes, sigmas in (volume, [1.3] * 3), (array, [1.3] * 2):
        wanted = convolved(colors, factors(sigma=sigmas), "clamp_to_edge")
        assert_nearest(FLOATS, boxes.run("convolve", sigma=1.3), wanted)


@pytest.mark.parametrize("fields", [{}, {"layers": 4}, {"geometry": "1d_buffer"}])
def test_one_dimension(api, rng, fields):
    values = rng.random((fields.get("layers", 1), 100), np.float32)
    memory = {"memory": {"buffer": api.buffer_of(bytes(400))}} if "geometry" in fields else {}
    src = api.image("r_float32", 100, **fields | memory)
    api.write(src, values.tobytes())
    api.run(command("convolve", src, src, sigma=2))
    wanted = ndimage.gaussian_filter1d(values, 2, mode="nearest")
    assert_allclose(np.frombuffer(api.read(src), "f4"), wanted.ravel(), atol=1e-6)


def test_bands_meet_without_a_seam(api, rng):
    texels = random_texels(rng, FLOATS, (1, 2100, 2050))
    made = Boxes(api, FLOATS, texels).run("convolve", sigma=2.5, edge="repeat")
    wanted = ndimage.gaussian_filter(FLOATS.codes(texels), (0, 2.5, 2.5, 0), mode="wrap")
    assert abs(FLOATS.codes(made) - wanted).max() < 1e-6


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("rg_float32", (1, 20, 25)),
        ("r_sint16", (1, 20, 25)),
        ("r_float32", LARGE),
        ("rg_sint16", LARGE),
    ],
)
def test_missing_taps_are_made_up_for_unless_a_weight_is_negative(api, rng, name, shape):
    format = Format(name)
    texels = random_texels(rng, format, shape)
    missing, options = with_holes(rng, format, texels)
    boxes, colors = Boxes(api, format, texels), format.read(texels)
    halves = [np.multiply(weights(rng, n), 0.7).tolist() for n in (19, 21)]
    for edge in "zero", "mirrored_repeat":
        for form in [
            {"kernel": np.multiply(weights(rng, 3, 3), 0.5).tolist()},
            {"kernel": np.divide(LAPLACIAN, 8).tolist()},
            {"sigma": [1.3, 1.3]},
            {"separable": halves},
            {"separable": [weights(rng, 19, signed=True), [0.5, 0, -0.5]]},
        ]:
            check(boxes, colors, edge, missing, **options, **form)


@each_build
def test_a_zero_beyond_the_edge_is_not_nodata(api, shape):
    format = Format("rg_sint16")
    boxes = Boxes(api, format, format.pack(np.full((*shape, 2), 9)))
    made = format.codes(boxes.run("convolve", kernel=[[1] * 3] * 3, edge="zero", nodata=0))
    assert made[0, :2, :2, 0].tolist() == [[36, 54], [54, 81]]


@each_build
def test_an_infinity_reaches_only_the_texels_that_it_has_weight_in(api, shape):
    values = np.ones((*shape, 1))
    values[0, 6, 10] = np.inf
    boxes = Boxes(api, FLOATS, FLOATS.pack(values))
    made = FLOATS.codes(boxes.run("convolve", kernel=LAPLACIAN))
    assert_array_equal(made[0, ..., 0], ndimage.correlate(values[0, ..., 0], LAPLACIAN))
    made = FLOATS.codes(boxes.run("convolve", sigma=1.3))
    assert (np.isposinf(made).sum(), np.isnan(made).sum()) == (13 * 13, 0)


@each_build
def test_light_is_linear_and_straight_alpha_weighs_it_or_stays(api, rng, shape):
    format = Format("srgba_unorm8")
    texels = random_texels(rng, format, shape)
    texels[:, :6, :8, 3] = 0
    boxes, light = (
        Boxes(api, format, texels, alpha="straight"),
        on_color(to_linear, format.read(texels)),
    )
    for form in [
        {"kernel": weights(rng, 3, 3)},
        {"kernel": np.multiply(weights(rng, 3, 3), 1.5).tolist()},
        {"kernel": [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]},
        {"separable": [weights(rng, 19), [-0.5, 2, -0.5]]},
        {"sigma": [2.5, 1]},
    ]:
        wanted = convolved(light, factors(**form), "zero", straight=True)
        made = boxes.run("convolve", edge="zero", **form)
        assert_nearest(format, made, on_color(to_srgb, wanted), error=2e-5)


def test_a_curve_leaves_an_intensitys_alpha_alone(api, rng):
    format, target = Format("intensity_unorm8"), Format("rgba_float32")
    texels = random_texels(rng, format, (1, 20, 30))
    boxes = Boxes(api, format, texels, transfer="srgb")
    made = boxes.run("convolve", target, {"transfer": "linear"}, sigma=3)
    light = on_color(to_linear, format.read(texels))
    assert_nearest(target, made, convolved(light, factors(sigma=[3, 3]), "clamp_to_edge"))


@each_build
def test_formats_scale_and_bias_are_as_in_a_blit(api, rng, shape):
    format, target = Format("bgr_uint8"), Format("rgba_float16")
    texels, sobel = random_texels(rng, format, shape), [[-1, 0, 1], [1, 2, 1]]
    made = Boxes(api, format, texels).run(
        "convolve", target, separable=sobel, scale=[1, 2, 3], bias=0.5
    )
    wanted = convolved(format.read(texels), factors(separable=sobel), "clamp_to_edge")
    assert_nearest(target, made, wanted * [1, 2, 3, 0] + [0.5, 0.5, 0.5, 1])


def test_a_missing_result_is_the_exact_nodata(api):
    format, marker = Format("r_sint32"), -(2**31) + 1
    boxes = Boxes(api, format, format.pack(np.full((1, 3, 3, 1), marker)))
    assert_array_equal(format.codes(boxes.run("convolve", sigma=1, nodata=marker)), marker)


@pytest.mark.parametrize("sigma", [1.3, 3])
def test_a_source_that_overlaps_is_read_first(api, rng, sigma):
    texels = random_texels(rng, FLOATS, LARGE)
    image, extent = image_of(api, FLOATS, texels), [1000, 140]
    dst = side(image, origin=[5, 3], extent=extent)
    api.run(command("convolve", side(image, extent=extent), dst, sigma=sigma))
    wanted = FLOATS.codes(texels)
    kernels = factors(sigma=[sigma] * 2)
    wanted[:, 3:143, 5:1005] = convolved(wanted[:, :140, :1000], kernels, "clamp_to_edge")
    assert_allclose(FLOATS.codes(FLOATS.texels(api.read(image), *LARGE)), wanted, atol=1e-6)


def test_a_source_may_be_a_texture(api, rng):
    values = rng.random((9, 8, 1), np.float32)
    image, temps = (
        api.image_of("r_float32", values),
        {"out": {"format": "r_float32", "width": 8, "height": 9}},
    )
    for texture in api.texture(image), {"image": image}:
        shift = command("convolve", {"image": texture}, "$out", kernel=[[0, 0, 1]], edge="repeat")
        made = from_npy(api.run(shift, temps=temps, result={"image": "$out", "as": "npy"}))
        assert_array_equal(made.reshape(values.shape), np.roll(values, -1, 1))
