"""Textures that are sampled by direction."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.reference.cubes import CubeUnit, cube_directions
from tests.support.client import compute, ok, refused, warp
from tests.textures.test_warp import centres, warped

RECORDED = json.loads((Path(__file__).parents[1] / "vectors/cube.json").read_text())
LINEAR = {"filter": "linear"}
TRILINEAR = LINEAR | {"mip_filter": "linear"}
EDGES_AND_CORNERS = np.array([it for it in itertools.product((-1, 0, 1), repeat=3) if any(it)])


def close(result, expected):
    assert_allclose(result, expected, rtol=0, atol=2e-5)


def random_cubes(api, rng, side, cubes=1):
    """An image whose levels are unrelated noise, and those levels."""
    image = api.image("rgba_float32", side, layers=6 * cubes, levels="all", cube=True)
    sides = [side >> level for level in range(side.bit_length())]
    levels = [rng.random((6 * cubes, it, it, 4), np.float32) for it in sides]
    for number, texels in enumerate(levels):
        api.write(image, texels.tobytes(), level=number)
    return image, levels


def random_directions(rng, cubes=1, count=60):
    points = np.vstack([rng.normal(size=(count, 3)), EDGES_AND_CORNERS])
    if cubes > 1:
        points = np.column_stack([points, rng.uniform(-1, cubes, len(points))])
    return points.astype(np.float32).astype(float)


@pytest.mark.parametrize("case", RECORDED["cases"], ids=lambda it: str(list(it.values())[:2]))
def test_it_agrees_with_a_gpu(api, case):
    side = RECORDED["side"]
    texels = np.float32(RECORDED["texels"]).reshape(6, side, side, 1)
    image = api.image_of("r_float32", texels, layers=6, cube=True)
    texture = api.texture(image, {it: case[it] for it in ("filter", "seamless")}, cube=True)
    values = api.sample(texture, np.reshape(RECORDED["directions"], (-1, 3)))[:, 0]
    # The hardware's weights have 8 bits.
    tolerance = 0.005 if case["filter"] == "linear" else 0
    assert_allclose(values, np.float32(case["values"]), rtol=0, atol=tolerance)


@pytest.mark.parametrize(("side", "cubes"), [(1, 1), (1, 2), (5, 1), (8, 3)])
@pytest.mark.parametrize(
    "sampler",
    [
        {"address": "repeat"},
        TRILINEAR | {"address": "clamp_to_border"},
        TRILINEAR | {"seamless": False},
        LINEAR | {"seamless": False, "address": "repeat", "lod_bias": 1},
    ],
    ids=["nearest", "seamless", "clamped", "repeated"],
)
def test_levels_and_arrays(api, rng, side, cubes, sampler):
    image, levels = random_cubes(api, rng, side, cubes)
    points = random_directions(rng, cubes)
    lods = rng.integers(-8, 32, len(points)) / 8
    wanted = list(map(CubeUnit(levels, sampler).sample, points, lods))
    close(api.sample(api.texture(image, sampler, cube=True), points, lod=lods), wanted)


@pytest.mark.parametrize("anisotropy", [1, 4])
def test_gradients_are_those_of_the_direction(api, rng, anisotropy):
    image, levels = random_cubes(api, rng, 16, 2)
    sampler, points = TRILINEAR | {"max_anisotropy": anisotropy}, random_directions(rng, 2)[:40]
    ddx, ddy = rng.normal(size=(2, 40, 3)) * [[[0.4]], [[0.1]]]
    texture = api.texture(image, sampler, cube=True)
    wanted = list(map(CubeUnit(levels, sampler).with_gradients, points, ddx, ddy))
    close(api.sample(texture, points, ddx=ddx, ddy=ddy), wanted)
    close(api.sample_npy(texture, np.hstack([points, ddx, ddy]), per_point="gradients"), wanted)


@pytest.mark.parametrize("side", [1, 3])
def test_gather_reaches_over_edges(api, rng, side):
    image, levels = random_cubes(api, rng, side, 2)
    points = random_directions(rng, 2)
    values = api.sample(api.texture(image, cube=True), points, mode="gather", component=2)
    close(values, [CubeUnit(levels).gather(it, 2) for it in points])


def test_integers_gather_the_faces_own_texel_for_the_missing_one(api):
    faces = api.image_of("r_uint8", np.arange(6, dtype="u1").reshape(6, 1, 1, 1), layers=6)
    values = api.sample(api.texture(faces, cube=True), [[0.5, 0.5, 1]], mode="gather")
    assert values.tolist() == [[4, 0, 4, 2]]


def test_what_is_no_direction_gives_the_border_and_length_does_not_matter(api, rng):
    image, _ = random_cubes(api, rng, 4, 2)
    texture = api.texture(image, LINEAR | {"border_color": [5, 6, 7, 8]}, cube=True)
    nowhere = [[0, 0, 0, 0], [np.nan, 1, 0, 0], [1, -np.inf, 0, 0], [1, 0, 0, np.nan]]
    for options in {}, {"ddx": [1, 0, 0]}:
        values = api.sample_npy(texture, np.float32(nowhere), **options)
        assert_array_equal(values, [[5, 6, 7, 8]] * 4)
    assert_array_equal(api.sample_npy(texture, np.float32(nowhere), mode="gather"), 5)
    scaled = [[0.3 * it, -it, 0.9 * it, 1e30] for it in (1, 1e-37, 3e38)]
    values = api.sample_npy(texture, np.float32(scaled))
    close(values[1:], values[[0, 0]])


def test_without_a_direction_it_is_an_array(api, rng):
    image, levels = random_cubes(api, rng, 2, 2)
    array, cubes = api.texture(image), api.texture(image, cube=True)
    assert [api.info(it)["cube"] for it in (array, cubes)] == [False, True]
    close(api.sample(array, [[0.75, 0.25, 7]]), [levels[0][7, 0, 1]])
    close(api.sample(cubes, [[1, 0, 7]], mode="fetch"), [levels[0][7, 0, 1]])
    assert_array_equal(api.blitted(cubes, "rgba_float32", 2, 2, {"layers": 12}), levels[0])


def test_a_view_and_a_reference_choose_one_cube(api, rng):
    image, levels = random_cubes(api, rng, 4, 3)
    url, points = "/v1/texture-refs/sky", random_directions(rng, count=5)
    ok(api.put(url, json={"sampler": LINEAR, "label": "test"}))
    binding = {"image": image, "view": {"layer": 6, "layers": 6, "level": 1}, "cube": True}
    reference = ok(api.put(f"{url}/binding", json=binding)).json()["id"]
    wanted = list(map(CubeUnit([levels[1][6:12]], LINEAR).sample, points))
    close(api.sample(reference, points), wanted)


def test_blocks_are_decoded_and_filtered_across_edges(api, rng):
    blocks = rng.integers(0, 2**32, (6, 2, 2, 4), np.uint32)
    image = api.image_of("rgba_uint32", blocks, layers=6)
    texture = api.texture(image, LINEAR, view={"format": "bc6h"}, cube=True)
    texels, points = (
        api.blitted(texture, "rgba_float32", 8, 8, {"layers": 6}),
        random_directions(rng),
    )
    wanted = list(map(CubeUnit([texels], LINEAR).sample, points))
    assert_allclose(api.sample(texture, points), wanted, rtol=1e-4, atol=1e-6 * texels.max())


def test_a_warp_by_a_map_of_directions(api, rng):
    image, levels = random_cubes(api, rng, 4, 2)
    points = random_directions(rng, 2)
    texture = {"image": image, "sampler": LINEAR, "cube": True}
    map = api.image_of("rgba_float32", np.float32([points]))
    wanted = [CubeUnit(levels, LINEAR).sample(it) for it in points]
    close(warped(api, texture, len(points), 1, map=map).reshape(-1, 4), wanted)


@pytest.mark.parametrize("size", [9, 130], ids=["general", "specialised"])
def test_a_warp_by_a_matrix_is_a_camera(api, rng, size):
    image, levels = random_cubes(api, rng, 256 if size > 9 else 16)
    matrix = np.array([[3 / size, 0.2 / size, -1.4], [0, -3 / size, 1.6], [0.5 / size, 0, -1]])
    texture = {"image": image, "sampler": TRILINEAR, "cube": True}
    places = tuple(rng.integers(0, size, (2, 100)))
    unit, directions = CubeUnit(levels, TRILINEAR), (centres(size, size) @ matrix.T)[places]
    wanted = [unit.with_gradients(it, *matrix.T[:2]) for it in directions]
    assert_allclose(warped(api, texture, size, size, matrix=matrix)[places], wanted, atol=1e-4)


def test_a_program_reads_cubes_beside_a_plain_texture(api, rng):
    (one, levels), (two, others) = random_cubes(api, rng, 4), random_cubes(api, rng, 4, 2)
    directions = cube_directions(3).astype(np.float32) + np.float32([0.05, 0.1, 0.02])
    code = """
