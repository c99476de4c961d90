"""The options `band`, `gamma`, `t`, `z` and `c`, against NumPy."""

import cmap
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from blitd.kernels.blits.resample import Resample
from blitd.kernels.render.bands import Composite
from blitd.model.choices import Container
from blitd.model.limits import Limits
from blitd.model.render.requests import RenderQuery
from blitd.plan.batches.builder import Plan
from blitd.plan.render.render import plan_picture, render_spec
from tests.reference.filters import resize
from tests.reference.formats import FORMATS, to_linear, to_srgb
from tests.reference.looks import composite, grey, percentiles, placed, scaled
from tests.support.client import fill, mipmaps, ok, opened, refused, side
from tests.support.looks import close, codes_of, shown, stack_of, try_render, window_of
from tests.support.plans import planned_image

COLORS = ["c02000", "00a040", "2010ff", "404000"]
LABELS = ["DAPI", "a:b", "50%41", "µ x"]


@pytest.fixture
def tzc(rng):
    """Each step of c has a range of its own."""
    return (rng.integers(0, 1000, (2, 3, 4, 12, 20)) * np.c_[1:5][..., None]).astype("u2")


@pytest.mark.parametrize("format", FORMATS, ids=str)
def test_every_format_whole_and_halved(api, rng, format):
    codes = format.codes(format.random(rng, 12, 20))
    if format.number == "float":
        codes = format.codes(format.pack(rng.uniform(0, 1, codes.shape)))
    image = api.image_of(format.name, format.pack(codes), transfer=None)
    names = [name for name in "rgba" if name in format.channels]
    planes = [codes[..., format.channels.index(name)] for name in names]
    colors, windows = COLORS[: len(names)], list(map(percentiles, planes))
    band = [f"{index}:{color}" for index, color in enumerate(colors)]
    close(shown(api, image, band=band), composite(list(map(placed, planes, windows)), colors))

    def halved(name, plane):
        if format.is_srgb and name != "a":
            return 255 * to_srgb(resize(to_linear(plane / 255), (6, 10), "box"))
        return resize(plane, (6, 10), "box")

    places = list(map(placed, map(halved, names, planes), windows))
    close(shown(api, image, band=band, width=10, filter="box"), composite(places, colors))


@pytest.mark.parametrize("order", ["tzc", "czt", "zct"])
@pytest.mark.parametrize("geometry", ["layers", "depth"])
def test_axes_choose_the_plane_and_its_window(api, tzc, order, geometry):
    values = tzc.transpose(*map("tzc".index, order), 3, 4)
    image = stack_of(api, "r_uint16", values, order, geometry=geometry)
    windows = [percentiles(tzc[:, :, c]) for c in range(4)]
    answer = try_render(api, image, t=1, z=2, c=3)
    assert window_of(answer) == windows[3]
    close(codes_of(answer), grey(placed(tzc[1, 2, 3], windows[3])))
    close(shown(api, image, z=1), grey(placed(tzc[0, 1, 0], windows[0])))

    answer = try_render(api, image, t=1, z=1, band=["3:c02000", "0:00a040:900,100:2", "1:2010ff"])
    assert window_of(answer) == (*windows[3], 900, 100, *windows[1])
    planes = tzc[1, 1, [3, 0, 1]]
    places = list(map(placed, planes, [windows[3], (900, 100), windows[1]], [1, 2, 1]))
    close(codes_of(answer), composite(places, COLORS[:3]))

    # Across the layers, the rows are the steps of z.
    places = [placed(tzc[1, :, c, 5], windows[c]) for c in (2, 0)]
    across = shown(api, image, t=1, axis="y", slice=5, band=["2:c02000", "0:00a040"])
    close(across, composite(places, COLORS[:2]))
    close(shown(api, image, c=1, axis="x", slice=7), grey(placed(tzc[0, :, 1, :, 7], windows[1])))


@pytest.mark.parametrize("filter", ["nearest", "triangle", "lanczos3", "max"])
@pytest.mark.parametrize("chosen", [[0, 1, 2, 3], [3, 0, 1, 1]], ids=str)
def test_bands_are_resized_before_their_windows(api, tzc, filter, chosen):
    planes = tzc[0, 0]
    image = stack_of(api, "r_unorm16", planes, "")
    band = [f"{n}:{color}:200,2000" for n, color in zip(chosen, COLORS, strict=True)]
    crop = {"origin": [2, 1], "extent": [15, 10], "width": 6, "height": 7, "fit": "fill"}
    places = [placed(resize(planes[n, 1:11, 2:17], (7, 6), filter), (200, 2000)) for n in chosen]
    turned = shown(api, image, band=band, filter=filter, flip="x", rotate=180, **crop)
    close(turned, composite(places, COLORS)[::-1])


