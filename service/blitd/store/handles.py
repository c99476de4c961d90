"""The handle table. Every request's reading and writing of it is scoped to one tenant here."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, String, bindparam, func, tuple_, update

from blitd.model.batches.batch import Records
from blitd.model.devices import Device
from blitd.model.handles.events import Event, EventType
from blitd.model.handles.handle import Descriptor, Handle, Kind, not_found
from blitd.store.database import Database
from blitd.store.events import record_events
from blitd.store.records import insert_handles, write_records
from blitd.store.removal import delete_handles, delete_in_pieces, release_unused
from blitd.store.rows import (
    SELECT_HANDLES,
    by_name,
    descriptor_columns,
    handle_from,
    in_statements,
    now,
    read_row,
    row_of,
)
from blitd.store.schema import handles

_VISIBLE = (
    (handles.c.tenant == bindparam("owner"))
    & (handles.c.expires_at.is_(None) | (handles.c.expires_at > bindparam("now")))
    & (handles.c.id == func.coalesce(bindparam("only", type_=String), handles.c.id))
)
_SELECT = SELECT_HANDLES.where(_VISIBLE)
_BY_IDS = _SELECT.where(handles.c.id.in_(bindparam("ids", expanding=True)))


class HandleTable:
    def __init__(self, database: Database, tenant: str, only: str | None = None) -> None:
        """With `only`, no other handle exists."""
        self._database = database
        self.tenant = tenant
        self.only = only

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
        # Unbinding frees memory, and adds no row.
        with self._database.writing(essential=self.named(kind, name) is not None) as connection:
            old = self._named(connection, kind, name)
            handle = change(old)
            self._require(connection, beside)
            if old is None:
                # An expired handle may still hold the name.
                owners = delete_handles(connection, by_name(self.tenant, kind, name))
                insert_handles(connection, [handle])
            else:
                self._update(connection, [old.id], row_of(handle))
                owners = release_unused(connection, [old.descriptor.memory])
            return handle_from(read_row(connection, handle.id)), owners

    def change(self, id: str, *others: str, **values: object) -> Handle:
        with self._database.writing() as connection:
            self._require(connection, id)
            self._update(connection, [id, *others], values)
            return handle_from(read_row(connection, id))

    def redescribe(self, id: str, change: Callable[[Any], Descriptor], **values: object) -> Handle:
        """Put what `change` makes of the descriptor in its place, on the same memory."""
        with self._database.writing() as connection:
            if (old := self._find(connection, [id]).get(id)) is None:
                raise not_found(id)
            columns = descriptor_columns(change(old.descriptor))
            is_same = columns == descriptor_columns(old.descriptor)
            self._update(connection, [id], values if is_same else values | columns)
            return handle_from(read_row(connection, id))

    def delete(self, id: str, *others: str) -> list[Device]:
        """Gives the devices that now have memory to free, as `delete_labelled` does."""
        with self._database.writing(essential=True) as connection:
            self._require(connection, id)
            ours = handles.c.tenant == self.tenant
            return delete_handles(connection, ours & handles.c.id.in_([id, *others]))

    def delete_labelled(self, label: str) -> list[Device]:
        return self._delete_all(handles.c.label == label)

    def delete_receipts(self, name: str | None) -> list[Device]:
        receipts = handles.c.kind == Kind.RECEIPT
        return self._delete_all(
            receipts if name is None else by_name(self.tenant, Kind.RECEIPT, name)
        )

    def _update(self, connection: Connection, ids: list[str], values: Mapping[str, object]) -> None:
        if values:
            ours = handles.c.id.in_(ids) & (handles.c.tenant == self.tenant)
            rows = update(handles).where(ours).values(values).returning(handles.c.id)
            changed = connection.scalars(rows).all()
            record_events(connection, [Event(EventType.CHANGED, id, self.tenant) for id in changed])

    def _delete_all(self, which: ColumnElement[bool]) -> list[Device]:
        return delete_in_pieces(self._database, (handles.c.tenant == self.tenant) & which)

    def _scope(self) -> dict[str, object]:
        return {"owner": self.tenant, "now": now(), "only": self.only}

    def _find(self, connection: Connection, ids: list[str]) -> dict[str, Handle]:
        return {
            row["id"]: handle_from(row)
            for some in in_statements(ids)
            for row in connection.execute(_BY_IDS, self._scope() | {"ids": some}).mappings()
        }

    def _named(self, connection: Connection, kind: Kind, name: str) -> Handle | None:
        query = _SELECT.where(by_name(self.tenant, kind, name))
        row = connection.execute(query, self._scope()).mappings().first()
        return None if row is None else handle_from(row)

    def _require(self, connection: Connection, id: str | None) -> None:
        if id is not None and not self._find(connection, [id]):
            raise not_found(id)
