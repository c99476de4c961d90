"""Gives functions their arguments, and writes each call out in its place."""

import ast
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from blitd.language.expressions import Expressions
from blitd.language.library import given_names
from blitd.language.mistakes import Effort, Mistake, quoted, suggestion
from blitd.language.parsing import Script, parameters_of
from blitd.language.resources import Resource
from blitd.language.signature import Argument, Numbers, Signature, Table
from blitd.language.statements import Statements, annotated_kind, as_annotated
from blitd.language.tree import Block, Call, Kind, Uniform, Value
from blitd.language.values import Builder, Type, integer, spread
from blitd.language.variables import Findings, Meaning, Variables


class Translator:
    def __init__(self, code: Script, signature: Signature, effort: Effort) -> None:
        self._code, self._signature, self._build = code, signature, Builder(effort)
        self._arguments = dict(signature.arguments)
        self._given = given_names(self._build, signature.destination)
        self._findings: defaultdict[Hashable, Findings] = defaultdict(Findings)

    def translate(self) -> tuple[Block, Value]:
        """The whole program, and the red, green, blue and alpha that it leaves."""
        if expression := self._code.expression:
            named = {name: _meaning(name, it) for name, it in self._arguments.items()}
            body = [ast.copy_location(ast.Return(expression), expression)]
            result = self._write_out(expression, body, named, 0, self._as_color)
        else:
            main = self._code.functions["main"]
            try:
                named = self._bind(main, [], self._main_arguments(main), 0)
            except Mistake as mistake:
                mistake.place = mistake.place or self._code.place(main)
                raise
            result = self._write_out(main, main.body, named, 0, self._as_color)
        if self._build.doubt:
            raise self._build.doubt
        if result[0].kind is Kind.FLOAT or not self._signature.destination.takes_ints:
            result = self._build.convert(result, Kind.FLOAT)
        return self._build.block, result

    def _as_color(self, value: Value) -> Value:
        rest = [*integer(0), *integer(self._signature.destination.opaque)]
        parts = [*(value := spread(value, 3)), *rest[len(value) - 2 :]]
        return self._build.join([*((part,) for part in parts), integer(0)])[:4]

    def _main_arguments(self, main: ast.FunctionDef) -> dict[str, Meaning]:
        """An annotation decides how numbers travel, so that 2 and 2.5 take the same build."""
        parameters = {parameter.arg: parameter for parameter, _ in parameters_of(main)}
        named = {}
        for name, argument in self._arguments.items():
            kind = annotated_kind(parameters[name].annotation) if name in parameters else None
            if kind and isinstance(argument, Numbers | Table):
                if argument.kind > kind and not (kind is Kind.INT and argument.are_whole):
                    detail = f"{quoted(name)} is marked {kind}, which its value in args is not"
                    raise Mistake(detail, self._code.place(parameters[name]))
                argument = argument._replace(kind=kind)
            named[name] = _meaning(name, argument)
        return named

    def _call(
        self,
        function: ast.FunctionDef,
        values: Sequence[Meaning],
        keywords: Mapping[str, Meaning],
        depth: int,
    ) -> Value:
        named = self._bind(function, values, keywords, depth)
        return self._write_out(function, function.body, named, depth, lambda value: value)

    def _bind(
        self,
        function: ast.FunctionDef,
        values: Sequence[Meaning],
        keywords: Mapping[str, Meaning],
        depth: int,
    ) -> dict[str, Meaning]:
        name, parameters = quoted(function.name), list(parameters_of(function))
        names = [parameter.arg for parameter, _ in parameters]
        self._build.effort.spend(len(names))
        if len(values) > (most := len(names) - len(function.args.kwonlyargs)):
            raise Mistake(f"{name} takes at most {most} arguments, not {len(values)}")
        named = dict(zip(names, values, strict=False))
        for keyword in keywords:
            if keyword in named:
                raise Mistake(f"{name} is given {quoted(keyword)} twice")
        for keyword in sorted(keywords.keys() - set(names)):
            hint = suggestion(keyword, names)
            raise Mistake(f"{name} has no parameter {quoted(keyword)}{hint}")
        named |= keywords
        for parameter, default in parameters:
            if (meaning := named.get(parameter.arg)) is None:
                if default is None:
                    raise Mistake(f"{name} needs a value for {quoted(parameter.arg)}")
                meaning = self._default(default, depth)
            if not isinstance(meaning, Resource):
                meaning = as_annotated(self._build, meaning, parameter.annotation)
            named[parameter.arg] = meaning
        return named

    def _default(self, default: ast.expr, depth: int) -> Value:
        body = [ast.copy_location(ast.Return(default), default)]
        return self._write_out(default, body, {}, depth, lambda value: value)

    def _write_out(
        self,
        node: ast.FunctionDef | ast.expr,
        body: Sequence[ast.stmt],
        named: Mapping[str, Meaning],
        depth: int,
        as_result: Callable[[Value], Value],
    ) -> Value:
        """A variable is as wide as anything that it is given, which a first pass may not know."""
        types = [
            (name, it if isinstance(it, Resource) else Type.of(it)) for name, it in named.items()
        ]
        findings = self._findings[node, frozenset(types)]
        outer, doubt = {**self._given, **named}, self._build.doubt
        while True:
            self._build.doubt = doubt
            with self._build.new_block() as block:
                variables = Variables(self._build, outer, findings, self._arguments)
                expressions = Expressions(self._code, self._build, variables, self._call, depth)
                Statements(expressions, as_result).translate_all(body)
            if variables.is_settled:
                break
        if variables.surely_set is not None:
            detail = "the function can end after this without a return; add one at its end"
            raise Mistake(detail, self._code.place(body[-1]))
        self._build.add(Call(block))
        return variables.result()


def _meaning(name: str, argument: Argument) -> Meaning:
    if isinstance(argument, Numbers):
        return tuple(Uniform(argument.kind, name, index) for index in range(argument.width))
    return Resource(name, argument)
