"""Has Python itself run a program, one texel at a time, on NumPy's numbers.

A variable's name begins with its type, as in `f3_a` or `i1_n`, and so does a function's.
"""

import ast
import operator
import re

import numpy as np

DTYPES = {"b": np.bool_, "i": np.int32, "f": np.float32}


def rank(array):
    return "bif".index(array.dtype.kind)


def widened(*values, least="b"):
    letter = "bif"[max("bif".index(least), *(rank(it.array) for it in values))]
    return np.broadcast_arrays(*(it.array.astype(DTYPES[letter]) for it in values))


def lifted(function, least):
    return lambda *values: Value(function(*widened(*values, least=least)))


def in_python_ints(function):
    """Python's own rules, wrapped to 32 bits."""

    def apply(a, b):
        exact = [function(int(p), int(q)) for p, q in zip(a, b, strict=True)]
        return np.array([it % 2**32 for it in exact], np.uint32).view(np.int32)

    return apply


def dividing(function):
    whole = in_python_ints(lambda a, b: function(a, b) if b else 0)
    return lifted(lambda a, b: whole(a, b) if rank(a) == 1 else function(a, b), "i")


def shifting(function):
    return lifted(in_python_ints(lambda a, b: function(a, min(max(b, 0), 32))), "i")


class Value:
    def __init__(self, array):
        self.array = np.atleast_1d(array)
        assert self.array.dtype.type in DTYPES.values()

    __add__, __sub__, __mul__, __neg__, __invert__ = (
        lifted(it, "i") for it in (np.add, np.subtract, np.multiply, np.negative, np.invert)
    )
    __and__, __or__, __xor__, __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = (
        lifted(getattr(operator, it), "b")
        for it in ("and_", "or_", "xor", "lt", "le", "gt", "ge", "eq", "ne")
    )
    __truediv__ = lifted(np.divide, "f")
    __floordiv__, __mod__ = dividing(operator.floordiv), dividing(operator.mod)
    __lshift__, __rshift__ = shifting(operator.lshift), shifting(operator.rshift)

    def __pow__(self, count):
        if rank(self.array) == 2:
            assert int(count) == 2
            return self * self
        return lifted(in_python_ints(pow), "i")(self, count)

    def __bool__(self):
        [number] = self.array
        return bool(number)

    def __index__(self):
        [number] = self.array
        return int(number)

    def __getattr__(self, names):
        if not re.fullmatch("[rgba]+|[xyzw]+", names):
            raise AttributeError(names)
        return Value(self.array[["rgbaxyzw".index(it) % 4 for it in names]])


def number(value):
    return Value(np.array(value, DTYPES[np.array(value).dtype.kind]))


class Image(Value):
    def __init__(self, texels, x, y):
        super().__init__(texels[y, x])
        self._texels, self._x, self._y = texels, x, y
        self.size = number([texels.shape[1], texels.shape[0]])

    def at(self, x, y):
        height, width, _ = self._texels.shape
        return Value(self._texels[min(max(int(y), 0), height - 1), min(max(int(x), 0), width - 1)])

    def offset(self, dx, dy):
        return self.at(self._x + int(dx), self._y + int(dy))


class Table:
    def __init__(self, numbers):
        self.numbers = numbers

    def __getitem__(self, index):
        count, index = len(self.numbers), int(index)
        return number(self.numbers[min(max(index, -count), count - 1)])


def truncated(value):
    exact = np.nan_to_num(value.array.astype(float))
    return Value(np.trunc(exact).clip(-(2**31), 2**31 - 1).astype(np.int32))


def where(condition, a, b):
    return Value(np.where(condition.array.astype(bool), *widened(a, b)))


def dot(a, b):
    first, *rest = map(Value, (a * b).array)
    return sum(rest, first)


def vec(*parts):
    letter = "bif"[max(rank(it.array) for it in parts)]
    return Value(np.concatenate([it.array.astype(DTYPES[letter]) for it in parts]))


def as_type(name, value):
    return Value(np.broadcast_to(value.array.astype(DTYPES[name[0]]), int(name[1])))


least, most = lifted(np.fmin, "i"), lifted(np.fmax, "i")
FUNCTIONS = {
    **{name: lifted(getattr(np, name), "f") for name in ("floor", "ceil", "sqrt")},
    "round": lifted(np.rint, "f"),
    "abs": lifted(np.abs, "i"),
    "sign": lifted(lambda a: np.where(a == 0, a, np.sign(a)), "i"),
    "min": least,
    "max": most,
    "clamp": lambda value, low, high: least(most(value, low), high),
    "step": lambda edge, value: as_type(f"f{len((value >= edge).array)}", value >= edge),
    "isnan": lifted(np.isnan, "f"),
    "any": lambda value: Value(value.array.any()),
    "all": lambda value: Value(value.array.all()),
    "int": truncated,
    "float": lifted(lambda a: a, "f"),
    "len": lambda table: number(len(table.numbers)),
    "range": lambda *bounds: map(number, range(*bounds)),
    "where": where,
    "dot": dot,
    "vec": vec,
    "number": number,
    "as_type": as_type,
    "truth": lambda value: number(bool(value)),
}


class _Rewrite(ast.NodeTransformer):
    """Makes each number a `Value`, and widens what is assigned or returned."""

    def call(self, name, *arguments):
        return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])

    def visit_Constant(self, node):
        return self.call("number", node)

    def visit_Tuple(self, node):
        return self.call("vec", *map(self.visit, node.elts))

    def visit_IfExp(self, node):
        return self.call("where", *map(self.visit, (node.test, node.body, node.orelse)))

    def visit_BoolOp(self, node):
        return self.call("truth", self.generic_visit(node))

    def visit_UnaryOp(self, node):
        node = self.generic_visit(node)
        return self.call("truth", node) if isinstance(node.op, ast.Not) else node

    def visit_Assign(self, node):
        node.value = self.call("as_type", ast.Constant(node.targets[0].id), self.visit(node.value))
        return node

    def visit_FunctionDef(self, node):
        self.function = node.name
        return self.generic_visit(node)

    def visit_Return(self, node):
        node.value = self.visit(node.value)
        if self.function != "main":
            node.value = self.call("as_type", ast.Constant(self.function), node.value)
        return node


def evaluate(code, arguments, width, height):
    """An argument is numbers, a table, or an array of texels. Each result must have four parts."""
    tree = ast.fix_missing_locations(_Rewrite().visit(ast.parse(code)))
    names = dict(FUNCTIONS)
    exec(compile(tree, "<program>", "exec"), names)

    def at(x, y):
        names.update(x=number(x), y=number(y), size=number([width, height]))
        names["uv"] = number([x + 0.5, y + 0.5]) / names["size"]
        given = {
            name: Image(it, x, y)
            if isinstance(it, np.ndarray)
            else Table(it["table"])
            if isinstance(it, dict)
            else number(it)
            for name, it in arguments.items()
        }
        return names["main"](**given).array

    with np.errstate(all="ignore"):
        return np.array([[at(x, y) for x in range(width)] for y in range(height)])
