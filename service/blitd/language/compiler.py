"""Compiles a program, and says what running it takes."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from blitd.language.cost import Cost, Costs
from blitd.language.functions import Translator
from blitd.language.mistakes import Effort
from blitd.language.opencl import Writer
from blitd.language.parsing import Script
from blitd.language.primitives import DTYPES
from blitd.language.signature import Signature
from blitd.language.tree import Access, Block, If, Kind, Loop, Read, Uniform
from blitd.language.trips import Numbers, count_trips
from blitd.model.errors import BlitError, Code
from blitd.model.limits import Limits

_TRANSLATING_PER_STEP = 2
"""No driver would build a longer program in time."""
_SHORT = Limits(max_program_steps=2048)


class Bound(NamedTuple):
    """A program's part in one command."""

    words: bytes
    cost: Cost
    """The most that one texel takes."""


@dataclass(frozen=True, eq=False)
class Program:
    tree: Block
    text: str
    """In OpenCL C."""
    lines: int
    gives_ints: bool
    words: tuple[Uniform | Loop, ...]
    images: dict[str, set[Access]]
    """Those that it reads, in the order in which the text numbers them."""
    textures: tuple[str, ...]
    tables: dict[str, Kind]
    costs: Costs
    loops: int
    has_branches: bool
    effort: int
    """What compiling it costs the host."""

    def bind(self, numbers: Numbers, limits: Limits, effort: Effort) -> Bound:
        most = limits.max_program_steps
        effort.spend(self.loops)
        are_fixed = not any(isinstance(it, Loop) for it in self.words)
        trips = {} if are_fixed else count_trips(self.tree, numbers, most, effort)
        cost = self.costs.total(trips)
        limits.check("max_program_steps", min(cost.steps, 2**63), "the steps for one texel", "code")

        def word(source: Uniform | Loop) -> bytes:
            if isinstance(source, Loop):
                return np.uint32(trips.get(source, 0)).tobytes()
            value = numbers[source.argument][source.component]
            return np.array(value, DTYPES[max(source.kind, Kind.INT)]).tobytes()

        with np.errstate(over="ignore"):
            return Bound(b"".join(map(word, self.words)), cost)


def compile_program(text: str, signature: Signature, limits: Limits) -> Program:
    return _short_program(text, signature) or _compile(text, signature, limits)


@lru_cache(maxsize=64)
def _short_program(text: str, signature: Signature) -> Program | None:
    """These are kept, since a client often sends one again with new values."""
    try:
        return _compile(text, signature, _SHORT)
    except BlitError as error:
        if error.code is not Code.TOO_LARGE:
            raise
    return None


def _compile(text: str, signature: Signature, limits: Limits) -> Program:
    code = Script(text)
    size = min(code.written_out_size(), 2**63)
    limits.check(
        "max_program_steps", size, "the program's parts, with its calls written out", "code"
    )
    effort = Effort(_TRANSLATING_PER_STEP * limits.max_program_steps, "translating the program")
    tree, result = Translator(code, signature, effort).translate()
    writer, statements = Writer(tree, result), list(tree.walk())
    images: dict[str, set[Access]] = {name: set() for name in writer.images}
    tables = {}
    for read in statements:
        if isinstance(read, Read) and read.access is Access.ENTRY:
            tables[read.argument] = read.targets[0].kind
        elif isinstance(read, Read) and read.argument in images:
            images[read.argument].add(read.access)
    return Program(
        tree,
        writer.text,
        writer.text.count("\n"),
        result[0].kind is Kind.INT,
        tuple(writer.words),
        images,
        tuple(writer.textures),
        tables,
        Costs.of(tree),
        loops=sum(isinstance(it, Loop) for it in statements),
        has_branches=any(isinstance(it, If) for it in statements),
        effort=len(text) // 4 + effort.spent,
    )
