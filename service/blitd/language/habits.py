"""Advice for those who write as they would in NumPy, GLSL, HIP or JavaScript."""

import keyword
import re

MODULES = {"math", "Math", "np", "numpy", "torch"}

_EQUIVALENTS = {
    "clip": "clamp(x, low, high)",
    "saturate": "clamp(x, 0, 1)",
    "lerp": "mix(a, b, t)",
    "fract frac": "x - floor(x)",
    "mod fmod": "a % b",
    "power": "a ** b",
    "sum": "dot(v, 1) for a vector's components; the command `project` sums an image",
    "mean": "dot(v, 1) / len(v) for a vector's components; the command `project` averages an image",
    "norm hypot distance": "length(v)",
    "isinf": "abs(x) == inf",
    "isfinite": "abs(x) < inf",
    "nan_to_num": "where(isnan(x), 0, x)",
    "array float2 float3 float4 int2 int3 int4": "vec(…)",
    "float32": "float(x)",
    "int32 uint8 trunc": "int(x)",
    "tex1D tex2D tex3D texture texture2D": "t.sample(u, v)",
    "texelFetch": "t.fetch(x, y)",
    "true": "True",
    "false": "False",
    "PI": "pi",
    "width": "size.x",
    "height": "size.y",
}
_BY_NAME = {name: way for names, way in _EQUIVALENTS.items() for name in names.split()}

_SYNTAX = {
    r"&&|\|\||!(?!=)": "write and, or and not in place of &&, || and !",
    r"\?": "write `a if condition else b`",
    r"\$": "give the temp a name in args, and use that name here",
    r"^\s*//|/\*": "a comment begins with #",
    r"\b\d+\.\d*f\b": "a float needs no f at its end",
}
ON_SEVERAL_LINES = "an expression on several lines needs brackets around it"


def equivalent(name: str) -> str:
    """The end of a sentence, as are the others here. It is empty if there is no advice."""
    return f"; write {_BY_NAME[name]}" if name in _BY_NAME else ""


def syntax_advice(line: str, column: int) -> str:
    """`column` counts from 0."""
    code = line.partition("#")[0]
    for pattern, advice in _SYNTAX.items():
        if re.search(pattern, code):
            return f"; {advice}"
    if (word := re.match(r"(\w+)\.", code[column:])) and keyword.iskeyword(word[1]):
        return f"; {word[1]!r} is one of Python's own words, so give the argument another name"
    return f"; {ON_SEVERAL_LINES}" if code.rstrip().endswith(tuple("+-*/")) else ""
