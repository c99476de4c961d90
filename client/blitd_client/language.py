"""The names that a program of `Batch.compute` has, for editors, linters and type checkers.

They do nothing here: the service translates a program's source, and Python never runs it.
`abs`, `min`, `max`, `round`, `pow`, `any`, `all`, `int`, `float`, `len` and `range` need no import.
"""

from typing import Any, TypeAlias

Value: TypeAlias = Any
"""For annotations: a scalar, a vector, an image, a texture or a table."""


class _Placeholder:
    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *arguments: Value, **keywords: Value) -> Value:
        raise TypeError(f"{self.name} works only in a program: pass the function to Batch.compute")

    def __repr__(self) -> str:
        return f"<{self.name} of a program>"


x: Value = _Placeholder("x")
"""The texel's column, counted from the origin of `dst`."""
y: Value = _Placeholder("y")
z: Value = _Placeholder("z")
size: Value = _Placeholder("size")
"""The extent of `dst`."""
uv: Value = _Placeholder("uv")
"""The texel's centre, over the width and the height."""
pi: Value = _Placeholder("pi")
nan: Value = _Placeholder("nan")
inf: Value = _Placeholder("inf")

vec = _Placeholder("vec")
"""`vec(r, g, b, a)`: 2 to 4 components, from scalars and shorter vectors."""
stored = _Placeholder("stored")
"""`stored(image)`: what it reads is in stored units, with no curve."""
clamp = _Placeholder("clamp")
"""`clamp(x, low, high)`"""
mix = _Placeholder("mix")
"""`mix(a, b, t)`: a where t is 0, and b where it is 1."""
step = _Placeholder("step")
"""`step(edge, x)`: 0 below the edge, and 1 from there on."""
smoothstep = _Placeholder("smoothstep")
"""`smoothstep(low, high, x)`"""
where = _Placeholder("where")
"""`where(condition, a, b)`, by component."""
random = _Placeholder("random")
"""`random(seed)`: a hash of the position and an int, in [0, 1)."""
sign = _Placeholder("sign")
floor = _Placeholder("floor")
ceil = _Placeholder("ceil")
sqrt = _Placeholder("sqrt")
exp = _Placeholder("exp")
exp2 = _Placeholder("exp2")
log = _Placeholder("log")
log2 = _Placeholder("log2")
log10 = _Placeholder("log10")
sin = _Placeholder("sin")
cos = _Placeholder("cos")
tan = _Placeholder("tan")
asin = _Placeholder("asin")
acos = _Placeholder("acos")
atan = _Placeholder("atan")
atan2 = _Placeholder("atan2")
tanh = _Placeholder("tanh")
dot = _Placeholder("dot")
cross = _Placeholder("cross")
length = _Placeholder("length")
normalize = _Placeholder("normalize")
isnan = _Placeholder("isnan")
srgb_to_linear = _Placeholder("srgb_to_linear")
linear_to_srgb = _Placeholder("linear_to_srgb")
