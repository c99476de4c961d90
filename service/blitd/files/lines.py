"""A line for each tenant, so that one with many tasks is never far ahead of the others."""

from asyncio import Semaphore
from weakref import WeakValueDictionary


class TenantLines:
    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._lines: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()

    def turn(self, tenant: str) -> Semaphore:
        return self._lines.setdefault(tenant, Semaphore(self._at_once))