@pytest.mark.parametrize("size", [(256, 256), (300, 270)], ids=str)
def test_many_bands_in_the_builds_for_large_pictures(api, rng, size):
    planes = rng.integers(0, 60000, (32, 256, 256), np.uint16)
    image = stack_of(api, "r_unorm16", planes, "c")
    colors = [rng.integers(0, 24, 3, np.uint8).tobytes().hex() for _ in planes]
    windows, gammas = [(100 * n, 50000 - n) for n in range(32)], [1, 0.6, 2.2, 1] * 8
    places = list(map(placed, (resize(it, size, "triangle") for it in planes), windows, gammas))

    def answer(shift):
        band = [
            f"{n}:{colors[n]}:{windows[n][0] + shift},{windows[n][1]}:{gammas[n] + shift}"
            for n in range(32)
        ]
        return try_render(api, image, band=band, height=size[0], width=size[1], fit="fill")

    close(codes_of(answer(0)), composite(places, colors), slack=0.1)
    assert "build;dur=0.000" in ok(answer(1.5)).headers["server-timing"]


@pytest.mark.parametrize("count", [1, 8, 32])
@pytest.mark.parametrize(("width", "launches"), [(256, [Composite]), (99, [Resample, Composite])])
def test_more_bands_take_no_more_launches(count, width, launches):
    image = planned_image("r_unorm16", 256, 256, layers=32)
    query = RenderQuery(band=[f"{n}:102030:0,4000" for n in range(count)], width=width)
    plan_picture(plan := Plan(), render_spec(image, query, Container.JPG, Limits()))
    assert list(map(type, plan.batch.operations)) == launches


@pytest.mark.parametrize(("format", "gap"), [("r_sint16", 0), ("r_float32", np.nan)])
def test_a_texel_is_clear_only_where_every_band_is_missing(api, rng, format, gap):
    values = rng.choice([-30, -10, 10, 30], (3, 12, 20)).astype(float)
    values[0, :8], values[1, 4:], values[2, :, :10] = np.nan, np.nan, np.nan
    stored = np.nan_to_num(values, nan=gap).astype("i2" if gap == 0 else "f4")
    image = stack_of(api, format, stored, "c", nodata=0 if gap == 0 else None)
    band = [f"{n}:{COLORS[n]}:-40,40" for n in range(3)]
    close(shown(api, image, band=band), composite(placed(values, (-40, 40)), COLORS[:3]))
    # Some averages are 0, which is not missing for all that.
    halved = [placed(scaled(it, (6, 10), "box"), (-40, 40)) for it in values]
    close(shown(api, image, band=band, width=10, filter="box"), composite(halved, COLORS[:3]))
    assert tuple(shown(api, image, band=band, background="102030")[5, 0]) == (16, 32, 48, 255)
    if gap == 0:
        assert shown(api, image, band=band, nodata="none")[..., 3].all()


@pytest.mark.parametrize("transfer", ["data", "srgb", "linear"])
@pytest.mark.parametrize("look", [{}, {"width": 7, "exposure": -1, "gamma": 1.5}], ids=str)
def test_red_green_and_blue_bands_give_the_plain_picture(api, rng, transfer, look):
    texels = rng.integers(0, 256, (12, 20, 4), np.uint8)
    image = api.image_of("bgra_unorm8", texels, transfer=transfer, alpha="straight")
    band = ["0:ff0000:0,255", "@g:00FF00:0,255", "2:0000ff:0,255"]
    close(shown(api, image, band=band, **look), shown(api, image, opaque=True, **look) / 255, 0.5)
    assert tuple(shown(api, image, band=["0:804020:-2,-1"])[0, 0]) == (128, 64, 32, 255)


