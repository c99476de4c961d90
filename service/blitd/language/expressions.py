"""Types and translates expressions."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from blitd.language import library
from blitd.language import primitives as do
from blitd.language.habits import MODULES, equivalent
from blitd.language.mistakes import Mistake, quoted, suggestion
from blitd.language.parsing import DEEPEST, TOO_DEEP, Script
from blitd.language.resources import (
    METHODS,
    Resource,
    clamped_index,
    table_entry,
    table_length,
    texel_here,
)
from blitd.language.signature import Image, Size, Table
from blitd.language.tree import Kind, Literal, Primitive, Value
from blitd.language.values import Builder, fixed_place, integer, real
from blitd.language.variables import Meaning, Variables

Caller = Callable[[ast.FunctionDef, Sequence[Meaning], Mapping[str, Meaning], int], Value]
"""Translates a call of one of the program's functions, at a depth."""

_OPERATORS: dict[type, Primitive] = {
    ast.Add: do.ADD,
    ast.Sub: do.SUBTRACT,
    ast.Mult: do.MULTIPLY,
    ast.Div: do.DIVIDE,
    ast.FloorDiv: do.FLOOR_DIVIDE,
    ast.Mod: do.MODULO,
    ast.BitAnd: do.AND,
    ast.BitOr: do.OR,
    ast.BitXor: do.XOR,
    ast.LShift: do.SHIFT_LEFT,
    ast.RShift: do.SHIFT_RIGHT,
    ast.Lt: do.LESS,
    ast.LtE: do.AT_MOST,
    ast.Gt: do.GREATER,
    ast.GtE: do.AT_LEAST,
    ast.Eq: do.EQUAL,
    ast.NotEq: do.UNEQUAL,
    ast.And: do.AND,
    ast.Or: do.OR,
    ast.USub: do.NEGATE,
    ast.Invert: do.INVERT,
}
_ON_FLOATS: dict[type, str] = {
    ast.BitXor: "^ takes ints or bools; a power is written **",
    **dict.fromkeys(
        (ast.BitAnd, ast.BitOr),
        "& and | take ints or bools; put each comparison in brackets, or convert with int(…)",
    ),
}
_COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp


class Expressions:
    def __init__(
        self, code: Script, build: Builder, variables: Variables, caller: Caller, depth: int
    ) -> None:
        self.code, self.build, self.variables = code, build, variables
        self._caller, self._depth = caller, depth

    @contextmanager
    def inside(self, node: ast.stmt | ast.expr) -> Iterator[None]:
        """Mistakes in the block are this node's, unless they are a deeper one's."""
        self.build.effort.spend()
        self._depth += 1
        try:
            if self._depth > DEEPEST:
                raise Mistake(TOO_DEEP)
            yield
        except Mistake as mistake:
            mistake.place = mistake.place or self.code.place(node)
            raise
        if doubt := self.build.doubt:
            doubt.place = doubt.place or self.code.place(node)
        self._depth -= 1

    def value(self, node: ast.expr) -> Value:
        return self._as_value(self.meaning(node), node)

    def condition(self, node: ast.expr) -> Value:
        if len(value := self.value(node)) > 1:
            detail = (
                f"a condition is one value, not a vector of {len(value)}; choose a part, as in .r, "
                "or use any(…), all(…) or where(condition, a, b)"
            )
            raise Mistake(detail, self.code.place(node))
        return self.build.convert(value, Kind.BOOL)

    def meaning(self, node: ast.expr, *, is_stored: bool = False) -> Meaning:
        with self.inside(node):
            match node:
                case ast.Name(name):
                    found = self.variables.read(name)
                    return _as_stored(found) if is_stored else found
                case ast.Attribute(base, name):
                    return self._attribute(node, self._base(base, name, is_stored), name)
                case ast.Subscript(base, index):
                    return self._item(self.meaning(base, is_stored=is_stored), self.value(index))
                case ast.Call(ast.Attribute(base, name)):
                    return self._method(self._base(base, name, is_stored), name, node)
                case _ if is_stored:
                    return _as_stored(())
            return self._computed(node)

    def operate(self, operator: ast.AST, left: Value, right: Value) -> Value:
        self.build.count()
        if isinstance(operator, ast.Pow):
            return library.power(self.build, left, right)
        if isinstance(operator, ast.MatMult):
            raise Mistake("there are no matrices; use dot(row, vector) for each row")
        if type(operator) not in _OPERATORS:
            raise Mistake("compare with ==, !=, <, <=, > or >=; there is no `in` and no `is`")
        if type(operator) in _ON_FLOATS and Kind.FLOAT in (left[0].kind, right[0].kind):
            raise Mistake(_ON_FLOATS[type(operator)])
        return self.build.map(_OPERATORS[type(operator)], left, right)

    def components(self, names: str, width: int) -> list[int]:
        """The places of .rgb, .xy and the like."""
        order = next((it for it in ("rgba", "xyzw") if set(names) <= set(it)), None)
        if order is None or len(names) > 4:
            raise Mistake(f"there is no .{names:.60}; components are r, g, b, a or x, y, z, w")
        places = list(map(order.index, names))
        if width == 1:
            self.build.suspect(f"this is one number, not a vector, so it has no .{names}")
            return [0] * len(places)
        if max(places) >= width:
            raise Mistake(f"a vector of {width} has no .{order[max(places)]}")
        return places

    def _as_value(self, meaning: Meaning, node: ast.expr) -> Value:
        if not isinstance(meaning, Resource):
            return meaning
        with self.inside(node):
            return texel_here(self.build, meaning)

    def _computed(self, node: ast.expr) -> Meaning:
        build = self.build
        match node:
            case ast.Constant():
                return self._literal(node, 1)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float()) as number):
                return self._literal(number, -1)
            case ast.UnaryOp(operator, operand):
                build.count()
                if isinstance(operator, ast.Not):
                    return build.map(do.NOT, self.condition(operand))
                if isinstance(operator, ast.UAdd):
                    return build.map(do.MULTIPLY, self.value(operand), integer(1))
                return build.map(_OPERATORS[type(operator)], self.value(operand))
            case ast.BinOp():
                return self._chain(node)
            case ast.BoolOp(operator, operands):
                build.count(len(operands) - 1)
                return build.reduce(_OPERATORS[type(operator)], list(map(self.condition, operands)))
            case ast.Compare(first, operators, others):
                sides = list(map(self.value, [first, *others]))
                return build.reduce(do.AND, list(map(self.operate, operators, sides, sides[1:])))
            case ast.IfExp(test, chosen, other):
                build.count()
                return build.select(self.condition(test), self.value(chosen), self.value(other))
            case ast.Tuple(parts) | ast.List(parts):
                return library.vec(build, *map(self.value, parts))
            case ast.Call(ast.Name(name)):
                return self._call(name, node)
        if isinstance(node, _COMPREHENSIONS):
            raise Mistake("there are no comprehensions; add the terms up in a for loop")
        if isinstance(node, ast.Slice):
            raise Mistake("there are no slices; choose components by name, as in .rgb")
        raise Mistake("the language has no such expression; it computes with numbers and vectors")

    def _literal(self, node: ast.Constant, sign: int) -> Value:
        match node.value:
            case bool(value) if sign > 0:
                return (Literal(Kind.BOOL, value),)
            case float(value):
                return real(sign * value)
            case int(value) if -(2**31) <= sign * value < 2**31:
                return integer(sign * value)
            case int(value) if value < 2**32 and not self.code.is_decimal(node):
                return integer((sign * value + 2**31) % 2**32 - 2**31)
            case int():
                detail = (
                    "this does not fit an int of 32 bits; add .0 to make it a float, "
                    "or write bits in hexadecimal, up to 0xFFFFFFFF"
                )
                raise Mistake(detail)
        raise Mistake("this is not a number; a program has only numbers, True and False")

    def _chain(self, last: ast.BinOp) -> Value:
        """A long sum leans to the left, and should not count as deep."""
        links = [last]
        while isinstance(links[-1].left, ast.BinOp):
            links.append(links[-1].left)
        total = self.value(links[-1].left)
        for link in reversed(links):
            right = self.value(link.right)
            with self.inside(link):
                total = self.operate(link.op, total, right)
        return total

    def _base(self, node: ast.expr, attribute: str, is_stored: bool) -> Meaning:
        try:
            return self.meaning(node, is_stored=is_stored)
        except Mistake:
            if isinstance(node, ast.Name) and node.id in MODULES:
                advice = equivalent(attribute) or f"; write {attribute:.60} alone"
                raise Mistake(f"there are no modules{advice}") from None
            raise

    def _attribute(self, node: ast.expr, base: Meaning, name: str) -> Value:
        if isinstance(base, Resource):
            if name == "size" and not isinstance(base.type, Table):
                return Size.of(base.argument, base.type.axes)
            if name in ("shape", "width", "height", "depth", "size", "length"):
                way = "len(…)" if isinstance(base.type, Table) else ".size.x, .size.y and .size.z"
                raise Mistake(f"{base} has no .{name}; use {way}")
            if name in METHODS[type(base.type)]:
                raise Mistake(f".{name} needs its coordinates, in brackets")
        value = Size.whole_of(self._as_value(base, node))
        return tuple(value[place] for place in self.components(name, len(value)))

    def _item(self, base: Meaning, index: Value) -> Value:
        if isinstance(base, Resource):
            if isinstance(base.type, Table):
                return table_entry(self.build, base, index)
            if len(index) > 1:
                way = next(name for name in METHODS[type(base.type)] if name in ("at", "fetch"))
                raise Mistake(f"read a texel of {base} with .{way}(x, y)")
            base = texel_here(self.build, base)
        if len(base) == 1:
            self.build.suspect("this is one number, not a vector or a table, so it has no […]")
            return base
        if index == integer(2):
            base = Size.whole_of(base)
        if (fixed := fixed_place(index, len(base))) is not None:
            return (base[fixed],)
        self.build.count()
        index, item = clamped_index(self.build, index, integer(len(base))), base[:1]
        for place in range(1, len(base)):
            is_it = self.build.map(do.EQUAL, index, integer(place))
            item = self.build.select(is_it, (base[place],), item)
        return item

    def _method(self, base: Meaning, name: str, node: ast.Call) -> Value:
        if not isinstance(base, Resource):
            advice = equivalent(name)
            if name in METHODS[Image]:
                advice = "; a variable holds only a texel, so call it on the image's own argument"
            raise Mistake(f"numbers and vectors have no methods, such as .{name:.60}(…){advice}")
        if name not in (methods := METHODS[type(base.type)]):
            known = " and ".join(f".{it}(…)" for it in methods) or "[index]"
            raise Mistake(f"{base} has no .{name:.60}(…); it is read with {known}")
        return library.call(
            name, methods[name], [self.build, base], *self._passed(node, self.value)
        )

    def _call(self, name: str, node: ast.Call) -> Value:
        if function := self.code.functions.get(name):
            self.build.count()
            return self._caller(function, *self._passed(node, self.meaning), self._depth)
        if name in library.FUNCTIONS:
            self.build.count()
            passed = self._passed(node, self.value)
            return library.call(name, library.FUNCTIONS[name], [self.build], *passed)
        if name == "range":
            raise Mistake("range stands only in a loop, as in `for i in range(8):`")
        if name not in ("stored", "len"):
            hint = suggestion(name, [*self.code.functions, *library.FUNCTIONS, "stored", "len"])
            raise Mistake(f"there is no function {quoted(name)}{hint}")
        if len(node.args) != 1 or node.keywords:
            raise Mistake(f"{name} takes one argument")
        found = self.meaning(node.args[0], is_stored=name == "stored")
        if name == "stored":
            return self._as_value(found, node)
        if isinstance(found, Resource) and isinstance(found.type, Table):
            return table_length(found)
        if isinstance(found, Resource):
            raise Mistake("len takes a table or a vector; images and textures have a .size")
        if len(found) == 1:
            self.build.suspect("len takes a table or a vector, not one number")
        return integer(len(found))

    def _passed(
        self, node: ast.Call, translate: Callable[[ast.expr], Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        values, keywords = list(map(translate, node.args)), {}
        for keyword in node.keywords:
            if keyword.arg is None or keyword.arg in keywords:
                raise Mistake("name each argument once, without **", self.code.place(keyword))
            keywords[keyword.arg] = translate(keyword.value)
        return values, keywords


def _as_stored(found: Meaning) -> Resource:
    if isinstance(found, Resource) and isinstance(found.type, Image):
        return found._replace(is_stored=True)
    raise Mistake("stored takes a read of an image, as in stored(a) or stored(a.at(x, y))")
