import inspect
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from blitd.language.library import FUNCTIONS
from blitd_client import Batch, Table, errors, language
from blitd_client.language import Value, stored, uv, vec, x
from blitd_client.language import mix as lerp
from tests.support.client import as_file

GAIN, TINT = np.float32(0.5), np.array([1, -2, 0.25])


def computed(client, code, format="rgba_float32", size=(4, 2), **arguments):
    batch = Batch()
    out = batch.temp(format, *size)
    return client.run(batch.compute(code, out, **arguments).result(out)).array()


def squared(value):
    return value * value


def mix(a, b):
    return squared(a) + b


def test_a_function_brings_its_helpers_and_constants(client):
    bias = -3

    def shade(angle: float, steps=2 + 1, *, lift=GAIN) -> Value:
        """Helpers, aliases and modules all come to the language's own names."""
        total: Value = vec(0, 0, 0)
        for i in range(steps):
            total += lerp(0, TINT, 0.5) * mix(i, x) + math.sin(angle) * np.pi
        return vec(total * GAIN + lift, language.y + bias**2)

    rows, columns = np.mgrid[:2, :4]
    total = sum(TINT / 2 * (i * i + columns[..., None]) + math.sin(2) * math.pi for i in range(3))
    expected = np.dstack([total * 0.5 + 0.5, rows + 9])
    assert_allclose(computed(client, shade, angle=2), expected, atol=1e-5)


def test_numpy_s_functions_mean_what_they_do_in_numpy(client):
    def program(a):
        angles = np.arcsin(a) + np.arccos(a / 2) + np.arctan(a) + np.arctan2(a, 2)
        bounded = np.clip(a, 0, 0.25) + np.minimum(a, 0.125) * np.maximum(a, -0.25)
        return angles + bounded + np.abs(a) + np.fabs(a) + np.power(a, 2) + np.rint(a)

    values = np.array([-0.75, 0.5, 0.0625, 1])
    assert_allclose(computed(client, program, a=values)[0, 0], program(values), atol=1e-5)
    for unlike in lambda a: np.max(a, 0), lambda a: np.min(a, 0), lambda a: np.random.random(4) + a:
        with pytest.raises(errors.InvalidProgram, match="no modules"):
            computed(client, unlike, a=values)


def test_lambdas_on_one_line_are_told_apart(client):
    scaled = lambda factor: lambda: x * factor  # noqa: E731
    programs = lambda: uv.x, lambda: (0xFFFFFFFF & x) + 1, scaled(3), lambda: 7
    rows = [computed(client, it)[0, :, 0].tolist() for it in programs]
    assert rows == [[0.125, 0.375, 0.625, 0.875], [1, 2, 3, 4], [0, 3, 6, 9], [7] * 4]


def test_every_kind_of_argument(client, rng):
    pixels = rng.integers(0, 256, (2, 4), "u1")
    image = client.images.upload(pixels.astype("f4"))
    batch = Batch()
    out, temp = batch.temp("r_float32", 4, 2), batch.temp("r_float32", 4, 2)
    file = batch.file(as_file(pixels))
    batch.fill(temp, [5])
    cases = [
        ("a", np.float32(1.5), 1.5),
        ("3 if a else 4", np.True_, 3),
        ("a.y", np.array([1, 2]), 2),
        ("a.z", (0.5, np.int64(2), 3), 3),
        ("a[x + 1]", range(10, 20), [11, 12, 13, 14]),
        ("a[-1] + len(a)", np.array([0.5]), 1.5),
        ("a[x]", Table([7, 8]), [7, 8, 8, 8]),
        ("a", pixels / 2, pixels / 2),
        ("a", image, pixels),
        ("a", image.box((1, 0), (1, 2)), pixels[:, 1:2]),
        ("a", temp, 5),
        (lambda a: stored(a), file, pixels),
        ("a.fetch(x, y)", client.textures.create(image), pixels),
        ("a.sample(uv + (1, 0))", batch.texture(image, {"address": "repeat"}), pixels),
    ]
    for code, argument, expected in cases:
        batch.compute(code, out, a=argument)
        if not batch.to_json().get("result"):
            batch.result(out)
        assert_array_equal(client.run(batch).array()[..., 0], np.broadcast_to(expected, (2, 4)))
    with pytest.raises(TypeError, match=r"the argument a can be .* not str"):
        batch.compute("a", out, a="photo.jpg")


def test_args_takes_the_names_that_options_have(client):
    texels = computed(
        client, "blend + dst", "rgba_unorm8", args={"blend": 3}, dst=4, stored=True, channels="g"
    )
    assert texels[0, 0].tolist() == [0, 7, 0, 0]


def test_a_mistake_points_into_the_user_s_file(client):
    def helper(a):
        # Comments, blank lines and line breaks are not sent.

        return vec(
            GAIN, "é" and 1,
        )  # fmt: skip

    def misspelt(é):
        return é * GAIN + é.length

    for function, code, wrong in [(helper, lambda: helper(1), '"é"'), (misspelt, misspelt, "é.le")]:
        lines, first = inspect.getsourcelines(function)
        [(number, line)] = [it for it in enumerate(lines, first) if wrong in it[1]]
        with pytest.raises(errors.InvalidProgram) as caught:
            computed(client, code, **({"é": 1} if code is misspelt else {}))
        assert (caught.value.line, caught.value.column) == (number, line.index(wrong) + 1)
        place, shown, caret = caught.value.__notes__[0].split("\n")
        assert place == f'  File "{__file__}", line {number}'
        assert shown[caret.index("^") :].startswith(wrong)


def test_a_mistake_in_a_string_shows_its_line(client):
    with pytest.raises(errors.InvalidProgram, match=r"line 2\n    return 1 \+ sni\(x\)\n {15}\^"):
        computed(client, "def main():\n    return 1 + sni(x)")


def test_what_cannot_be_sent_is_refused_with_advice():
    batch, weights, size = Batch(), np.ones(9), 224
    out = batch.temp("r_float32", 1)

    def hiding():
        vec = language.vec(1, 2)
        return vec.x

    for code, error, words in [
        (eval("lambda: 1"), ValueError, "source of <lambda> cannot be found.*as a string"),
        (math.sin, TypeError, "a string, or a function"),
        (lambda: weights[x], TypeError, "weights is neither .* make it a parameter"),
        (lambda: x / size, ValueError, "size is a name that every program has"),
        (hiding, ValueError, "the variable vec would hide language.vec"),
    ]:
        with pytest.raises(error, match=words):
            batch.compute(code, out)
    assert batch.to_json()["commands"] == []
    with pytest.raises(TypeError, match="vec works only in a program"):
        vec(1, 2)


def test_every_function_of_the_language_has_a_placeholder():
    assert {*FUNCTIONS} <= {*vars(language), *__builtins__}
