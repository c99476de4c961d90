"""The worker's end of the local transport: a thread for each connection."""

import mmap
import os
import pickle
import socket
import threading
from contextlib import suppress
from typing import Any

from blitd.model.errors import BlitError, Code
from blitd.model.regions import PIECE_BYTES
from blitd.pool.wire import LENGTH, frame
from blitd.worker.faults import as_refusals
from blitd.worker.jobs import Jobs
from blitd.worker.session import Session
from blitd.worker.worker import Worker


class LocalServer:
    def __init__(self, listener: socket.socket, worker: Worker, jobs: Jobs, epoch: int) -> None:
        self._listener = listener
        self._worker = worker
        self._jobs = jobs
        self._epoch = epoch
        self._busy: set[Session] = set()

    @property
    def is_idle(self) -> bool:
        return not self._busy and self._jobs.is_idle

    def accept_forever(self) -> None:
        while True:
            connection, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        session = Session(self._worker, self._jobs)
        try:
            with connection, suppress(ConnectionError, EOFError):
                self._converse(connection, session)
        finally:
            session.clear()
            self._busy.discard(session)

    def _converse(self, connection: socket.socket, session: Session) -> None:
        for descriptor in socket.recv_fds(connection, 1, 1)[1]:
            segment = memoryview(mmap.mmap(descriptor, PIECE_BYTES))
            os.close(descriptor)
            while True:
                (length,) = LENGTH.unpack(_receive(connection, LENGTH.size))
                message = pickle.loads(_receive(connection, length))
                self._busy.add(session)
                connection.sendall(frame(self._answer(session, segment, message)))
                if session.is_idle:
                    self._busy.discard(session)

    def _answer(self, session: Session, segment: memoryview, message: tuple[Any, ...]) -> Any:
        epoch, *call = message
        if epoch != self._epoch:
            return BlitError(Code.DEVICE_UNAVAILABLE, "the device's worker has been replaced")
        try:
            with as_refusals():
                return self._call(session, segment, call)
        except BlitError as error:
            return error

    def _call(self, session: Session, segment: memoryview, call: list[Any]) -> Any:
        match call:
            case ["write", name, size, offset, length]:
                session.write(name, size, offset, segment[:length])
            case ["run", batch]:
                return session.run(batch)
            case ["submit", batch]:
                session.submit(batch)
            case ["cancel", id]:
                self._jobs.cancel(id)
            case ["read", offset, length]:
                session.read(offset, segment[:length])
            case ["versions", ids]:
                return self._worker.versions(ids)
            case ["memory_used"]:
                return self._worker.memory_used()
            case ["collect"]:
                self._worker.collect()
        return None


def _receive(connection: socket.socket, length: int) -> bytes:
    data = b""
    while len(data) < length:
        if not (more := connection.recv(length - len(data), socket.MSG_WAITALL)):
            raise EOFError
        data += more
    return data
