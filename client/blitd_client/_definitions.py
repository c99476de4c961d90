"""Finds a Python function in the text that it was made from."""

import ast
import copy
import inspect
from functools import lru_cache
from types import CodeType, FunctionType
from typing import NamedTuple


class Place(NamedTuple):
    """Both numbers count from 1, and the column counts characters."""

    file: str
    line: int
    column: int
    text: str
    """The whole line."""

    def __str__(self) -> str:
        """As a traceback has it, which editors and terminals can follow."""
        shown = self.text.expandtabs(1).strip()
        caret = " " * (self.column - 1 - len(self.text) + len(self.text.lstrip())) + "^"
        return f'  File "{self.file}", line {self.line}\n    {shown}\n    {caret}'


class Source:
    def __init__(self, function: FunctionType) -> None:
        code = function.__code__
        self._file = code.co_filename
        try:
            self._lines, _ = inspect.findsource(code)
            found = _definition(_parsed("".join(self._lines)), code)
        except (OSError, SyntaxError):
            found = None
        if found is None:
            raise ValueError(
                f"the source of {function.__name__} cannot be found in {self._file}: define it in "
                "a file or a notebook, or pass the program as a string"
            )
        self.definition = copy.deepcopy(found)

    def place(self, node: ast.AST) -> Place:
        line, offset = position_of(node)
        text = self._lines[line - 1].rstrip()
        return Place(self._file, line, len(text.encode()[:offset].decode()) + 1, text)

    def text_of(self, node: ast.expr) -> str:
        """Of an expression on one line."""
        return self._lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode()


def position_of(node: ast.AST) -> tuple[int, int]:
    return vars(node)["lineno"], vars(node)["col_offset"]


_parsed = lru_cache(8)(ast.parse)


def _definition(module: ast.AST, code: CodeType) -> ast.FunctionDef | ast.Lambda | None:
    """The whole file is parsed, since a lambda's own lines need not be a statement."""
    found: ast.FunctionDef | ast.Lambda | None = None
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            if (
                min([node.lineno, *(it.lineno for it in node.decorator_list)])
                == code.co_firstlineno
            ):
                return node
        elif isinstance(node, ast.Lambda) and code.co_name == "<lambda>":
            # Of lambdas inside one another, the innermost comes last.
            is_it = node.lineno == code.co_firstlineno and _holds(node.body, code)
            found = node if is_it else found
    return found


def _holds(body: ast.expr, code: CodeType) -> bool:
    start, end = position_of(body), (body.end_lineno or 0, body.end_col_offset or 0)
    spans = [
        ((line, column), (last, stop))
        for line, last, column, stop in code.co_positions()
        if line and last and column is not None and stop
    ]
    return any(start <= first and last <= end for first, last in spans)
