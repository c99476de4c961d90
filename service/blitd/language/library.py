"""The names and functions that every program has."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from blitd.language import primitives as do
from blitd.language.mistakes import Mistake
from blitd.language.signature import Destination, Size
from blitd.language.tree import Coordinate, Kind, Literal, Primitive, Value
from blitd.language.values import Builder, integer, real, spread, whole_scalar

Function = Callable[..., Value]
"""It takes a builder, and then the values that the program passes."""

CONSTANTS = {"pi": real(math.pi), "nan": real(math.nan), "inf": real(math.inf)}

_POSITION = tuple((Coordinate(axis),) for axis in range(3))
_MOST_MULTIPLIED = 8
"""A float's higher powers would gather more rounding than `pow` has."""
_NO_SEED = integer(0)


def given_names(build: Builder, destination: Destination) -> dict[str, Value]:
    size = Size.of(None, destination.axes)
    centre = build.map(do.ADD, _POSITION[0] + _POSITION[1], real(0.5))
    return {
        **dict(zip("xyz", _POSITION, strict=True)),
        "size": size,
        "uv": build.map(do.DIVIDE, centre, size[:2]),
        **CONSTANTS,
    }


def call(
    name: str,
    function: Callable[..., Value],
    own: Sequence[Any],
    values: Sequence[Value],
    keywords: Mapping[str, Value],
) -> Value:
    """`own` are the arguments that the program does not pass."""
    signature = _signature(function)
    try:
        signature.bind(*own, *values, **keywords)
    except TypeError as error:
        listed = list(signature.parameters.values())[len(own) :]
        names = ", ".join("…" if it.kind is it.VAR_POSITIONAL else it.name for it in listed)
        raise Mistake(f"this does not fit {name}({names}): {error!s:.100}") from None
    return function(*own, *values, **keywords)


_signature = cache(inspect.signature)


def vec(build: Builder, /, *parts: Value) -> Value:
    if not 2 <= (width := sum(map(len, parts))) <= 4:
        advice = '; pass a longer list as an argument, {"table": […]}' * (width > 4)
        raise Mistake(f"a vector has 2 to 4 components, not {width}{advice}")
    return build.join(parts)


def power(build: Builder, /, base: Value, exponent: Value) -> Value:
    match exponent:
        case [Literal(Kind.INT, int(count))] if count >= 0 and (
            base[0].kind is not Kind.FLOAT or count <= _MOST_MULTIPLIED
        ):
            product = build.map(do.MULTIPLY, base, integer(1)) if count else _ones_like(base)
            for bit in f"{count:b}"[1:]:
                build.count(1 + int(bit))
                product = build.map(do.MULTIPLY, product, product)
                product = build.map(do.MULTIPLY, product, base) if bit == "1" else product
            return product
    return build.map(do.POWER, base, exponent)


def _ones_like(value: Value) -> Value:
    return (Literal(max(value[0].kind, Kind.INT), 1),) * len(value)


def _by_component(primitive: Primitive) -> Function:
    def function(build: Builder, /, x: Value) -> Value:
        return build.map(primitive, x)

    return function


def _conversion(kind: Kind) -> Function:
    def function(build: Builder, /, x: Value) -> Value:
        return build.convert(x, kind)

    return function


def _extreme(primitive: Primitive) -> Function:
    def function(build: Builder, /, x: Value, *others: Value) -> Value:
        if len(x) == 1 and not others:
            build.suspect("this takes several values, or one vector")
        build.count(max(len(others) - 1, 0))
        return build.reduce(primitive, [x, *others] if others else _components(x))

    return function


def _test(primitive: Primitive) -> Function:
    def function(build: Builder, /, x: Value) -> Value:
        return build.reduce(primitive, _components(build.convert(x, Kind.BOOL)))

    return function


def _curve(primitive: Primitive) -> Function:
    def function(build: Builder, /, color: Value) -> Value:
        return build.join([build.map(primitive, color[:3]), *_components(color[3:])])

    return function


def _components(value: Value) -> list[Value]:
    return [(part,) for part in value]


def _atan2(build: Builder, /, y: Value, x: Value) -> Value:
    return build.map(do.ATAN2, y, x)


def clamp(build: Builder, /, x: Value, low: Value, high: Value) -> Value:
    return build.map(do.MIN, build.map(do.MAX, x, low), high)


def _mix(build: Builder, /, a: Value, b: Value, t: Value) -> Value:
    rest = build.map(do.SUBTRACT, real(1), t)
    share = build.map(do.MULTIPLY, build.convert(b, Kind.FLOAT), t)
    return build.map(do.ADD, build.map(do.MULTIPLY, a, rest), share)


def _step(build: Builder, /, edge: Value, x: Value) -> Value:
    return build.convert(build.map(do.AT_LEAST, x, edge), Kind.FLOAT)


def _smoothstep(build: Builder, /, low: Value, high: Value, x: Value) -> Value:
    low = build.convert(low, Kind.FLOAT)
    part, whole = (build.map(do.SUBTRACT, it, low) for it in (x, high))
    t = clamp(build, build.map(do.DIVIDE, part, whole), real(0), real(1))
    rest = build.map(do.SUBTRACT, real(3), build.map(do.ADD, t, t))
    return build.reduce(do.MULTIPLY, [t, t, rest])


def _dot(build: Builder, /, a: Value, b: Value) -> Value:
    return build.reduce(do.ADD, _components(build.map(do.MULTIPLY, a, b)))


def _cross(build: Builder, /, a: Value, b: Value) -> Value:
    a, b = spread(a, 3), spread(b, 3)
    if (len(a), len(b)) != (3, 3):
        raise Mistake("cross takes two vectors of 3; choose their components, as in .xyz")
    forward = build.map(do.MULTIPLY, a[1:] + a[:1], b[2:] + b[:2])
    return build.map(do.SUBTRACT, forward, build.map(do.MULTIPLY, a[2:] + a[:2], b[1:] + b[:1]))


def _length(build: Builder, /, v: Value) -> Value:
    v = build.convert(v, Kind.FLOAT)
    return build.map(do.SQRT, _dot(build, v, v))


def _normalize(build: Builder, /, v: Value) -> Value:
    length = _length(build, v)
    return build.map(do.DIVIDE, v, build.select(length, length, real(1)))


def _isnan(build: Builder, /, x: Value) -> Value:
    return build.map(do.UNEQUAL, x, x)


def _where(build: Builder, /, condition: Value, a: Value, b: Value) -> Value:
    return build.select(condition, a, b)


def _random(build: Builder, /, seed: Value = _NO_SEED) -> Value:
    return build.map(do.RANDOM, *_POSITION, (whole_scalar(seed, "a seed"),))


FUNCTIONS: dict[str, Function] = {
    **{name: _by_component(primitive) for name, primitive in do.OF_ONE_FLOAT.items()},
    **{str(kind): _conversion(kind) for kind in Kind},
    "abs": _by_component(do.ABS),
    "sign": _by_component(do.SIGN),
    "min": _extreme(do.MIN),
    "max": _extreme(do.MAX),
    "any": _test(do.OR),
    "all": _test(do.AND),
    "srgb_to_linear": _curve(do.DECODE),
    "linear_to_srgb": _curve(do.ENCODE),
    "vec": vec,
    "pow": power,
    "atan2": _atan2,
    "clamp": clamp,
    "mix": _mix,
    "step": _step,
    "smoothstep": _smoothstep,
    "dot": _dot,
    "cross": _cross,
    "length": _length,
    "normalize": _normalize,
    "isnan": _isnan,
    "where": _where,
    "random": _random,
}
