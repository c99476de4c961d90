"""Memory that lives for one request: uploads on their way in, temps, and results."""

import os
import tempfile
from typing import IO

from blitd.device.engine import Engine, Memory
from blitd.model.errors import BlitError, Code
from blitd.model.handles.handle import new_memory_id
from blitd.model.images.regions import Region, buffered_pieces
from blitd.store.pixels import PixelStore, disk_errors
from blitd.worker.residency import Block


class Transient(Block):
    """While it waits for a slow client, it can move out to a nameless file like any other."""

    def __init__(self, size: int, engine: Engine, pixels: PixelStore) -> None:
        super().__init__(new_memory_id(), size)
        self.is_filled_at_once = False
        """Whether all of it is overwritten as soon as it is allocated, which saves zeroing it."""
        self._engine = engine
        self._pixels = pixels
        self._file: IO[bytes] | None = None

    def allocate(self, engine: Engine) -> Memory:
        return engine.borrow(self.size, self.size if self.is_filled_at_once else 0)

    def free(self, engine: Engine) -> None:
        engine.give_back(self.size, self.on_device)

    def write(self, offset: int, data: memoryview) -> None:
        if self._file is None:
            self._engine.write(self.on_device, Region("", offset, len(data)), data)
        else:
            with disk_errors():
                self._file.seek(offset)
                self._file.write(data)
                self._file.flush()

    def read_file(self, descriptor: int, piece: Region) -> None:
        """Take a piece from the same place in a file."""

        def supply(into: memoryview) -> None:
            if os.preadv(descriptor, [into], piece.offset) < len(into):
                raise BlitError(Code.INVALID_FILE, "the file's decoder left too few texels")

        self._engine.write_from(self.on_device, piece, supply)

    def read(self, offset: int, into: memoryview) -> None:
        if self._file is None:
            self._engine.read(self.on_device, Region("", offset, len(into)), into)
        else:
            with disk_errors():
                self._file.seek(offset)
                into[:] = self._file.read(len(into))

    def load(self) -> None:
        if self._file is not None:
            for piece, data in buffered_pieces([Region("", 0, self.size)]):
                self.read(piece.offset, data)
                self._engine.write(self.on_device, piece, data)
            self._file = None

    def save(self) -> None:
        self._pixels.check_room(self.size)
        with disk_errors():
            file = tempfile.TemporaryFile(dir=self._pixels.folder)  # noqa: SIM115
            for piece, data in buffered_pieces([Region("", 0, self.size)]):
                self.read(piece.offset, data)
                file.write(data)
            file.flush()
        self._file = file
