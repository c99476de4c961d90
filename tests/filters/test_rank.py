import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from tests.filters.boxes import (
    LARGE,
    SIZES,
    SMALL,
    Boxes,
    assert_codes,
    drawn,
    random_texels,
    with_holes,
)
from tests.filters.expected import EDGES, SCIPY_MODES, ranked
from tests.reference.formats import FORMATS, Format, on_color, to_linear
from tests.support.nearest import assert_nearest

LABELS = Format("r_uint32")
SCIPY = {
    "min": ndimage.minimum_filter,
    "max": ndimage.maximum_filter,
    "median": ndimage.median_filter,
}


def check(boxes, codes, mode, size, edge="clamp_to_edge", **options):
    made = boxes.run("rank", mode=mode, size=size, edge=edge, **options)
    assert_codes(boxes.format, made, ranked(codes, mode, size, edge))


@pytest.mark.parametrize("shape", SIZES.values(), ids=SIZES)
@pytest.mark.parametrize(
    ("mode", "size"), [("min", 5), ("max", (3, 21)), ("median", 3), ("median", (5, 3))]
)
def test_labels_of_32_bits_agree_with_scipy_in_every_edge_mode(api, rng, mode, size, shape):
    # Neighbours in float32 are 256 apart up here.
    labels = rng.integers(2**32 - 200, 2**32, (*shape, 1))
    boxes = Boxes(api, LABELS, LABELS.pack(labels))
    for edge in EDGES:
        made = LABELS.codes(boxes.run("rank", mode=mode, size=size, edge=edge))
        wanted = SCIPY[mode](labels[0, ..., 0], np.flip(size), mode=SCIPY_MODES[edge])
        assert_array_equal(made[0, ..., 0], wanted)


def test_every_format_in_the_general_build(api, rng):
    for index, format in enumerate(FORMATS):
        texels = random_texels(rng, format, (1, 5, 7))
        boxes = Boxes(api, format, texels)
        check(boxes, format.codes(texels), list(SCIPY)[index % 3], [3, 3], "zero")


@pytest.mark.parametrize("name", drawn("rank", "r_unorm8", "rgb_sint16", "rgba_float16"))
def test_formats_in_specialised_builds(api, rng, name):
    format = Format(name)
    texels = random_texels(rng, format, (1, 70, 4203 // len(format.channels)))
    boxes = Boxes(api, format, texels, margin=16 if format.size % 3 else 3)
    check(boxes, format.codes(texels), "max", [5, 5], "zero")
    check(boxes, format.codes(texels), "median", [3, 3], "repeat")


@pytest.mark.parametrize("size", [[7, 7], [1, 3], [1, 1]])
def test_other_medians(api, rng, size):
    format = Format("r_snorm8")
    texels = random_texels(rng, format, LARGE)
    check(Boxes(api, format, texels), format.codes(texels), "median", size)


@pytest.mark.parametrize("edge", EDGES)
def test_a_box_may_be_smaller_than_the_reach(api, rng, edge):
    for shape in (1, 1, 1), (1, 2, 3), (1, 3, 300):
        texels = random_texels(rng, LABELS, shape)
        boxes = Boxes(api, LABELS, texels)
        check(boxes, LABELS.codes(texels), "max", [255, 255], edge)
        check(boxes, LABELS.codes(texels), "median", [7, 7], edge)


@pytest.mark.parametrize("shape", [(4, 5, 6), (20, 40, 70)], ids=SIZES)
def test_a_volume_is_filtered_in_depth_and_an_array_is_not(api, rng, shape):
    texels = random_texels(rng, LABELS, shape)
    volume, codes = Boxes(api, LABELS, texels), LABELS.codes(texels)
    for edge in EDGES:
        check(volume, codes, "max", [3, 5, 7], edge)
        check(volume, codes, "median", [3, 5, 3], edge)
    check(volume, codes, "median", [3, 1, 3])
    array = Boxes(api, LABELS, texels, layers=shape[0])
    for boxes, size in (volume, [3, 3, 3]), (array, [3, 3]):
        made = boxes.run("rank", mode="median", size=3)
        assert_codes(LABELS, made, ranked(codes, "median", size, "clamp_to_edge"))


@pytest.mark.parametrize(
    ("name", "shape"),
    [("rg_float16", SMALL), ("r_sint32", SMALL), ("r_float32", LARGE), ("rg_uint8", LARGE)],
)
def test_missing_texels_are_left_out(api, rng, name, shape):
    format = Format(name)
    texels = random_texels(rng, format, shape)
    missing, options = with_holes(rng, format, texels)
    boxes, codes = (
        Boxes(api, format, texels),
        np.where(missing[..., None], np.nan, format.codes(texels)),
    )
    for edge in "zero", "mirrored_101":
        for mode, size in ("min", [3, 19]), ("max", [5, 5]), ("median", [3, 3]):
            check(boxes, codes, mode, size, edge, **options)


def test_infinities_are_values(api):
    format, values = Format("r_float32"), [np.nan, -np.inf, np.nan, np.nan, np.nan, np.inf, 1]
    codes = np.reshape(values, (1, 1, -1, 1))
    for mode in SCIPY:
        check(Boxes(api, format, format.pack(codes)), codes, mode, [3, 1])


def test_integers_stay_exact_between_formats(api, rng):
    target, labels = Format("rg_sint32"), rng.integers(2**31 - 100, 2**31 + 100, (*SMALL, 1))
    made = Boxes(api, LABELS, LABELS.pack(labels)).run("rank", target, mode="median", size=3)
    wanted = ranked(labels, "median", [3, 3], "clamp_to_edge").clip(0, 2**31 - 1)
    assert_codes(target, made, wanted * [1, 0])


@pytest.mark.parametrize("shape", SIZES.values(), ids=SIZES)
def test_curves_scale_and_bias_follow_and_alpha_weighs_nothing(api, rng, shape):
    format, target = Format("sbgra_unorm8"), Format("rgba_float32")
    texels, meaning = random_texels(rng, format, shape), {"transfer": "linear", "alpha": "straight"}
    boxes = Boxes(api, format, texels, alpha="straight")
    made = boxes.run("rank", target, meaning, mode="min", size=3, scale=0.5, bias=0.25)
    wanted = ranked(on_color(to_linear, format.read(texels)), "min", [3, 3], "clamp_to_edge")
    assert_nearest(target, made, on_color(lambda it: it / 2 + 0.25, wanted))
