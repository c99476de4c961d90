"""Builds for one texture's format and sampler, held to the same reference as the general build.

The reference takes one point at a time, so it is asked about a sample of them. Textures are small,
so that many of those lie at an edge. BLITD_TEST_SAMPLE draws more cases.
"""

import os
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.blits.test_specialised import ANY, random_texels
from tests.reference.filters import premultiplied
from tests.reference.formats import Format, on_color, to_linear, to_srgb
from tests.reference.sampling import Unit
from tests.support.client import side, warp
from tests.support.nearest import assert_nearest
from tests.support.textures import random_mipmapped, random_points, x_first
from tests.textures.test_warp import centres, warped

SAMPLE = int(os.environ.get("BLITD_TEST_SAMPLE", 1))
WIDTH, HEIGHT = 421, 315
EDGE, BORDER, REPEAT, MIRROR = MODES = [
    "clamp_to_edge",
    "clamp_to_border",
    "repeat",
    "mirrored_repeat",
]
# Float32 holds what this makes of a centre exactly, and some of that is a texel's centre or edge.
AFFINE = np.array([[27, -15, -1022], [13, 29, -3797]]) / 128
PERSPECTIVE = np.array([[0.11, 0.03, -9], [-0.02, 0.09, 4], [0.0004, -0.0003, 1]])


def some_places(rng):
    """Rows and columns, among them all of the last of each."""
    chosen = rng.random((HEIGHT, WIDTH)) < 0.01
    chosen[-1] = chosen[:, -1] = True
    return chosen.nonzero()


def drawn_cases():
    draw = random.Random("warps")
    for name in draw.sample(ANY, SAMPLE):
        filter = "nearest" if Format(name).is_integer else draw.choice(["nearest", *["linear"] * 3])
        yield name, filter, draw.choices(MODES, k=2), draw.choice(["matrix", "map"])


@pytest.mark.parametrize(
    ("name", "filter", "address", "way"),
    [
        ("r_unorm8", "linear", [MIRROR, BORDER], "matrix"),
        ("rgb_unorm8", "linear", [EDGE, REPEAT], "map"),
        ("srgba_unorm8", "linear", [BORDER, EDGE], "matrix"),
        ("rg_sint16", "nearest", [REPEAT, MIRROR], "matrix"),
        *drawn_cases(),
    ],
    ids=str,
)
def test_warping_one_level(api, rng, name, filter, address, way):
    format = Format(name)
    texels, before = (random_texels(rng, format, *it) for it in ((23, 37), (HEIGHT + 2, WIDTH + 9)))
    sampler = {"filter": filter, "address": address, "border_color": [1, 0, 1, 1]}
    texture, dst = api.texture(api.image_of(name, texels), sampler), api.image_of(name, before)
    points = centres(WIDTH, HEIGHT) @ AFFINE.T
    how = AFFINE.tolist() if way == "matrix" else api.image_of("rg_float32", np.float32(points))
    api.run(warp(texture, side(dst, origin=[3, 1], extent=[WIDTH, HEIGHT]), **{way: how}))

    after, box = format.texels(api.read(dst), *before.shape[:2]), np.s_[1:-1, 3:-6]
    before[box] = after[box]
    assert_array_equal(after, before)
    to, back = (to_linear, to_srgb) if format.is_srgb else (np.array, np.array)
    unit = Unit([x_first(on_color(to, format.read(texels)))], 2, sampler | {"normalized": False})
    places = some_places(rng)
    wanted = on_color(back, np.array([unit.sample(point) for point in points[places]]))
    assert_nearest(format, after[box][places], wanted)


def test_a_perspective_over_another_format(api, rng):
    colors, below = rng.random((30, 40, 4), np.float32), rng.random((HEIGHT, WIDTH, 4), np.float32)
    colors[5:9, 5:20, 1] = np.nan
    colors = np.float16(colors)
    sampler = {"filter": "linear", "address": BORDER, "normalized": False}
    texture = api.texture(api.image_of("rgba_float16", colors, alpha="premultiplied"), sampler)
    dst = api.image_of("rgba_float32", below, alpha="straight")
    api.run(warp(texture, dst, matrix=PERSPECTIVE.tolist(), blend="over"))

    places, unit = some_places(rng), Unit([x_first(colors.astype(float))], 2, sampler)
    top = np.array(
        [unit.sample(it[:2] / it[2]) for it in centres(WIDTH, HEIGHT)[places] @ PERSPECTIVE.T]
    )
    top[np.isnan(top).any(-1)] = 0
    wanted = top + premultiplied(below[places]) * (1 - top[:, 3:])
    assert_allclose(premultiplied(api.array(dst)[places]), wanted, rtol=0, atol=1e-4)


