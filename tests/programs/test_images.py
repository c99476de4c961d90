"""How programs read images, and how their results are written."""

import os
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.programs.running import computed, each_computed
from tests.reference.formats import NAMES, Format, on_color, to_linear, to_srgb
from tests.support.client import compute, side

ALWAYS = ["r_unorm8", "rgb_unorm8", "bgra_snorm8", "r_uint16", "rgba_float16", "rgb_unorm565"]
OTHERS = [it for it in NAMES if it not in ALWAYS and not it.startswith(("s", "depth", "lum"))]
DRAWN = ALWAYS + random.Random(1).sample(OTHERS, int(os.environ.get("BLITD_TEST_SAMPLE", 3)))


def random_texels(rng, format, *shape):
    if format.number == "float":
        return format.pack(rng.normal(size=(*shape, len(format.channels))))
    return format.pack(format.codes(format.random(rng, *shape)))


@pytest.mark.parametrize("format", [Format(it) for it in DRAWN], ids=str)
def test_boxes_of_any_format_at_any_alignment(api, rng, format):
    a, b, before = (random_texels(rng, format, 4, 9000) for _ in range(3))
    if format.type == "uint32":
        a[..., 3::4] &= 0x7F
        b[..., 3::4] &= 0x7F
    images = [api.image_of(format.name, it, alpha="data") for it in (a, b, before)]
    expected = before.copy()
    for row, (lefts, width) in enumerate([((0, 0, 0), 9000), ((1, 6, 3), 8975), ((2, 0, 5), 3)]):
        first, second, dst = (
            side(image, origin=[left, row], extent=[width, 1])
            for image, left in zip(images, lefts, strict=True)
        )
        api.run(compute("max(a, b)", dst, {"a": first, "b": second}))
        parts = [np.s_[row, left : left + width] for left in lefts]
        colors = np.maximum(format.read(a[parts[0]]), format.read(b[parts[1]]))
        expected[parts[2]] = format.write(colors)
    assert_array_equal(
        format.codes(format.texels(api.read(images[2]), 4, 9000)), format.codes(expected)
    )


def test_images_of_different_formats_meet_in_one_expression(api, rng):
    nir, red = rng.integers(1, 2**16, (5, 300, 1), "u2"), rng.integers(1, 256, (5, 300, 3), "u1")
    args = {"nir": api.image_of("r_unorm16", nir), "red": api.image_of("bgr_unorm8", red)}
    index = computed(api, "(nir.r - red.r) / (nir.r + red.r)", args, "r_float32", 300, 5)
    nir, red = nir[..., 0] / 65535, red[..., 2] / 255
    assert_allclose(index.squeeze(), (nir - red) / (nir + red), atol=3e-7)


@pytest.mark.parametrize(
    ("format", "transfer", "curve"),
    [
        ("srgba_unorm8", "srgb", lambda codes: to_srgb(to_linear(codes) / 2)),
        ("rgba_unorm16", "linear", lambda codes: to_linear(codes) / 2),
        ("rgba_unorm16", "data", lambda codes: codes / 2),
    ],
)
def test_light_is_linear_unless_the_destination_is_data(api, rng, format, transfer, curve):
    codes = rng.integers(0, 256, (3, 200, 4), "u1")
    photo = api.image_of("srgba_unorm8", codes, alpha="straight")
    shape = {"transfer": transfer, "alpha": "premultiplied"}
    halved = computed(api, "(a.rgb / 2, a.a)", {"a": photo}, format, 200, 3, shape)
    assert_allclose(halved, on_color(curve, codes / 255) * np.iinfo(halved.dtype).max, atol=0.51)


def test_stored_units_have_no_curve(api, rng):
    codes = rng.integers(0, 256, (3, 200, 4), "u1")
    args = {"a": api.image_of("srgba_unorm8", codes)}
    code = "stored(a).rgb + stored(a.offset(1, 0)).rgb % 7 - 3"
    texels = computed(api, code, args, "srgba_unorm8", 200, 3, stored=True)
    right = np.pad(codes, [(0, 0), (0, 1), (0, 0)], "edge")[:, 1:]
    assert_array_equal(texels[..., :3], (codes.astype(int) + right % 7 - 3).clip(0, 255)[..., :3])
    assert_array_equal(texels[..., 3], 255)


def test_every_stored_code_of_16_bits_is_written_exactly(api):
    texels = computed(api, "y * 256 + x - 0.4", None, "r_unorm16", 256, 256, stored=True)
    assert_array_equal(texels.ravel(), np.arange(2**16))


def test_uint32_is_read_and_written_as_an_ints_bits(api):
    bits = np.array([[[0], [5], [2**31], [2**32 - 1]]], "u4")
    texels = computed(api, "~a.r", {"a": api.image_of("r_uint32", bits)}, "r_uint32", 4)
    assert_array_equal(texels.ravel(), ~bits.ravel())


@pytest.mark.parametrize(
    ("code", "format", "expected"),
    [
        ("(x - 2) * 200", "r_uint8", [0, 0, 0, 200, 255]),
        ("nan if x == 0 else (x - 2) * 99.5", "r_sint8", [0, -100, 0, 100, 127]),
        ("x > 2", "r_unorm8", [0, 0, 0, 255, 255]),
        ("1 / x", "luminance_unorm8", [255, 255, 128, 85, 64]),
    ],
)
def test_the_result_saturates(api, code, format, expected):
    assert computed(api, code, None, format, 5).ravel().tolist() == expected


