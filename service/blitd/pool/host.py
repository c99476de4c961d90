"""A worker with all that keeps it going. Each transport puts its own front before it."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Sequence
from typing import assert_never

from blitd.device.engine import Engine
from blitd.device.selftest import self_test
from blitd.logs import request_id
from blitd.model.devices import Device, DeviceState
from blitd.model.errors import BlitError, Cancelled, Code
from blitd.pool.hardware import default_memory
from blitd.pool.messages import (
    AnyMessage,
    CancelJob,
    Clear,
    Collect,
    Envelope,
    GetStatus,
    GetVersions,
    HandOver,
    Load,
    Read,
    Run,
    Submit,
    Write,
)
from blitd.settings import Settings
from blitd.store.database import Database
from blitd.store.devices import DeviceTable
from blitd.store.ledger import Ledger
from blitd.store.pixels import PixelStore
from blitd.store.removal import delete_expired
from blitd.worker.faults import as_refusals
from blitd.worker.jobs import Jobs
from blitd.worker.moves import Moves
from blitd.worker.session import Session
from blitd.worker.stored import Backing
from blitd.worker.worker import Worker

log = logging.getLogger("blitd.worker")

_MOST_POOL_BYTES = 1 << 30
_NEVER = threading.Event()


class Host:
    def __init__(
        self, settings: Settings, database: Database, index: int, id: str, address: str
    ) -> None:
        """Test the device, and become its owner."""
        self._settings = settings
        self._engine = engine = Engine(index, settings)
        self_test(engine)
        self.device = DeviceTable(database).take_over(_describe(engine, settings, id, address))
        engine.share(min(self.device.memory_total // 32, _MOST_POOL_BYTES))
        ledger = Ledger(database, self.device)
        backing = Backing(engine, ledger, PixelStore(settings.pixel_dir, self.device.epoch))
        self.worker = worker = Worker(backing, self.device.memory_total, settings.max_launches)
        self._jobs = Jobs(worker, ledger, settings.max_jobs)
        self._moves = Moves(worker, ledger)
        self._busy: set[Session] = set()

        threading.Thread(target=worker.collect_left_overs, daemon=True).start()
        self._stopped = threading.Event()
        repeat(0.1, worker.publish_versions, self._jobs.publish, until=self._stopped)
        repeat(0.5, lambda: delete_expired(database), until=self._stopped)
        repeat(0.5, worker.collect, until=self._stopped)

    def is_stuck(self, seconds: float) -> bool:
        return self._engine.longest_wait() >= seconds

    def open(self) -> Session:
        return Session(self.worker, self._jobs, self._moves)

    def close(self, session: Session) -> None:
        session.clear()
        self._busy.discard(session)

    def answer(
        self, session: Session, envelope: Envelope, piece: memoryview, files: Sequence[int] = ()
    ) -> object:
        """The call's result, or its refusal. Pixels that go either way are in `piece`."""
        if envelope.epoch != self.device.epoch:
            return BlitError(Code.DEVICE_UNAVAILABLE, "the device's worker has been replaced")
        request_id.set(envelope.request_id)
        self._busy.add(session)
        session.allowance = envelope.allowance
        try:
            with as_refusals():
                return self._dispatch(session, envelope.message, piece, files)
        except (BlitError, Cancelled) as error:
            return error
        finally:
            if session.is_idle:
                self._busy.discard(session)

    def stop(self) -> None:
        """Let requests and jobs finish, for a while, and then save scratch memory."""
        deadline = time.monotonic() + self._settings.drain_seconds
        while (self._busy or not self._jobs.is_idle) and time.monotonic() < deadline:
            time.sleep(0.02)
        self.worker.stop()
        self._stopped.set()

    def _dispatch(
        self, session: Session, message: AnyMessage, piece: memoryview, files: Sequence[int]
    ) -> object:
        match message:
            case Write():
                session.write(message.name, message.size, message.offset, piece)
            case Load():
                if len(files) != len(message.sizes):
                    raise ValueError("this process had no room for the files' descriptors")
                session.load(message.sizes, list(files))
            case Clear():
                session.clear()
            case Run():
                if first := message.first:
                    self._dispatch(session, first, piece[: first.length], ())
                outcome = session.run(message.batch)
                if message.length:
                    session.read(0, piece[: message.length])
                return outcome
            case Read():
                session.read(message.offset, piece)
            case Submit():
                session.submit(message.batch)
            case CancelJob():
                self._jobs.cancel(message.id)
            case HandOver():
                session.hand_over(message.ids, message.destination)
            case GetVersions():
                return self.worker.versions(message.ids)
            case GetStatus():
                return self.worker.status()
            case Collect():
                self.worker.collect()
            case _:
                assert_never(message)
        return None


def _describe(engine: Engine, settings: Settings, id: str, address: str) -> Device:
    hardware = engine.hardware
    return Device(
        id=id,
        name=hardware.name,
        type=hardware.type,
        node=socket.gethostname(),
        state=DeviceState.READY,
        epoch=0,
        address=address,
        worker_pid=os.getpid(),
        memory_total=min(settings.device_memory or default_memory(hardware), hardware.memory),
    )


def repeat(seconds: float, *tasks: Callable[[], None], until: threading.Event = _NEVER) -> None:
    def loop() -> None:
        while not until.wait(seconds):
            for task in tasks:
                try:
                    with as_refusals():
                        task()
                except BlitError as error:
                    log.warning("a task is put off: %s", error)
                    time.sleep(1)

    threading.Thread(target=loop, daemon=True).start()
