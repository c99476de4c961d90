"""One request's dealings with a worker: upload, run, download. Each step is optional."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial

from blitd.model.batches.batch import Batch, Outcome
from blitd.model.errors import Elsewhere
from blitd.model.images.regions import PIECE_BYTES, Region
from blitd.model.sharing.allowance import NO_TENANT
from blitd.worker.admission import Share
from blitd.worker.cancel_token import CancelToken
from blitd.worker.jobs import Jobs
from blitd.worker.moves import Moves
from blitd.worker.transient import Transient
from blitd.worker.worker import Worker

_readers = ThreadPoolExecutor(min(7, max(2, len(os.sched_getaffinity(0)))))
"""Fewer than the engine has transfer queues, which leaves one for all other transfers."""


class Session:
    """No lock is held between calls, and so none across the network."""

    def __init__(self, worker: Worker, jobs: Jobs, moves: Moves) -> None:
        self._moves = moves
        self._jobs = jobs
        self._worker = worker
        self._held: dict[str, Transient] = {}
        self._token = CancelToken()
        self.allowance = NO_TENANT

    def begin_call(self) -> None:
        """What was given up before does not reach this call."""
        self._token = CancelToken()

    def give_up(self) -> None:
        """From another thread: end the current call, unless it has begun to take effect."""
        self._token.cancel()
        self._worker.wake()

    @property
    def is_idle(self) -> bool:
        return not self._held

    def write(self, name: str, size: int, offset: int, data: memoryview) -> None:
        """Write a piece of staging memory of `size` bytes, which the first piece makes."""
        if name in self._held:
            with self._worker.residency.lock([self._held[name].id]):
                self._held[name].write(offset, data)
        else:
            with self._filling({name: size}, is_whole=len(data) == size) as [transient]:
                transient.write(offset, data)

    def load(self, sizes: dict[str, int], descriptors: list[int]) -> None:
        """Stage the start of each file, side by side."""
        with self._filling(sizes, is_whole=True) as staged:
            pieces = [
                partial(transient.read_file, descriptor, piece)
                for transient, descriptor in zip(staged, descriptors, strict=True)
                for piece in Region("", 0, transient.size).pieces(PIECE_BYTES)
            ]
            if len(pieces) == 1:
                pieces[0]()
                return
            wait(reads := [_readers.submit(piece) for piece in pieces])
            for read in reads:
                read.result()

    def run(self, batch: Batch) -> Outcome:
        """Run a batch on what was staged. Only its output stays."""
        with self._with_temps(batch), self._worker.staging.plan(batch, self.allowance.tenant):
            outcome = self._worker.run(batch, self._held, self.allowance, self._token)
            if batch.report is not None:
                report = memoryview(bytearray(batch.temps[batch.report]))
                self._read(self._held[batch.report], 0, report)
                outcome = outcome._replace(report=bytes(report))
        self.clear(keep=batch.output)
        return outcome

    def submit(self, batch: Batch) -> None:
        """Hand a batch and what was staged for it over as a job."""
        with self._with_temps(batch), self._moves.pinned(list(batch.allocations)):
            self._jobs.submit(batch, self._held, self.allowance)
        self._held = {}

    def hand_over(self, ids: list[str], destination: str) -> None:
        self._moves.hand_over(ids, destination, self._token)

    def read(self, offset: int, into: memoryview) -> None:
        """Read a piece of the output, which the last piece frees."""
        [output] = self._held.values()
        self._read(output, offset, into)
        if offset + len(into) == output.size:
            self.clear()

    def clear(self, keep: str | None = None) -> None:
        self._worker.discard([self._held.pop(name) for name in list(self._held) if name != keep])

    @contextmanager
    def _filling(self, sizes: dict[str, int], *, is_whole: bool) -> Iterator[list[Transient]]:
        """New staging memory, on the device. It is zeroed, unless the block writes all of it."""
        staged = [self._stage(name, size) for name, size in sizes.items()]
        for transient in staged:
            transient.is_filled_at_once = is_whole
        share = Share(self.allowance.tenant, is_upload=True)
        try:
            with self._worker.residency.claim(staged, self._token, share):
                yield staged
        except BaseException:
            # They may hold what an earlier request left.
            self._worker.discard([self._held.pop(name) for name in sizes])
            raise

    def _read(self, transient: Transient, offset: int, into: memoryview) -> None:
        with self._worker.residency.lock([transient.id]):
            transient.read(offset, into)

    def _stage(self, name: str, size: int) -> Transient:
        self._worker.residency.check_fits(size)
        transient, beside = self._worker.transient(size), sum(it.size for it in self._held.values())
        self._worker.staging.hold(transient, self.allowance, beside)
        self._held[name] = transient
        return transient

    @contextmanager
    def _with_temps(self, batch: Batch) -> Iterator[None]:
        try:
            self._worker.residency.check_fits(sum(batch.temps.values()))
            if batch.output is not None:
                self._stage(batch.output, batch.temps[batch.output])
            for name in batch.temps.keys() - {batch.output}:
                self._held[name] = self._worker.transient(batch.temps[name])
            yield
        except Elsewhere:
            # What was uploaded stays for the next try.
            self._worker.discard([self._held.pop(name) for name in batch.temps])
            raise
        except BaseException:
            self.clear()
            raise
