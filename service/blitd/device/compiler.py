"""A worker's end of a compiler process, which may crash or stall and harm nothing else."""

import base64
import os
import time
from contextlib import suppress
from typing import Any

from blitd.child import Child

_MOST_OUTPUT_BYTES = 4000


class BuildError(Exception):
    """The compiler refused a program, or crashed."""


class CompilerDied(BuildError):
    """Its process ended without an answer."""


class Compiler:
    """The process is killed when the thread that made this ends."""

    def __init__(self, index: int) -> None:
        self.builds = 0
        self.last_used = time.monotonic()
        self._output = os.memfd_create("blitd-compiler-output")
        arguments = {"index": index, "output": self._output}
        self._child = Child("blitd.device.compiler_process", arguments, [self._output])

    @property
    def is_alive(self) -> bool:
        return self._child.process.poll() is None

    def compile(self, text: str, seconds: float) -> bytes:
        """After a `BuildError` or a `TimeoutError`, this can only be closed."""
        deadline = time.monotonic() + seconds
        if not self.builds:
            self._receive(deadline)
        self._child.send(text)
        answer = self._receive(deadline)
        self.builds += 1
        self.last_used = time.monotonic()
        if "error" in answer:
            raise BuildError(answer["error"])
        return base64.b64decode(answer["binary"])

    def close(self) -> None:
        self._child.reap()
        os.close(self._output)

    def _receive(self, deadline: float) -> Any:
        # A process that dies in the middle of its answer leaves half a line.
        with suppress(ValueError):
            if answer := self._child.receive(max(deadline - time.monotonic(), 0.001)):
                return answer
        if time.monotonic() >= deadline:
            raise TimeoutError
        status = self._child.reap(1)
        start = max(os.fstat(self._output).st_size - _MOST_OUTPUT_BYTES, 0)
        output = os.pread(self._output, _MOST_OUTPUT_BYTES, start).decode(errors="replace")
        raise CompilerDied(f"the compiler ended with status {status}. {output}".strip())
