"""What must hold for any text that the compiler is given, and programs to start from."""

import re

from blitd.language.compiler import compile_program
from blitd.language.mistakes import Effort
from blitd.language.signature import Destination, Image, Numbers, Signature, Table, Texture
from blitd.language.tree import Kind
from blitd.model.errors import BlitError
from blitd.model.limits import Limits
from tests.programs.random_programs import PARAMETERS, Maker

LIMITS = Limits(max_program_steps=1 << 13)
ARGUMENTS = {
    "pic": (Image(Kind.FLOAT, Kind.INT, 2, fits=True), (11, 3, 1)),
    "labels": (Image(Kind.INT, Kind.INT, 2, fits=True), (11, 3, 1)),
    "w": (Table(Kind.FLOAT, are_whole=False), (5, 0)),
    "i1_count": (Numbers(Kind.INT, 1, are_whole=True), (3,)),
    "f1_gain": (Numbers(Kind.FLOAT, 1, are_whole=False), (0.5,)),
    "f3_tint": (Numbers(Kind.FLOAT, 3, are_whole=True), (1.0, 2, 3)),
    "b1_flag": (Numbers(Kind.BOOL, 1, are_whole=True), (True,)),
    "unit": (Texture(Kind.FLOAT, 2, 2, 4, is_only_fetched=False), (4, 4, 1)),
}


def check(data):
    """Only a refusal at a place in the text, or C without the text's names, comes out."""
    text = data.decode(errors="replace")
    outcome = _compiled(text)
    if isinstance(outcome, str):
        assert not re.search(r"pic|labels|_count|_gain|_tint|_flag|_v\d|\bmain|[^ -~\n]", outcome)
        return None
    assert len(outcome.detail) < 400
    if outcome.code != "too_large":
        assert outcome.code == "invalid_program"
        assert 1 <= outcome.place.line <= len(re.split("\r\n?|\n", text))
        assert outcome.place.column >= 1
    return outcome


def _compiled(text):
    given = {name: it for name, it in ARGUMENTS.items() if name != "unit" or "unit" in text}
    types = tuple((name, type) for name, (type, _) in given.items())
    numbers = {None: (11, 3, 1)} | {name: values for name, (_, values) in given.items()}
    effort = Effort(16 * LIMITS.max_program_steps, "checking")
    try:
        program = compile_program(text, Signature(types, Destination(2, False, 1)), LIMITS)
        assert program.bind(numbers, LIMITS, effort).cost.steps <= LIMITS.max_program_steps
    except BlitError as error:
        return error
    return program.text


SEEDS = [
    *(Maker(seed).program("fi"[seed % 2], statements=seed).encode() for seed in range(4)),
    b"smoothstep(0, 1, stored(pic.at(x, 2)).rgb) ** f1_gain + w[len(w) - 1] * random(i1_count)",
    f"""
def glow(image, at, by: float = 2, *, tint=(1, 2)):
    v = image.offset(at).rg * tint
    v.x, v[1] = normalize(v) / by
    return v

def main({PARAMETERS}, unit):
    '''A docstring.'''
    total: float = 0
    for i in range(1, int(sqrt(size.x)) + unit.size.y):
        for j in range(i, 0, -1):
            total += glow(pic, (i, j)).xyxy + unit.sample(uv, ddx=0.1, ddy=uv)
            if all(total > 0xFF) and not b1_flag:
                break
    return total + unit.gather(uv, 1) + unit.fetch(x, y, lod=1)[x]
""".encode(),
]
