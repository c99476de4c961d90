"""The options `project` and `slices`, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from blitd.model.choices import Container
from blitd.model.errors import BlitError, Code
from blitd.model.limits import Limits
from blitd.model.render.requests import RenderQuery
from blitd.plan.batches.builder import Plan
from blitd.plan.render.render import plan_picture, render_spec
from tests.reference.filters import premultiplied, resize, unpremultiplied
from tests.reference.formats import Format, on_color, to_linear, to_srgb
from tests.reference.looks import composite, grey, percentiles, placed, projection, scaled
from tests.support.client import mipmaps
from tests.support.looks import close, shown, stack_of
from tests.support.plans import planned_image

MODES = ["max", "min", "mean"]
COLORS = ["ff4000", "0080ff"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axis", "zyx")
def test_a_volume_along_each_axis(api, rng, mode, axis):
    volume = rng.integers(0, 4000, (70, 9, 14), np.uint16)
    image = api.image_of("r_unorm16", volume[..., None])
    look, along, window = {"project": mode, "axis": axis}, "zyx".index(axis), percentiles(volume)
    close(shown(api, image, **look), grey(placed(projection(volume, mode, along), window)))

    part = volume[1:, 2:, 3:].take(range(2, 5), along)
    expected = grey(placed(resize(projection(part, mode, along), (5, 4), "cubic"), window))
    size = {"width": 4, "height": 5, "fit": "fill", "filter": "cubic"}
    close(shown(api, image, origin=[3, 2, 1], slices=[2, 3], **look, **size), expected)


@pytest.mark.parametrize("order", ["tzc", "ctz"])
def test_bands_are_projected_along_z_of_their_axes(api, rng, order):
    tzc = rng.integers(0, 4000, (2, 5, 3, 9, 14), np.uint16)
    image = stack_of(api, "r_uint16", tzc.transpose(*map("tzc".index, order), 3, 4), order)
    places = [placed(tzc[1, 1:4, c].max(0), percentiles(tzc[:, :, c])) for c in (2, 0)]
    look = {"project": "max", "slices": [1, 3], "t": 1, "band": ["2:ff4000", "0:0080ff"]}
    close(shown(api, image, **look), composite(places, COLORS))
    expected = placed(tzc[0, :, 0].mean(0), percentiles(tzc[:, :, 0]))
    close(shown(api, image, project="mean"), grey(expected))
    expected = placed(tzc[0, :, 1].min(1), percentiles(tzc[:, :, 1]))
    close(shown(api, image, project="min", axis="y", c=1), grey(expected))


def test_without_z_the_axis_that_is_not_chosen_is_projected(api, rng):
    tc = rng.integers(0, 256, (3, 2, 9, 14), np.uint8)
    image = stack_of(api, "r_unorm8", tc, "tc")
    assert_array_equal(shown(api, image, project="max", c=1)[..., 0], tc[:, 1].max(0))
    assert_array_equal(shown(api, image, project="max", t=2)[..., 0], tc[2].max(0))
    assert_array_equal(shown(api, image, project="min")[..., 0], tc.min((0, 1)))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("format", "gap"), [("r_sint16", 0), ("r_float16", np.nan)])
def test_missing_texels_are_left_out(api, rng, mode, format, gap):
    values = rng.choice([-30, -10, 10, 30, np.nan], (2, 12, 20))
    values[:, :4, :6] = np.nan
    stored = np.nan_to_num(values, nan=gap).astype("i2" if gap == 0 else "f2")
    image = stack_of(api, format, stored, "", nodata=0 if gap == 0 else None)
    plane, look = projection(values, mode), {"project": mode, "window": [-40, 40]}
    halved = grey(placed(scaled(plane, (6, 10), "box"), (-40, 40)))
    for band in {}, {"band": ["0:ffffff"]}:
        close(shown(api, image, **look, **band), grey(placed(plane, (-40, 40))))
        picture = shown(api, image, width=10, filter="box", **look, **band)
        # A transparent pixel has no colour to compare.
        close(picture * (picture[..., 3:] > 0), halved)


@pytest.mark.parametrize(
    "name", ["srgba_unorm8", "rgba_uint8", "rgba_unorm1010102", "rgba_float32"]
)
def test_colours(api, rng, name):
    format = Format(name)
    white = 1 if format.number == "float" else format.greatest
    texels = format.pack(
        np.rint(rng.uniform(0.3, 1, (4, 9, 14, 4)) * format.greatest) * white / format.greatest
    )
    colors = format.codes(texels) / white
    image = api.image_of(name, texels, layers=4, alpha="straight")
    look = {"window": [0, np.max(white).item()]}
    close(shown(api, image, project="max", **look), colors.max(0))
    close(shown(api, image, project="min", channel="g", **look), grey(colors[..., 1].min(0)))

    decode, encode = (to_linear, to_srgb) if format.is_srgb else (np.array, np.array)
    light = on_color(decode, colors)
    mean = on_color(encode, unpremultiplied(premultiplied(light).mean(0)))
    close(shown(api, image, project="mean", **look), mean)
    apart = encode(light.mean(0))
    bands = shown(api, image, project="mean", band=["2:ff4000", "0:0080ff"], **look)
    close(bands, composite([apart[..., 2], apart[..., 0]], COLORS))


def test_the_builds_for_large_projections(api, rng):
    volume = rng.integers(0, 256, (40, 70, 90, 2), np.uint8)
    image = api.image_of("rg_unorm8", volume)
    assert_array_equal(shown(api, image, project="max")[..., :2], volume.max(0))
    assert_array_equal(shown(api, image, project="max", axis="y")[..., :2], volume.max(1))
    assert_array_equal(shown(api, image, project="max", axis="x")[..., :2], volume.max(2))
    close(shown(api, image, project="mean", channel="g"), grey(volume[..., 1].mean(0) / 255))


@pytest.mark.slow
def test_a_picture_of_several_strips(api, rng):
    zc = rng.integers(0, 256, (2, 2, 900, 1300), np.uint8)
    image = stack_of(api, "r_unorm8", zc, "zc")
    look = {"project": "max", "band": ["0:ff4000", "1:0080ff"], "window": [0, 255]}
    close(shown(api, image, **look), composite(zc.max(0) / 255, COLORS))
    places = [resize(it, (890, 1290), "triangle") / 255 for it in zc.max(0)]
    close(shown(api, image, width=1290, height=890, fit="fill", **look), composite(places, COLORS))


@pytest.mark.parametrize("mode", ["max", "min"])
def test_extremes_are_never_taken_of_mips(api, rng, mode):
    planes = rng.integers(0, 256, (4, 64, 64), np.uint8)
    image = stack_of(api, "r_unorm8", planes, "", levels="all")
    api.run(mipmaps(image))
    expected = resize(projection(planes, mode), (7, 7), "triangle") / 255
    close(shown(api, image, project=mode, width=7), grey(expected))


def test_a_projection_may_do_as_much_as_a_command():
    image = planned_image("r_unorm8", 64, 64, layers=100)
    limits = Limits(max_command_work=200_000)

    def plan(**look):
        spec = render_spec(image, RenderQuery(project="max", **look), Container.PNG, limits)
        plan_picture(Plan(limits), spec)

    plan(slices=[0, 10])
    with pytest.raises(BlitError, match="max_command_work") as refusal:
        plan()
    assert refusal.value.code is Code.TOO_LARGE
