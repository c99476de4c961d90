"""Decides which of the waiting batches may have their room on the device."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from typing import NamedTuple

REQUESTS_AT_ONCE = 4
"""Of one tenant, beside one job. More would share the same time, and only hold more memory."""


class Share(NamedTuple):
    """What a batch counts for among its tenant's."""

    tenant: str
    temp_bytes: int = 0
    most_temp_bytes: int = 0
    is_job: bool = False
    is_upload: bool = False
    """An upload is no batch: it has its room only for a moment, and needs only to fit."""


@dataclass(eq=False)
class Claim:
    size: int = 0
    share: Share | None = None
    number: int = 0
    """Tells which of two began to wait first, or whether one got in after another began to."""

    @property
    def is_empty(self) -> bool:
        return not self.size and self.share is None

    @property
    def tenant(self) -> str | None:
        return self.share.tenant if self.share else None


class Admission:
    """The claims that are admitted never add up to more than the capacity."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._numbers = count()
        self._waiting: list[Claim] = []
        self._running: list[Claim] = []

    def enqueue(self, claim: Claim) -> None:
        claim.number = next(self._numbers)
        self._waiting.append(claim)

    def remove(self, claim: Claim) -> None:
        for claims in (self._running, self._waiting):
            if claim in claims:
                claims.remove(claim)
                return

    def try_admit(self, claim: Claim) -> bool:
        earlier = takewhile(lambda it: it is not claim, self._waiting)
        if not claim.is_empty and (
            not self._fits(claim, self._running) or any(self._delays(claim, it) for it in earlier)
        ):
            return False
        self._waiting.remove(claim)
        claim.number = next(self._numbers)
        self._running.append(claim)
        return True

    def _delays(self, claim: Claim, earlier: Claim) -> bool:
        """Room is kept for a claim only once that can help, so its wait costs others little."""
        overtakers = [it for it in self._running if it.number > earlier.number]
        if earlier.is_empty or self._fits(earlier, [*overtakers, claim]):
            return False
        if claim.tenant != earlier.tenant and not self._is_within_share(earlier, self._running):
            return False
        # A request is likely to be over before those that `earlier` waits for. A job is not.
        ahead = [it for it in self._running if it.number < earlier.number]
        return (claim.share is not None and claim.share.is_job) or self._fits(earlier, ahead)

    def _fits(self, claim: Claim, beside: Sequence[Claim]) -> bool:
        size = claim.size + sum(it.size for it in beside)
        return size <= self._capacity and self._is_within_share(claim, beside)

    def _is_within_share(self, claim: Claim, beside: Sequence[Claim]) -> bool:
        own = [
            (it.size, it.share)
            for it in beside
            if it.share and it.tenant == claim.tenant and not it.share.is_upload
        ]
        if (share := claim.share) is None or not own:
            return True
        if share.is_upload:
            return claim.size + sum(size for size, _ in own) <= self._capacity
        alike = sum(it.is_job == share.is_job for _, it in own)
        if alike >= (1 if share.is_job else REQUESTS_AT_ONCE):
            return False
        temp_bytes = share.temp_bytes + sum(it.temp_bytes for _, it in own)
        if share.temp_bytes and temp_bytes > share.most_temp_bytes:
            return False
        # Half of the room that a tenant's largest batch leaves is for the other tenants.
        *others, largest = sorted([claim.size, *(size for size, _ in own)])
        return 2 * sum(others) <= self._capacity - largest
