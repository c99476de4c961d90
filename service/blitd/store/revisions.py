"""Follows which tenants' rows have changed, from the table that SQLite's triggers keep."""

import sqlite3
from functools import cached_property
from typing import Any

from blitd.store.database import Database

EVERYONE = ""
"""Stands for all tenants, in a change to a key, a device or a store."""

_SINCE = "SELECT tenant, number FROM revisions WHERE number > ? ORDER BY number"


class Revisions:
    def __init__(self, database: Database) -> None:
        self.latest = 0
        self._database = database
        self._by_tenant: dict[str, int] = {}

    def catch_up(self) -> bool:
        """Takes microseconds, or else says that it cannot be done."""
        if not self._database.is_local:
            return False
        try:
            for tenant, number in self._connection.execute(_SINCE, [self.latest]):
                self._by_tenant[tenant] = self.latest = number
        except sqlite3.Error:
            return False
        return True

    def last_change(self, tenant: str | None) -> int:
        """The revision of the last change that concerns this tenant, or any."""
        if tenant is None:
            return self.latest
        return max(self._by_tenant.get(tenant, 0), self._by_tenant.get(EVERYONE, 0))

    @cached_property
    def _connection(self) -> Any:
        return self._database.raw_connection()
