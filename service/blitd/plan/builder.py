"""Collects operations into a batch, with the memory that they need."""

from blitd.model.batch import Batch, Use
from blitd.model.operations import Copy, Operation
from blitd.model.regions import Region, Texels


class Plan:
    def __init__(self) -> None:
        self.batch = Batch()
        self._transient: set[str] = set()

    def add(self, *operations: Operation) -> None:
        self.batch.operations.extend(operations)

    def use(self, use: Use, region: Region) -> None:
        """Declare what the next operations do, so the worker can lock and save it."""
        if region.memory not in self._transient:
            self.batch.uses.append((use, region))

    def staging(self) -> str:
        """A name for memory that is uploaded before the batch runs."""
        name = f"transient-{len(self._transient)}"
        self._transient.add(name)
        return name

    def temp(self, size: int) -> str:
        name = self.staging()
        self.batch.temps[name] = size
        return name

    def output(self, size: int) -> str:
        self.batch.output = self.temp(size)
        return self.batch.output

    def workspace(self, purpose: str, size: int) -> str:
        """A temp that commands share, so a long batch needs no more than its largest command."""
        self._transient.add(purpose)
        self.batch.temps[purpose] = max(size, self.batch.temps.get(purpose, 0))
        return purpose

    def read_first(self, src: Region, dst: Region) -> Region:
        """`src`, or a copy of it if writing `dst` could change it."""
        self.use(Use.READ, src)
        if not src.may_overlap(dst):
            return src
        copy = src.packed(self.workspace("overlap", src.size))
        self.add(Copy(src, copy))
        return copy

    def read_texels_first(self, src: Texels, dst: Region) -> Texels:
        memory = self.read_first(src.region, dst).memory
        return src if memory == src.memory else Texels.packed(memory, src.format, src.extent)

    def copy(self, src: Region, dst: Region) -> None:
        src = self.read_first(src, dst)
        self.use(Use.OVERWRITE, dst)
        self.add(Copy(src, dst))
