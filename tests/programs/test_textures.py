"""A program reads textures as the sample routes do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.programs.running import computed, each_computed
from tests.reference.sampling import Unit
from tests.support.client import as_file, compute, from_npy
from tests.support.textures import SHAPES, random_mipmapped, random_points, x_first

TRILINEAR = {"filter": "linear", "mip_filter": "linear", "address": "mirrored_repeat"}


def as_image(api, points):
    padded = np.pad(points, [(0, 0), (0, 4 - points.shape[1])]).astype("f4")
    return api.image_of("rgba_float32", padded[None])


@pytest.mark.parametrize("geometry", ["1d", "2d_array", "3d"])
def test_sample_fetch_and_size(api, rng, geometry):
    image, levels = random_mipmapped(api, rng, geometry)
    points = random_points(rng, geometry)
    texture, axes = api.texture(image, TRILINEAR), "xyz"[: points.shape[1]]
    reads = [
        f"t.sample(p.{axes})",
        f"t.sample({', '.join(f'p.{it}' for it in axes)}, lod=0.7)",
        f"t.fetch(int(p.{axes} * 3), lod=1)",
        "t.size.xyz",
    ]
    args = {"t": {"texture": texture}, "p": as_image(api, points)}

    plain, between, fetched, size = each_computed(api, reads, args, width=len(points))
    unit = Unit(levels, int(geometry[0]), TRILINEAR)
    assert_allclose(plain, [unit.sample(it) for it in points], atol=1e-5)
    assert_allclose(between, [unit.sample(it, 0.7) for it in points], atol=1e-5)
    whole = np.trunc(points * 3).astype(int)
    assert_array_equal(fetched, api.sample(texture, whole, mode="fetch", lod=1).astype("f4"))
    assert size[0, :3].tolist() == [*SHAPES[geometry].values(), 1, 1][:3]


def test_gradients_and_gather(api, rng):
    image, _ = random_mipmapped(api, rng, "2d")
    points = random_points(rng, "2d")
    texture = api.texture(image, TRILINEAR | {"max_anisotropy": 4})
    reads = ["t.sample(p.xy, ddx=(0.5, 0.1), ddy=(0, 0.2))", "t.gather(p.x, p.y, 2)"]
    args = {"t": {"texture": texture}, "p": as_image(api, points)}
    sampled, gathered = each_computed(api, reads, args, width=len(points))
    assert_allclose(sampled, api.sample(texture, points, ddx=[0.5, 0.1], ddy=[0, 0.2]), atol=1e-5)
    assert_array_equal(
        gathered, api.sample(texture, points, mode="gather", component=2).astype("f4")
    )


def test_textures_of_different_kinds_in_one_program(api, rng):
    blocks = api.image_of("rgba_uint32", rng.integers(0, 2**32, (2, 2, 4), "u4"))
    photo = api.image_of("srgba_unorm8", rng.integers(0, 256, (5, 5, 4), "u1"))
    numbers = rng.integers(-999, 999, 16, "i2")
    textures = {
        "bc": api.texture(blocks, {"filter": "linear"}, view={"format": "bc7"}),
        "photo": api.texture(photo),
        "cubic": api.texture(photo, {"filter": "cubic"}),
        "line": api.texture(buffer={"id": api.buffer_of(numbers.tobytes()), "format": "r_sint16"}),
    }
    args = {name: {"texture": it} for name, it in textures.items()}
    reads = [
        "bc.sample(uv.x, 0.3)",
        "photo.sample(uv.x, 0.3)",
        "line.fetch(x) >> 1",
        "cubic.sample(uv.x, 0.3)",
    ]
    rows = each_computed(api, reads, args, width=16)
    points = [[(x + 0.5) / 16, 0.3] for x in range(16)]
    assert_allclose(rows[0], api.sample(textures["bc"], points), atol=1e-6)
    assert_allclose(rows[1], api.sample(textures["photo"], points), atol=1e-6)
    assert_array_equal(rows[2, :, 0], numbers >> 1)
    assert_allclose(rows[3], api.sample(textures["cubic"], points), atol=1e-6)


def test_a_texture_in_place_on_a_file_part(api, rng):
    codes = rng.integers(0, 256, (7, 12, 4), "u1")
    sampler = {"filter": "linear", "address": "repeat"}
    code = """
def main(tex, angle, steps=8):
    total = vec(0, 0, 0, 0)
    for i in range(steps):
        a = angle * i / steps
        p = uv - 0.5
        total += tex.sample(p.x * cos(a) - p.y * sin(a) + 0.5, p.x * sin(a) + p.y * cos(a) + 0.5)
    return total / steps
"""
    args = {"tex": {"texture": {"image": "$file", "sampler": sampler, "srgb": False}}, "angle": 0.6}
    answer = api.run(
        compute(code, "$out", args),
        files={"file": as_file(codes)},
        temps={"out": {"format": "rgba_float32", "width": 4, "height": 4}},
        result={"image": "$out", "as": "npy"},
    )
    unit, (y, x) = Unit([x_first(codes / 255)], 2, sampler), np.indices((4, 4))
    turned = ((x + 1j * y) / 4 - 0.375 - 0.375j).reshape(-1, 1) * np.exp(0.6j * np.arange(8) / 8)
    expected = [[unit.sample((it.real + 0.5, it.imag + 0.5)) for it in row] for row in turned]
    assert_allclose(from_npy(answer).reshape(-1, 4), np.mean(expected, 1), atol=1e-5)


def test_a_texture_of_the_destination_is_read_first(api, rng):
    before = rng.random((300, 300, 1), "f4")
    image = api.image_of("r_float32", before)
    api.run(compute("t.fetch(y, x)", image, {"t": {"texture": {"image": image}}}))
    assert api.read(image) == before.transpose(1, 0, 2).tobytes()


def test_any_coordinate_stays_inside_the_texture(api):
    image = api.image_of("r_float32", np.full((4, 4, 1), 7, "f4"), levels="all")
    args = {
        "t": {"texture": api.texture(image, TRILINEAR)},
        "w": {"table": [1e30, -3e38, 0.5, "NaN"]},
    }
    code = "(t.sample(w[x], w[y], ddx=w[y], ddy=w[x]).r, t.fetch(int(w[x]), 0, lod=int(w[y])).r)"
    texels = computed(api, code, args, "rg_float32", 4, 4)
    assert np.all((texels >= 0) & (texels <= 7))
