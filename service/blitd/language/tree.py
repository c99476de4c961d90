"""The typed tree. Its values are scalars, and each call has been written out in its place."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple

from blitd.model.errors import Place


class Kind(IntEnum):
    """Each widens to those after it."""

    BOOL = auto()
    INT = auto()
    FLOAT = auto()

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(eq=False, slots=True)
class Variable:
    kind: Kind


class Literal(NamedTuple):
    kind: Kind
    value: float


class Uniform(NamedTuple):
    """One of an argument's numbers. It is alike for all texels, and is not built in."""

    kind: Kind
    argument: str | None
    """None for the destination."""
    component: int


class Coordinate(NamedTuple):
    axis: int
    kind: Kind = Kind.INT


Scalar = Variable | Literal | Uniform | Coordinate
Value = tuple[Scalar, ...]
"""A scalar alone, or a vector's components, which are of one kind."""


class Primitive(NamedTuple):
    """An operation on scalars, as NumPy does it, and in C for each kind that it takes."""

    evaluate: Callable[..., Any]
    floats: str | None = None
    ints: str | None = None
    bools: str | None = None
    gives: Kind | None = None
    """If that is not the kind that it takes."""
    is_slow: bool = False
    """Whether it takes about as long as a read."""

    def in_c(self, kind: Kind) -> str | None:
        return (self.bools, self.ints, self.floats)[kind - Kind.BOOL]


class Access(Enum):
    """A way to read an image, a table or a texture."""

    HERE = auto()
    OFFSET = auto()
    AT = auto()
    ENTRY = auto()
    SAMPLE = auto()
    GRADIENTS = auto()
    FETCH = auto()
    GATHER = auto()


@dataclass(eq=False)
class Block:
    statements: list["Statement"] = field(default_factory=list)
    steps: int = 0
    """Of the program's operations, without those of the blocks inside this one."""
    extra_load: int = 0
    """What the slow ones among them take beyond that, in steps."""

    def walk(self) -> Iterator["Statement"]:
        """Its statements at every depth, in order."""
        waiting = self.statements[::-1]
        while waiting:
            yield (statement := waiting.pop())
            for block in reversed(blocks_of(statement)):
                waiting += reversed(block.statements)


class Apply(NamedTuple):
    target: Variable
    primitive: Primitive
    operands: Value
    """The last one is of the kind that the primitive takes."""


class Read(NamedTuple):
    targets: tuple[Variable, ...]
    access: Access
    argument: str
    operands: Value
    is_stored: bool = False


class If(NamedTuple):
    condition: Scalar
    then: Block
    otherwise: Block


@dataclass(eq=False)
class Loop:
    counter: Variable
    bounds: Value
    """Its start, stop and step."""
    body: Block
    place: Place

    @property
    def fixed_trips(self) -> int | None:
        literals = [int(it.value) for it in self.bounds if isinstance(it, Literal)]
        return len(range(*literals)) if len(literals) == 3 and literals[2] else None


@dataclass(eq=False)
class Call:
    body: Block


class Jump(Enum):
    """Out of the innermost loop, or the innermost call."""

    BREAK = auto()
    CONTINUE = auto()
    RETURN = auto()


Statement = Apply | Read | If | Loop | Call | Jump


def blocks_of(statement: Statement) -> tuple[Block, ...]:
    if isinstance(statement, If):
        return statement.then, statement.otherwise
    return (statement.body,) if isinstance(statement, Loop | Call) else ()


def targets_of(statement: Statement) -> tuple[Variable, ...]:
    if isinstance(statement, Apply):
        return (statement.target,)
    if isinstance(statement, Loop):
        return (statement.counter,)
    return statement.targets if isinstance(statement, Read) else ()
