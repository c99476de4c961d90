"""Each mistake is named, at its line and column."""

import pytest

from tests.support.client import compute, refused

# The code, with ^ before the place of its mistake, and words that the answer must have.
EXPRESSIONS = [
    ("a + ^gian", "did you mean 'gain'"),
    ("a +^", "Python's syntax"),
    ("1 + ^sqr(a)", "did you mean 'sqrt'"),
    ("^np.sqrt(a)", "write sqrt alone"),
    ("gain * (^a.rg + a.rgb)", "a vector of 2 meets one of 3"),
    ("^uv.z", "a vector of 2 has no .z"),
    ("^a.red", "components are r, g, b, a"),
    ("^gain.r", "not a vector"),
    ("1 + ^gain[0]", "not a vector"),
    ("1 + ^max(gain)", "several values"),
    ("^a[4]", "a vector of 4 has no [4]"),
    ("1 if ^a > 0 else 0", "any(…), all(…) or where"),
    ("^gain << 1", "int(…)"),
    ("^a.at(uv)", "ints, not floats"),
    ("^a.sample(uv)", ".offset(…) and .at(…)"),
    ("^a[x, y]", ".at(x, y)"),
    ("1 + ^small", "has the extent [2, 2, 1], but dst has [4, 4, 1]"),
    ("^small.offset(1, 0)", ".at(x, y)"),
    ("2 * ^t", ".sample(u, v)"),
    ("^t.sample(0.5)", "2 coordinates here, not 1"),
    ("^t.sample(uv, lod=1, ddx=uv)", "not from both"),
    ("^t.sample(uv, level=1)", "sample(…, lod, ddx, ddy)"),
    ("stored(^t.fetch(x, y))", "a read of an image"),
    ("^w[gain]", "an index must be an int"),
    ("^clamp(a, 0)", "clamp(x, low, high)"),
    ("^(1, 2, 3, 4, 5)", "table"),
    ("^4294967295", "hexadecimal"),
    ("(größe +\n  größe * ^'text')", "not a number"),
    ("^[i for i in range(3)]", "for loop"),
    ("^x in (1, 2)", "no `in`"),
    ("^__import__('os')", "no function '__import__'"),
    ("^a.__class__", "there is no .__class__"),
    ("1 + ^\0", "U+0000"),
    ("^np.clip(a, 0, 1)", "write clamp(x, low, high)"),
    ("^Math.sqrt(a)", "write sqrt alone"),
    ("^fract(uv)", "x - floor(x)"),
    ("x / ^width", "size.x"),
    ("^a.shape[0]", ".size.x"),
    ("^w.length", "len(…)"),
    ("a.r > ^0.2 & a.g < 0.5", "each comparison in brackets"),
    ("x &^& y", "write and, or and not"),
    ("x ^? 1 : 0", "a if condition else b"),
    ("^in.r * 2", "another name"),
    ("a *^\n2", "brackets around it"),
    ("^a\n+ 2", "brackets around it"),
]
BODIES = [
    ("if x:\n    v = 1\nreturn ^v", "may not be set"),
    ("for i in ^range(x % 2, 3):\n    pass\nreturn 1", "cannot depend"),
    ("n = int(a.r)\nfor i in ^range(n):\n    pass\nreturn 1", "break when done"),
    ("n = 1\nif x:\n    n = 2\nfor i in ^range(n):\n    pass\nreturn 1", "cannot depend"),
    ("for i in ^range(1, 5, 0):\n    pass\nreturn 1", "step cannot be 0"),
    ("for i in ^range(gain):\n    pass\nreturn 1", "int(…)"),
    ("for i in ^w:\n    pass\nreturn 1", "range(stop)"),
    ("^while x:\n    pass\nreturn 1", "with a break"),
    ("^if x:\n    return 1", "without a return"),
    ("v = uv\n^v = a\nreturn v", "a vector of 2 elsewhere, but of 4 here"),
    ("^r, g = gain\nreturn r", "taken apart"),
    ("b = a\nreturn ^b.offset(1, 0)", "holds only a texel"),
    ("for i in ^range(w[0]):\n    pass\nreturn 1", "a table's entries"),
    ("^break", "inside a for loop"),
    ("^print(a)\nreturn 1", "not used"),
    ("return ^main(a, gain, w)", "call itself"),
    ("^n: int = gain\nreturn n", "marked int"),
]
PROGRAMS = [
    ("^", "function named main"),
    ("^import math\ndef main(): return 1", "imports nothing"),
    ("^gain = 2\ndef main(): return 1", "inside main"),
    ("^def shade(): return 1", "function named main"),
    ("^def main(gian): return 1", "no parameter 'gain'; did you mean 'gian'"),
    ("^def main(gain, more): return 1", "needs a value for 'more'"),
    ("def f():\n    return ^gain\ndef main(gain):\n    return f()", "pass it on from main"),
    ("def main(^gain: int): return 1", "marked int"),
    ("def f(v):\n    return v\ndef main(gain):\n    return ^f(1, 2)", "at most 1 arguments"),
    ("def f(v):\n    return ^v.w\ndef main(gain):\n    return f(uv)", "a vector of 2 has no .w"),
    ("    def main(gain):\r\n        return ^gaim\r\n", "did you mean 'gain'"),
]


@pytest.fixture
def check(api):
    image, small = api.image("rgba_unorm8", 4, 4), api.image("rgba_unorm8", 2, 2)
    known = {"a": image, "small": small, "t": {"texture": {"image": small}}}
    known |= {"w": {"table": [1]}, "gain": 0.5, "größe": 1}

    def check(marked, words, names=known):
        before = marked.partition("^")[0].split("\n")
        args = {name: known[name] for name in names}
        answer = api.try_run(compute("1", image), compute(marked.replace("^", ""), image, args))
        problem = refused(answer, 422, "invalid_program", "code", words)
        assert (problem["line"], problem["column"]) == (len(before), len(before[-1]) + 1), problem
        assert problem["command"] == 1

    return check


@pytest.mark.parametrize(("code", "words"), EXPRESSIONS)
def test_in_an_expression(check, code, words):
    check(code, words)


@pytest.mark.parametrize(("body", "words"), BODIES)
def test_in_a_statement(check, body, words):
    check("def main(a, gain, w):\n    " + body.replace("\n", "\n    "), words, ["a", "gain", "w"])


@pytest.mark.parametrize(("code", "words"), PROGRAMS)
def test_in_the_functions(check, code, words):
    check(code, words, ["gain"])


@pytest.mark.parametrize(
    ("argument", "field", "words"),
    [
        ("text", "args.a", "a number, a boolean"),
        (None, "args.a", "a number, a boolean"),
        ([1], "args.a", "2 to 4 numbers"),
        ([1, 2, 3, 4, 5], "args.a", "table"),
        ({"table": []}, "args.a.table", "at least 1"),
        ({"table": [1, [2]]}, "args.a.table.1", "flat lists"),
        ({"texture": {"image": "$none", "sampler": {"filter": "best"}}}, None, "linear"),
    ],
)
def test_an_argument_that_is_none(api, argument, field, words):
    command = compute("1", api.image("r_unorm8", 1, 1)) | {"args": {"a": argument}}
    refused(api.try_run(command), 422, "invalid_value", field, words)