def test_window_and_gamma_are_the_defaults_of_bands_and_exposure_follows_the_sum(api, tzc):
    planes = tzc[0, 0]
    image = stack_of(api, "r_uint16", planes, "c")
    look = {"window": [0, 500], "gamma": 2, "exposure": -1}
    band = ["0:ffffff", "1:ffffff:auto", "2:ff0000::0.5"]
    windows = [(0, 500), percentiles(planes[1]), (0, 500)]
    expected = composite(
        list(map(placed, planes, windows, [2, 2, 0.5])), ["ffffff"] * 2 + ["ff0000"]
    )
    close(shown(api, image, band=band, **look), expected * [0.5, 0.5, 0.5, 1])


def test_a_narrow_window_on_32_bit_integers(api):
    steps = np.arange(200).reshape(10, 20)
    image = api.image_of("r_uint32", (4_000_000_000 + steps).astype("u4")[..., None])
    band = ["0:ffffff:4000000000,4000000255"]
    assert_array_equal(shown(api, image, band=band)[..., 0], steps)
    assert_array_equal(shown(api, image, band=band, width=10)[..., 0], steps[1::2, 1::2])


def test_gamma_comes_between_the_window_and_the_exposure_and_colour_map(api, tzc):
    plane = tzc[0, 0, 0]
    image = api.image_of("r_unorm16", plane[..., None])
    places = np.maximum((plane - 100.0) / 600, 0) ** (1 / 2.2) / 2
    look = {"window": [100, 700], "gamma": 2.2, "exposure": -1}
    close(shown(api, image, **look), grey(places))
    close(shown(api, image, colormap="gray", **look), cmap.Colormap("gray")(places))
    photo = (plane % 256).astype("u1")
    close(
        shown(api, api.image_of("r_unorm8", photo[..., None]), gamma=0.5), grey((photo / 255) ** 2)
    )


@pytest.mark.parametrize(
    ("written", "c"),
    [("DAPI", 0), ("a%3Ab", 1), ("a:b", 1), ("50%2541", 2), ("50%41", 2), ("%C2%B5%20x", 3)],
)
def test_labels(api, tzc, written, c):
    image = stack_of(api, "r_uint16", tzc[0, 0], "c", LABELS)
    expected = grey(placed(tzc[0, 0, c], (0, 4000), 2))
    close(shown(api, image, band=[f"@{written}:ffffff:0,4000:2"]), expected)


def test_layers_are_bands_unless_the_look_chooses_one(api, tzc):
    planes = tzc[0, 0]
    image = stack_of(api, "r_uint16", planes, "z")
    close(shown(api, image, band=["2:ffffff"]), grey(placed(planes[2], percentiles(planes[2]))))
    expected = grey(placed(planes[2], percentiles(planes)))
    for look in {"z": 2}, {"slice": 2}:
        close(shown(api, image, band=["0:ffffff"], **look), expected)
        refused(try_render(api, image, band=["1:ffffff"], **look), 422, "out_of_bounds", "band")


def test_long_rows_and_the_layers_of_a_1d_array(api, rng):
    row = rng.integers(0, 256, (1, 70_000, 2), np.uint8)
    long = api.image("rg_unorm8", 70_000, geometry="1d_buffer")
    api.write(long, row.tobytes())
    places = [placed(resize(row[..., n], (1, 100), "box"), (100, 150)) for n in (0, 1)]
    look = {"band": ["0:c02000", "1:00a040"], "window": [100, 150]}
    close(shown(api, long, width=100, filter="box", **look), composite(places, COLORS[:2]))

    lines = rng.integers(0, 256, (3, 2, 20), np.uint8)
    axes = [{"name": "z", "size": 3}, {"name": "c", "size": 2}]
    array = api.image("r_unorm8", 20, layers=6, geometry="1d_array", axes=axes)
    api.write(array, lines.tobytes())
    places = placed(lines.swapaxes(0, 1), (100, 150))
    close(shown(api, array, **look), composite(places, COLORS[:2]))


