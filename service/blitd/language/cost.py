"""What one texel takes, once it is known how often each loop runs."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from blitd.language.tree import Block, Loop, blocks_of

Trips = Mapping[Loop, int]


class Cost(NamedTuple):
    steps: int
    """What `max_program_steps` counts."""
    load: int
    """The steps, weighted by how long they take."""


class Costs(NamedTuple):
    """Both branches of an `if` count, since a GPU's neighbouring texels wait for one another."""

    once: Cost
    loops: dict[Loop, "Costs"]
    """The outermost, each with its body."""

    @classmethod
    def of(cls, block: Block) -> Self:
        steps = load = 0
        loops: dict[Loop, Costs] = {}
        waiting = [block]
        while waiting:
            block = waiting.pop()
            steps, load = steps + block.steps, load + block.steps + block.extra_load
            for statement in block.statements:
                if isinstance(statement, Loop):
                    loops[statement] = cls.of(statement.body)
                else:
                    waiting += blocks_of(statement)
        return cls(Cost(steps, load), loops)

    def total(self, trips: Trips) -> Cost:
        steps, load = self.once
        for loop, body in self.loops.items():
            times, each = loop.fixed_trips or trips.get(loop, 0), body.total(trips)
            steps, load = steps + times * each.steps, load + times * each.load
        return Cost(steps, load)
