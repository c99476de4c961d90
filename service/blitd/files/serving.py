"""A decoder process's end of its socket.

Each order is a line of JSON. That of a job (model/sources/reading.py) names it and lists the sizes
of the blobs that follow, of which the first is the question. The answer has the same form, but
its blobs are in shared memory if they fit. An error can take the place of any line of an answer.
"""

import json
import mmap
import signal
import socket
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from blitd.files.sandbox.confine import confine
from blitd.model.errors import BlitError
from blitd.model.sources.reading import Job

Blob = bytes | NDArray[Any]
Jobs = Mapping[Job[Any, Any], Callable[[Any, list[bytes]], tuple[BaseModel, Sequence[Blob]]]]
"""Each function takes the question and its blobs, and gives the answer and its blobs."""


class Channel:
    """Making one confines the process."""

    def __init__(self) -> None:
        # Signals to the process group are for the parent, which may still need this decode.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        self._socket = socket.socket(fileno=sys.stdin.fileno())
        self.shared = mmap.mmap(int(sys.argv[1]), 0)
        confine(self._socket.fileno())
        self.reader = self._socket.makefile("rb")

    def answer(self, message: dict[str, Any]) -> None:
        self._socket.sendall(json.dumps(message).encode() + b"\n")

    def share(self, arrays: Sequence[NDArray[Any]]) -> Sequence[NDArray[Any]]:
        """Gives them back if they do not fit the shared memory."""
        if sum(array.nbytes for array in arrays) > len(self.shared):
            return arrays
        self.shared.seek(0)
        for piece in _contiguous(arrays):
            self.shared.write(piece)
        return []

    def send(self, arrays: Sequence[NDArray[Any]]) -> None:
        for piece in _contiguous(arrays):
            self._socket.sendall(piece)


def serve(jobs: Jobs, other: Callable[[Channel, dict[str, Any]], None] | None = None) -> None:
    """Until the parent's socket closes. `other` takes the orders that are no jobs."""
    channel = Channel()
    with suppress(ConnectionError):
        while line := channel.reader.readline():
            order = json.loads(line)
            try:
                if other and "job" not in order:
                    other(channel, order)
                else:
                    _do_job(channel, jobs, order)
            except BlitError as error:
                channel.answer({"error": [error.code, error.detail, error.field]})


def _do_job(channel: Channel, jobs: Jobs, order: dict[str, Any]) -> None:
    [job] = [it for it in jobs if it.name == order["job"]]
    question, *given = [channel.reader.read(size) for size in order["sizes"]]
    answer, blobs = jobs[job](job.question.model_validate_json(question), given)
    arrays = [
        np.frombuffer(blob, np.uint8) if isinstance(blob, bytes) else blob
        for blob in (answer.model_dump_json().encode(), *blobs)
    ]
    unsent = channel.share(arrays)
    channel.answer({"sizes": [array.nbytes for array in arrays]})
    channel.send(unsent)


def _contiguous(arrays: Sequence[NDArray[Any]]) -> Iterator[memoryview]:
    return (np.ascontiguousarray(array).data for array in arrays)
