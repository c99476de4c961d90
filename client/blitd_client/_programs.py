"""The code of `compute`, from a string or from Python functions, and where its parts came from."""

import ast
import builtins
import inspect
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, Self

import numpy as np

from blitd_client import language
from blitd_client._definitions import Place, Source, position_of

_GIVEN = {name for name, it in vars(language).items() if isinstance(it, language._Placeholder)}
_BUILT_IN = {"abs", "min", "max", "round", "pow", "any", "all", "int", "float", "bool"}
_FROM_NUMPY = {
    "absolute": "abs",
    "fabs": "abs",
    "minimum": "min",
    "maximum": "max",
    "clip": "clamp",
    "rint": "round",
    "power": "pow",
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "arctan2": "atan2",
}
_POSITIONS = {"x", "y", "z", "size", "uv"}
_KINDS = ("bool", "int", "float")
_UNBOUND = object()


class Program(NamedTuple):
    code: str
    origins: dict[tuple[int, int], Place]
    """By line and column of the code. Empty for a string, which is its own source."""

    @classmethod
    def of(cls, code: str | Callable[..., Any]) -> Self:
        if isinstance(code, str):
            return cls(code, {})
        if not isinstance(code, FunctionType):
            wanted = "a string, or a function made with def or lambda"
            raise TypeError(f"a program is {wanted}, not {type(code).__name__}")
        functions = _Functions(code).written
        text = "\n\n".join(ast.unparse(definition) for definition, _ in functions)
        lines, origins = text.encode().split(b"\n"), {}
        for (definition, source), sent in zip(functions, ast.parse(text).body, strict=True):
            for given, node in zip(_placed(definition), _placed(sent), strict=False):
                line, offset = position_of(node)
                origins[line, len(lines[line - 1][:offset].decode()) + 1] = source.place(given)
        return cls(text, origins)

    def place(self, line: int, column: int) -> Place:
        """Where the user wrote what is at this place in the code."""
        if self.origins:
            return self.origins[max(it for it in self.origins if it <= (line, column))]
        lines = re.split("\r\n?|\n", self.code)
        return Place("<program>", line, column, "".join(lines[line - 1 : line]))


def _placed(tree: ast.AST) -> Iterator[ast.AST]:
    return (node for node in ast.walk(tree) if "lineno" in node._attributes)


class _Functions:
    """A function as `main`, and all that it calls, each under a name of its own."""

    def __init__(self, main: FunctionType) -> None:
        self.written: list[tuple[ast.FunctionDef, Source]] = []
        self._names = {main: "main"}
        self._write(main)

    def name_of(self, helper: FunctionType) -> str:
        if helper not in self._names:
            name = helper.__name__.strip("<>").replace("lambda", "helper")
            while name in {*self._names.values(), *_GIVEN, *vars(builtins)}:
                name += "_"
            self._names[helper] = name
            self._write(helper)
        return self._names[helper]

    def _write(self, function: FunctionType) -> None:
        source = Source(function)
        definition = _Rewriter(function, source, self).as_function(self._names[function])
        self.written.insert(0, (definition, source))


