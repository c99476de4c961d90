"""The worker's end of the local transport: a thread for each connection."""

import logging
import mmap
import os
import pickle
import select
import socket
import threading
import time
from contextlib import AbstractContextManager, nullcontext, suppress

from blitd.pool.home_core import SHORT_PAYLOAD_BYTES, HomeCore, is_short
from blitd.pool.host import Host
from blitd.pool.messages import SLOTS_BYTES, Envelope
from blitd.pool.wire import LENGTH, MOST_FILES, framed
from blitd.worker.session import Session

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.5


class LocalServer:
    def __init__(self, listener: socket.socket, host: Host) -> None:
        self._listener = listener
        self._host = host
        self._calling: dict[int, Session] = {}
        """Those inside a call, by their connection's descriptor."""
        self._guard = threading.Lock()
        self._home = HomeCore()

    def accept_forever(self) -> None:
        while True:
            try:
                self._accept()
            except (OSError, RuntimeError, MemoryError) as error:
                # Descriptors and threads come free again as other connections end.
                log.warning("a connection could not be accepted: %s", error)
                time.sleep(_PAUSE_SECONDS)

    def drop_abandoned(self) -> None:
        """During a call, a connection is readable only if the caller has given up or gone."""
        with self._guard:
            poll = select.poll()
            for descriptor in self._calling:
                poll.register(descriptor, select.POLLIN)
            for descriptor, _ in poll.poll(0):
                self._calling[descriptor].give_up()

    def _accept(self) -> None:
        connection, _ = self._listener.accept()
        try:
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()
        except BaseException:
            connection.close()
            raise

    def _serve(self, connection: socket.socket) -> None:
        session = self._host.open()
        try:
            with connection, suppress(ConnectionError, EOFError):
                self._converse(connection, session)
        finally:
            self._host.close(session)

    def _converse(self, connection: socket.socket, session: Session) -> None:
        for descriptor in socket.recv_fds(connection, 1, 1)[1]:
            segment = memoryview(mmap.mmap(descriptor, SLOTS_BYTES))
            os.close(descriptor)
            while True:
                head, files, _, _ = socket.recv_fds(connection, LENGTH.size, MOST_FILES)
                try:
                    (length,) = LENGTH.unpack(head + _receive(connection, LENGTH.size - len(head)))
                    if length:
                        payload = _receive(connection, length)
                        self._answer(connection, session, payload, segment, files)
                finally:
                    for file in files:
                        os.close(file)

    def _answer(
        self,
        connection: socket.socket,
        session: Session,
        payload: bytes,
        segment: memoryview,
        files: list[int],
    ) -> None:
        session.begin_call()
        with self._guard:
            self._calling[connection.fileno()] = session
        try:
            # A long batch takes a while to decode, and its caller may give up meanwhile.
            envelope, place = self._decoded(payload)
            with place:
                answer = self._host.answer(session, envelope, segment[envelope.message.slot], files)
        finally:
            with self._guard:
                del self._calling[connection.fileno()]
        connection.sendall(framed(pickle.dumps(answer, pickle.HIGHEST_PROTOCOL)))

    def _decoded(self, payload: bytes) -> tuple[Envelope, AbstractContextManager[None]]:
        """The call, and where it is to run. A CPU device's kernels leave no core to gather on."""
        if is_long := len(payload) > SHORT_PAYLOAD_BYTES or self._host.device.type == "cpu":
            self._home.leave()
        envelope = Envelope.decode(payload)
        if not is_long and is_short(envelope.message):
            return envelope, self._home
        self._home.leave()
        return envelope, nullcontext()


def _receive(connection: socket.socket, length: int) -> bytes:
    data = b""
    while len(data) < length:
        if not (more := connection.recv(length - len(data), socket.MSG_WAITALL)):
            raise EOFError
        data += more
    return data
