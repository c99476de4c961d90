"""Caches the results of queries until a commit changes the tenant that they are about."""

from asyncio import get_running_loop, to_thread
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple, TypeVar, TypeVarTuple, cast

from blitd.model.devices import Device
from blitd.model.handles.handle import Handle
from blitd.model.sharing.access import Grant
from blitd.model.sources.stores import Store
from blitd.runtime.recent import Recent
from blitd.store.database import Database
from blitd.store.devices import DeviceTable
from blitd.store.handles import HandleTable
from blitd.store.revisions import EVERYONE, Revisions
from blitd.store.stores import StoreTable

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_MOST = 4096


class _Entry(NamedTuple):
    result: Any
    tenant: str | None
    """None if any tenant's change outdates it."""
    revision: int
    """The latest before the query began."""


class QueryCache:
    """Asking what has changed is much quicker than a query in a thread."""

    def __init__(self, database: Database) -> None:
        self._revisions = Revisions(database)
        self._entries: Recent[Hashable, _Entry] = Recent(_MOST)
        self._is_current = False

    async def handles(self, table: HandleTable, ids: frozenset[str]) -> dict[str, Handle]:
        key = table.tenant, table.only, ids
        return await self._get(key, partial(table.find, ids), lambda _: table.tenant)

    async def grant(
        self, query: Callable[[*Arguments], Grant | None], *arguments: *Arguments
    ) -> Grant | None:
        return await self._get((query, arguments), partial(query, *arguments), _tenant_of)

    async def devices(self, table: DeviceTable) -> list[Device]:
        """With the bytes that are assigned to them, which every tenant changes."""
        return await self._get("devices", table.in_service, lambda _: None)

    async def store(self, table: StoreTable, name: str) -> Store | None:
        return await self._get(("store", name), partial(table.find, name), lambda _: EVERYONE)

    async def _get(
        self, key: Hashable, query: Callable[[], T], tenant_of: Callable[[T], str | None]
    ) -> T:
        if not (self._is_current or self._catch_up()):
            return await to_thread(query)
        entry, revisions = self._entries.get(key), self._revisions
        if entry is None or revisions.last_change(entry.tenant) > entry.revision:
            revision, result = revisions.latest, await to_thread(query)
            self._entries[key] = entry = _Entry(result, tenant_of(result), revision)
        return cast(T, entry.result)

    def _catch_up(self) -> bool:
        if self._revisions.catch_up():
            # Whatever the loop runs before this callback was due before we looked.
            self._is_current = True
            get_running_loop().call_soon(self._look_again)
        return self._is_current

    def _look_again(self) -> None:
        self._is_current = False


def _tenant_of(grant: Grant | None) -> str:
    return grant.tenant.name if grant else EVERYONE
