"""A bound on what an API process's requests hold at one time, which no tenant can exhaust."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Self

_OWN_PARTS = 64


@dataclass(eq=False)
class _Claim:
    tenant: str
    size: int
    is_own: bool = False
    granted: asyncio.Event = field(default_factory=asyncio.Event)


class Reservation(NamedTuple):
    held: ExitStack
    shrink_to: Callable[[int], None]


class Budget:
    """Each tenant has `own` units to itself. For the `shared` ones, tenants go round-robin."""

    def __init__(self, *, own: int, shared: int = 0) -> None:
        self.own = own
        self._free = shared
        self._own_held: Counter[str] = Counter()
        self._waiting: dict[str, list[_Claim]] = {}
        """The first tenant is the next to be served."""

    @classmethod
    def of_bytes(cls, shared: int) -> Self:
        """Small work never waits for another tenant's large work."""
        return cls(own=shared // _OWN_PARTS, shared=shared)

    async def take(self, size: int, tenant: str) -> ExitStack:
        """Wait for `size`, which must fit one of the two parts. Closing the result frees it."""
        return (await self.reserve(size, tenant)).held

    async def reserve(self, size: int, tenant: str) -> Reservation:
        """The same, for one who knows only the most that it may need."""
        claim = _Claim(tenant, size)
        self._waiting.setdefault(tenant, []).append(claim)
        with ExitStack() as held:
            held.callback(self._end, claim)
            self._serve(tenant)
            await claim.granted.wait()
            return Reservation(held.pop_all(), partial(self._shrink, claim))

    def _end(self, claim: _Claim) -> None:
        if claim.granted.is_set():
            self._shrink(claim, 0)
        else:
            self._dequeue(claim)
            self._serve(claim.tenant)

    def _shrink(self, claim: _Claim, size: int) -> None:
        freed, claim.size = claim.size - size, size
        if claim.is_own:
            self._own_held[claim.tenant] -= freed
        else:
            self._free += freed
        self._serve(claim.tenant)

    def _serve(self, tenant: str) -> None:
        for claim in list(self._waiting.get(tenant, ())):
            if self._own_held[tenant] + claim.size <= self.own:
                self._own_held[tenant] += claim.size
                claim.is_own = True
                self._grant(claim)
        while self._waiting and (claim := next(iter(self._waiting.values()))[0]).size <= self._free:
            self._free -= claim.size
            self._waiting[claim.tenant] = self._waiting.pop(claim.tenant)
            self._grant(claim)

    def _grant(self, claim: _Claim) -> None:
        self._dequeue(claim)
        claim.granted.set()

    def _dequeue(self, claim: _Claim) -> None:
        self._waiting[claim.tenant].remove(claim)
        if not self._waiting[claim.tenant]:
            del self._waiting[claim.tenant]
