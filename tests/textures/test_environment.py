"""The command `environment`, against integrals by brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.reference.cubes import CubeUnit, cube_directions
from tests.reference.environment import ggx, irradiance, panorama_directions, total_light
from tests.reference.formats import to_srgb
from tests.support.client import environment, mipmaps, opened, refused, side

PREFILTERS = ["none", "ggx", "irradiance"]


def image_of(api, texels):
    """Panoramas are shaped (height, width, 4), and cubes (layers, side, side, 4)."""
    shape = {"layers": len(texels), "cube": True} if texels.ndim == 4 else {}
    return api.image_of("rgba_float32", texels.astype(np.float32), **shape)


def levels_of(api, image):
    return [api.array(image, level=it).astype(float) for it in range(api.info(image)["levels"])]


def baked(api, texels, size, levels="all", format="rgba_float32", **options):
    cube = api.image(format, size, cube=True, levels=levels)
    api.run(environment(image_of(api, texels), cube, **options))
    return levels_of(api, cube)


def gradient(directions):
    return np.concatenate([directions, 2 + directions[..., :1] * directions[..., 1:2]], -1)


def sunny(*shape, at):
    sky = np.ones((*shape, 4))
    sky[*at[:-1], at[-1] : at[-1] + 2, :3] = 50_000
    return sky


def lamps(rng):
    """Noise over six orders of magnitude, with a darker ground."""
    sky = np.exp(2 * rng.normal(size=(96, 192, 4)))
    sky[48:] /= 50
    sky[..., 3] = 1
    return sky


SKIES = {
    "sun": lambda _: sunny(128, 256, at=(40, 77)),
    "sun at the seam and a pole": lambda _: sunny(96, 200, at=(1, 199)),
    "sun in a cube's corner": lambda _: sunny(6, 48, 48, at=(3, 0, 46)),
    "lamps": lamps,
}


@pytest.mark.parametrize(("width", "height", "size"), [(128, 64, 64), (701, 300, 24)])
def test_a_panorama_is_laid_out_as_documented(api, width, height, size):
    [cube] = baked(api, gradient(panorama_directions(width, height)), size, levels=1)
    wanted = gradient(cube_directions(size))
    # Above a panorama's first row of centres, there is nothing to interpolate.
    is_polar = abs(wanted[..., 1]) > np.cos(np.pi / height)
    assert_allclose(cube[~is_polar], wanted[~is_polar], atol=0.004)
    assert_allclose(cube, wanted, atol=np.pi / height / 2)


@pytest.mark.parametrize("size", [1, 10])
def test_a_large_panorama_does_not_alias(api, size):
    y, x = np.indices((600, 1300))
    stripes = np.stack([x % 2, y % 2, (x + y) % 2, x % 3 == 0], -1)
    [cube] = baked(api, stripes, size, levels=1)
    # A texel spans over 20 columns, so its exact mean is within ⅔ of a column of these.
    assert_allclose(cube, np.broadcast_to([1 / 2, 1 / 2, 1 / 2, 1 / 3], cube.shape), atol=0.03)


@pytest.mark.parametrize("row", [12, 100, 251])
def test_a_sun_keeps_its_energy(api, row):
    sky = sunny(512, 1024, at=(row, 333))
    [cube] = baked(api, sky, 16, levels=1)
    assert_allclose(total_light(cube), total_light(sky), rtol=0.03)


def test_a_cube_is_copied_shrunk_and_enlarged(api, rng):
    texels = rng.random((6, 34, 34, 4), np.float32)
    assert_array_equal(baked(api, texels, 34, levels=1)[0], texels)
    for size in 1, 17:
        [smaller] = baked(api, texels, size, levels=1)
        assert_allclose(total_light(smaller), total_light(texels), rtol=1e-3)

    few = texels[:, :3, :3]
    [larger] = baked(api, few, 7, levels=1)
    unit = CubeUnit([few], {"filter": "linear"})
    assert_allclose(larger, np.apply_along_axis(unit.sample, -1, cube_directions(7)), atol=1e-5)


def test_plain_levels_are_those_of_mipmaps(api, rng):
    cube = api.image("rgba_float32", 12, cube=True, levels="all")
    api.run(environment(image_of(api, rng.random((16, 32, 4))), cube))
    levels = levels_of(api, cube)
    api.run(mipmaps(cube))
    for ours, theirs in zip(levels, levels_of(api, cube), strict=True):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize("name", SKIES)
def test_ggx_agrees_with_the_integral(api, rng, name):
    sky = SKIES[name](rng)
    levels = baked(api, sky, 32, prefilter="ggx")
    assert_array_equal(levels[0], baked(api, sky, 32, levels=1)[0])
    for number, level in list(enumerate(levels))[1:]:
        texels, normals = level.reshape(-1, 4), cube_directions(32 >> number).reshape(-1, 3)
        # The brightest, and some others.
        chosen = np.union1d(texels[:, 0].argsort()[-30:], rng.integers(0, len(texels), 150))
        assert_allclose(texels[chosen], ggx(sky, normals[chosen], number / 5), rtol=0.02)


@pytest.mark.parametrize("name", SKIES)
def test_irradiance_agrees_with_the_integral_on_every_level(api, rng, name):
    sky = SKIES[name](rng)
    for level in baked(api, sky, 7, prefilter="irradiance"):
        normals = cube_directions(level.shape[1]).reshape(-1, 3)
        assert_allclose(level.reshape(-1, 4), irradiance(sky, normals), rtol=0.02)


def test_texels_wider_than_the_lobe_count_as_areas(api, rng):
    sky = rng.random((6, 2, 2, 4)) ** 4
    finer = sky.repeat(24, 1).repeat(24, 2)
    level = baked(api, sky, 8, prefilter="ggx")[1].reshape(-1, 4)
    assert_allclose(level, ggx(finer, cube_directions(4).reshape(-1, 3), 1 / 3), rtol=0.02)


def test_the_irradiance_of_a_gradient_is_two_thirds_of_it_even_below_zero(api):
    [cube] = baked(api, gradient(panorama_directions(64, 32)), 5, 1, prefilter="irradiance")
    assert_allclose(cube[..., :3], cube_directions(5) * 2 / 3, atol=0.002)


def test_more_samples_come_closer(api, rng):
    sky, normals = lamps(rng), cube_directions(4).reshape(-1, 3)
    cubes = [baked(api, sky, 4, 1, prefilter="irradiance", samples=it)[0] for it in (1, 256, 16384)]
    errors = [abs(it.reshape(-1, 4) / irradiance(sky, normals) - 1).max() for it in cubes]
    assert errors[0] > errors[1] > errors[2] < 0.001


@pytest.mark.parametrize("prefilter", PREFILTERS)
@pytest.mark.parametrize("shape", [(1, 1), (21, 50), (6, 1, 1), (6, 16, 16)], ids=str)
def test_a_constant_stays_itself_around_missing_texels(api, prefilter, shape):
    color = [0.25, 3000, 0, 0.5]
    sky = np.tile(color, (*shape, 1))
    if shape[-1] > 1:
        sky[..., 3, 4, 0], sky[..., 0, 0, 1], sky[..., 9, 9, :] = np.nan, np.inf, -np.inf
    for level in baked(api, sky, 16, prefilter=prefilter):
        assert_allclose(level, np.broadcast_to(color, level.shape), rtol=2e-5)


@pytest.mark.parametrize("prefilter", PREFILTERS)
def test_no_light_at_all_is_black(api, prefilter):
    for level in baked(api, np.full((4, 8, 4), np.nan), 2, prefilter=prefilter):
        assert_array_equal(level, np.broadcast_to([0, 0, 0, 1], level.shape))


@pytest.mark.parametrize("prefilter", PREFILTERS)
def test_halves_stay_finite_and_shadows_do_not_go_below_zero(api, prefilter):
    sky = np.zeros((16, 32, 4))
    sky[4, 5, 0], sky[5, 5, 1] = 3e38, 1e9
    levels = baked(api, sky, 4, format="rgba_float16", prefilter=prefilter)
    assert levels[0].max() == 65504
    assert all(it.min() >= 0 and it.max() <= 65504 for it in levels)


@pytest.mark.parametrize("prefilter", ["none", "irradiance"])
@pytest.mark.parametrize(
    ("transfer", "wanted"), [("linear", 0.5), ("srgb", to_srgb(np.array(0.5))), ("data", 0.5)]
)
def test_srgb_is_averaged_as_light(api, prefilter, transfer, wanted):
    codes = np.tile(np.uint8([[[0] * 3, [255] * 3]]), (32, 32, 1))
    grey = np.full_like(codes, 188)
    cube = api.image("rgb_float32", 1, cube=True, transfer=transfer)
    api.run(environment(api.image_of("srgb_unorm8", codes), cube, prefilter=prefilter))
    assert_allclose(api.array(cube), wanted, atol=0.005)
    api.run(environment(api.image_of("srgb_unorm8", grey), cube, prefilter=prefilter))
    assert_allclose(api.array(cube), 0.503 if transfer == "linear" else 188 / 255, atol=0.001)


def test_each_cube_of_an_array_has_its_own_source(api, rng):
    skies = rng.random((3, 8, 16, 4), np.float32)
    panoramas = api.image_of("rgba_float32", skies, layers=3)
    cubes, copies = (api.image("rgba_float32", 4, layers=18, cube=True, levels=3) for _ in "ab")
    api.run(
        environment(panoramas, cubes, prefilter="ggx"),
        environment(
            side(cubes, origin=[0, 0, 12]), side(copies, origin=[0, 0, 6], extent=[4, 4, 6])
        ),
    )
    alone = [baked(api, it, 4, prefilter="ggx") for it in skies]
    for number, level in enumerate(levels_of(api, cubes)):
        assert_array_equal(level, np.concatenate([it[number] for it in alone]))
    blank = np.zeros_like(alone[2][0])
    assert_array_equal(api.array(copies), np.concatenate([blank, alone[2][0], blank]))


@pytest.mark.parametrize("prefilter", ["ggx", "irradiance"])
def test_a_cube_can_be_its_own_source(api, rng, prefilter):
    texels = rng.random((6, 8, 8, 4), np.float32)
    cube = api.image("rgba_float32", 8, cube=True, levels="all")
    api.write(cube, texels.tobytes())
    api.run(environment(cube, cube, prefilter=prefilter))
    apart = baked(api, texels, 8, prefilter=prefilter)
    for ours, theirs in zip(levels_of(api, cube), apart, strict=True):
        assert_array_equal(ours, theirs)


def test_a_texture_can_be_the_source(api, rng):
    blocks = api.image_of("rgba_uint32", rng.integers(0, 2**32, (6, 1, 1, 4), np.uint32), layers=6)
    texture = {"image": blocks, "view": {"format": "bc6h"}, "cube": True}
    cube = api.image("rgba_float32", 4, cube=True)
    api.run(environment({"image": texture}, cube))
    wanted = api.blitted({"image": texture}, "rgba_float32", 4, 4, {"layers": 6})
    assert_array_equal(api.array(cube), wanted)


def test_a_single_level_of_ggx_is_a_mirror(api, rng):
    texels = rng.random((6, 4, 4, 4), np.float32)
    assert_array_equal(baked(api, texels, 4, levels=1, prefilter="ggx")[0], texels)


def test_a_render_neither_shows_nor_replaces_rough_levels(api, rng):
    texels = rng.random((6, 16, 16, 4), np.float32)
    rough = api.image("rgba_float32", 16, cube=True, levels="all")
    api.run(mipmaps(rough), environment(image_of(api, texels), rough, prefilter="ggx"))
    before = levels_of(api, rough)
    small, wanted = (opened(api.render(it, width=2)) for it in (rough, image_of(api, texels)))
    assert_array_equal(small, wanted)
    assert_array_equal(levels_of(api, rough)[3], before[3])


@pytest.mark.parametrize(
    ("src", "dst", "box", "code", "field", "words"),
    [
        ({}, {"cube": False}, {}, "invalid_value", "dst.image", "cube: true"),
        ({"layers": 6}, {}, {}, "invalid_value", "src", "cube: true"),
        ({"layers": 12, "cube": True}, {}, {}, "invalid_value", "src", "2 cubes"),
        ({"depth": 2}, {}, {}, "invalid_value", "src.image", "3d"),
        ({"format": "r_uint8"}, {}, {}, "format_unsupported", "src.image", "r_uint8"),
        ({}, {"format": "r_sint16"}, {}, "format_unsupported", "dst.image", "r_sint16"),
        ({}, {}, {"extent": [2, 2]}, "invalid_value", "dst.extent", "whole cubes"),
        ({}, {}, {"origin": [0, 0, 1]}, "invalid_value", "dst.origin", "whole cubes"),
        ({}, {}, {"level": 1}, "out_of_bounds", "dst.level", "level 1"),
    ],
)
def test_refusals(api, src, dst, box, code, field, words):
    square = {"format": "r_float32", "width": 4, "height": 4}
    temps = {"src": square | src, "dst": square | {"layers": 6, "cube": True} | dst}
    answer = api.try_run(environment("$src", side("$dst", **box)), temps=temps)
    refused(answer, 422, code, field, words)


def test_too_much_work_is_refused(api):
    cube = {"format": "r_unorm8", "width": 8192, "cube": True}
    command = environment("$cube", "$cube", prefilter="irradiance")
    refused(api.try_run(command, temps={"cube": cube}), 413, "too_large", None, "max_command_work")
    answer = api.try_run(command | {"samples": 0}, temps={"cube": cube})
    refused(answer, 422, "invalid_value", "samples")
