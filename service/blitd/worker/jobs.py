"""Batches that run on after their request has been answered."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from blitd.model.batch import Batch, Records
from blitd.model.errors import BlitError, Code
from blitd.model.records import Failure, Job, JobState
from blitd.store.ledger import Ledger
from blitd.worker.faults import as_refusals
from blitd.worker.transient import Transient
from blitd.worker.watch import Cancelled, Watch
from blitd.worker.worker import Worker


class _Progress(Watch):
    def __init__(self, job: Job) -> None:
        self.job = self.published = job
        self.is_in_line = threading.Event()
        self._is_bound = False
        self._deciding = threading.Lock()

    def queued(self) -> None:
        self.is_in_line.set()

    def progress(self, fraction: float) -> None:
        with self._deciding:
            if self.is_cancelled:
                raise Cancelled
            self.job = replace(self.job, state=JobState.RUNNING, progress=fraction)

    def bind(self) -> None:
        with self._deciding:
            if self.is_cancelled:
                raise Cancelled
            self._is_bound = True

    def cancel(self) -> None:
        with self._deciding:
            if not self._is_bound and not self.job.state.is_final:
                self.is_cancelled = True
                self.job = replace(self.job, state=JobState.CANCELLED)

    def fail(self, error: BlitError) -> None:
        with self._deciding:
            if not self.is_cancelled:
                failure = Failure(error.code, error.detail)
                self.job = replace(self.job, state=JobState.FAILED, error=failure)


class Jobs:
    def __init__(self, worker: Worker, ledger: Ledger, limit: int) -> None:
        self._worker = worker
        self._ledger = ledger
        self._limit = limit
        self._slots = threading.Semaphore(limit)
        self._unsettled: dict[str, _Progress] = {}
        """Those whose final state is not in the table yet."""
        self._publishing = threading.Lock()

    @property
    def is_idle(self) -> bool:
        return not self._unsettled

    def submit(self, batch: Batch, transients: Mapping[str, Transient]) -> None:
        """Record the job and put it in line. Unless this raises, the transients are now ours."""
        handle = batch.records.job
        assert handle is not None
        assert isinstance(handle.descriptor, Job)
        self._worker.check_fits(batch, transients)
        if not self._slots.acquire(blocking=False):
            raise BlitError(Code.BUSY, f"the device has {self._limit} unfinished jobs (max_jobs)")
        try:
            self._ledger.commit([], records=Records((handle,), batch.records.receipt))
        except BaseException:
            self._slots.release()
            raise
        batch.records = Records(job=handle)
        self._unsettled[handle.id] = progress = _Progress(handle.descriptor)
        arguments = handle.id, batch, transients, progress
        threading.Thread(target=self._run, args=arguments, daemon=True).start()
        progress.is_in_line.wait()

    def cancel(self, id: str) -> None:
        if progress := self._unsettled.get(id):
            progress.cancel()
            self._worker.residency.wake()
            self.publish()

    def publish(self) -> None:
        """Bring the table up to date. What a full disk refuses is tried again next time."""
        with self._publishing:
            unsettled = self._unsettled.copy()
            news = {id: it.job for id, it in unsettled.items() if it.job != it.published}
            if not news:
                return
            deleted = self._ledger.update_jobs(news)
            for id, job in news.items():
                unsettled[id].published = job
                if job.state.is_final:
                    self._unsettled.pop(id, None)
                elif id in deleted:
                    unsettled[id].cancel()

    def _run(
        self, id: str, batch: Batch, transients: Mapping[str, Transient], progress: _Progress
    ) -> None:
        try:
            with as_refusals(), suppress(Cancelled):
                self._worker.run(batch, transients, progress)
                # The batch's own commit has marked it done.
                self._unsettled.pop(id, None)
        except BlitError as error:
            progress.fail(error)
        finally:
            progress.is_in_line.set()
            self._worker.discard(transients.values())
            self._slots.release()
