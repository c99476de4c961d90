"""The handle table. Every read and write of it is scoped to one tenant here."""

import time
from collections.abc import Collection, Sequence
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import (
    ColumnElement,
    Connection,
    RowMapping,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    tuple_,
    update,
)

from blitd.model.choices import Durability
from blitd.model.handles import DESCRIPTORS, Allocation, Device, Handle, Kind, not_found
from blitd.store.database import Database
from blitd.store.devices import DEVICE_COLUMNS, device_from
from blitd.store.schema import allocations, devices, handles

_CODECS: dict[Kind, TypeAdapter[Any]] = {
    kind: TypeAdapter(descriptor) for kind, descriptor in DESCRIPTORS.items()
}
_IDS_PER_STATEMENT = 10_000

_VISIBLE = (handles.c.tenant == bindparam("owner")) & (
    handles.c.expires_at.is_(None) | (handles.c.expires_at > bindparam("now"))
)
_SELECT = (
    select(handles, *allocations.c["size", "durability", "version", "lost"], *DEVICE_COLUMNS)
    .select_from(handles.outerjoin(allocations).outerjoin(devices))
    .where(_VISIBLE)
)
_BY_IDS = _SELECT.where(handles.c.id.in_(bindparam("ids", expanding=True)))


def now() -> int:
    """Microseconds since 1970."""
    return time.time_ns() // 1000


class HandleTable:
    def __init__(self, database: Database, tenant: str) -> None:
        self._database = database
        self._tenant = tenant

    def find(self, ids: Collection[str]) -> dict[str, Handle]:
        """Those of the ids that exist."""
        with self._database.reading() as connection:
            return self._find(connection, list(ids))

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
            return [_handle(row) for row in connection.execute(query, self._scope()).mappings()]

    def usage(self) -> tuple[int, int]:
        """The bytes that the tenant's handles keep alive, and the number of those handles."""
        used = select(handles.c.allocation_id).where(_VISIBLE)
        size = select(func.sum(allocations.c.size)).where(allocations.c.id.in_(used))
        count = select(func.count()).select_from(handles).where(_VISIBLE)
        with self._database.reading() as connection:
            scope = self._scope()
            return connection.scalar(size, scope) or 0, connection.scalar(count, scope) or 0

    def add(self, handle: Handle, beside: str | None = None) -> Handle:
        """Add a handle that shares the memory of the handle `beside`, if that still exists."""
        with self._database.writing() as connection:
            if beside and not self._find(connection, [beside]):
                raise not_found(beside)
            insert_handles(connection, [handle])
            return _handle(self._row(connection, handle.id))

    def change(self, id: str, **values: object) -> Handle:
        with self._database.writing() as connection:
            if not self._find(connection, [id]):
                raise not_found(id)
            if values:
                connection.execute(update(handles).where(handles.c.id == id).values(values))
            return _handle(self._row(connection, id))

    def delete(self, id: str) -> list[Device]:
        """Returns the devices that now have memory to free, as `delete_labelled` does."""
        with self._database.writing() as connection:
            if not self._find(connection, [id]):
                raise not_found(id)
            return _delete(connection, handles.c.id == id)

    def delete_labelled(self, label: str) -> list[Device]:
        with self._database.writing() as connection:
            ours = handles.c.tenant == self._tenant
            return _delete(connection, ours & (handles.c.label == label))

    def _scope(self) -> dict[str, object]:
        return {"owner": self._tenant, "now": now()}

    def _find(self, connection: Connection, ids: list[str]) -> dict[str, Handle]:
        found = {}
        for start in range(0, len(ids), _IDS_PER_STATEMENT):
            parameters = self._scope() | {"ids": ids[start : start + _IDS_PER_STATEMENT]}
            for row in connection.execute(_BY_IDS, parameters).mappings():
                found[row["id"]] = _handle(row)
        return found

    def _row(self, connection: Connection, id: str) -> RowMapping:
        """A handle that was just written, even if its life was so short that it has expired."""
        parameters = self._scope() | {"ids": [id], "now": 0}
        return connection.execute(_BY_IDS, parameters).mappings().one()


def insert_handles(connection: Connection, new: Sequence[Handle]) -> None:
    for handle in new:
        row = {
            "id": handle.id,
            "tenant": handle.tenant,
            "kind": handle.kind,
            "label": handle.label,
            "created_at": handle.created_at,
            "expires_at": handle.expires_at,
            "allocation_id": handle.descriptor.memory,
            "descriptor": _CODECS[handle.kind].dump_python(handle.descriptor, mode="json"),
        }
        connection.execute(insert(handles), row)


def delete_expired(database: Database) -> None:
    expired = handles.c.expires_at <= now()
    with database.reading() as connection:
        if not connection.scalar(select(exists().where(expired))):
            return
    with database.writing() as connection:
        _delete(connection, expired)


def _delete(connection: Connection, which: ColumnElement[bool]) -> list[Device]:
    """Remove handles, and release the memory that only they used."""
    theirs = allocations.c.id.in_(select(handles.c.allocation_id).where(which))
    shared = exists().where(handles.c.allocation_id == allocations.c.id, which.is_not(True))
    release = update(allocations).where(theirs, ~shared).values(released=True)
    owners = set(connection.scalars(release.returning(allocations.c.device_id)))
    connection.execute(delete(handles).where(which))
    rows = connection.execute(select(*DEVICE_COLUMNS).where(devices.c.id.in_(owners)))
    return [device_from(row) for row in rows.mappings()]


def _handle(row: RowMapping) -> Handle:
    allocation = None
    if row["allocation_id"]:
        allocation = Allocation(
            row["allocation_id"],
            row["size"],
            Durability(row["durability"]),
            device_from(row),
            row["version"],
            bool(row["lost"]),
        )
    descriptor = _CODECS[Kind(row["kind"])].validate_python(row["descriptor"])
    times = row["created_at"], row["expires_at"]
    return Handle(row["id"], row["tenant"], descriptor, row["label"], *times, allocation)