def test_automatic_windows_and_tags_follow_writes(api, tzc):
    planes = tzc[0, 0]
    image = stack_of(api, "r_uint16", planes, "c")
    assert window_of(try_render(api, image, c=1)) == percentiles(planes[1])
    band = ["0:ff0000", "1:00ff00"]
    first = try_render(api, image, band=band)
    assert window_of(first) == (*percentiles(planes[0]), *percentiles(planes[1]))
    again = try_render(api, image, band=band)
    assert (again.content, window_of(again)) == (first.content, window_of(first))
    held = {"If-None-Match": first.headers["etag"]}
    ok(api.get(first.url, headers=held), 304)
    others = [{"band": band[::-1]}, {"band": band, "gamma": 2}, {"band": ["0:ff0001", band[1]]}]
    tags = {try_render(api, image, **it).headers["etag"] for it in [{"band": band}, *others]}
    assert len(tags) == 4

    api.run(fill(side(image, origin=[0, 0, 1], extent=[20, 6, 1]), [50_000]))
    assert window_of(api.get(first.url, headers=held))[3] == 50_000


def test_a_composite_of_layers_uses_mips(api, rng):
    planes = rng.integers(0, 256, (2, 64, 64), np.uint8)
    image = stack_of(api, "r_unorm8", planes, "c", levels="all")
    api.run(mipmaps(image))
    level = api.array(image, level=2)[..., 0]
    places = [placed(resize(it, (7, 7), "triangle"), (100, 150)) for it in level]
    picture = shown(api, image, band=["0:c02000", "1:00a040"], window=[100, 150], width=7)
    close(picture, composite(places, COLORS[:2]))


def test_a_composite_in_grey_and_as_jpeg(api):
    image = stack_of(api, "r_unorm8", np.full((2, 8, 8), 255, "u1"), "c")
    look = {"band": ["0:800000", "1:004000"]}
    picture = opened(api.get(f"/iiif/3/{image}/full/max/0/gray.png", params=look))
    assert picture.getpixel((0, 0)) == round(0.2126 * 128 + 0.7152 * 64)
    jpeg = opened(try_render(api, image, "jpg", quality=100, **look))
    assert np.abs(np.subtract(jpeg.getpixel((0, 0)), (128, 64, 0))).max() <= 1


@pytest.mark.parametrize(
    ("look", "code", "field", "words"),
    [
        ({"band": ["0"]}, "invalid_value", "band", "N:RRGGBB"),
        ({"band": ["0:red"]}, "invalid_value", "band", "N:RRGGBB"),
        ({"band": ["0:ff0000:5,5"]}, "invalid_value", "band", "must differ"),
        ({"band": ["0:ff0000:0,nan"]}, "invalid_value", "band", "'nan'"),
        ({"band": ["0:ff0000:0,1:0"]}, "invalid_value", "band", "gamma"),
        ({"band": ["0:ff0000"] * 33}, "invalid_value", "band", "32"),
        ({"band": ["4:ff0000"]}, "out_of_bounds", "band", "the last is 3"),
        ({"band": ["@GFP:ff0000"]}, "invalid_value", "band", "'DAPI'"),
        ({"band": ["0:ff0000"], "channel": "r"}, "invalid_value", "channel", "band and channel"),
        ({"band": ["0:ff0000"], "c": 1}, "invalid_value", "c", "band and c"),
        ({"band": ["0:ff0000"], "colormap": "gray"}, "invalid_value", "colormap", "own colour"),
        ({"band": ["0:ff0000"], "slice": 12}, "out_of_bounds", "slice", "the last slice is 11"),
        ({"band": ["3:ff0000"], "extent": [1, 1, 2]}, "out_of_bounds", "extent", "layer 3"),
        ({"c": 4}, "out_of_bounds", "c", "the last is 3"),
        ({"t": 0}, "invalid_value", "t", "no t axis"),
        ({"z": 1, "slice": 1}, "invalid_value", "slice", "z and slice"),
        ({"gamma": 0}, "invalid_value", "gamma", "0.001"),
        ({"project": "sum"}, "invalid_value", "project", "'mean'"),
        ({"project": "max", "z": 1}, "invalid_value", "z", "slices="),
        ({"project": "max", "slices": [2, 2]}, "out_of_bounds", "slices", "the last is 2"),
        ({"project": "max", "slices": [2, 0]}, "invalid_value", "slices", "FIRST,COUNT"),
        ({"project": "max", "slices": 2}, "invalid_value", "slices", "FIRST,COUNT"),
        ({"slices": [0, 2]}, "invalid_value", "slices", "needs project"),
    ],
    ids=str,
)
def test_refusals(api, tzc, look, code, field, words):
    image = stack_of(api, "r_uint16", tzc[0], "zc", LABELS)
    refused(try_render(api, image, **look), 422, code, field, words)
