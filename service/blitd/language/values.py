"""Scalars and vectors: how they widen, and the statements that compute with them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple, Self

from blitd.language.mistakes import Effort, Mistake
from blitd.language.primitives import CONVERSIONS, COPY, SELECT
from blitd.language.tree import (
    Apply,
    Block,
    Kind,
    Literal,
    Primitive,
    Scalar,
    Statement,
    Value,
    Variable,
)

READ_STEPS = 8
_STATEMENTS_IN_A_STEP = 8
"""Copies and conversions are no operations of the program's, but enough of them take time."""


class Type(NamedTuple):
    kind: Kind
    width: int

    @classmethod
    def of(cls, *values: Value) -> Self:
        """The narrowest that all of them widen to."""
        return cls(max(it[0].kind for it in values), common_width(*map(len, values)))

    def variables(self) -> tuple[Variable, ...]:
        return tuple(Variable(self.kind) for _ in range(self.width))


def common_width(*widths: int) -> int:
    if len(vectors := sorted(set(widths) - {1})) > 1:
        raise Mistake(
            f"a vector of {vectors[0]} meets one of {vectors[1]}; "
            f"choose components of the longer, as in .{'xyz'[: vectors[0]]}"
        )
    return max(widths)


def spread(value: Value, width: int) -> Value:
    return value * width if len(value) == 1 else value


def integer(value: int) -> Value:
    return (Literal(Kind.INT, value),)


def real(value: float) -> Value:
    return (Literal(Kind.FLOAT, value),)


def whole_scalar(value: Value, what: str) -> Scalar:
    if len(value) > 1:
        raise Mistake(f"{what} must be one int, not a vector of {len(value)}; choose one, as in .x")
    if value[0].kind is Kind.FLOAT:
        raise Mistake(f"{what} must be an int, not a float; convert it with int(…)")
    return value[0]


def fixed_place(index: Value, width: int) -> int | None:
    """In a vector, if the index is a literal."""
    match index:
        case [Literal(Kind.INT, int(place))]:
            if not -width <= place < width:
                raise Mistake(f"a vector of {width} has no [{place}]; the first is [0]")
            return place % width
    return None


class Builder:
    """Adds statements to the block that is being written."""

    def __init__(self, effort: Effort) -> None:
        self.effort = effort
        self.block = Block()
        self.doubt: Mistake | None = None
        """A mistake, unless a variable turns out to be wider than is known yet."""

    def suspect(self, detail: str) -> None:
        """For a scalar where a vector is needed. The caller goes on as well as it can."""
        self.doubt = self.doubt or Mistake(detail)

    @contextmanager
    def new_block(self) -> Iterator[Block]:
        outer, self.block = self.block, Block()
        yield self.block
        least = len(self.block.statements) // _STATEMENTS_IN_A_STEP
        self.block.steps = max(self.block.steps, least)
        self.block = outer

    def add(self, statement: Statement) -> None:
        self.effort.spend()
        self.block.statements.append(statement)

    def count(self, steps: int = 1, extra_load: int = 0) -> None:
        self.block.steps += steps
        self.block.extra_load += extra_load

    def convert(self, value: Value, kind: Kind) -> Value:
        if value[0].kind is kind:
            return value
        return tuple(self._converted(part, kind) for part in value)

    def map(self, primitive: Primitive, *values: Value) -> Value:
        """Component by component, in the narrowest kind that suits the values and the primitive."""
        least, width = Type.of(*values)
        kind = next((it for it in Kind if it >= least and primitive.in_c(it)), None)
        if kind is None:
            raise Mistake("this takes ints, not floats; convert them with int(…)")
        columns = [spread(self.convert(value, kind), width) for value in values]
        return tuple(self._applied(primitive, row) for row in zip(*columns, strict=True))

    def reduce(self, primitive: Primitive, values: Sequence[Value]) -> Value:
        total = values[0]
        for value in values[1:]:
            total = self.map(primitive, total, value)
        return total

    def select(self, condition: Value, chosen: Value, other: Value) -> Value:
        kind, width = Type.of(chosen, other).kind, Type.of(condition, chosen, other).width
        columns = (
            self.convert(condition, Kind.BOOL),
            *(self.convert(it, kind) for it in (chosen, other)),
        )
        rows = zip(*(spread(it, width) for it in columns), strict=True)
        return tuple(self._applied(SELECT, row) for row in rows)

    def join(self, values: Sequence[Value]) -> Value:
        """All their components in a row."""
        kind = max((it[0].kind for it in values), default=Kind.BOOL)
        return tuple(chain.from_iterable(self.convert(it, kind) for it in values))

    def snapshot(self, value: Value) -> Value:
        """What no later assignment changes."""
        return tuple(self._applied(COPY, (it,)) if isinstance(it, Variable) else it for it in value)

    def store(self, targets: Sequence[Variable], value: Value) -> None:
        if len(value) > 1 and any(it in targets for it in value):
            value = self.snapshot(value)
        value = spread(self.convert(value, targets[0].kind), len(targets))
        for target, part in zip(targets, value, strict=True):
            self.add(Apply(target, COPY, (part,)))

    def _converted(self, part: Scalar, kind: Kind) -> Scalar:
        if isinstance(part, Literal) and kind > part.kind:
            return Literal(kind, part.value)
        return self._applied(CONVERSIONS[kind], (part,))

    def _applied(self, primitive: Primitive, operands: Value) -> Variable:
        target = Variable(primitive.gives or operands[-1].kind)
        self.count(0, READ_STEPS * primitive.is_slow)
        self.add(Apply(target, primitive, operands))
        return target
