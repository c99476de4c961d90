"""Samplers with the filter `cubic`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.blits.test_specialised import random_texels
from tests.reference.formats import Format, on_color, to_linear, to_srgb
from tests.reference.sampling import Unit
from tests.support.client import refused, warp
from tests.support.nearest import assert_nearest
from tests.support.textures import SHAPES, random_mipmapped, random_points, x_first
from tests.textures.test_specialised import AFFINE, BORDER, EDGE, MIRROR, MODES, REPEAT
from tests.textures.test_warp import centres, warped

CUBIC = {"filter": "cubic"}


def close(result, expected):
    assert_allclose(result, expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("address", MODES)
@pytest.mark.parametrize("geometry", SHAPES)
def test_every_geometry_and_address_mode_with_levels(api, rng, geometry, address):
    image, levels = random_mipmapped(api, rng, geometry)
    sampler = CUBIC | {"mip_filter": "linear", "address": address, "border_color": [1, -2, 3, 0]}
    points, lods = random_points(rng, geometry, 30), rng.integers(-8, 32, 30) / 8
    wanted = list(map(Unit(levels, int(geometry[0]), sampler).sample, points, lods))
    close(api.sample(api.texture(image, sampler), points, lod=lods), wanted)


def test_anisotropic_probes_are_cubic_too(api, rng):
    image, levels = random_mipmapped(api, rng, "2d")
    sampler, points = CUBIC | {"max_anisotropy": 4}, random_points(rng, "2d", 20)
    ddx, ddy = np.array([0.6, 0.1]), np.array([0.02, 0.2])
    wanted = [Unit(levels, 2, sampler).with_gradients(it, ddx, ddy) for it in points]
    close(api.sample(api.texture(image, sampler), points, ddx=ddx, ddy=ddy), wanted)


def test_it_passes_through_the_texels_and_follows_a_parabola(api):
    squares = api.image_of("r_float32", np.float32([[[0], [1], [4], [9], [16], [np.inf]]]))
    texture = api.texture(squares, CUBIC | {"normalized": False})
    values = api.sample(texture, [[x + 0.5, 0.5] for x in (0, 1.5, 2.25, 4)])
    assert values[:, 0].tolist() == [0, 1.5**2, 2.25**2, 16]


def test_it_overshoots_an_edge(api):
    step = api.image_of("r_unorm8", np.uint8([[[0], [0], [255], [255]]]))
    values = api.sample(api.texture(step, CUBIC), [[0.25, 0.5], [0.75, 0.5]])
    assert values[:, 0].tolist() == [-1 / 16, 17 / 16]


def test_fetch_and_gather_take_no_notice_of_it(api, rng):
    image, _ = random_mipmapped(api, rng, "2d")
    for mode, coords in ("fetch", [[3, 2]]), ("gather", [[0.3, 0.6]]):
        cubic, plain = (api.sample(api.texture(image, it), coords, mode=mode) for it in (CUBIC, {}))
        assert_array_equal(cubic, plain)


@pytest.mark.parametrize(
    ("name", "address"),
    [("rgb_unorm8", [BORDER, MIRROR]), ("srgba_unorm8", [REPEAT, EDGE])],
    ids=str,
)
def test_a_large_warp(api, rng, name, address):
    format = Format(name)
    texels = random_texels(rng, format, 23, 37)
    sampler = CUBIC | {"address": address, "border_color": [1, 0, 1, 1]}
    dst, matrix = api.image(name, 150, 100), AFFINE * [2, 2, 1]
    texture = {"image": api.image_of(name, texels), "sampler": sampler}
    api.run(warp(texture, dst, matrix=matrix.tolist()))

    to, back = (to_linear, to_srgb) if format.is_srgb else (np.array, np.array)
    unit = Unit([x_first(on_color(to, format.read(texels)))], 2, sampler | {"normalized": False})
    places = tuple(rng.integers(0, 100, (2, 300)))
    wanted = np.clip([unit.sample(it) for it in (centres(150, 100) @ matrix.T)[places]], 0, 1)
    assert_nearest(format, format.texels(api.read(dst), 100, 150)[places], on_color(back, wanted))


def test_many_points_of_a_volume(api, rng):
    image, levels = random_mipmapped(api, rng, "3d")
    sampler, points = CUBIC | {"address": [MIRROR, BORDER, EDGE]}, random_points(rng, "3d", 30)
    values = api.sample_npy(api.texture(image, sampler), np.tile(points, (99, 1)))
    close(values, np.tile(list(map(Unit(levels, 3, sampler).sample, points)), (99, 1)))


def test_blocks_are_decoded_and_then_filtered(api, rng):
    blocks = api.image_of("rg_uint32", rng.integers(0, 2**32, (2, 3, 2), np.uint32))
    texture = api.texture(blocks, CUBIC, view={"format": "bc1"})
    unit = Unit([x_first(api.blitted(texture, "rgba_float32", 12, 8))], 2, CUBIC)
    matrix = np.array([[0.7, 0.1, 0], [0, 0.6, 0.3]])
    wanted = np.apply_along_axis(unit.sample, -1, centres(9, 7) @ matrix.T / [12, 8])
    close(warped(api, texture, 9, 7, matrix=matrix), wanted)


def test_integers_and_levels_cannot_be_cubic(api):
    labels = api.image("r_uint8", 4, 4)
    answer = api.post("/v1/textures", json={"image": labels, "sampler": CUBIC})
    refused(answer, 422, "sampler_unsupported", "sampler.filter")
    answer = api.post("/v1/samplers", json={"mip_filter": "cubic"})
    refused(answer, 422, "invalid_value", "mip_filter", "linear")
