"""Compiles a program, and says what running it takes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blitd.language.functions import Translator
from blitd.language.mistakes import Effort
from blitd.language.opencl import Writer
from blitd.language.parsing import Code
from blitd.language.primitives import DTYPES
from blitd.language.signature import Signature
from blitd.language.tree import Access, Block, If, Kind, Loop, Read, Uniform
from blitd.language.work import Numbers, count_steps, count_trips
from blitd.model.limits import Limits

_TRANSLATING_PER_STEP = 2
"""No driver would build a longer program in time."""


class Bound(NamedTuple):
    """A program's part in one command."""

    words: bytes
    steps: int
    """The most that one texel takes."""


@dataclass(frozen=True, eq=False)
class Program:
    tree: Block
    text: str
    """In OpenCL C."""
    gives_ints: bool
    words: tuple[Uniform | Loop, ...]
    images: dict[str, set[Access]]
    """Those that it reads, in the order in which the text numbers them."""
    textures: tuple[str, ...]
    tables: dict[str, Kind]
    has_loops: bool
    has_branches: bool

    def bind(self, numbers: Numbers, limits: Limits, effort: Effort) -> Bound:
        most = limits.max_program_steps
        trips = count_trips(self.tree, numbers, most, effort) if self.has_loops else {}
        steps = count_steps(self.tree, trips)
        limits.check("max_program_steps", min(steps, 2**63), "the steps for one texel", "code")

        def word(source: Uniform | Loop) -> bytes:
            if isinstance(source, Loop):
                return np.uint32(trips.get(source, 0)).tobytes()
            value = numbers[source.argument][source.component]
            return np.array(value, DTYPES[max(source.kind, Kind.INT)]).tobytes()

        with np.errstate(over="ignore"):
            return Bound(b"".join(map(word, self.words)), steps)


def compile_program(text: str, signature: Signature, limits: Limits, effort: Effort) -> Program:
    effort.spend(len(text) // 4)
    code = Code(text)
    size = min(code.written_out_size(), 2**63)
    limits.check(
        "max_program_steps", size, "the program's parts, with its calls written out", "code"
    )
    own = Effort(_TRANSLATING_PER_STEP * limits.max_program_steps, "translating the program")
    tree, result = Translator(code, signature, own).translate()
    effort.spend(own.spent)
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
        result[0].kind is Kind.INT,
        tuple(writer.words),
        images,
        tuple(writer.textures),
        tables,
        has_loops=any(isinstance(it, Loop) for it in statements),
        has_branches=any(isinstance(it, If) for it in statements),
    )
