"""The variables of one call of a function: their types, and whether they are set."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from blitd.language.mistakes import Mistake, quoted, suggestion
from blitd.language.resources import Resource, texel_here
from blitd.language.tree import Value, Variable
from blitd.language.values import Builder, Type

Meaning = Value | Resource
RESULT = "return"
"""The variable that holds what a function gives. No program can name it."""


@dataclass
class Findings:
    """What translating a function has shown. It is translated again until they stay the same."""

    types: dict[str, Type] = field(default_factory=dict)
    inherited: dict[str, None] = field(default_factory=dict)
    """The variables that begin with the value of the parameter or given name that they shadow."""


class Variables:
    def __init__(
        self,
        build: Builder,
        outer: Mapping[str, Meaning],
        findings: Findings,
        arguments: Container[str],
    ) -> None:
        """`outer` has the parameters and the given names, and `arguments` are the command's."""
        self._arguments = arguments
        self.surely_set: set[str] | None = set()
        """None where no path leads."""
        self.perhaps_set: set[str] = set()
        self.is_settled = True
        self._build, self._outer, self._findings = build, outer, findings
        self._parts = {name: type.variables() for name, type in findings.types.items()}
        for name in findings.inherited:
            self.assign(name, self._outer_value(name))
        self.perhaps_set.clear()

    def read(self, name: str) -> Meaning:
        if name in self._outer and name not in self.perhaps_set:
            return self._outer[name]
        if name in (self.surely_set or ()):
            return self._parts[name]
        if name in self._outer:
            self._findings.inherited[name] = None
            self.is_settled = False
            return self.assign(name, self._outer_value(name))
        if name in self.perhaps_set:
            detail = (
                f"{quoted(name)} may not be set here; give it a value before the if or the loop"
            )
            raise Mistake(detail)
        hint = suggestion(name, [*self.perhaps_set, *self._outer])
        if name in self._arguments:
            hint = "; a function has only its own parameters, so pass it on from main"
        raise Mistake(f"{quoted(name)} is neither an argument nor a variable with a value{hint}")

    def assign(self, name: str, value: Value) -> tuple[Variable, ...]:
        self._build.store(parts := self._widened(name, value), value)
        self.perhaps_set.add(name)
        if self.surely_set is not None:
            self.surely_set.add(name)
        return parts

    def result(self) -> Value:
        return self._parts[RESULT]

    def _outer_value(self, name: str) -> Value:
        meaning = self._outer[name]
        return texel_here(self._build, meaning) if isinstance(meaning, Resource) else meaning

    def _widened(self, name: str, value: Value) -> tuple[Variable, ...]:
        parts = self._parts.get(name)
        if parts and len({len(parts), len(value)} - {1}) > 1:
            what = "this function returns" if name == RESULT else f"{quoted(name)} holds"
            raise Mistake(f"{what} a vector of {len(parts)} elsewhere, but of {len(value)} here")
        type = Type.of(value, parts or value)
        if type != self._findings.types.get(name):
            self.is_settled &= parts is None
            self._findings.types[name] = type
            self._parts[name] = type.variables()
        return self._parts[name]
