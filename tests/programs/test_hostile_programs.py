"""Damaged programs, and those that are meant to exhaust the compiler, the device or a neighbour."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.fuzz.programs import SEEDS, check
from tests.programs.random_programs import Maker
from tests.programs.running import computed
from tests.support.client import compute, fill, ok, refused, url_of
from tests.support.service import wait_until

TOKEN = re.compile(r"[\w.]+|\s+|\S")
STRAYS = [*"()[]{},:.=*'\"\\#@\0\n\t\x0cé", "lambda", "yield", "None", "1e999", "0b1", "1j", "def"]


def test_the_seeds_are_valid():
    assert not any(map(check, SEEDS))


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_damage_gives_a_program_or_a_mistake_with_its_place(seed):
    rng, refusals = random.Random(seed), 0
    for _ in range(150):
        tokens = TOKEN.findall(SEEDS[seed].decode())
        at = rng.randrange(len(tokens))
        tokens[at : at + rng.randrange(3)] = rng.choices(rng.choice([STRAYS, tokens]), k=1)
        refusals += bool(check("".join(tokens).encode()))
    assert refusals > 50


@pytest.mark.parametrize("damage", ["unheard_of", "'text'", "uv.z", "(1 2)", "sqrt()", "0.5 << 1"])
def test_the_damaged_line_is_the_one_named(damage):
    rng = random.Random(damage)
    for seed in range(8):
        lines = Maker(seed).program("f").split("\n")
        main = next(n for n, line in enumerate(lines) if line.startswith("def main"))
        at = rng.choice(
            [
                n
                for n in range(main, len(lines))
                if re.search("= |return", lines[n]) and lines[n][-1] != ":"
            ]
        )
        lines[at] += f" + ({damage})"
        assert check("\n".join(lines).encode()).place.line == at + 1


def in_main(*lines):
    return "def main():\n" + "".join(f" {line}\n" for line in lines)


def calls(count, body):
    functions = [f"def f{n + 1}(v): return {body.replace('f', f'f{n}')}\n" for n in range(count)]
    return "".join(["def f0(v): return v\n", *functions, in_main(f"return f{count}(uv)")])


TOO_DEEP = {
    "signs": "-" * 60_000 + "1",
    "brackets": "(" * 150 + "x" + ", x).x" * 150,
    "more brackets": "(" * 60_000,
    "swizzles": "uv" + ".xy" * 20_000,
    "powers": "x**" * 20_000 + "x",
    "a sum": "x+" * 30_000 + "x",
    "blocks": in_main(*(" " * n + "if x:" for n in range(200))),
    "calls": calls(1500, "f(v)"),
    "an f-string": "f'" + "{x}" * 20_000 + "'",
    "digits": "9" * 60_000,
}
TOO_LONG = {
    "calls that double": calls(60, "f(f(v))"),
    "a loop": in_main("for i in range(2147483647): pass", "return 1"),
    "loops in loops": in_main(
        *(" " * n + "for i in range(size.x):" for n in range(40)), " " * 40 + "pass", "return 1"
    ),
    "empty loops": in_main(
        "for i in range(2147483647):", " for j in range(i, i): pass", "return 1"
    ),
    "powers": in_main("v = (x, x, x, x)", *["v = v ** 2147483647"] * 3000, "return v"),
    "types that widen one by one": in_main(
        *(f"v{n} = 0" for n in range(1500)),
        *(f"v{n} = v{n + 1}" for n in range(1499)),
        "v1499 = uv",
        "return v0",
    ),
    "a loop of copies": in_main(
        *(f"v{n} = uv.xyxy + {n}" for n in range(500)),
        "for i in range(60000):",
        *(f" v{n} = v{(n + 1) % 500}" for n in range(500)),
        "return v0",
    ),
    "code that is never reached, deep in loops": in_main(
        *(" " * n + "for i in range(1):" for n in range(90)),
        " " * 90 + "break;" + "x;" * 25_000,
        "return 1",
    ),
    "many ways out of a loop, with much to remember": in_main(
        "v = (1, 2, 3, 4)",
        *["v = v * v + v"] * 1500,
        "for i in range(9000):",
        " if x: break",
        " for j in range(i, i): pass",
        "return 1",
    ),
}


@pytest.mark.parametrize("name", TOO_DEEP)
def test_too_deep(api, name):
    answer = api.try_run(compute(TOO_DEEP[name], api.image("r_unorm8", 4, 4)))
    assert refused(answer, 422, "invalid_program", "code")["line"] >= 1


@pytest.mark.parametrize("name", TOO_LONG)
def test_too_long(api, name):
    answer = api.try_run(compute(TOO_LONG[name], api.image("r_unorm8", 4, 4)))
    refused(answer, 413, "too_large", "code", "max_program_steps")


def test_the_limits(api):
    image = api.image("r_unorm8", 8192, 8192)
    loop = "def main(a, n):\n for i in range(n): v = a\n return 1"
    for limit, code, args in [
        ("max_code_bytes", "1 #" + "é" * 2**15, {}),
        ("max_program_args", "1", {f"n{n}": n for n in range(65)}),
        ("max_table_length", "1", {"w": {"table": [0] * 65537}}),
        ("max_program_steps", loop, {"a": image, "n": 65536 // 9 + 1}),
        ("max_command_work", loop, {"a": image, "n": 65536 // 9}),
    ]:
        refused(api.try_run(compute(code, image, args)), 413, "too_large", None, limit)


@pytest.mark.parametrize("slow", ["tan(v)", "v % 0.3", "blocks.sample(v.xy)"])
def test_slow_operations_count_as_more_work(api, slow):
    """Time slices are cut by the work. By its steps alone, each of these is within the limit."""
    blocks = api.texture(api.image("rgba_uint32", 1, 1), view={"format": "bc7"})
    code = f"def main(blocks):\n v = uv.xyxy\n for i in range(2000): v = {slow}\n return v"
    temps = {"out": {"format": "r_unorm8", "width": 8192, "height": 8192}}
    answer = api.try_run(compute(code, "$out", {"blocks": {"texture": blocks}}), temps=temps)
    refused(answer, 413, "too_large", None, "max_command_work")


def test_a_loop_is_counted_with_the_arguments_of_each_command(api):
    code = """
