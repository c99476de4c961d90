"""A formula is one expression over the floats b0, b1 and so on, none of whose numbers is built in.

The text that it becomes is the body of `formula` in kernels/render/bands.py.
"""

import ast
import math
import re
from array import array
from functools import lru_cache
from typing import NamedTuple, NoReturn

from blitd.language import primitives as do
from blitd.language.cost import Cost, Costs
from blitd.language.expressions import Expressions
from blitd.language.library import CONSTANTS
from blitd.language.mistakes import Effort, Mistake, quoted
from blitd.language.opencl import Writer
from blitd.language.parsing import Script
from blitd.language.tree import Block, Kind, Literal, Scalar, Uniform, Value
from blitd.language.values import Builder, real
from blitd.language.variables import Findings, Variables
from blitd.model.errors import BlitError, Code, Place

MOST_BANDS = 64
_EFFORT_PER_STEP = 2
_BAND_OR_COMMENT = re.compile(r"#[^\r\n]*|(?<![\w.])b(0|[1-9][0-9]{0,19})\b")
_POSITIONAL = frozenset({"x", "y", "z", "uv", "size", "random"})
_ON_BITS = ast.BitAnd, ast.BitOr, ast.BitXor, ast.LShift, ast.RShift, ast.Invert
_LOST_PLUS = re.compile(r"[\w)] +[\w(]")


class Formula(NamedTuple):
    text: str
    numbers: bytes
    width: int
    """How many components its value has."""
    cost: Cost


def bands_named(text: str) -> dict[int, int]:
    """Each with the offset of its first mention, in their order. This is quicker than parsing."""
    named: dict[int, int] = {}
    for found in _BAND_OR_COMMENT.finditer(text):
        if found[1]:
            named.setdefault(int(found[1]), found.start())
        if len(named) > MOST_BANDS:
            detail = f"an expression reads at most {MOST_BANDS} bands"
            raise BlitError(Code.TOO_LARGE, detail, "expression")
    return named


def mistake_at(text: str, offset: int, detail: str) -> Mistake:
    lines = re.split("\r\n?|\n", text[:offset])
    mistake = Mistake(detail, Place(len(lines), len(lines[-1]) + 1))
    mistake.field = "expression"
    return mistake


@lru_cache(maxsize=64)
def compile_formula(text: str, most_steps: int) -> Formula:
    """Its C takes the bands in the order of `bands_named`."""
    try:
        return _compile(text, Effort(_EFFORT_PER_STEP * most_steps, "translating the expression"))
    except BlitError as error:
        error.field = "expression"
        raise


def _compile(text: str, effort: Effort) -> Formula:
    code, expression = _parse(text)
    called = _check_names(code, expression)
    _widen_numbers(code, expression)
    build = Builder(effort)
    bands = {f"b{n}": (Uniform(Kind.FLOAT, None, at),) for at, n in enumerate(bands_named(text))}
    variables = Variables(build, {**CONSTANTS, **bands}, Findings(), ())
    value = Expressions(code, build, variables, _no_functions, 0).value(expression)
    if build.doubt:
        raise build.doubt
    value = build.convert(value, Kind.FLOAT)
    # A comparison would hide that a band is missing, which only one who asks for that wants.
    if bands and "isnan" not in called:
        gaps = build.reduce(do.OR, [build.map(do.UNEQUAL, it, it) for it in bands.values()])
        value = build.select(gaps, real(math.nan), value)
    writer = _FormulaWriter(build.block, (*value, *real(0) * 3)[:4])
    return Formula(writer.text, writer.numbers(), len(value), Costs.of(build.block).once)


def _parse(text: str) -> tuple[Script, ast.expr]:
    try:
        code = Script(text, only_expression=True)
    except Mistake as mistake:
        if "+" not in text and _LOST_PLUS.search(text):
            mistake.detail += "; in a URL, + stands for a space, so write it as %2B"
        raise
    assert code.expression is not None
    return code, code.expression


def _check_names(code: Script, expression: ast.expr) -> set[str]:
    """Gives them. A tile must equal its part of a whole picture, so none may tell the position."""
    names = set()
    for node in ast.walk(expression):
        if isinstance(node, ast.Name):
            if node.id in _POSITIONAL:
                detail = f"an expression has no {quoted(node.id)}: it knows only b0, b1 and so on"
                raise Mistake(detail, code.place(node))
            names.add(node.id)
    return names


def _widen_numbers(code: Script, expression: ast.expr) -> None:
    """Makes floats of the ints that need not be ints, so that 2 and 2.5 take the same build."""
    waiting: list[tuple[ast.AST, bool]] = [(expression, False)]
    while waiting:
        node, needs_int = waiting.pop()
        match node:
            case ast.Constant(value) if type(value) is int and not needs_int:
                if value < 2**63 and (code.is_decimal(node) or not value):
                    node.value = float(value)
            case ast.BinOp(op=operator) | ast.UnaryOp(op=operator):
                needs_int |= isinstance(operator, _ON_BITS)
            case ast.Compare() | ast.Call(ast.Name("int")):
                needs_int = False
            case ast.Subscript(base, index):
                waiting += [(base, needs_int), (index, True)]
                continue
        waiting += [(child, needs_int) for child in ast.iter_child_nodes(node)]


def _no_functions(*_: object) -> NoReturn:
    raise AssertionError("an expression defines no functions")


class _FormulaWriter(Writer):
    """The uniforms are the bands, and each literal is read from memory."""

    def __init__(self, block: Block, result: Value) -> None:
        self._literals: list[Literal] = []
        super().__init__(block, result)

    def numbers(self) -> bytes:
        # The code of floats makes an infinity of what is too large.
        words = (array("f" if kind is Kind.FLOAT else "i", [it]) for kind, it in self._literals)
        return b"".join(words) or bytes(4)

    def _scalar(self, scalar: Scalar) -> str:
        match scalar:
            case Literal(kind):
                self._literals.append(scalar)
                type = "float" if kind is Kind.FLOAT else "int"
                return f"as_{type}(numbers[{len(self._literals) - 1}])"
            case Uniform(component=place):
                return f"bands[{place}]"
        return super()._scalar(scalar)