class _Rewriter(ast.NodeTransformer):
    """Replaces each name from outside a function by what it stands for now."""

    def __init__(self, function: FunctionType, source: Source, others: _Functions) -> None:
        self._function, self._source, self._others = function, source, others
        code = function.__code__
        self._own = {*code.co_varnames, *code.co_cellvars}
        self._outer = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):
                self._outer[name] = cell.cell_contents

    def as_function(self, name: str) -> ast.FunctionDef:
        given = self._source.definition
        if isinstance(given, ast.Lambda):
            body: list[ast.stmt] = [ast.copy_location(ast.Return(given.body), given.body)]
        else:
            body = given.body
        [written] = ast.parse(f"def {name}(): pass").body
        assert isinstance(written, ast.FunctionDef)
        written.args, written.body = self._parameters(given.args), list(map(self.visit, body))
        return ast.copy_location(written, given)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._resolved(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return self.generic_visit(node) if self._value(node) is _UNBOUND else self._resolved(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AnnAssign:
        node.value = node.value and self.visit(node.value)
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        """Bits stay in hexadecimal, where they may fill all 32."""
        if type(node.value) is int and node.value >= 2**31:
            return ast.copy_location(ast.Name(self._source.text_of(node)), node)
        return node

    def _parameters(self, listed: ast.arguments) -> ast.arguments:
        """Python has worked the defaults out already."""
        defaults = inspect.signature(self._function, follow_wrapped=False).parameters
        positional = listed.posonlyargs + listed.args
        for parameter in positional + listed.kwonlyargs:
            if not (
                parameter.annotation and ast.unparse(parameter.annotation).strip("'") in _KINDS
            ):
                parameter.annotation = None
        with_default = positional[len(positional) - len(listed.defaults) :]
        listed.defaults = [
            self._literal(defaults[it.arg].default, node)
            for it, node in zip(with_default, listed.defaults, strict=True)
        ]
        listed.kw_defaults = [
            node and self._literal(defaults[it.arg].default, node)
            for it, node in zip(listed.kwonlyargs, listed.kw_defaults, strict=True)
        ]
        return listed

    def _value(self, node: ast.expr) -> Any:
        """Of a name from outside, or of a module's attribute."""
        if isinstance(node, ast.Name) and node.id not in self._own:
            return self._outer.get(node.id, self._function.__globals__.get(node.id, _UNBOUND))
        if isinstance(node, ast.Attribute) and isinstance(
            it := self._value(node.value), ModuleType
        ):
            return getattr(it, node.attr, _UNBOUND)
        return _UNBOUND

    def _resolved(self, node: ast.Name | ast.Attribute) -> ast.expr:
        value, written = self._value(node), ast.unparse(node)
        if isinstance(value, language._Placeholder):
            return self._named(value.name, node)
        if value is _UNBOUND or isinstance(value, ModuleType):
            # It is a given name, or else the service says what is wrong with it.
            return node
        if written in _POSITIONS:
            if _spelled(value) is None:
                return node
            raise ValueError(
                f"{written} is a name that every program has, and also a variable outside this "
                f"function: rename the variable, or make it a parameter\n{self._source.place(node)}"
            )
        if isinstance(value, FunctionType):
            return self._named(self._others.name_of(value), node)
        if callable(value):
            return self._named(name, node) if (name := _in_the_language(value)) else node
        return self._literal(value, node)

    def _named(self, name: str, node: ast.expr) -> ast.expr:
        if name in self._own:
            detail = f"the variable {name} would hide {ast.unparse(node)}: rename it"
            raise ValueError(f"{detail}\n{self._source.place(node)}")
        return ast.copy_location(ast.Name(name), node)

    def _literal(self, value: Any, node: ast.expr) -> ast.expr:
        if (text := _spelled(value)) is None:
            raise TypeError(
                f"{ast.unparse(node)} is neither a number nor 2 to 4 numbers: make it a parameter, "
                f"and pass it to compute\n{self._source.place(node)}"
            )
        literal = ast.parse(text, mode="eval").body
        for part in _placed(literal):
            ast.copy_location(part, node)
        return literal


def _in_the_language(function: Callable[..., Any]) -> str | None:
    """The language's name for a library's function."""
    name = getattr(function, "__name__", "")
    # These share only a name: NumPy's take an axis or a size, and the language's a value or a seed.
    if function is np.min or function is np.max or name == "random":
        return None
    if name in _FROM_NUMPY and function is getattr(np, name):
        return _FROM_NUMPY[name]
    return name if name in _GIVEN | _BUILT_IN else None


def _spelled(value: Any, *, may_be_vector: bool = True) -> str | None:
    if isinstance(value, np.ndarray | np.generic) and value.size <= 4:
        value = value.tolist()
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, int) and -(2**31) <= value < 2**31:
        return f"{value:d}"
    if isinstance(value, int | float):
        # A variable may shadow the names `nan` and `inf`.
        return "1e999 - 1e999" if math.isnan(value) else str(float(value)).replace("inf", "1e999")
    if may_be_vector and isinstance(value, list | tuple) and 2 <= len(value) <= 4:
        parts = [_spelled(it, may_be_vector=False) for it in value]
        return None if None in parts else f"({', '.join(map(str, parts))})"
    return None
