"""What the random programs leave out: functions that round, and rules at the language's edges."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.programs.running import computed, each_computed
from tests.reference.formats import on_color, to_linear, to_srgb

LEAST, GREATEST = -(2**31), 2**31 - 1


def test_functions_agree_with_numpy(api, rng):
    a, b = rng.uniform(0.05, 0.95, (2, 1, 64, 4)).astype("f4")
    images = {"a": api.image_of("rgba_float32", a), "b": api.image_of("rgba_float32", b)}
    a, b = a[0].astype(float), b[0].astype(float)
    length = np.linalg.norm(a, axis=-1, keepdims=True)
    t = ((a - 0.2) / 0.5).clip(0, 1)

    def opaque(color):
        return np.c_[np.broadcast_to(color, (64, 3)), np.ones(64)]

    cases = {
        "a ** b": a**b,
        "pow(-a, 3)": -(a**3),
        "a ** -2": a**-2,
        "(-a) ** 11": -(a**11),
        "mix(a, 3, b)": a + (3 - a) * b,
        "smoothstep(0.2, 0.7, a)": t * t * (3 - 2 * t),
        "cross(a.rgb, b.xyz)": opaque(np.cross(a[:, :3], b[:, :3])),
        "length(a)": opaque(length),
        "normalize(a)": a / length,
        "normalize(a * 0)": a * 0,
        "srgb_to_linear(a)": on_color(to_linear, a),
        "linear_to_srgb(a)": on_color(to_srgb, a),
        "max(a)": opaque(a.max(-1, keepdims=True)),
        "min(a, b, 0.5)": np.minimum(np.minimum(a, b), 0.5),
        "a[x - 2]": opaque(a[np.arange(64), (np.arange(64) - 2).clip(None, 3)][:, None]),
        "pi": opaque(np.pi),
    }
    rows = each_computed(api, cases, images, width=64)
    for (expression, expected), row in zip(cases.items(), rows, strict=True):
        assert_allclose(row, expected, rtol=2e-6, atol=5e-7, err_msg=expression)


def test_elementary_functions_over_all_floats(api, rng):
    """OpenCL allows 16 ulp for pow, and up to 6 for the others."""
    special = [0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, np.pi, np.inf, -np.inf, np.nan, 3e38, 2e-38]
    anywhere = rng.integers(0, 2**32, (2, 4000), "u4").view("f4")
    pairs = np.reshape(np.meshgrid(special, special), (2, -1))
    a, b = np.c_[pairs, anywhere, rng.normal(size=(2, 4000)) * [[1], [9]]].astype("f4")
    args = {"a": api.image_of("r_float32", a[None, :, None])}
    args["b"] = api.image_of("r_float32", b[None, :, None])
    names = [
        "exp",
        "exp2",
        "log",
        "log2",
        "log10",
        "sin",
        "cos",
        "tan",
        "tanh",
        "asin",
        "acos",
        "atan",
    ]
    calls = [*(f"{it}(a)" for it in names), "atan2(a, b)", "pow(a, b)", "a % b", "a // b"]
    rows = each_computed(api, calls, args, "r_float32", len(a))
    for call, row in zip(calls, rows.reshape(len(calls), -1), strict=True):
        with np.errstate(all="ignore"):
            exact = eval(call, vars(np) | {"a": a.astype(float), "b": b.astype(float)})
            expected = {"a % b": a % b, "a // b": a // b}.get(call, exact.astype("f4"))
        ulps = {"pow(a, b)": 16, "a % b": 0, "a // b": 0}.get(call, 6)
        assert_allclose(row, expected, ulps * 2**-23, ulps * 2**-149, err_msg=call)


def test_no_operation_on_ints_is_undefined(api):
    cases = {
        "(n // zero, n % zero, least // -one, least % -one)": [0, 0, LEAST, 0],
        "(-n // 2, -n % 2, n // -2, n % -2)": [-4, 1, -4, -1],
        "(one << 31, one << 32, n << -one, -n >> 99)": [LEAST, 0, 7, -1],
        "(least - one, -least, abs(least), n ** 13)": [GREATEST, LEAST, LEAST, 7**13 - 23 * 2**32],
        "int((nan, inf, -inf, -2.9 * one))": [0, GREATEST, LEAST, -2],
        "(0xFFFFFFFF, -2147483648, True + True, zero ** 0)": [-1, LEAST, 2, 1],
        "(size[2], size.z, size[-1], (n, one)[-2])": [1, 1, 7, 7],
    }
    args = {"n": 7, "zero": 0, "one": 1, "least": LEAST}
    assert each_computed(api, cases, args, "rgba_sint32")[:, 0].tolist() == list(cases.values())


def test_floats_follow_ieee(api):
    cases = {
        "(one / zero, -one / zero, zero / zero, 2 ** -1)": [np.inf, -np.inf, np.nan, 0.5],
        "round(vec(0.5, 1.5, 2.5, -3.5) * one)": [0, 2, 2, -4],
        "(min(nan, one), max(one, nan), clamp(nan, 2, 3), 1e39)": [1, 1, 2, np.inf],
        "(one // 0.1, -5.5 % (2 * one), sqrt(-one), log(zero))": [9, 0.5, np.nan, -np.inf],
        "where(~isnan((nan, one, 2, nan)), 5, 7)": [7, 5, 5, 7],
        "(one / 4, 0.5)": [0.25, 0.5, 0, 1],
    }
    rows = each_computed(api, cases, {"zero": 0, "one": 1})
    assert_array_equal(rows[:, 0], list(cases.values()))


def test_the_statements_and_calls_of_a_longer_program(api):
    code = '''
    def shifted(v, by=vec(1, 2), *, times: float = 1):
        """A docstring."""
        v.xy += by * times
        return v

    def main(first, count=5, pi=3):
        p, q = first, 1
        for i in range(count):
            for j in range(i, 0, -1):
                if j == 3:
                    continue
                p, q = q, p + q
        x = x * 10
        v = vec(0, 0, 0)
        v[2] = pi
        r, g, b = shifted(v, times=x)
        return p / 2, r, g, b
    '''
    p, q = 2, 1
    for _ in range(8):
        p, q = q, p + q
    texels = computed(api, code, {"first": 2}, width=2)
    assert texels[0].tolist() == [[p / 2, 0, 0, 3], [p / 2, 10, 20, 3]]


def test_a_variable_that_is_ever_a_float_never_wraps(api):
    code = """
