"""The handle table. Every read and write of it is scoped to one tenant here."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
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
from blitd.model.loss import Rewritten
from blitd.model.regions import Region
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
    select(handles, *allocations.c["size", "durability", "version", "rewritten"], *DEVICE_COLUMNS)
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

    def named(self, name: str) -> Handle | None:
        with self._database.reading() as connection:
            return self._named(connection, name)

    def add(self, new: Sequence[Handle], beside: str | None) -> Handle:
        """Add handles on the memory of the handle `beside`, if it still exists. Gives the first."""
        with self._database.writing() as connection:
            self._require(connection, beside)
            insert_handles(connection, new)
            return _handle(self._row(connection, new[0].id))

    def rewrite(
        self, name: str, change: Callable[[Handle | None], Handle], beside: str | None
    ) -> tuple[Handle, list[Device]]:
        """Put what `change` makes of the named handle, or of its absence, in its place."""
        with self._database.writing() as connection:
            handle = change(self._named(connection, name))
            self._require(connection, beside)
            # An expired handle may still hold the name.
            old = delete(handles).where(handles.c.tenant == self._tenant, handles.c.name == name)
            used = connection.scalars(old.returning(handles.c.allocation_id)).all()
            insert_handles(connection, [handle])
            return _handle(self._row(connection, handle.id)), _release(connection, used)

    def change(self, id: str, **values: object) -> Handle:
        with self._database.writing() as connection:
            self._require(connection, id)
            if values:
                connection.execute(update(handles).where(handles.c.id == id).values(values))
            return _handle(self._row(connection, id))

    def delete(self, id: str) -> list[Device]:
        """Returns the devices that now have memory to free, as `delete_labelled` does."""
        with self._database.writing() as connection:
            self._require(connection, id)
            return _delete(connection, handles.c.id == id)

    def delete_labelled(self, label: str) -> list[Device]:
        with self._database.writing() as connection:
            ours = handles.c.tenant == self._tenant
            return _delete(connection, ours & (handles.c.label == label))

    def _scope(self) -> dict[str, object]:
        return {"owner": self._tenant, "now": now()}

    def _find(self, connection: Connection, ids: list[str]) -> dict[str, Handle]:
        found = {}
        for some in _in_statements(ids):
            parameters = self._scope() | {"ids": some}
            for row in connection.execute(_BY_IDS, parameters).mappings():
                found[row["id"]] = _handle(row)
        return found

    def _named(self, connection: Connection, name: str) -> Handle | None:
        rows = connection.execute(_SELECT.where(handles.c.name == name), self._scope())
        return next(map(_handle, rows.mappings().all()), None)

    def _require(self, connection: Connection, id: str | None) -> None:
        if id is not None and not self._find(connection, [id]):
            raise not_found(id)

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
            "name": getattr(handle.descriptor, "name", None),
            "parent_id": handle.parent,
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
    """Remove handles and their children."""
    children = handles.c.parent_id.in_(select(handles.c.id).where(which).correlate(None))
    removals = (
        delete(handles).where(rows).returning(handles.c.allocation_id) for rows in (children, which)
    )
    return _release(connection, [id for removal in removals for id in connection.scalars(removal)])


def _release(connection: Connection, candidates: Iterable[str | None]) -> list[Device]:
    """Release those allocations that no handle uses any more, and give their owners."""
    unused = ~exists().where(handles.c.allocation_id == allocations.c.id)
    release = update(allocations).values(released=True).returning(allocations.c.device_id)
    owners: set[str] = set()
    for ids in _in_statements([id for id in set(candidates) if id]):
        owners.update(connection.scalars(release.where(allocations.c.id.in_(ids), unused)))
    rows = connection.execute(select(*DEVICE_COLUMNS).where(devices.c.id.in_(owners)))
    return [device_from(row) for row in rows.mappings()]


def _in_statements(ids: list[str]) -> list[list[str]]:
    return [ids[at : at + _IDS_PER_STATEMENT] for at in range(0, len(ids), _IDS_PER_STATEMENT)]


def as_regions(stored: list[list[Any]] | None) -> Rewritten:
    return None if stored is None else tuple(Region(*region) for region in stored)


def _handle(row: RowMapping) -> Handle:
    allocation = None
    if row["allocation_id"]:
        allocation = Allocation(
            row["allocation_id"],
            row["size"],
            Durability(row["durability"]),
            device_from(row),
            row["version"],
            as_regions(row["rewritten"]),
        )
    descriptor = _CODECS[Kind(row["kind"])].validate_python(row["descriptor"])
    times = row["created_at"], row["expires_at"]
    return Handle(
        row["id"], row["tenant"], descriptor, row["label"], *times, allocation, row["parent_id"]
    )
