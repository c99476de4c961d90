"""The table of the folders and buckets that tenants may read. It holds no secret."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import Row, bindparam, delete, exists, insert, select

from blitd.model.sources.stores import Store
from blitd.store.database import Database
from blitd.store.schema import stores

_BY_NAME = select(stores).where(stores.c.name == bindparam("wanted"))


class StoreTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, name: str) -> Store | None:
        with self._database.reading() as connection:
            row = connection.execute(_BY_NAME, {"wanted": name}).first()
        return None if row is None else _store(row)

    def all(self) -> list[Store]:
        with self._database.reading() as connection:
            return sorted(map(_store, connection.execute(select(stores))), key=lambda it: it.name)

    def add(self, store: Store, *, replace: bool = False) -> bool:
        """False, with nothing changed, if the name is taken and is not to be replaced."""
        its = stores.c.name == store.name
        with self._database.writing(essential=True) as connection:
            if not replace and connection.scalar(select(exists().where(its))):
                return False
            connection.execute(delete(stores).where(its))
            connection.execute(insert(stores), asdict(store))
        return True

    def remove(self, name: str) -> bool:
        """Says whether there was such a store."""
        with self._database.writing(essential=True) as connection:
            return bool(connection.execute(delete(stores).where(stores.c.name == name)).rowcount)


def _store(row: Row[*tuple[Any, ...]]) -> Store:
    return Store(row.name, row.url, tuple(row.tenants), row.endpoint, row.region, row.credentials)
