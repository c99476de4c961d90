"""One request's dealings with a worker: upload, run, download. Each step is optional."""

from contextlib import suppress

from blitd.model.batch import Batch, Outcome
from blitd.model.errors import BlitError
from blitd.worker.transient import Transient
from blitd.worker.worker import Worker


class Session:
    """No lock is held between calls, and so none across the network."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._held: dict[str, Transient] = {}

    @property
    def is_idle(self) -> bool:
        return not self._held

    def write(self, name: str, size: int, offset: int, data: memoryview) -> None:
        """Write a piece of staging memory of `size` bytes, which the first piece makes."""
        residency = self._worker.residency
        if name in self._held:
            entry = residency.lock([self._held[name].id])
        else:
            self._held[name] = self._worker.transient(size)
            entry = residency.claim([self._held[name]])  # type: ignore[assignment]
        with entry:
            self._held[name].write(offset, data)

    def run(self, batch: Batch) -> Outcome:
        """Run a batch on what was staged. Only its output stays."""
        self._held |= {name: self._worker.transient(size) for name, size in batch.temps.items()}
        try:
            outcome = self._worker.run(batch, self._held)
        except BaseException:
            self.clear()
            raise
        self.clear(keep=batch.output)
        return outcome

    def read(self, offset: int, into: memoryview) -> None:
        """Read a piece of the output, which the last piece frees."""
        [output] = self._held.values()
        with self._worker.residency.lock([output.id]):
            output.read(offset, into)
        if offset + len(into) == output.size:
            self.clear()

    def clear(self, keep: str | None = None) -> None:
        ids = [self._held.pop(name).id for name in list(self._held) if name != keep]
        with suppress(BlitError), self._worker.residency.lock(ids):
            for id in ids:
                self._worker.residency.drop(id)