def main(towards, sky, probes, plain):
    d = towards.xyz
    return vec(
        sky.sample(d, lod=0.5).r,
        probes.sample(d, 1, ddx=vec(0.9, 0, 0), ddy=vec(0, 0.1, 0)).g,
        probes.gather(d, 1, 2).x,
        plain.sample(0.125, 0.375, 7).r + sky.fetch(1, 2, 3).r,
    )
"""
    args = {
        "towards": api.image_of("rgb_float32", directions, layers=6),
        "sky": {"texture": {"image": one, "sampler": TRILINEAR, "cube": True}},
        "probes": {"texture": api.texture(two, TRILINEAR, cube=True)},
        "plain": {"texture": {"image": two}},
    }
    dst = api.image("rgba_float32", 3, cube=True)
    api.run(compute(code, dst, args))
    sky, probes = CubeUnit(levels, TRILINEAR), CubeUnit(others, TRILINEAR)
    wanted = [
        [
            sky.sample(it, 0.5)[0],
            probes.with_gradients(np.append(it, 1), [0.9, 0, 0], [0, 0.1, 0])[1],
            probes.gather(np.append(it, 1), 2)[0],
            others[0][7, 1, 0, 0] + levels[0][3, 2, 1, 0],
        ]
        for it in directions.reshape(-1, 3).astype(float)
    ]
    close(api.array(dst).reshape(-1, 4), wanted)


@pytest.mark.parametrize(
    ("fields", "code", "field", "words"),
    [
        ({"view": {"layers": 5}}, "invalid_value", "cube", "has 5"),
        ({"sampler": {"normalized": False}}, "sampler_unsupported", "sampler.normalized", "cube"),
        ({"sampler": {"filter": "cubic"}}, "sampler_unsupported", "sampler.filter", "seamless"),
    ],
)
def test_what_a_cube_texture_cannot_be(api, fields, code, field, words):
    request = {"image": api.image("r_float32", 4, cube=True), "cube": True, **fields}
    refused(api.post("/v1/textures", json=request), 422, code, field, words)


def test_the_wrong_coordinates_are_named(api):
    texture = api.texture(api.image("r_float32", 4, layers=12, cube=True), cube=True)
    dst = api.image("r_float32", 2, 2)
    refused(api.try_sample(texture, [[1, 0, 0]]), 422, "invalid_value", "coords.0", "x, y, z, cube")
    answer = api.try_sample(texture, [[1, 0, 0, 0]], ddx=[1, 0])
    refused(answer, 422, "invalid_value", "ddx.0", "x, y, z")
    answer = api.try_run(warp(texture, dst, matrix=np.eye(3).tolist()))
    refused(answer, 422, "invalid_value", "matrix", "x, y, z, cube")
    answer = api.try_run(warp(texture, dst, map=api.image("rgb_float32", 2, 2)))
    refused(answer, 422, "format_mismatch", "map", "4 coordinates")
    code = "def main(sky):\n    return sky.sample(1, 0, 0)"
    answer = api.try_run(compute(code, dst, {"sky": {"texture": texture}}))
    assert "4 coordinates" in answer.json()["detail"]
