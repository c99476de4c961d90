"""Whose request this is, and the rows that are made in their name."""

from dataclasses import dataclass
from operator import add
from typing import NamedTuple

from blitd.model.batches.records import Receipt, Reply
from blitd.model.errors import BlitError, Code
from blitd.model.handles.handle import Descriptor, Handle, Kind, new_id
from blitd.model.sharing.allowance import Allowance
from blitd.runtime.in_flight import InFlight
from blitd.store.rows import expiry, now


class IdempotencyKey(NamedTuple):
    name: str
    fingerprint: str
    """Of the request, by which a repeat is told from another use of the key."""


@dataclass
class Caller:
    allowance: Allowance
    in_flight: InFlight
    keep_seconds: float
    """How long jobs and receipts last."""
    key: IdempotencyKey | None = None
    wants_body: bool = True
    """Otherwise the answer's headers are enough."""
    times: tuple[float, ...] = ()
    """The milliseconds that its batches spent in the queue, on the device, in codecs and builds."""

    def add_times(self, *times: float) -> None:
        self.times = tuple(map(add, self.times, times)) if self.times else times

    @property
    def tenant(self) -> str:
        return self.allowance.tenant

    def check_temps(self, size: int) -> None:
        if size > (most := self.allowance.temp_bytes):
            detail = f"the temps need {size} bytes; the quota and max_temp_bytes allow {most}"
            raise BlitError(Code.QUOTA_EXCEEDED, detail, "temps")

    def handle(self, descriptor: Descriptor, label: str | None, ttl: float | None) -> Handle:
        id = new_id(Kind.of(type(descriptor)))
        return Handle(id, self.tenant, descriptor, label, now(), expiry(ttl))

    def receipt(self, reply: Reply) -> Handle | None:
        return self.key and self.handle(Receipt(*self.key, reply), None, self.keep_seconds)
