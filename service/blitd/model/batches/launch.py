"""A kernel launch as plain data, which names its memory and its program but holds neither."""

from collections.abc import Iterable
from typing import NamedTuple

from blitd.model.images.geometry import Triple


class Text(NamedTuple):
    """OpenCL C that was generated, and stands among a source's files."""

    code: str


class Source(NamedTuple):
    """A program: its constants, its structs, and files in the order that they need one another."""

    constants: tuple[tuple[str, int], ...] = ()
    structs: tuple[str, ...] = ()
    files: tuple[str | Text, ...] = ()

    def plus(self, *files: str | Text, structs: Iterable[str] = (), **constants: int) -> "Source":
        return Source(
            tuple((dict(self.constants) | constants).items()),
            tuple(dict.fromkeys((*self.structs, *structs))),
            self.files + files,
        )


class Table(NamedTuple):
    """Read-only data for a kernel to look things up in. The device keeps the recent ones."""

    data: bytes


Argument = str | Table | bytes | None
"""The name of a piece of memory, a table, a value, or a null pointer."""


class Launch(NamedTuple):
    source: Source
    kernel: str
    grid: Triple
    arguments: tuple[Argument, ...]


class WorkShape(NamedTuple):
    """How work-items divide a box; kernels/work.cl says why."""

    on_cpu: bool
    group: int
    run: int

    @property
    def lanes(self) -> int:
        """The texels in a strip; see kernels/images/strips.cl."""
        return 8 if self.on_cpu else 4

    def along_rows(self, width: int, rows: int, slices: int) -> Triple:
        return -(-width // (self.group * self.run)) * self.group, rows, slices

    def along_strips(self, width: int, rows: int, slices: int) -> Triple:
        return self.along_rows(-(-width // self.lanes), rows, slices)

    def down_columns(self, width: int, rows: int, slices: int, run: int) -> Triple:
        return -(-width // self.group) * self.group, -(-rows // run), slices

    def over_texels(self, width: int, rows: int, slices: int) -> Triple:
        if self.on_cpu:
            return self.along_rows(width, rows, slices)
        return self.down_columns(width, rows, slices, self.run)


def power_of_two_in(room: int, size: int) -> int:
    """The greatest power of two of things of this size that fit, but at least 1."""
    return 1 << max(room // size, 1).bit_length() - 1
