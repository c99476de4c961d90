"""The program of a decoder process, the only place where a client's file is parsed.

For each file it reads a line of JSON and the file's bytes, and answers the image's shape. It
decodes only when told to go on, and then answers an empty line of JSON and the texels, which are in
shared memory instead if they fit. A file within the order's `granted_bytes` is decoded at once, and
its shape is the only line. It also does the jobs by which a TIFF is read as a source.

It loads every reader and is then confined, so a reader's module must import, at its top, all that
it and its libraries will use.
"""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.files.reader import OpenedFile, ReadFile
from blitd.files.serving import Channel, serve
from blitd.files.tiff.source.describe import describe
from blitd.files.tiff.source.tiles import decode_tiles
from blitd.files.tiff.source.walk import walk
from blitd.files.vips import take_messages
from blitd.model.files.file_types import READERS
from blitd.model.images.requests import ImportOptions
from blitd.model.sources.tiff import DECODE, DESCRIBE, WALK

_OPENERS: dict[str, ReadFile] = {name: resolve_name(it.function) for name, it in READERS.items()}


def open_file(type: str, data: bytes, options: ImportOptions) -> OpenedFile:
    # What libvips said of the last file is no concern of this one's sender.
    take_messages()
    return _OPENERS[type](data, options)


def _decode(opened: OpenedFile, channel: Channel) -> Sequence[NDArray[Any]]:
    """Gives the texels, unless they fit the shared memory and so are there."""
    size, shared = opened.shape.sent_bytes, channel.shared
    fits = size <= len(shared)
    if opened.decode_into:
        target = np.frombuffer(shared, np.uint8, size) if fits else np.empty(size, np.uint8)
        if opened.decode_into(target.data):
            return [] if fits else [target]
        del target
    arrays = opened.decode()
    # With other bytes than were promised, the next file's sender would get some of these.
    assert sum(array.nbytes for array in arrays) == size
    return channel.share(arrays)


def _decode_file(channel: Channel, order: dict[str, Any]) -> None:
    options = ImportOptions(**order["options"])
    opened = open_file(order["type"], channel.reader.read(order["size"]), options)
    shape = opened.shape.model_dump(mode="json", exclude_defaults=True)
    if must_ask := opened.shape.decoded_bytes > order["granted_bytes"]:
        channel.answer(shape)
        if not channel.reader.readline():
            return
    unsent = _decode(opened, channel)
    channel.answer({} if must_ask else shape)
    channel.send(unsent)


if __name__ == "__main__":
    serve({WALK: walk, DESCRIBE: describe, DECODE: decode_tiles}, _decode_file)
