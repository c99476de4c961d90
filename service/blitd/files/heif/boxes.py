"""The boxes of an ISO media file, and the numbers in them."""

from collections.abc import Iterator
from typing import NamedTuple

MOST_BOXES = 1 << 16
"""In one box. A list of them takes far more memory than their file."""


class BoxError(Exception):
    """The boxes contradict themselves, or end too soon."""


class Fields:
    """Reads big-endian numbers one after another."""

    def __init__(self, data: memoryview) -> None:
        self.data, self.at = data, 0

    def take(self, size: int) -> memoryview:
        if self.at + size > len(self.data):
            raise BoxError("a box ends too soon")
        self.at += size
        return self.data[self.at - size : self.at]

    def number(self, size: int, *, signed: bool = False) -> int:
        return int.from_bytes(self.take(size), signed=signed)


class Box(NamedTuple):
    head: memoryview
    body: memoryview
    """Both are views, through which a copy of the file can be changed."""

    @property
    def name(self) -> bytes:
        return bytes(self.head[4:8])

    def strike(self) -> None:
        self.head[4:8] = b"free"

    def children(self, skip: int = 0) -> Iterator["Box"]:
        return boxes(self.body[skip:])

    def find(self, *path: bytes, skip: int = 0) -> "Box | None":
        child = next((it for it in self.children(skip) if it.name == path[0]), None)
        return child.find(*path[1:]) if child and path[1:] else child

    def versioned(self) -> tuple[int, int, Fields]:
        """A full box's version, its flags, and what follows them."""
        fields = Fields(self.body)
        return fields.number(1), fields.number(3), fields


def boxes(data: memoryview) -> Iterator[Box]:
    """It ends at bytes that are no box, as phones append their own to a file."""
    for _ in range(MOST_BOXES):
        size, start = int.from_bytes(data[:4]) or len(data), 8
        if size == 1:
            size, start = int.from_bytes(data[8:16]), 16
        if size < start or len(data) < start:
            return
        yield Box(data[:start], data[start:size])
        data = data[size:]
    raise BoxError(f"it has more than {MOST_BOXES} boxes in one")