def main(n):
    total = n
    square = total * total
    total = 0.5
    return square
"""
    assert computed(api, code, {"n": 2**20}, "r_float32").item() == 2.0**40


def test_a_variable_is_a_vector_even_before_it_is_given_one(api, rng):
    code = """
def green(color):
    return color.g

def main(a, t):
    best, at, total = 0, 0, 0
    for i in range(a.size.x):
        r, g, b, _ = best
        total += best[1] - g + green(best) + len(best) + t.fetch(at).r
        best[3] = 0
        if max(a.at(i, 0)) > max(best):
            best, at = a.at(i, 0), (i, 0)
    return best.r, total
"""
    texels = rng.integers(1, 99, (1, 9, 4), "i4")
    image = api.image_of("rgba_sint32", texels)
    best, at, total = np.zeros(4), 0, 0
    for i, texel in enumerate(texels[0]):
        total += best[1] + 4 + texels[0, at, 0]
        if texel.max() > best[:3].max():
            best, at = texel, i
    args = {"a": image, "t": {"texture": {"image": image}}}
    assert computed(api, code, args, "rg_sint32").ravel().tolist() == [best[0], total]


def test_random_is_a_fixed_hash_of_the_position_and_the_seed(api):
    def scrambled(word):
        word = word + np.uint32(0x9E3779B9)
        word = (word ^ word >> 16) * np.uint32(0x85EBCA6B)
        word = (word ^ word >> 13) * np.uint32(0xC2B2AE35)
        return word ^ word >> 16

    code, shape = "(random(seed), random(seed + 1))", {"depth": 4}
    values = computed(api, code, {"seed": 5}, "rg_float32", 128, 128, shape)
    z, y, x, seed = np.indices(values.shape, np.uint32)
    assert_array_equal(
        values, (scrambled(x ^ scrambled(y ^ scrambled(z ^ scrambled(seed + 5)))) >> 8) / 2**24
    )
    assert np.histogram(values, 8, (0, 1))[0] == pytest.approx(values.size / 8, rel=0.03)
    for axis in range(4):
        assert abs(np.corrcoef(values.ravel(), np.roll(values, 1, axis).ravel())[0, 1]) < 0.015


def test_code_as_editors_save_it_is_the_same_program(api):
    """The names are also C's own words, or no names of C at all."""
    clean = "def main(größe, kernel):\n    float4 = größe\n    return float4 + kernel\n"
    saved = "\ufeff" + clean.replace("    ", "\t").replace("\n", "  # */ é\r\n")
    for code in (clean, saved):
        assert computed(api, code, {"größe": 2, "kernel": 3}, "r_float32").item() == 5
