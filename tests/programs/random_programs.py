"""Makes valid programs at random, from the operations whose results are exact."""

import random

PARAMETERS = "pic, labels, w, i1_count, f1_gain, f3_tint, b1_flag"
_INTS = [0, 1, 2, 3, 7, 31, 32, 33, 255, 65537, 2**31 - 1]
_FLOATS = [0.0, 0.1, 0.5, 1.5, 2.5, 3.0, 255.0, 1e-3, 1e9, 3e38]


class Maker:
    """A type is a letter and a width, such as `f3`."""

    def __init__(self, seed):
        self.rng, self.count, self.functions = random.Random(seed), 0, []
        self.pick = self.rng.choice

    def program(self, kind, statements=6):
        helpers = [self.helper() for _ in range(2 if statements else 0)]
        self.names, self.counters = PARAMETERS.split(", ")[3:], ["i1_count"]
        self.has_images = True
        lines = [*self.block(statements, f"{kind}4", 0), f"return {self.result(kind)}"]
        return "\n\n".join([*helpers, self.function("main", PARAMETERS, lines)])

    def result(self, kind):
        """So that no variable's value goes unseen, even beside a NaN."""
        parts = [self.expression(f"{kind}1", 3) for _ in range(4)]
        for index, name in enumerate(self.names[4:]):
            one = f"{name}.{'xyzw'[self.rng.randrange(int(name[1]))]}" if name[1] != "1" else name
            one = f"int({one})" if kind == "i" else f"(clamp({one}, -99, 99) + 0.0)"
            parts[index % 4] = f"{one} + {parts[index % 4]}" if index >= 4 else one
        return f"{'int' if kind == 'i' else 'float'}(vec({', '.join(parts)}))"

    def helper(self):
        self.names, self.counters, self.has_images = [], [], False
        name, parameters = self.name(), [self.name(), self.name()]
        self.names += parameters
        lines = [*self.block(2, name[:2], 0), f"return {self.expression(name[:2], 2)}"]
        self.functions.append((name, parameters))
        return self.function(name, ", ".join(parameters), lines)

    def function(self, name, parameters, lines):
        return "\n".join([f"def {name}({parameters}):", *self.indented(lines)])

    def indented(self, lines):
        return [f"    {line}" for line in lines]

    def name(self):
        self.count += 1
        return f"{self.pick('biiff')}{self.pick('11234')}_v{self.count}"

    def block(self, count, result, depth, in_loop=False):
        return [line for _ in range(count) for line in self.statement(result, depth, in_loop)]

    def inner(self, result, depth, in_loop):
        outer = list(self.names)
        lines = self.block(self.rng.randint(1, 3), result, depth + 1, in_loop)
        self.names = outer
        return self.indented(lines)

    def statement(self, result, depth, in_loop):
        own = [it for it in self.names if "_v" in it and it not in self.counters]
        choices = ["new"] * 2 + ["assign", "assign", "add"] * bool(own) + ["leave"] * (depth > 0)
        match self.pick(choices + ["if", "for"] * (depth < 2 and bool(own))):
            case "new":
                name = self.name()
                # Where the first value is the narrower, a later one decides the type.
                lines = [f"{name} = {self.expression(self.narrower(name), 1)}"]
                lines.append(f"{name} = {self.expression(name[:2], 2)}")
                self.names.append(name)
                return lines
            case "assign":
                name = self.pick(own)
                type = name[:2] if not self.has_images else self.narrower(name)
                return [f"{name} = {self.expression(type, 2)}"]
            case "add":
                name = self.pick(own)
                sign = "^" if name[0] == "b" else self.pick("+-*")
                return [f"{name} {sign}= {self.expression(self.narrower(name), 2)}"]
            case "leave":
                jumps = [
                    f"return {self.expression(result, 1)}",
                    *["break", "continue"] * in_loop * 2,
                ]
                return [f"if {self.expression('b1', 2)} and x > 2:", f"    {self.pick(jumps)}"]
            case "if":
                lines = [f"if {self.expression(self.pick(['b1', 'b1', 'i1', 'f1']), 2)}:"]
                lines += self.inner(result, depth, in_loop)
                return [*lines, "else:", *self.inner(result, depth, in_loop)]
        self.count += 1
        counter, stop = f"i1_n{self.count}", self.pick(["3", "size.y", *self.counters])
        bounds = self.pick([stop, f"-1, {stop} + 1", f"{stop}, -2, -2"])
        self.counters.append(counter)
        self.names.append(counter)
        lines = self.inner(result, depth, True)
        self.names.remove(self.counters.pop())
        return [f"for {counter} in range({bounds}):", *lines]

    def narrower(self, type):
        return self.pick("bif"[: "bif".index(type[0]) + 1]) + self.pick(["1", type[1]])

    def expression(self, type, depth):
        if depth == 0:
            return self.leaf(type)
        kind, width = type[0], int(type[1])

        def e(of=type):
            return self.expression(of, depth - 1)

        def either(of=type):
            return self.rng.sample([e(of), e(self.narrower(of))], 2)

        number = f"{self.pick('if')}{width}"
        ways = [
            lambda: self.leaf(type),
            lambda: "({} if {c} else {})".format(*either(), c=e("b1")),
            lambda: "where({c}, {}, {})".format(*either(), c=e(f"b{width}")),
            lambda: f"{e(f'{kind}4')}.{''.join(self.rng.choices('rgba', k=width))}",
        ]
        ways += [
            lambda name=name, given=given: f"{name}({', '.join(e(it[:2]) for it in given)})"
            for name, given in self.functions
            if name[:2] == type
        ] * 3
        if width > 1:
            ways.append(
                lambda: f"({', '.join(either(f'{kind}1') + [e(f'{kind}1')] * (width - 2))})"
            )
        if kind != "f":
            ways.append(lambda: "({} {sign} {})".format(*either(), sign=self.pick("&|^")))
        if kind == "b":
            sign = self.pick(["<", "<=", ">", ">=", "==", "!="])
            ways += [lambda: "({} {sign} {})".format(*either(number), sign=sign)] * 3
            ways.append(lambda: f"isnan({e(number)})")
        else:
            sign = self.pick(["+", "-", "*", "//", "%"])
            ways += [lambda: "({} {sign} {})".format(*either(), sign=sign)] * 4
            ways += [
                lambda: f"{self.pick(['-', 'abs', 'sign'])}({e()})",
                lambda: f"({e()}) ** {2 if kind == 'f' else self.pick([0, 1, 2, 5, 40])}",
                # Adding 0 takes the sign off a zero, which IEEE leaves open here.
                lambda: "({name}({}, {}) + 0)".format(*either(), name=self.pick(["min", "max"])),
                lambda: f"(clamp({e()}, {e()}, {e()}) + 0)",
                lambda: f"{'int' if kind == 'i' else 'float'}({e(number)})",
            ]
        if kind == "i":
            ways += [lambda: f"({e()} {self.pick(['<<', '>>'])} {e()})", lambda: f"~{e()}"]
        if kind == "f":
            ways += [
                lambda: "({} / {})".format(*either(number)),
                lambda: f"{self.pick(['floor', 'ceil', 'round', 'sqrt'])}({e(number)})",
                lambda: "step({}, {})".format(*either(number)),
            ]
        if type == "b1":
            ways += [
                lambda: f"({e(number)} {self.pick(['and', 'or'])} {e()})",
                lambda: f"(not {e(number)})",
                lambda: f"({e(number)} < {e(number)} <= {e(number)})",
                lambda: f"{self.pick(['any', 'all'])}({e('b3')})",
            ]
        elif width == 1:
            ways.append(lambda: f"dot({e(f'{kind}3')}, {e('i3')})")
        if self.has_images and type == "f1":
            ways.append(lambda: f"w[{e('i1')}]")
        if self.has_images and type in ("f4", "i4"):
            image, method = "pic" if kind == "f" else "labels", self.pick(["at", "offset"])
            ways += [lambda: f"{image}.{method}({e('i1')}, {e('i1')})"] * 2
        return f"({self.pick(ways)()})"

    def leaf(self, type):
        kind, width = type[0], int(type[1])
        choices = [it for it in self.names if it[:2] == type] * 3
        if self.has_images and kind != "b":
            swizzle = "".join(self.rng.choices("xyzw", k=width))
            choices += [f"{'pic' if kind == 'f' else 'labels'}.{swizzle}"] * 2
        if width > 1:
            choices.append(f"vec({', '.join(self.leaf(f'{kind}1') for _ in range(width))})")
        elif kind == "b":
            choices += [f"(x % 3 {self.pick('<>')} y)", self.pick(["True", "False"])]
        else:
            literal = self.pick(_INTS if kind == "i" else _FLOATS)
            choices += [f"({self.pick('- ')}{literal})", "(x - y)" if kind == "i" else "uv.x"]
            choices += ["len(w)"] * (self.has_images and kind == "i")
        return self.pick(choices)
