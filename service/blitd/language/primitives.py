"""Every operation on scalars. The C functions are in kernels/programs."""

from typing import Any

import numpy as np

from blitd.language.tree import Kind, Primitive

DTYPES = {Kind.BOOL: np.bool_, Kind.INT: np.int32, Kind.FLOAT: np.float32}
_ELEMENTARY = (
    *("exp", "exp2", "log", "log2", "log10"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "tanh"),
)


def _wrapping(evaluate: Any, sign: str) -> Primitive:
    return Primitive(evaluate, f"{{}} {sign} {{}}", f"(uint){{}} {sign} (uint){{}}")


def _comparison(evaluate: Any, sign: str) -> Primitive:
    in_c = f"{{}} {sign} {{}}"
    return Primitive(evaluate, in_c, in_c, gives=Kind.BOOL)


def _bitwise(evaluate: Any, sign: str) -> Primitive:
    in_c = f"{{}} {sign} {{}}"
    return Primitive(evaluate, ints=in_c, bools=in_c)


def _of_floats(evaluate: Any, name: str, operands: int = 1) -> Primitive:
    return Primitive(evaluate, f"{name}({', '.join(['{}'] * operands)})")


def _slow(primitive: Primitive) -> Primitive:
    return primitive._replace(is_slow=True)


def _shift_left(value: Any, count: Any) -> Any:
    return np.int64(value) << min(max(count, 0), 32)


def _shift_right(value: Any, count: Any) -> Any:
    return value >> min(max(count, 0), 31)


def _truncated(value: Any) -> Any:
    return np.clip(np.nan_to_num(np.float64(value)), -(2**31), 2**31 - 1)


def _decoded(value: Any) -> Any:
    return value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4


def _encoded(value: Any) -> Any:
    return value * 12.92 if value < 0.0031308 else (value ** (1 / 2.4) - 1) * 1.055 + 1


COPY = Primitive(lambda value: value, "{}", "{}", "{}")
TO_BOOL = Primitive(bool, "{} != 0", "{} != 0", "{}", Kind.BOOL)
TO_INT = Primitive(_truncated, "truncated({})", "{}", "{}", Kind.INT)
TO_FLOAT = Primitive(float, "{}", "{}", "{}", Kind.FLOAT)
CONVERSIONS = {Kind.BOOL: TO_BOOL, Kind.INT: TO_INT, Kind.FLOAT: TO_FLOAT}
SELECT = Primitive(np.where, "{} ? {} : {}", "{} ? {} : {}", "{} ? {} : {}")

ADD = _wrapping(np.add, "+")
SUBTRACT = _wrapping(np.subtract, "-")
MULTIPLY = _wrapping(np.multiply, "*")
DIVIDE = Primitive(np.divide, "{} / {}")
FLOOR_DIVIDE = _slow(Primitive(np.floor_divide, "float_quotient({}, {})", "int_quotient({}, {})"))
MODULO = _slow(Primitive(np.mod, "float_remainder({}, {})", "int_remainder({}, {})"))
POWER = _slow(_of_floats(np.power, "ELEMENTARY(pow)", 2))
NEGATE = Primitive(np.negative, "-{}", "-(uint){}")

AND = _bitwise(np.bitwise_and, "&")
OR = _bitwise(np.bitwise_or, "|")
XOR = _bitwise(np.bitwise_xor, "^")
NOT = Primitive(np.logical_not, bools="!{}")
INVERT = Primitive(np.invert, ints="~{}", bools="!{}")
SHIFT_LEFT = Primitive(_shift_left, ints="shifted_left({}, {})")
SHIFT_RIGHT = Primitive(_shift_right, ints="shifted_right({}, {})")

LESS = _comparison(np.less, "<")
AT_MOST = _comparison(np.less_equal, "<=")
GREATER = _comparison(np.greater, ">")
AT_LEAST = _comparison(np.greater_equal, ">=")
EQUAL = _comparison(np.equal, "==")
UNEQUAL = _comparison(np.not_equal, "!=")

ABS = Primitive(np.abs, "MATH(fabs)({})", "{0} < 0 ? -(uint){0} : {0}")
MIN = Primitive(np.fmin, "MATH(fmin)({}, {})", "LESSER({}, {})")
MAX = Primitive(np.fmax, "MATH(fmax)({}, {})", "GREATER({}, {})")
SIGN = Primitive(np.sign, "{0} > 0 ? 1 : {0} < 0 ? -1 : {0}", "({0} > 0) - ({0} < 0)")
SQRT = _of_floats(np.sqrt, "MATH(sqrt)")
ATAN2 = _slow(_of_floats(np.arctan2, "ELEMENTARY(atan2)", 2))
DECODE = _slow(_of_floats(_decoded, "decoded"))
ENCODE = _slow(_of_floats(_encoded, "encoded"))
OF_ONE_FLOAT = {
    "floor": _of_floats(np.floor, "MATH(floor)"),
    "ceil": _of_floats(np.ceil, "MATH(ceil)"),
    "round": _of_floats(np.rint, "MATH(rint)"),
    "sqrt": SQRT,
    **{name: _slow(_of_floats(getattr(np, name), f"ELEMENTARY({name})")) for name in _ELEMENTARY},
}
# The position is among its operands, so the host never evaluates it.
RANDOM = Primitive(NotImplementedError, ints="random_at({}, {}, {}, {})", gives=Kind.FLOAT)
