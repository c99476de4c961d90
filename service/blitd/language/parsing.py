"""From a program's text to its functions, as Python's syntax tree. Python never runs them."""

import ast
import re
import textwrap
import threading
import warnings
from collections.abc import Iterable, Iterator

from blitd.language.habits import ON_SEVERAL_LINES, syntax_advice
from blitd.language.mistakes import Mistake, quoted
from blitd.model.errors import Place

DEEPEST = 100
"""Of expressions, blocks and calls inside one another."""
TOO_DEEP = f"this is nested more than {DEEPEST} deep; give some of its parts names of their own"

_MOST_BRACES = 500
"""Python takes quadratic time over an f-string, and no other thread runs meanwhile."""
_FILE = "<program>"
# Python 3.11 keeps the depth of the tree that it builds in one place for all threads.
_parsing = threading.Lock()
warnings.filterwarnings("ignore", module=_FILE)


class Script:
    """One expression, or else functions."""

    def __init__(self, text: str, *, only_expression: bool = False) -> None:
        text = re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
        self._given_lines = text.split("\n")
        self._lines = textwrap.dedent(text).split("\n")
        self.expression: ast.expr | None = None
        self.functions: dict[str, ast.FunctionDef] = {}
        match self._parse():
            case [ast.Expr(value)]:
                self.expression = value
            case statements if only_expression:
                place = self.place(statements[-1]) if statements else Place(1, 1)
                raise Mistake("this must be one expression, such as (b1 - b0) / (b1 + b0)", place)
            case statements:
                self._define(statements)

    def place(self, node: ast.stmt | ast.expr | ast.arg | ast.keyword) -> Place:
        return self._place(node.lineno, len(self._bytes(node)[: node.col_offset].decode()))

    def is_decimal(self, number: ast.Constant) -> bool:
        return self._bytes(number)[number.col_offset :][:1] != b"0"

    def written_out_size(self) -> int:
        """Of its statements and expressions, if each call is replaced by its function."""
        sizes: dict[str, int] = {}

        def size_of(root: ast.AST, callers: tuple[str, ...]) -> int:
            size = 0
            for node in ast.walk(root):
                size += isinstance(node, ast.stmt | ast.expr)
                if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                    size += called(node.func.id, node, callers)
            return size

        def called(name: str, call: ast.Call, callers: tuple[str, ...]) -> int:
            if name in callers:
                detail = f"{quoted(name)} comes to call itself; use a for loop in place of that"
                raise Mistake(detail, self.place(call))
            if len(callers) > DEEPEST:
                raise Mistake(TOO_DEEP, self.place(call))
            if name in self.functions and name not in sizes:
                sizes[name] = size_of(self.functions[name], (*callers, name))
            return sizes.get(name, 0)

        if self.expression:
            return size_of(self.expression, ())
        return size_of(self.functions["main"], ("main",))

    def _bytes(self, node: ast.stmt | ast.expr | ast.arg | ast.keyword) -> bytes:
        return self._lines[node.lineno - 1].encode()

    def _place(self, line: int, characters: int) -> Place:
        line = min(max(line, 1), len(self._lines))
        indent = len(self._given_lines[line - 1]) - len(self._lines[line - 1])
        return Place(line, indent + max(characters, 0) + 1)

    def _parse(self) -> list[ast.stmt]:
        braces = 0
        for number, line in enumerate(self._lines, 1):
            if found := re.search("[\0\ud800-\udfff]", line):
                detail = f"the character U+{ord(found[0]):04X} cannot be in a program"
                raise Mistake(detail, self._place(number, found.start()))
            if (braces := braces + line.count("{")) > _MOST_BRACES:
                raise Mistake("a program has no use for {", self._place(number, line.index("{")))
        try:
            with _parsing:
                return ast.parse("\n".join(self._lines), _FILE).body
        except SyntaxError as error:
            place = self._place(error.lineno or 1, (error.offset or 1) - 1)
            advice = syntax_advice(self._given_lines[place.line - 1], place.column - 1)
            raise Mistake(f"this is not Python's syntax: {error.msg:.200}{advice}", place) from None
        except (RecursionError, MemoryError):
            # Python does not say where, but so deep an expression takes a long line.
            longest = self._lines.index(max(self._lines, key=len))
            raise Mistake(TOO_DEEP, self._place(longest + 1, 0)) from None

    def _define(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if isinstance(statement, ast.FunctionDef):
                self._check_function(statement)
                self.functions[statement.name] = statement
            elif isinstance(statement, ast.Import | ast.ImportFrom):
                detail = "a program imports nothing: sqrt, sin and the others are simply there"
                raise Mistake(detail, self.place(statement))
            elif not is_docstring(statement):
                advice = "put this inside main, as in `def main(a): return a * 2`"
                if all(isinstance(it, ast.Expr) for it in statements):
                    advice = ON_SEVERAL_LINES
                detail = f"a program is one expression, or else functions; {advice}"
                raise Mistake(detail, self.place(statement))
        if "main" not in self.functions:
            place = self.place(statements[0]) if statements else Place(1, 1)
            raise Mistake("a program is one expression, or has a function named main", place)

    def _check_function(self, function: ast.FunctionDef) -> None:
        if function.name in self.functions:
            raise Mistake(f"{quoted(function.name)} is defined twice", self.place(function))
        for decorator in function.decorator_list:
            raise Mistake("a function cannot have a decorator", self.place(decorator))
        if starred := function.args.vararg or function.args.kwarg:
            raise Mistake("give each parameter a name of its own, without *", self.place(starred))
        names = set()
        for parameter, _ in parameters_of(function):
            if parameter.arg in names:
                detail = f"two parameters are named {quoted(parameter.arg)}"
                raise Mistake(detail, self.place(parameter))
            names.add(parameter.arg)


def is_docstring(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant(str())):
            return True
    return False


def parameters_of(function: ast.FunctionDef) -> Iterator[tuple[ast.arg, ast.expr | None]]:
    """Each with its default."""
    listed = function.args
    positional = listed.posonlyargs + listed.args
    defaults = [None] * (len(positional) - len(listed.defaults)) + listed.defaults
    yield from zip(positional, defaults, strict=True)
    yield from zip(listed.kwonlyargs, listed.kw_defaults, strict=True)


def names_assigned(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        match node:
            case (
                ast.Name(name, ast.Store())
                | ast.Attribute(ast.Name(name), _, ast.Store())
                | ast.Subscript(ast.Name(name), _, ast.Store())
            ):
                names.add(name)
    return names
