"""What can be asked of a worker: a class for each call, whose parameter is its answer's type.

A new call is a class here, a member of `AnyMessage`, and a case in `Host`. Pixels travel beside a
message, through a buffer of two slots, each of which holds one piece.
"""

import pickle
from collections.abc import Collection
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from blitd.model.batches.batch import Batch, Outcome
from blitd.model.devices import WorkerStatus
from blitd.model.images.regions import PIECE_BYTES
from blitd.model.sharing.allowance import Allowance

T = TypeVar("T")

SLOTS_BYTES = 2 * PIECE_BYTES


class Message(Generic[T]):
    @property
    def slot(self) -> slice:
        """Where its pixels lie in the buffer. Most messages have none."""
        return slice(0, 0)


def slot_at(offset: int, length: int) -> slice:
    """Successive pieces take the two slots in turn."""
    return slice(offset % SLOTS_BYTES, offset % SLOTS_BYTES + length)


@dataclass(frozen=True)
class Write(Message[None]):
    """Write one piece of staging memory of `size` bytes."""

    name: str
    size: int
    offset: int
    length: int

    @property
    def slot(self) -> slice:
        return slot_at(self.offset, self.length)


@dataclass(frozen=True)
class Load(Message[None]):
    """Stage the start of each file. Only a worker on the same host can be given files."""

    sizes: dict[str, int]
    descriptors: list[int]
    """The sender's. The worker receives its own beside the message."""


@dataclass(frozen=True)
class Clear(Message[None]):
    """Free all that has been staged."""


@dataclass(frozen=True)
class Run(Message[Outcome]):
    """Run a batch, and bring the first `length` bytes of its output along with the answer."""

    batch: Batch
    length: int
    first: Write | None = None
    """All of one upload, which comes in the slot that the output then takes."""

    @property
    def slot(self) -> slice:
        return slot_at(0, max(self.length, self.first.length if self.first else 0))


@dataclass(frozen=True)
class Read(Message[None]):
    """Read a later piece of the output."""

    offset: int
    length: int

    @property
    def slot(self) -> slice:
        return slot_at(self.offset, self.length)


@dataclass(frozen=True)
class Submit(Message[None]):
    batch: Batch


@dataclass(frozen=True)
class CancelJob(Message[None]):
    id: str


@dataclass(frozen=True)
class HandOver(Message[None]):
    ids: list[str]
    destination: str


@dataclass(frozen=True)
class GetVersions(Message[dict[str, int]]):
    ids: Collection[str]


@dataclass(frozen=True)
class GetStatus(Message[WorkerStatus]):
    pass


@dataclass(frozen=True)
class Collect(Message[None]):
    pass


AnyMessage = (
    Write
    | Load
    | Clear
    | Run
    | Read
    | Submit
    | CancelJob
    | HandOver
    | GetVersions
    | GetStatus
    | Collect
)


@dataclass(frozen=True)
class Envelope:
    """A message, with the worker that it is meant for and the request that it serves.

    Both transports carry it as bytes, so that each side chooses the thread that does the pickling.
    """

    epoch: int
    allowance: Allowance
    request_id: str | None
    message: AnyMessage

    def encode(self) -> bytes:
        return pickle.dumps(self, pickle.HIGHEST_PROTOCOL)

    @classmethod
    def decode(cls, payload: bytes) -> Self:
        envelope: Self = pickle.loads(payload)
        return envelope
