"""The worker's end of the local transport: a thread for each connection."""

import mmap
import os
import pickle
import select
import socket
import threading
from contextlib import suppress
from typing import Any

from blitd.logs import request_id
from blitd.model.errors import BlitError, Cancelled, Code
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
        self._calling: dict[int, Session] = {}
        """Those inside a call, by their connection's descriptor."""
        self._guard = threading.Lock()

    @property
    def is_idle(self) -> bool:
        return not self._busy and self._jobs.is_idle

    def accept_forever(self) -> None:
        while True:
            connection, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def drop_abandoned(self) -> None:
        """During a call, a connection is readable only if the caller has given up or gone."""
        with self._guard:
            poll = select.poll()
            for descriptor in self._calling:
                poll.register(descriptor, select.POLLIN)
            for descriptor, _ in poll.poll(0):
                self._calling[descriptor].give_up()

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
                if not length:
                    continue
                epoch, terms, request, *call = pickle.loads(_receive(connection, length))
                request_id.set(request)
                self._busy.add(session)
                session.begin_call(terms)
                with self._guard:
                    self._calling[connection.fileno()] = session
                answer = self._answer(session, segment, epoch, call)
                with self._guard:
                    del self._calling[connection.fileno()]
                connection.sendall(frame(answer))
                if session.is_idle:
                    self._busy.discard(session)

    def _answer(self, session: Session, segment: memoryview, epoch: int, call: list[Any]) -> Any:
        if epoch != self._epoch:
            return BlitError(Code.DEVICE_UNAVAILABLE, "the device's worker has been replaced")
        try:
            with as_refusals():
                return self._call(session, segment, call)
        except (BlitError, Cancelled) as error:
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
            case ["fresh_mips", id]:
                return self._worker.fresh_mips(id)
            case ["status"]:
                return self._worker.status()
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
