"""The option `expression`, against NumPy."""

import cmap
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from blitd.language.formula import compile_formula
from tests.reference.filters import resize
from tests.reference.looks import grey, placed, scaled
from tests.support.client import ok, refused
from tests.support.looks import close, codes_of, shown, stack_of, try_render

NDVI = "(b2 - b0) / (b2 + b0)"


@pytest.fixture
def planes(rng):
    return rng.integers(1, 60000, (3, 12, 20), np.uint16)


def ndvi(bands):
    red, _, infrared = np.asarray(bands, float)
    return (infrared - red) / (infrared + red)


@pytest.mark.parametrize("kind", ["c", "layers", "components"])
def test_an_index_of_resized_bands_in_stored_units(api, planes, kind):
    if kind == "components":
        image = api.image_of("bgr_unorm16", np.dstack(planes[::-1]))
    else:
        image = stack_of(api, "r_unorm16", planes, "c" if kind == "c" else "")
    look = {"expression": NDVI, "window": [-1, 1]}
    close(shown(api, image, **look), grey(placed(ndvi(planes), (-1, 1))))
    smaller = [resize(it, (4, 7), "triangle") for it in planes]
    expected = grey(placed(ndvi(smaller), (-1, 1), 2))
    close(shown(api, image, width=7, gamma=2, **look), expected)


def test_it_follows_a_projection_and_precedes_a_colour_map(api, rng):
    zc = rng.integers(1, 60000, (4, 3, 12, 20), np.uint16)
    image = stack_of(api, "r_unorm16", zc, "zc")
    look = {"expression": NDVI, "window": [-1, 1], "project": "max", "colormap": "gray"}
    close(shown(api, image, **look), cmap.Colormap("gray")(placed(ndvi(zc.max(0)), (-1, 1))))


def test_codes_are_exact_and_a_vector_is_a_colour(api, planes):
    image = stack_of(api, "r_unorm16", planes, "c")
    code = "(int(b0) & 0xFF, 255 * (b1 == floor(b1)), b2 // 256, 1 if b0 > 30000 else 0.2)"
    expected = np.dstack(
        [
            planes[0] & 255,
            0 * planes[1] + 255,
            planes[2] // 256,
            np.where(planes[0] > 30000, 255, 51),
        ]
    )
    assert_array_equal(shown(api, image, expression=code, window=[0, 255]), expected)


def test_a_missing_band_makes_a_missing_result_unless_isnan_is_asked(api, planes):
    planes[0, :4], planes[1, 2:6] = 0, 0
    image = stack_of(api, "r_unorm16", planes, "c", nodata=0)
    first, second, _ = np.where(planes, planes, np.nan)
    expected = np.where(np.isnan(first + second), np.nan, first > second)
    close(shown(api, image, expression="b0 > b1", window=[0, 1]), grey(expected))
    first, second = (scaled(it, (6, 10), "box") for it in (first, second))
    look = {"expression": "where(isnan(b0), b1, b0)", "window": [0, 60000], "filter": "box"}
    filled = np.where(np.isnan(first), second, first)
    close(shown(api, image, width=10, **look), grey(filled / 60000))


def test_new_numbers_and_other_bands_cause_no_build(api, planes):
    image = stack_of(api, "r_unorm16", planes, "c")
    cases = [(0, 2, 1, 1, 0), (1, 0.5, 2, -3, 1), (2, 1e-3, 0.5, 1, 0.25), (2, -1, 1, 0, 0)]
    for run, (n, gain, power, bias, other) in enumerate(cases):
        code = f"where(b{n} > 100, {gain} * (b{n} / 60000) ** {power} + {bias}, {other})"
        answer = ok(try_render(api, image, expression=code, window=[-4, 4]))
        assert run == 0 or "build;dur=0.000" in answer.headers["server-timing"]
        values = np.where(planes[n] > 100, gain * (planes[n] / 60000) ** power + bias, other)
        close(codes_of(answer), grey(placed(values, (-4, 4))))


@pytest.mark.parametrize(
    "form", ["int(b0) >> {} & 1", "(b0 > {}) & (b1 < 2.5)", "(b0, b1)[0] * ({} + 1)", "b0 ** {}"]
)
def test_no_number_is_built_in(form):
    assert len({compile_formula(form.format(n), 1000).text for n in (0, 1, 2, 7)}) == 1


@pytest.mark.parametrize(
    ("code", "column", "words"),
    [
        ("b0 + b3", 6, "the last is b2"),
        ("b0 + red", 6, "'red'"),
        ("b0 * x", 6, "has no 'x'"),
        ("b0 + random()", 6, "has no 'random'"),
        ("b0   b1", 6, "%2B"),
        ("sqr(b0)", 1, "did you mean 'sqrt'"),
        ("b0.g", 1, "one number"),
        ("def main(): return 1", 1, "one expression"),
        ("", 1, "one expression"),
        ("__import__('os')", 1, "no function"),
        ("-" * 150 + "b0", 101, "nested"),
    ],
    ids=lambda it: str(it)[:20],
)
def test_mistakes(api, planes, code, column, words):
    answer = try_render(
        api, stack_of(api, "r_unorm16", planes, "c"), expression=code, window=[0, 1]
    )
    problem = refused(answer, 422, "invalid_program", "expression", words)
    assert (problem["line"], problem["column"]) == (1, column)


def test_refusals(api, planes):
    image = stack_of(api, "r_unorm16", planes, "c")
    for window in {}, {"window": "auto"}:
        refused(try_render(api, image, expression="b0", **window), 422, "invalid_value", "window")
    for other in {"c": 0}, {"channel": "r"}, {"band": ["0:ffffff"]}:
        answer = try_render(api, image, expression="b0", window=[0, 1], **other)
        refused(answer, 422, "invalid_value", None, "cannot both be given")
    for code, words in [
        ("b0 + " * 20_000 + "1", "max_code_bytes"),
        ("+".join(f"b{n}" for n in range(65)), "64 bands"),
    ]:
        result = {"image": image, "as": "png", "expression": code, "window": [0, 1]}
        refused(api.try_run(result=result), 413, "too_large", "result.expression", words)
