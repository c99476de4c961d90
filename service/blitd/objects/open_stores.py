"""The stores that one API process has used, with their connections and their callers' shares."""

from dataclasses import replace
from typing import NamedTuple

from blitd.executor import ThreadsPerTenant
from blitd.model.sources.stores import Store
from blitd.objects.backend import Backend, Failure
from blitd.objects.folder import Folder
from blitd.objects.objects import Objects, unavailable
from blitd.objects.s3 import Bucket
from blitd.objects.shares import Share
from blitd.settings import Settings


class _Open(NamedTuple):
    definition: Store
    backend: Backend
    by_caller: dict[tuple[str, bool], Objects]


class OpenStores:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._threads = ThreadsPerTenant(settings.max_store_reads)
        self._by_name: dict[str, _Open] = {}

    def objects(self, store: Store, tenant: str, *, is_link: bool) -> Objects:
        """Waits for nothing: the store is first touched by a read."""
        definition, known = replace(store, tenants=()), self._by_name.get(store.name)
        if known is None or known.definition != definition:
            known = self._by_name[store.name] = _Open(definition, self._backend(store), {})
        if (caller := (tenant, is_link)) not in known.by_caller:
            share = Share(self._threads, self._settings.max_store_seconds)
            known.by_caller[caller] = Objects(store, known.backend, share)
        return known.by_caller[caller]

    def _backend(self, store: Store) -> Backend:
        if store.scheme == "file":
            return Folder(store.location, self._settings.private_paths)
        try:
            return Bucket(store, self._settings)
        except Failure as failure:
            raise unavailable(store.name, failure) from None