def test_blend_and_channels(api, rng):
    below = rng.random((2, 50, 4), "f4")
    dst = api.image_of("rgba_float32", below, alpha="premultiplied")
    api.run(compute("(uv.x, 0.25, 0, 0.5)", dst, blend="over", channels="rga"))
    color = np.full((2, 50, 4), [0, 0.25, 0, 0.5])
    color[..., 0] = (np.arange(50) + 0.5) / 50
    expected = np.where([True, True, False, True], color + below / 2, below)
    assert_allclose(api.array(dst), expected, atol=2e-7)


def test_positions_count_from_the_boxes_and_are_clamped_to_them(api):
    numbers = np.arange(5 * 6 * 7, dtype="i4").reshape(5, 6, 7, 1)
    volume = side(api.image_of("r_sint32", numbers), origin=[1, 2, 1], extent=[4, 3, 2])
    dst = api.image("rgba_sint32", 9, 9, depth=4)
    code = "(a.offset(-1, 1, 1).r, a.at(y, x).r, a.at(far, -far, z).r, dot(a.size, size))"
    args = {"a": volume, "far": 2**31 - 1}
    api.run(compute(code, side(dst, origin=[2, 3, 1], extent=[4, 3, 2]), args))
    box, (z, y, x) = numbers[1:3, 2:5, 1:5, 0], np.indices((2, 3, 4))
    expected = np.zeros((4, 9, 9, 4))
    parts = box[1, (y + 1).clip(0, 2), (x - 1).clip(0)], box[z, x.clip(0, 2), y], box[z, 0, 3]
    expected[1:3, 3:6, 2:6] = np.stack([*parts, np.full_like(x, 29)], -1)
    assert_array_equal(api.array(dst), expected)


def test_an_extent_of_one_serves_the_whole_axis(api, rng):
    shapes = {"row": (1, 1, 40), "column": (1, 3, 1), "plane": (1, 3, 40), "gains": (2, 1, 1)}
    arrays = {name: rng.integers(0, 99, (*shape, 1), "i2") for name, shape in shapes.items()}
    args = {name: api.image_of("r_sint16", it, layers=len(it)) for name, it in arrays.items()}
    code = "(row + column + plane) * gains"
    texels = computed(api, code, args, "r_sint32", 40, 3, {"layers": 2})
    assert_array_equal(texels.ravel(), eval(code, {}, arrays).ravel())


@pytest.mark.parametrize(
    ("code", "shift"), [("a + 1", 0), ("a + 1", 1), ("a.offset(-1, 0) + 1", 0)]
)
def test_a_source_that_overlaps_the_destination_is_read_first(api, rng, code, shift):
    before = rng.integers(0, 200, (3, 5000, 1), "u1")
    image = api.image_of("r_uint8", before)
    src, dst = (side(image, origin=[left, 0], extent=[4999, 3]) for left in (0, shift))
    api.run(compute(code, dst, {"a": src}))
    expected, columns = before.copy(), (np.arange(4999) - ("offset" in code)).clip(0)
    expected[:, shift : shift + 4999] = before[:, columns] + 1
    assert api.read(image) == expected.tobytes()


def test_channels_change_places_where_they_lie(api, rng):
    before = rng.integers(0, 256, (3, 999, 3), "u1")
    image = api.image_of("rgb_unorm8", before)
    api.run(compute("a.gbr", image, {"a": image}))
    assert_array_equal(api.array(image), before[..., [1, 2, 0]])


def test_a_program_may_have_the_most_images(api):
    image = api.image_of("r_uint8", np.arange(64, dtype="u1").reshape(64, 1, 1))
    args = {f"a{row}": side(image, origin=[0, row], extent=[1, 1]) for row in range(64)}
    assert computed(api, " + ".join(args), args, "r_uint16").item() == sum(range(64))


def test_tables_wrap_once_and_are_clamped(api):
    args = {"w": {"table": [0.5, 1, 2]}, "n": {"table": list(range(2**16))}}
    rows = each_computed(api, ["w[x - 4]", "n[x * 10000] + len(w)"], args, "r_float32", 9)
    assert rows.squeeze().tolist() == [
        [0.5, 0.5, 1, 2, 0.5, 1, 2, 2, 2],
        [min(x * 10000, 65535) + 3 for x in range(9)],
    ]


def test_one_batch_runs_a_program_on_boxes_of_many_sizes(api):
    """Translating or running it anew for each would take more effort than a batch may."""
    lines = ["def main(a):", " v = a.at(a.size.x, 0)", " for i in range(2):"]
    code = "\n".join([*lines, *["  v = max(v, v - 1)"] * 40, " return v"])
    numbers = np.arange(3000, dtype="i4").reshape(1, -1, 1)
    src, dst = api.image_of("r_sint32", numbers), api.image("r_sint32", 3000, 1)
    commands = [
        compute(code, side(dst, origin=[x], extent=[1]), {"a": side(src, extent=[x + 1])})
        for x in range(3000)
    ]
    api.run(*commands)
    assert_array_equal(api.array(dst), numbers)


def test_new_values_and_sizes_cause_no_build(api):
    code = """
def main(a, gain: float, tint, w, count):
    total = 0
    for i in range(count):
        total += w[i] * a.at(i, 0).r
    return total * gain * tint
"""
    for run, (gain, tint, table, width) in enumerate(
        [(2, [1, 0.5], [1.0], 3), (0.25, [3.0, 4], [1.5, 2, 3], 70), (-1, [0.0, 0], [7.0] * 9, 9)]
    ):
        ones = api.image_of("r_float32", np.ones((1, width, 1), "f4"))
        dst = api.image("rg_float32", width + 1, 2)
        args = {"a": ones, "gain": gain, "tint": tint, "w": {"table": table}, "count": len(table)}
        answer = api.run(compute(code, dst, args))
        assert run == 0 or "build;dur=0.000" in answer.headers["server-timing"]
        assert_array_equal(api.array(dst)[1, -1], sum(table) * gain * np.array(tint))
