"""Writes a typed tree as OpenCL C. Every name is made up here, and every number written anew.

The text is the body of `program` in kernels/programs/inputs.cl, which has what it calls.
"""

import math
from typing import TypeVar

import numpy as np

from blitd.language.tree import (
    Access,
    Apply,
    Block,
    Call,
    Coordinate,
    If,
    Jump,
    Kind,
    Literal,
    Loop,
    Read,
    Scalar,
    Statement,
    Uniform,
    Value,
    Variable,
)

T = TypeVar("T")

_TYPES = {Kind.BOOL: "int", Kind.INT: "int", Kind.FLOAT: "float"}
_IMAGE_READS = {
    Access.HERE: "here[{n}]",
    Access.OFFSET: (
        "codes_at(&in->images[{n}], FORMAT_{n}, x + (long){}, y + (long){}, z + (long){})"
    ),
    Access.AT: "codes_at(&in->images[{n}], FORMAT_{n}, {}, {}, {})",
}
_POINT = "(float4)({}, {}, {}, {})"
_TEXTURE_READS = {
    Access.SAMPLE: f"sample_{{n}}(in->textures[{{n}}], {_POINT}, {{}})",
    Access.GRADIENTS: f"gradients_{{n}}(in->textures[{{n}}], {_POINT}, {_POINT}, {_POINT})",
    Access.FETCH: "fetch_{n}(in->textures[{n}], (uint4)({}, {}, {}, {}))",
    Access.GATHER: f"gather_{{n}}(in->textures[{{n}}], {_POINT}, {{}})",
}


class Writer:
    """Things are numbered in the order of their first use, so the text rests on the tree alone."""

    def __init__(self, program: Block, result: Value) -> None:
        self.words: dict[Uniform | Loop, int] = {}
        """The uniforms, and the loops that are told their most trips."""
        self.images: dict[str, int] = {}
        self.textures: dict[str, int] = {}
        self._variables: dict[Variable, int] = {}
        self._calls: dict[Call, int] = {}
        self._lines: list[str] = []
        self._block(program, "")
        bits = ", ".join(f"as_uint({self._scalar(part)})" for part in result)
        declarations = [f"{_TYPES[it.kind]} v{n} = 0;" for it, n in self._variables.items()]
        lines = ["uint4 bits;", *declarations, *self._lines, f"return (uint4)({bits});"]
        self.text = "\n".join(lines)

    def _block(self, block: Block, end: str) -> None:
        """`end` is the label that a return goes to."""
        for statement in block.statements:
            self._statement(statement, end)

    def _statement(self, statement: Statement, end: str) -> None:
        write = self._lines.append
        match statement:
            case Apply(target, primitive, operands):
                template = primitive.in_c(operands[-1].kind) or ""
                write(f"{self._scalar(target)} = {template.format(*map(self._scalar, operands))};")
            case Read():
                write(f"bits = {self._read(statement)};")
                for target, part in zip(statement.targets, "xyzw", strict=False):
                    write(f"{self._scalar(target)} = as_{_TYPES[target.kind]}(bits.{part});")
            case If(condition, then, otherwise):
                write(f"if ({self._scalar(condition)}) {{")
                self._block(then, end)
                write("} else {")
                self._block(otherwise, end)
                write("}")
            case Loop():
                write(f"FOR_RANGE({self._range(statement)}) {{")
                self._block(statement.body, end)
                write("}")
            case Call():
                label = f"end{_number(self._calls, statement)}"
                self._block(statement.body, label)
                write(f"{label}:;")
            case Jump():
                write(f"goto {end};" if statement is Jump.RETURN else f"{statement.name.lower()};")

    def _range(self, loop: Loop) -> str:
        counter, start, stop, step = map(self._scalar, (loop.counter, *loop.bounds))
        if (trips := loop.fixed_trips) is not None:
            return f"{counter}, {start}, {step}, {trips}u"
        most = f"in->words[{_number(self.words, loop)}]"
        return f"{counter}, {start}, {step}, trips({start}, {stop}, {step}, {most})"

    def _read(self, read: Read) -> str:
        operands = list(map(self._scalar, read.operands))
        if read.access is Access.ENTRY:
            return f"(uint4)in->tables[{operands[0]}]"
        if template := _TEXTURE_READS.get(read.access):
            return template.format(*operands, n=_number(self.textures, read.argument))
        n = _number(self.images, read.argument)
        codes = _IMAGE_READS[read.access].format(*operands, n=n)
        if read.is_stored:
            return f"stored_value({codes}, FORMAT_{n})"
        return f"value_of({codes}, FORMAT_{n}, DECODES_{n}, in->srgb)"

    def _scalar(self, scalar: Scalar) -> str:
        match scalar:
            case Literal(Kind.FLOAT, value):
                return _float(value)
            case Literal(_, value):
                return f"(int){int(value) % 2**32}u" if value < 0 else str(int(value))
            case Uniform(kind):
                return f"as_{_TYPES[kind]}(in->words[{_number(self.words, scalar)}])"
            case Coordinate(axis):
                return "xyz"[axis]
        assert isinstance(scalar, Variable)
        return f"v{_number(self._variables, scalar)}"


def _number(numbered: dict[T, int], thing: T) -> int:
    return numbered.setdefault(thing, len(numbered))


def _float(value: float) -> str:
    with np.errstate(over="ignore"):
        value = float(np.float32(value))
    if math.isfinite(value):
        return f"({value.hex()}f)"
    return "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "(-INFINITY)"
