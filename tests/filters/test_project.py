import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.filters.boxes import (
    Boxes,
    assert_codes,
    command,
    drawn,
    image_of,
    random_texels,
    with_holes,
)
from tests.filters.expected import projected
from tests.reference.filters import premultiplied, unpremultiplied
from tests.reference.formats import FORMATS, Format, on_color, to_linear, to_srgb
from tests.support.client import opened, side
from tests.support.nearest import assert_nearest

SMALL, LARGE = (5, 70, 9), (11, 60, 277)
LABELS, FLOATS = Format("r_uint32"), Format("rgba_float32")
each_build = pytest.mark.parametrize("shape", [SMALL, LARGE], ids=["general", "specialised"])


def test_every_format_in_the_general_build(api, rng):
    for index, format in enumerate(FORMATS):
        texels, axis = random_texels(rng, format, (3, 4, 5)), "xyz"[index % 3]
        boxes, mode = Boxes(api, format, texels), ["max", "min"][index % 2]
        made = boxes.run("project", mode=mode, axis=axis)
        assert_codes(format, made, projected(format.codes(texels), mode, axis))
        made = boxes.run("project", FLOATS, {}, mode="mean", axis=axis)
        error = 2e-7 * (format.greatest.max() if format.is_integer else 1)
        assert_nearest(FLOATS, made, projected(format.read(texels), "mean", axis), error=error)


@pytest.mark.parametrize("name", drawn("project", "r_unorm8", "rgb_sint16", "rgba_float16"))
def test_formats_in_specialised_builds(api, rng, name):
    format = Format(name)
    if format.is_srgb:
        format = Format(f"{format.channels}_unorm8")
    texels = random_texels(rng, format, LARGE)
    boxes = Boxes(api, format, texels, margin=16 if format.size % 3 else 3)
    for axis in "xyz":
        made = boxes.run("project", mode="max", axis=axis)
        assert_codes(format, made, projected(format.codes(texels), "max", axis))
        made = boxes.run("project", mode="mean", axis=axis)
        assert_nearest(format, made, projected(format.read(texels), "mean", axis))


@pytest.mark.parametrize("axis", "xyz")
def test_the_plane_lies_as_a_render_does(api, rng, axis):
    format, shape = Format("r_unorm8"), [4, 5, 6]
    shape["zyx".index(axis)] = 1
    boxes = Boxes(api, format, random_texels(rng, format, shape))
    box = {name: boxes.src[name] for name in ("origin", "extent")}
    render = opened(api.render(boxes.src["image"], axis=axis, window=[0, 255], **box))
    made = boxes.run("project", mode="max", axis=axis)
    assert_array_equal(made[0, ..., 0], render.convert("L"))


@each_build
def test_integers_are_exact_in_extremes_and_in_sums(api, rng, shape):
    labels = rng.integers(2**25, 2**25 + 2**20, (*shape, 1))
    boxes = Boxes(api, LABELS, LABELS.pack(labels))
    for axis in "xyz":
        for mode in "min", "sum":
            wanted = projected(labels * 1.0, mode, axis).clip(0, 2**32 - 1)
            assert_codes(LABELS, boxes.run("project", mode=mode, axis=axis), wanted)


@pytest.mark.parametrize(
    ("axis", "shape"), [("x", (2, 3, 65_000)), ("y", (2, 65_000, 3)), ("z", (65_000, 2, 3))]
)
def test_a_long_axis_loses_nothing(api, rng, axis, shape):
    format = Format("r_float32")
    values = rng.random((*shape, 1), np.float32)
    values[rng.random(shape) < 0.01] = np.nan
    boxes = Boxes(api, format, format.pack(values))
    for mode in "max", "mean":
        made = format.codes(boxes.run("project", mode=mode, axis=axis))
        assert_allclose(made, projected(values.astype(float), mode, axis), rtol=5e-7)


def test_a_row_of_a_hundred_million_texels(api):
    width, marks = 100_000_007, {0: 1, 8191: 2, 67_108_864: 4, 100_000_006: 8}
    buffer = api.create("buffers", size=width, **api.defaults)["id"]
    row = api.image("r_uint8", width, geometry="1d_buffer", memory={"buffer": buffer})
    for x, value in marks.items():
        api.write(row, bytes([value]), origin=[x], extent=[1])
    total = api.image("r_uint8", 1)
    api.run(command("project", row, total, mode="sum", axis="x"))
    assert api.read(total) == bytes([15])


@pytest.mark.parametrize(
    ("name", "shape"), [("rg_float16", SMALL), ("r_sint16", SMALL), ("rg_sint16", LARGE)]
)
def test_missing_texels_are_left_out(api, rng, name, shape):
    format = Format(name)
    texels = random_texels(rng, format, shape)
    missing, options = with_holes(rng, format, texels)
    boxes, marker = Boxes(api, format, texels), options.get("nodata", np.nan)
    colors = np.where(missing[..., None], np.nan, format.read(texels))
    for axis in "xyz":
        for mode in "min", "mean", "sum":
            made = boxes.run("project", mode=mode, axis=axis, **options)
            assert_nearest(format, made, projected(colors, mode, axis), marker=marker)


@each_build
def test_only_a_mean_is_weighted_by_alpha_and_both_are_of_light(api, rng, shape):
    format = Format("srgba_unorm8")
    texels = random_texels(rng, format, shape)
    boxes = Boxes(api, format, texels, alpha="straight", layers=shape[0])
    light = on_color(to_linear, format.read(texels))
    made = boxes.run("project", meaning={"alpha": "straight"}, mode="mean", axis="z")
    wanted = unpremultiplied(projected(premultiplied(light), "mean", "z"))
    assert_nearest(format, made, on_color(to_srgb, wanted))
    meaning = {"transfer": "linear", "alpha": "straight"}
    made = boxes.run("project", FLOATS, meaning, mode="sum", axis="z", scale=2, bias=1)
    wanted = on_color(lambda it: 2 * it + 1, projected(light, "sum", "z"))
    assert_nearest(FLOATS, made, wanted, error=1e-5)


def test_a_volume_may_be_projected_onto_its_own_slice(api, rng):
    labels = rng.integers(0, 1000, (6, 6, 6, 1))
    volume = image_of(api, LABELS, LABELS.pack(labels))
    dst = side(volume, origin=[0, 0, 2], extent=[6, 6, 1])
    api.run(command("project", volume, dst, mode="sum", axis="x"))
    labels[2] = labels.sum(2)
    assert api.read(volume) == LABELS.pack(labels).tobytes()
