"""The owner of one device."""

import logging
import threading
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from blitd.device.launch.base import Launch
from blitd.model.batch import Batch, Outcome
from blitd.model.errors import BlitError
from blitd.store.ledger import State
from blitd.worker.commit import Commit, ScratchVersions
from blitd.worker.residency import Block, Residency
from blitd.worker.stored import Backing, Stored
from blitd.worker.transient import Transient
from blitd.worker.watch import UNWATCHED, Watch

log = logging.getLogger(__name__)

_FREED_AT_ONCE = 5000
_TURN = "the device"
"""Locked like memory, so that turns come in order and a wait for one can be given up."""


class Worker:
    def __init__(self, backing: Backing, capacity: int) -> None:
        self.residency = Residency(backing.engine, capacity)
        self._backing = backing
        self._versions = ScratchVersions(backing)
        self._collecting = threading.Lock()

    def transient(self, size: int) -> Transient:
        return Transient(size, self._backing.engine, self._backing.pixels)

    def discard(self, transients: Iterable[Transient]) -> None:
        ids = [transient.id for transient in transients]
        with suppress(BlitError), self.residency.lock(ids):
            for id in ids:
                self.residency.drop(id)

    def check_fits(self, batch: Batch, transients: Mapping[str, Transient]) -> None:
        self.residency.check_fits(sum(block.size for block in self._blocks(batch, transients)))

    def run(
        self, batch: Batch, transients: Mapping[str, Transient], watch: Watch = UNWATCHED
    ) -> Outcome:
        """Wait for the batch's locks and memory, run it, and commit it."""
        arrived, backing = time.perf_counter(), self._backing
        with self.residency.claim(self._blocks(batch, transients), watch) as claimed:
            stored = {id: block for id, block in claimed.items() if isinstance(block, Stored)}
            memory = {name: block.on_device for name, block in {**stored, **transients}.items()}
            commit, undo = None, []
            try:
                commit = Commit(batch, stored, backing)
                launches = backing.engine.prepare(batch.operations, memory)
                with self.residency.lock([_TURN], watch=watch):
                    queue_ms = (time.perf_counter() - arrived) * 1000
                    device_ms = self._launch(launches, commit, watch)
                watch.bind()
                undo = batch.undo
                commit.finish(self._versions, device_ms)
            except BaseException:
                for id in [
                    *(commit.reloadable if commit else ()),
                    *(new.id for new in batch.creates),
                ]:
                    self.residency.drop(id)
                backing.engine.run(backing.engine.prepare(undo, memory))
                raise
            return Outcome(queue_ms, device_ms, {id: it.state.version for id, it in stored.items()})

    def versions(self, ids: Collection[str]) -> dict[str, int]:
        return self._versions.current(ids)

    def memory_used(self) -> int:
        return self.residency.used

    def collect(self) -> None:
        """Free the allocations that no handle uses. One that is locked waits for the next call."""
        ledger = self._backing.ledger
        with self._collecting, self.residency.lock_idle(ledger.released(_FREED_AT_ONCE)) as ids:
            if ids:
                files = ledger.forget(ids)
                for id in ids:
                    self.residency.drop(id)
                self._backing.pixels.remove(files)

    def collect_left_overs(self) -> None:
        """Remove the files that dead workers wrote and never committed, or never removed."""
        live, newest = self._backing.ledger.live_epochs()
        written = self._backing.pixels.by_epoch()
        dead = {name for name, epoch in written.items() if epoch <= newest and epoch not in live}
        self._backing.pixels.remove(dead - self._backing.ledger.files())

    def publish_versions(self) -> None:
        self._versions.publish()

    def stop(self) -> None:
        """Save scratch memory for the next start: first what no batch is still writing."""
        self.residency.close()
        with self.residency.lock_idle(self.residency.blocks()) as idle:
            self._save(block for id, block in self.residency.blocks().items() if id in idle)
        self.residency.wait_until_idle()
        self._save(self.residency.blocks().values())

    def _save(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            try:
                if isinstance(block, Stored):
                    block.save()
            except BlitError as error:
                log.error("scratch memory %s could not be saved: %s", block.id, error)

    def _launch(self, launches: list[Launch], commit: Commit, watch: Watch) -> float:
        """A batch that writes scratch memory runs to its end; any other can be cut short."""
        is_bound = commit.writes_scratch
        if is_bound:
            watch.bind()
            commit.begin()

        def on_progress(fraction: float) -> None:
            watch.progress(fraction)
            if not is_bound:
                self.residency.check_open()

        return self._backing.engine.run(launches, on_progress)

    def _blocks(self, batch: Batch, transients: Mapping[str, Transient]) -> list[Block]:
        return [
            *(Stored(id, size, self._backing) for id, size in batch.allocations.items()),
            *(
                Stored(new.id, new.size, self._backing, State(new.durability))
                for new in batch.creates
            ),
            *transients.values(),
        ]
