"""The program of a decoder process, the only place where a client's file is parsed.

For each file it reads a line of JSON and the file's bytes, and answers the image's shape. It
decodes only when told to go on, and then answers an empty line of JSON and the texels. An error
can take the place of either answer. It ends when its parent's socket closes.
"""

import json
import signal
import socket
import sys
from contextlib import suppress
from typing import Any, BinaryIO

from blitd.files.npy import open_npy
from blitd.files.pictures import open_picture
from blitd.model.errors import BlitError
from blitd.model.requests.images import ImportOptions


def _decode_one(channel: socket.socket, reader: BinaryIO, job: dict[str, Any]) -> None:
    def answer(message: dict[str, Any]) -> None:
        channel.sendall(json.dumps(message).encode() + b"\n")

    data, options = reader.read(job["size"]), ImportOptions(**job["options"])
    try:
        if job["type"] == ".npy":
            opened = open_npy(data, options.geometry)
        else:
            opened = open_picture(job["type"], data, options)
        answer(opened.shape)
        if reader.readline():
            texels = opened.decode()
            answer({})
            channel.sendall(texels)
    except BlitError as error:
        answer({"error": [error.code, error.detail, error.field]})


def main() -> None:
    # Signals to the process group are for the parent, which may still need this decode.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    channel = socket.socket(fileno=sys.stdin.fileno())
    with channel.makefile("rb") as reader, suppress(ConnectionError):
        while line := reader.readline():
            _decode_one(channel, reader, json.loads(line))


if __name__ == "__main__":
    main()