@pytest.mark.parametrize("address", [[EDGE, BORDER], [MIRROR, REPEAT]], ids=str)
def test_wild_values_and_coordinates_give_what_small_work_gives(api, rng, address):
    values = rng.random((8, 12, 1), np.float32)
    values[[0, 3, 7, 5], [1, 4, 10, 11], 0] = np.inf, np.nan, -np.inf, np.nan
    sampler = {"filter": "linear", "address": address, "border_color": [9, 0, 0, 0]}
    texture = api.texture(api.image_of("r_float32", values), sampler)
    wild = [np.nan, np.inf, -np.inf, 3e38, -3e38, 2**31, -(2**24) - 2, 1000.3, -77777.7, -1e-30]
    steps = np.float32([*wild, *np.arange(-20, 40) / 16, *rng.uniform(-2, 2, 30)])
    points = np.stack(np.meshgrid(steps, steps), -1)
    small, large = (
        warped(api, texture, *it.shape[:2], "r_float32", map=map, units="normalized")
        for it in (points, np.tile(points, (2, 2, 1)))
        for map in [api.image_of("rg_float32", it)]
    )
    assert_allclose(large, np.tile(small, (2, 2, 1)), rtol=0, atol=5e-6)
    assert (large[:3] == 9).all()


def test_warping_levels_of_layers(api, rng):
    image, levels = random_mipmapped(api, rng, "2d_array")
    sampler = {"filter": "linear", "mip_filter": "linear", "address": REPEAT, "max_anisotropy": 4}
    matrix = np.array([[5 / 8, 1 / 32, 0], [1 / 16, 1 / 4, 1 / 8], [0, 0, 2]])
    result = warped(api, api.texture(image, sampler), 70, 61, matrix=matrix, units="normalized")
    unit, places = Unit(levels, 2, sampler), tuple(rng.integers(0, 61, (2, 100)))
    points = centres(70, 61)[places] @ matrix.T
    wanted = [unit.with_gradients(point, *matrix[:2, :2].T) for point in points]
    assert_allclose(result[places], wanted, rtol=0, atol=2e-5)


@pytest.mark.parametrize(
    ("zoom", "settings", "level"),
    [
        (1, {}, 0),
        (2, {}, 1),
        (2, {"lod_bias": -1}, 0),
        (1, {"lod_bias": 1}, 1),
        (0, {"min_lod": 2}, 2),
    ],
)
def test_levels_are_left_out_only_if_the_first_is_enough(api, rng, zoom, settings, level):
    image, levels = random_mipmapped(api, rng, "2d")
    texture = api.texture(image, {"mip_filter": "linear", **settings})
    matrix = np.array([[0, zoom, 0.1], [zoom, 0, 0.1]])
    points = centres(3, 5) @ matrix.T / [12, 7]
    wanted = np.apply_along_axis(Unit(levels, 2).sample, -1, points, level)
    assert_allclose(warped(api, texture, 3, 5, matrix=matrix), wanted, rtol=0, atol=5e-6)


def test_a_picture_through_a_colour_table(api, rng):
    format, photo = Format("rgb_unorm16"), rng.integers(0, 256, (120, 150, 3), np.uint8)
    table = format.random(rng, 5, 6, 7)
    sampler = {"filter": "linear", "address": [EDGE, BORDER, MIRROR], "border_color": [1, 0, 2, 0]}
    texture = api.texture(api.image_of(format.name, table), sampler)
    result = warped(
        api, texture, 150, 120, map=api.image_of("rgb_unorm8", photo), units="normalized"
    )
    unit = Unit([x_first(format.read(table))], 3, sampler)
    wanted = [unit.sample(it / 255) for it in photo[-1]]
    assert_allclose(result[-1], wanted, rtol=0, atol=5e-6)


def test_sampling_a_volume_by_level(api, rng):
    image, levels = random_mipmapped(api, rng, "3d")
    sampler = {"filter": "linear", "mip_filter": "linear", "address": [MIRROR, BORDER, EDGE]}
    points = random_points(rng, "3d", 100)
    rows = np.c_[points, rng.integers(-8, 40, len(points)) / 8]
    values = api.sample_npy(api.texture(image, sampler), np.tile(rows, (99, 1)), per_point="lod")
    wanted = list(map(Unit(levels, 3, sampler).sample, points, rows[:, 3]))
    assert_allclose(values, np.tile(wanted, (99, 1)), rtol=0, atol=5e-6)
