"""How often each loop can run.

The host runs the program on what all texels share. A device's floats may differ a little from the
host's, so a device never runs a loop more often than was found here.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from blitd.language.cost import Trips
from blitd.language.mistakes import Effort, Mistake
from blitd.language.primitives import DTYPES, SELECT
from blitd.language.tree import (
    Apply,
    Block,
    Call,
    If,
    Jump,
    Literal,
    Loop,
    Scalar,
    Statement,
    Uniform,
    Variable,
    targets_of,
)

Numbers = Mapping[str | None, Sequence[float]]
"""The values of each argument's uniforms."""

_Known = dict[Variable, Any]
"""The variables that are alike for all texels."""
_Exits = dict[Jump, _Known | None]
"""What is known on all the paths that have taken each jump."""


class _Varying(Mistake):
    pass


class _TooLong(Exception):
    pass


def count_trips(program: Block, numbers: Numbers, most_steps: int, effort: Effort) -> Trips:
    """Most bounds do not depend on any loop, and one look at each body finds them."""
    try:
        return _Run(numbers, most_steps, effort, is_thorough=False).trips_of(program)
    except _Varying:
        return _Run(numbers, most_steps, effort, is_thorough=True).trips_of(program)


class _Run:
    def __init__(
        self, numbers: Numbers, most_steps: int, effort: Effort, *, is_thorough: bool
    ) -> None:
        self._numbers, self._effort, self._is_thorough = numbers, effort, is_thorough
        self._steps_left = most_steps
        self._trips: Counter[Loop] = Counter()

    def trips_of(self, program: Block) -> Trips:
        """They may be incomplete once they already make too many steps."""
        try:
            with np.errstate(all="ignore"):
                self._block(program, {}, {})
        except _TooLong:
            pass
        return self._trips

    def _block(self, block: Block, known: _Known | None, exits: _Exits) -> _Known | None:
        """What is known at its end, or None if no path gets there."""
        self._steps_left -= block.steps
        if self._steps_left < 0:
            raise _TooLong
        self._effort.spend(len(block.statements))
        for statement in block.statements:
            if known is not None:
                known = self._statement(statement, known, exits)
        return known

    def _statement(self, statement: Statement, known: _Known, exits: _Exits) -> _Known | None:
        match statement:
            case Apply():
                self._apply(statement, known)
            case If(condition, then, otherwise):
                if (is_true := self._value(condition, known)) is not None:
                    return self._block(then if is_true else otherwise, known, exits)
                return self._common(
                    [self._block(it, self._copy(known), exits) for it in (then, otherwise)]
                )
            case Loop():
                return self._loop(statement, known, exits)
            case Call():
                own: _Exits = {}
                self._block(statement.body, known, own)
                return own.get(Jump.RETURN)
            case Jump():
                self._leave(statement, known, exits)
                return None
        return known

    def _apply(self, statement: Apply, known: _Known) -> None:
        target, primitive, operands = statement
        values = [self._value(it, known) for it in operands]
        if primitive is SELECT and values[0] is not None:
            values[1:] = [values[1 if values[0] else 2]] * 2
        if any(it is None for it in values):
            known.pop(target, None)
        else:
            known[target] = np.asarray(primitive.evaluate(*values)).astype(DTYPES[target.kind])[()]

    def _loop(self, loop: Loop, known: _Known, exits: _Exits) -> _Known | None:
        counts = self._range(loop, known)
        self._trips[loop] = max(self._trips[loop], len(counts))
        own: _Exits = {}
        if self._is_thorough or not counts:
            after = self._each_trip(loop, counts, known, own)
        else:
            after = self._any_trip(loop, known, own)
        self._leave(Jump.RETURN, own.get(Jump.RETURN), exits)
        return after

    def _any_trip(self, loop: Loop, known: _Known, exits: _Exits) -> _Known:
        for statement in loop.body.walk():
            self._effort.spend()
            for target in targets_of(statement):
                known.pop(target, None)
        self._block(loop.body, self._copy(known), exits)
        return known

    def _each_trip(self, loop: Loop, counts: range, known: _Known, exits: _Exits) -> _Known | None:
        for count in counts:
            known[loop.counter] = np.int32(count)
            end = self._block(loop.body, known, exits)
            if (going_on := self._common([end, exits.pop(Jump.CONTINUE, None)])) is None:
                return exits.get(Jump.BREAK)
            known = going_on
        return self._common([known, exits.get(Jump.BREAK)])

    def _leave(self, jump: Jump, known: _Known | None, exits: _Exits) -> None:
        exits[jump] = self._common([exits.get(jump), known])

    def _copy(self, known: _Known) -> _Known:
        self._effort.spend(len(known) // 64)
        return dict(known)

    def _range(self, loop: Loop, known: _Known) -> range:
        bounds = [self._value(it, known) for it in loop.bounds]
        if any(it is None for it in bounds):
            detail = (
                "a range's bounds cannot depend on the texel, its position or a table's entries; "
                "loop up to a fixed greatest count, and break when done"
            )
            raise _Varying(detail, loop.place)
        if not bounds[2]:
            raise Mistake("a range's step cannot be 0", loop.place)
        return range(*bounds)

    def _value(self, scalar: Scalar, known: _Known) -> Any:
        match scalar:
            case Literal(kind, value):
                return DTYPES[kind](value)
            case Uniform(kind, argument, component):
                return DTYPES[kind](self._numbers[argument][component])
        return known.get(scalar) if isinstance(scalar, Variable) else None

    def _common(self, paths: Iterable[_Known | None]) -> _Known | None:
        if not (reached := [it for it in paths if it is not None]):
            return None
        common, *others = reached
        for other in others:
            self._effort.spend(len(common) // 8)
            common = {it: value for it, value in common.items() if other.get(it) == value}
        return common
