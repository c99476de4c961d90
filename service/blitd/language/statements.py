"""Types and translates the body of a function."""

import ast
from collections.abc import Callable, Sequence

from blitd.language.expressions import Expressions
from blitd.language.mistakes import Mistake
from blitd.language.parsing import is_docstring, names_assigned
from blitd.language.tree import Block, If, Jump, Kind, Loop, Value, Variable
from blitd.language.values import Builder, fixed_place, integer, spread, whole_scalar
from blitd.language.variables import RESULT

_MISSING = {
    ast.While: "there is no while, as the work must be known; use for … in range(…) with a break",
    ast.FunctionDef: "define this function beside main, not inside another",
    ast.Expr: "this value is not used; assign it to a name, or return it",
    ast.Return: "return needs a value",
}


def annotated_kind(annotation: ast.expr | None) -> Kind | None:
    """Any other annotation is only for the reader."""
    match annotation:
        case ast.Name(name) | ast.Constant(str(name)):
            return next((kind for kind in Kind if str(kind) == name), None)
    return None


def as_annotated(build: Builder, value: Value, annotation: ast.expr | None) -> Value:
    kind = annotated_kind(annotation) or value[0].kind
    if value[0].kind > kind:
        raise Mistake(f"this is marked {kind}, but is given a {value[0].kind}; use {kind}(…)")
    return build.convert(value, kind)


class Statements:
    def __init__(self, expressions: Expressions, as_result: Callable[[Value], Value]) -> None:
        self._expressions, self._as_result = expressions, as_result
        self._build, self._variables = expressions.build, expressions.variables
        self._loops = 0

    def _block(self, statements: Sequence[ast.stmt]) -> Block:
        with self._build.new_block() as block:
            self.translate_all(statements)
        return block

    def translate_all(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            if self._variables.surely_set is None:
                return
            with self._expressions.inside(statement):
                self._translate(statement)

    def _translate(self, statement: ast.stmt) -> None:
        value_of = self._expressions.value
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                self._assign_each(targets, list(map(value_of, values)))
            case ast.Assign(targets, value):
                self._assign_each(targets, [value_of(value)] * len(targets))
            case ast.AnnAssign(target, annotation, ast.expr() as value):
                self._assign(target, as_annotated(self._build, value_of(value), annotation))
            case ast.AugAssign(target, operator, value):
                changed = self._expressions.operate(operator, value_of(target), value_of(value))
                self._assign(target, changed)
            case ast.If():
                self._if(statement)
            case ast.For():
                self._for(statement)
            case ast.Return(ast.expr() as value):
                self._variables.assign(RESULT, self._as_result(value_of(value)))
                self._jump(Jump.RETURN)
            case ast.Break() | ast.Continue():
                if not self._loops:
                    raise Mistake("break and continue stand only inside a for loop")
                self._jump(Jump.BREAK if isinstance(statement, ast.Break) else Jump.CONTINUE)
            case _ if isinstance(statement, ast.Pass) or is_docstring(statement):
                pass
            case _:
                known = "a function has only assignments, if, for, break, continue and return"
                raise Mistake(_MISSING.get(type(statement), known))

    def _jump(self, jump: Jump) -> None:
        self._build.add(jump)
        self._variables.surely_set = None

    def _assign_each(self, targets: Sequence[ast.expr], values: Sequence[Value]) -> None:
        if len(targets) > 1:
            values = list(map(self._build.snapshot, values))
        for target, value in zip(targets, values, strict=True):
            self._assign(target, value)

    def _assign(self, target: ast.expr, value: Value) -> None:
        with self._expressions.inside(target):
            match target:
                case ast.Name(name):
                    self._variables.assign(name, value)
                case ast.Tuple(targets) | ast.List(targets):
                    if len(value) == 1:
                        self._build.suspect("one number cannot be taken apart, as a vector can")
                    if len(value := spread(value, len(targets))) != len(targets):
                        raise Mistake(f"{len(value)} components cannot go to {len(targets)} names")
                    self._assign_each(targets, [(part,) for part in value])
                case ast.Attribute(ast.Name() as vector, names):
                    width = len(old := self._expressions.value(vector))
                    places = self._expressions.components(names, width)
                    self._assign_components(vector.id, old, places, value)
                case ast.Subscript(ast.Name() as vector, index):
                    old = self._expressions.value(vector)
                    places = [self._place(self._expressions.value(index), len(old))]
                    self._assign_components(vector.id, old, places, value)
                case _:
                    raise Mistake("only a name, or components of one, can be given a value")

    def _place(self, index: Value, width: int) -> int:
        if width == 1:
            self._build.suspect("this is one number, not a vector, so it has no […]")
            return 0
        if (place := fixed_place(index, width)) is None:
            raise Mistake("only a fixed component can be given a value, as in v[0] or v.x")
        return place

    def _assign_components(self, name: str, old: Value, places: list[int], value: Value) -> None:
        if len(value) not in (1, len(places)):
            raise Mistake(f"a vector of {len(value)} cannot go to {len(places)} components")
        new = dict(zip(places, spread(value, len(places)), strict=True))
        parts = [(new.get(place, part),) for place, part in enumerate(old)]
        self._variables.assign(name, self._build.join(parts))

    def _if(self, statement: ast.If) -> None:
        self._build.count()
        [condition] = self._expressions.condition(statement.test)
        before = self._variables.surely_set or set()
        blocks, ends = [], []
        for body in (statement.body, statement.orelse):
            self._build.effort.spend(len(before) // 64)
            self._variables.surely_set = set(before)
            blocks.append(self._block(body))
            ends.append(self._variables.surely_set)
        reached = [it for it in ends if it is not None]
        self._variables.surely_set = set.intersection(*reached) if reached else None
        self._build.add(If(condition, *blocks))

    def _for(self, statement: ast.For) -> None:
        place = self._expressions.code.place
        for other in statement.orelse[:1]:
            raise Mistake("a loop cannot have an else", place(other))
        with self._expressions.inside(statement.iter):
            bounds = self._bounds(statement.iter)
        before, counter = self._variables.surely_set or set(), Variable(Kind.INT)
        self._variables.surely_set = set(before)
        nodes = list(ast.walk(statement))
        self._build.effort.spend(len(nodes) // 8 + len(before) // 64)
        self._variables.perhaps_set |= names_assigned(nodes)
        self._loops += 1
        with self._build.new_block() as body:
            self._build.count()
            self._assign(statement.target, (counter,))
            self.translate_all(statement.body)
        self._loops -= 1
        self._variables.surely_set = before
        self._build.add(Loop(counter, bounds, body, place(statement.iter)))

    def _bounds(self, node: ast.expr) -> Value:
        match node:
            case ast.Call(ast.Name("range"), [_] | [_, _] | [_, _, _] as given, []):
                bounds: list[Value] = [
                    (whole_scalar(self._expressions.value(it), "a bound of range"),) for it in given
                ]
                if len(bounds) == 1:
                    bounds.insert(0, integer(0))
                return self._build.join([*bounds, integer(1), integer(1)])[:3]
        raise Mistake(
            "a loop goes over range(stop), range(start, stop) or range(start, stop, step)"
        )
