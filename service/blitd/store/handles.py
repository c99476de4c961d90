"""The handle table. Every request's reading and writing of it is scoped to one tenant here."""

from collections.abc import Callable, Collection

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, tuple_, update

from blitd.model.batch import Records
from blitd.model.handles import Device, Handle, Kind, not_found
from blitd.store.database import Database
from blitd.store.records import write_records
from blitd.store.rows import (
    SELECT_HANDLES,
    by_name,
    delete_handles,
    handle_from,
    in_statements,
    now,
    read_row,
    release_unused,
    row_of,
)
from blitd.store.schema import allocations, handles

_VISIBLE = (handles.c.tenant == bindparam("owner")) & (
    handles.c.expires_at.is_(None) | (handles.c.expires_at > bindparam("now"))
)
_SELECT = SELECT_HANDLES.where(_VISIBLE)
_BY_IDS = _SELECT.where(handles.c.id.in_(bindparam("ids", expanding=True)))


class HandleTable:
    def __init__(self, database: Database, tenant: str) -> None:
        self._database = database
        self._tenant = tenant

    def find(self, ids: Collection[str]) -> dict[str, Handle]:
        """Those of the ids that exist."""
        with self._database.reading() as connection:
            return self._find(connection, list(ids))

    def named(self, kind: Kind, name: str) -> Handle | None:
        with self._database.reading() as connection:
            return self._named(connection, kind, name)

    def page(
        self, kind: Kind, label: str | None, after: tuple[int, str] | None, limit: int
    ) -> list[Handle]:
        """Oldest first; `after` is the time and id of the last handle seen."""
        order = handles.c.created_at, handles.c.id
        query = _SELECT.where(handles.c.kind == kind).order_by(*order).limit(limit)
        if label is not None:
            query = query.where(handles.c.label == label)
        if after is not None:
            query = query.where(tuple_(*order) > after)
        with self._database.reading() as connection:
            return [handle_from(row) for row in connection.execute(query, self._scope()).mappings()]

    def usage(self) -> tuple[int, int]:
        """The bytes that the tenant's handles keep alive, and the number of those handles."""
        used = select(handles.c.allocation_id).where(_VISIBLE)
        size = select(func.sum(allocations.c.size)).where(allocations.c.id.in_(used))
        count = select(func.count()).where(_VISIBLE, handles.c.kind != Kind.RECEIPT)
        with self._database.reading() as connection:
            scope = self._scope()
            return connection.scalar(size, scope) or 0, connection.scalar(count, scope) or 0

    def add(self, records: Records, beside: str | None) -> Handle:
        """Add handles on the memory of the handle `beside`, if it still exists. Gives the first."""
        with self._database.writing() as connection:
            self._require(connection, beside)
            write_records(connection, records)
            return handle_from(read_row(connection, records.handles[0].id))

    def rewrite(
        self, kind: Kind, name: str, change: Callable[[Handle | None], Handle], beside: str | None
    ) -> tuple[Handle, list[Device]]:
        """Put what `change` makes of the named handle, or of its absence, in its place."""
        with self._database.writing() as connection:
            handle = change(self._named(connection, kind, name))
            self._require(connection, beside)
            # An expired handle may still hold the name.
            old = delete(handles).where(by_name(self._tenant, kind, name))
            used = connection.scalars(old.returning(handles.c.allocation_id)).all()
            connection.execute(insert(handles), row_of(handle))
            return handle_from(read_row(connection, handle.id)), release_unused(connection, used)

    def change(self, id: str, **values: object) -> Handle:
        with self._database.writing() as connection:
            self._require(connection, id)
            if values:
                connection.execute(update(handles).where(handles.c.id == id).values(values))
            return handle_from(read_row(connection, id))

    def delete(self, id: str) -> list[Device]:
        """Gives the devices that now have memory to free, as `delete_labelled` does."""
        with self._database.writing() as connection:
            self._require(connection, id)
            return delete_handles(connection, handles.c.id == id)

    def delete_labelled(self, label: str) -> list[Device]:
        with self._database.writing() as connection:
            ours = handles.c.tenant == self._tenant
            return delete_handles(connection, ours & (handles.c.label == label))

    def _scope(self) -> dict[str, object]:
        return {"owner": self._tenant, "now": now()}

    def _find(self, connection: Connection, ids: list[str]) -> dict[str, Handle]:
        return {
            row["id"]: handle_from(row)
            for some in in_statements(ids)
            for row in connection.execute(_BY_IDS, self._scope() | {"ids": some}).mappings()
        }

    def _named(self, connection: Connection, kind: Kind, name: str) -> Handle | None:
        query = _SELECT.where(by_name(self._tenant, kind, name))
        row = connection.execute(query, self._scope()).mappings().first()
        return None if row is None else handle_from(row)

    def _require(self, connection: Connection, id: str | None) -> None:
        if id is not None and not self._find(connection, [id]):
            raise not_found(id)


def delete_expired(database: Database) -> None:
    expired = handles.c.expires_at <= now()
    with database.reading() as connection:
        if not connection.scalar(select(exists().where(expired))):
            return
    with database.writing() as connection:
        delete_handles(connection, expired)
