"""A cache of bounded bytes, in which tenants have fair shares and nothing is made twice at once."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from blitd.model.errors import BlitError, Code

ENTRY_BYTES = 512
"""About what an entry's key and objects take."""


class Weighed(Protocol):
    @property
    def nbytes(self) -> int: ...


K = TypeVar("K", bound=Hashable)
V = TypeVar("V", bound=Weighed)


@dataclass(eq=False)
class _Flight(Generic[V]):
    """Values that are being made together. It ends early only if no one waits for it."""

    keys: Sequence[Hashable]
    task: asyncio.Task[dict[Hashable, V]]
    waiters: int = 0


class FairCache(Generic[V]):
    """Room is made by the tenant that holds most, so a scan pushes out only its own tenant's
    entries once the others are within an equal share. Tenants share no entries."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._entries: dict[str, OrderedDict[Hashable, V]] = {}
        self._held: Counter[str] = Counter()
        self._flights: dict[tuple[str, Hashable], _Flight[V]] = {}
        self.nbytes = 0

    def peek(self, tenant: str, key: Hashable) -> V | None:
        if (entries := self._entries.get(tenant)) is None or (value := entries.get(key)) is None:
            return None
        entries.move_to_end(key)
        return value

    def put(self, tenant: str, key: Hashable, value: V) -> None:
        if key in self._entries.get(tenant, ()):
            self._remove(tenant, key)
        if (size := value.nbytes + ENTRY_BYTES) > self._most:
            return
        self._entries.setdefault(tenant, OrderedDict())[key] = value
        self._held[tenant] += size
        self.nbytes += size
        while self.nbytes > self._most:
            largest = max(self._held, key=self._held.__getitem__)
            self._remove(largest, next(iter(self._entries[largest])))

    async def get(self, tenant: str, key: Hashable, make: Callable[[], Awaitable[V]]) -> V:
        """`make` may outlive the request that gave it, if another waits for the same key."""

        async def make_one(_: Sequence[Hashable]) -> list[V]:
            return [await make()]

        return (await self.get_many(tenant, [key], make_one))[0]

    async def get_many(
        self, tenant: str, keys: Sequence[K], make: Callable[[list[K]], Awaitable[Sequence[V]]]
    ) -> list[V]:
        """`make` gets those of the keys that are neither here nor being made."""
        found: dict[Hashable, V] = {
            key: value for key in keys if (value := self.peek(tenant, key)) is not None
        }
        may_join = True
        while missing := [key for key in dict.fromkeys(keys) if key not in found]:
            joined = {
                key: flight
                for key in missing
                if may_join and (flight := self._flights.get((tenant, key)))
            }
            flights = list(dict.fromkeys(joined.values()))
            if own := [key for key in missing if key not in joined]:
                flights.append(self._start(tenant, own, make))
            found |= await self._wait(tenant, flights, set(missing))
            may_join = False
        return [found[key] for key in keys]

    def _start(
        self, tenant: str, keys: list[K], make: Callable[[list[K]], Awaitable[Sequence[V]]]
    ) -> _Flight[V]:
        async def fly() -> dict[Hashable, V]:
            made: dict[Hashable, V] = dict(zip(keys, await make(keys), strict=True))
            for key, value in made.items():
                self.put(tenant, key, value)
            return made

        flight = _Flight(keys, asyncio.create_task(fly()))
        flight.task.add_done_callback(lambda _: self._land(tenant, flight))
        self._flights.update({(tenant, key): flight for key in keys})
        return flight

    async def _wait(
        self, tenant: str, flights: list[_Flight[V]], wanted: set[Hashable]
    ) -> dict[Hashable, V]:
        """Leaves out the keys that may have failed only for what was made with them."""
        made: dict[Hashable, V] = {}
        for flight in flights:
            flight.waiters += 1
        try:
            for flight in flights:
                try:
                    made |= await asyncio.shield(flight.task)
                except BlitError as error:
                    if error.code is Code.STORE_UNAVAILABLE or wanted.issuperset(flight.keys):
                        # Each request writes its own field and command into its error.
                        raise BlitError(error.code, error.detail, error.field) from error
        finally:
            for flight in flights:
                flight.waiters -= 1
                if not flight.waiters and flight.task.cancel():
                    self._land(tenant, flight)
        return made

    def _land(self, tenant: str, flight: _Flight[V]) -> None:
        for key in flight.keys:
            if self._flights.get((tenant, key)) is flight:
                del self._flights[tenant, key]
        if flight.task.done() and not flight.task.cancelled():
            flight.task.exception()

    def _remove(self, tenant: str, key: Hashable) -> None:
        size = self._entries[tenant].pop(key).nbytes + ENTRY_BYTES
        self._held[tenant] -= size
        self.nbytes -= size
        if not self._entries[tenant]:
            del self._entries[tenant], self._held[tenant]
