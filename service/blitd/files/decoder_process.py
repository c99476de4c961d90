"""The program of a decoder process, the only place where a client's file is parsed.

For each file it reads a line of JSON and the file's bytes, and answers the image's shape. It
decodes only when told to go on, and then answers an empty line of JSON and the texels, which are in
shared memory instead if they fit. A file within the job's `granted_bytes` is decoded at once, and
its shape is the only line. An error can take the place of either line. It ends when its parent's
socket closes.

It loads every reader and is then confined, so a reader's module must import, at its top, all that
it and its libraries will use.
"""

import json
import mmap
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from blitd.files.reader import OpenedFile, ReadFile
from blitd.files.sandbox.confine import confine
from blitd.files.vips import take_messages
from blitd.model.errors import BlitError
from blitd.model.files.file_types import READERS
from blitd.model.images.requests import ImportOptions

_OPENERS: dict[str, ReadFile] = {name: resolve_name(it.function) for name, it in READERS.items()}


def open_file(type: str, data: bytes, options: ImportOptions) -> OpenedFile:
    # What libvips said of the last file is no concern of this one's sender.
    take_messages()
    return _OPENERS[type](data, options)


def _decode(opened: OpenedFile, shared: mmap.mmap) -> Sequence[NDArray[Any]]:
    """Gives the texels, unless they fit the shared memory and so are there."""
    size = opened.shape.sent_bytes
    fits = size <= len(shared)
    if opened.decode_into:
        target = np.frombuffer(shared, np.uint8, size) if fits else np.empty(size, np.uint8)
        if opened.decode_into(target.data):
            return [] if fits else [target]
        del target
    arrays = opened.decode()
    # With other bytes than were promised, the next file's sender would get some of these.
    assert sum(array.nbytes for array in arrays) == size
    if not fits:
        return arrays
    shared.seek(0)
    for array in arrays:
        shared.write(np.ascontiguousarray(array).data)
    return []


def _decode_one(
    channel: socket.socket, reader: BinaryIO, shared: mmap.mmap, job: dict[str, Any]
) -> None:
    def answer(message: dict[str, Any]) -> None:
        channel.sendall(json.dumps(message).encode() + b"\n")

    try:
        opened = open_file(job["type"], reader.read(job["size"]), ImportOptions(**job["options"]))
        shape = opened.shape.model_dump(mode="json", exclude_defaults=True)
        if must_ask := opened.shape.decoded_bytes > job["granted_bytes"]:
            answer(shape)
            if not reader.readline():
                return
        unsent = _decode(opened, shared)
        answer({} if must_ask else shape)
        for array in unsent:
            channel.sendall(np.ascontiguousarray(array).data)
    except BlitError as error:
        answer({"error": [error.code, error.detail, error.field]})


def main() -> None:
    # Signals to the process group are for the parent, which may still need this decode.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    channel = socket.socket(fileno=sys.stdin.fileno())
    shared = mmap.mmap(int(sys.argv[1]), 0)
    confine(channel.fileno())
    with channel.makefile("rb") as reader, suppress(ConnectionError):
        while line := reader.readline():
            _decode_one(channel, reader, shared, json.loads(line))


if __name__ == "__main__":
    main()