def main(sigma):
    reach, total = int(ceil(3 * sigma)), 0
    for i in range(-reach, reach + 1):
        for j in range(abs(i)):
            total += 1
    return total
"""
    assert computed(api, code, {"sigma": 1.1}, "r_sint32").item() == 20
    assert computed(api, code, {"sigma": 10.0}, "r_sint32").item() == 930
    answer = api.try_run(compute(code, api.image("r_sint32", 1, 1), {"sigma": 1e6}))
    refused(answer, 413, "too_large", "code", "max_program_steps")


def test_a_neighbour_is_served_during_the_longest_program(shared):
    """Its first rows end at once, which says nothing of those below."""
    code = in_main(
        "v = uv.x", "for i in range(16000):", " if y < 64: break", " v = sin(v)", "return v"
    )
    hog, neighbour = shared.tenant(), shared.tenant()
    temps = {"out": {"format": "r_float32", "width": 1024, "height": 1024}}
    job = hog.submit(*[compute(code, "$out")] * 2000, temps=temps)
    wait_until(lambda: hog.job(job, wait=0)["progress"] > 0)
    image = neighbour.image("r_uint8", 1, 1, durability="scratch")
    with ThreadPoolExecutor(1) as pool:
        refusal = pool.submit(hog.try_run, compute(TOO_LONG["powers"], "$out"), temps=temps)
        for value in range(20):
            neighbour.run(fill(image, [value]))
            assert neighbour.read(image) == bytes([value])
    assert refusal.result().status_code == 413
    assert hog.job(job, wait=0)["state"] == "running"
    ok(hog.post(f"{url_of(job)}/cancel"))
