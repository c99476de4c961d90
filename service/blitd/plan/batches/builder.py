"""Collects operations into a batch, with the memory that they need."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from numpy.typing import NDArray

from blitd.kernels.blits.copy import Copy
from blitd.model.batches.batch import Batch
from blitd.model.batches.operation import Operation, Use
from blitd.model.images.regions import Region, Texels
from blitd.model.limits import Limits

Rect = tuple[float, float, float, float]
"""x, y, width and height."""

_DEFAULT_LIMITS = Limits()


class Placement(NamedTuple):
    """Where a `fit` took a picture from and put it, in texels from the origins of the two boxes."""

    command: int
    src: Rect
    dst: Rect


class Plan:
    def __init__(self, limits: Limits = _DEFAULT_LIMITS) -> None:
        self.batch = Batch()
        self.limits = limits
        self.shared: dict[type, Any] = {}
        """What the commands of one kind keep between them, by its class."""
        self.commands: int | None = None
        """How many a batch of commands has."""
        self.constants: dict[str, NDArray[Any]] = {}
        """Arrays to stage before the batch runs."""
        self._placed: list[tuple[int, Iterable[tuple[Rect, Rect]]]] = []
        self._transient: set[str] = set()
        self._covered: Region | None = None

    def add(self, *operations: Operation) -> None:
        for operation in operations:
            self.batch.operations.append(operation)
            for use, region in operation.uses():
                self.use(use, region)

    def add_joined(self, copy: Copy) -> None:
        """As part of the copy before, if it only goes on where that ends."""
        self.add(copy)
        match self.batch.operations[-2:]:
            case [Copy() as last, _] if all(map(Region.is_continued_by, last, copy)):
                src, dst = (Region(it.memory, it.offset, it.size + copy.dst.size) for it in last)
                if not src.may_overlap(dst):
                    self.batch.operations[-2:] = [Copy(src, dst)]

    def use(self, use: Use, region: Region) -> None:
        """Operations state their own uses, so this is for what a request does beside them."""
        if region.memory in self._transient:
            return
        if use.writes:
            if self._covered and self._covered.encloses(region):
                return
            self.batch.mip_chains.pop(region.memory, None)
        self.batch.uses.append((use, region))

    @contextmanager
    def covering(self, use: Use, region: Region) -> Iterator[None]:
        """Count the block's writes inside `region` as one, such as the bands of a whole level."""
        self.use(use, region)
        outer, self._covered = self._covered, region
        try:
            yield
        finally:
            self._covered = outer

    def check_work(self, first: int, what: str, field: str | None = None) -> None:
        """The operations from `first` on may do as much as one command."""
        work = sum(operation.work for operation in self.batch.operations[first:])
        self.limits.check("max_command_work", work, what, field)

    def placed(self, src: Rect, dst: Rect) -> None:
        """By the command that is being planned."""
        self.placed_lazily([(src, dst)])

    def placed_lazily(self, places: Iterable[tuple[Rect, Rect]]) -> None:
        """As `placed`, for many. They are worked out only if a report asks for them."""
        self._placed.append((len(self.batch.command_starts) - 1, places))

    @cached_property
    def placements(self) -> list[Placement]:
        """To be read once every command has been planned."""
        return [Placement(command, *it) for command, places in self._placed for it in places]

    def staging(self) -> str:
        """A name for memory that is uploaded before the batch runs."""
        name = f"transient-{len(self._transient)}"
        self._transient.add(name)
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = self.staging()
        self.constants[name] = array
        return name

    def temp(self, size: int) -> str:
        name = self.staging()
        self.batch.temps[name] = size
        return name

    def output(self, size: int) -> str:
        self.batch.output = self.temp(size)
        return self.batch.output

    def report(self, size: int) -> str:
        self.batch.report = self.temp(size)
        return self.batch.report

    def workspace(self, purpose: str, size: int) -> str:
        """A temp that commands share, so a long batch needs no more than its largest command."""
        self._transient.add(purpose)
        self.batch.temps[purpose] = max(size, self.batch.temps.get(purpose, 0))
        return purpose

    def read_first(
        self, sources: Sequence[Region], dst: Region | None, purpose: str = "overlap"
    ) -> Sequence[Region]:
        """Regions of one memory, or copies of them all if writing `dst` could change any."""
        if dst is None or not any(src.may_overlap(dst) for src in sources):
            return sources
        memory = self.workspace(purpose, sum(src.size for src in sources))
        offsets = accumulate((src.size for src in sources), initial=0)
        copies = [src.packed(memory)._replace(offset=next(offsets)) for src in sources]
        self.add(*map(Copy, sources, copies))
        return copies

    def read_texels_first(
        self, sources: Sequence[Texels], dst: Region | None, purpose: str = "overlap"
    ) -> list[Texels]:
        if dst is None or sources[0].memory != dst.memory:
            return list(sources)
        regions = self.read_first([src.region for src in sources], dst, purpose)
        return [src.moved_to(region) for src, region in zip(sources, regions, strict=True)]

    def copy(self, src: Region, dst: Region) -> None:
        if src.may_overlap(dst):
            [src] = self.read_first([src], dst)
        self.add(Copy(src, dst))
