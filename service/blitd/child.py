"""Child processes that end when their parent does, however it ends.

Parent and child share a socket that carries lines of JSON. Each side sees it close when the other
dies, which no signal handler could promise.
"""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from blitd.heap import MALLOC_SETTINGS, keep_heap_tidy
from blitd.logs import configure_logging
from blitd.model.sources.stores import CREDENTIAL_SUFFIXES


class _Endpoint:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._reader = channel.makefile("rb")

    def send(self, message: Any) -> None:
        # That the other side has gone is learnt from `receive`.
        with suppress(ConnectionError):
            self._channel.sendall(json.dumps(message).encode() + b"\n")

    def receive(self, seconds: float | None = None) -> Any:
        """The next message, or None once the other side has gone or been silent for so long."""
        try:
            self._channel.settimeout(seconds)
            return json.loads(self._reader.readline() or "null")
        except OSError:
            return None


# NumPy would start a spinning thread for each core, for matrix products that we never ask for.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", **MALLOC_SETTINGS}


def python_command(module: str) -> list[str]:
    # -P keeps the working directory off the module path.
    return [sys.executable, "-P", "-m", module]


class Child(_Endpoint):
    """The parent's end."""

    def __init__(
        self,
        module: str,
        arguments: Any,
        inherits: Sequence[int] = (),
        *,
        reads_stores: bool = False,
    ) -> None:
        variables = {
            name: value
            for name, value in os.environ.items()
            if reads_stores or not name.endswith(CREDENTIAL_SUFFIXES)
        }
        ours, theirs = socket.socketpair()
        with theirs:
            command = python_command(module)
            self.process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                pass_fds=inherits,
                env=_ENVIRONMENT | variables,
            )
        super().__init__(ours)
        self.send(arguments)

    def reap(self, seconds: float = 0) -> int:
        """Wait so long for the child to end, and then kill it."""
        try:
            self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            self.process.kill()
        return self.process.wait()


class Parent(_Endpoint):
    """The child's end."""

    def __init__(self) -> None:
        # Ctrl-C reaches the whole process group, but the parent decides the order of stopping.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        tune_process()
        super().__init__(socket.socket(fileno=os.dup(sys.stdin.fileno())))

    def end_together(self, stop: Callable[[], None]) -> None:
        """From now on, call `stop` when the parent asks for it, and exit at once if it is gone."""

        def watch() -> None:
            while self.receive() is not None:
                stop()
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()


def tune_process() -> None:
    configure_logging()
    # Each request holds a few descriptors, and the usual soft limit is 1024.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    # Beside a thread that plans a long batch, each step of a short request waits this long.
    sys.setswitchinterval(0.0005)
    keep_heap_tidy()
