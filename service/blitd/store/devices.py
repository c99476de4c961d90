"""The devices table: who owns each device, and under which epoch."""

from collections.abc import Collection
from dataclasses import asdict, replace

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from blitd.model.handles import Device, DeviceState
from blitd.store.database import Database
from blitd.store.records import fail_jobs
from blitd.store.rows import DEVICE_COLUMNS, device_from
from blitd.store.schema import allocations, devices, handles, patches

# Scratch versions reach the table late, so after a crash they resume far beyond any that was seen.
_VERSION_LEAP = 2**32


class DeviceTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def in_service(self) -> list[Device]:
        query = select(*DEVICE_COLUMNS).where(devices.c.state != DeviceState.STOPPED)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(func.length(devices.c.id), devices.c.id))
            return [device_from(row) for row in rows.mappings()]

    def holding(self, tenant: str) -> str | None:
        """The id of a device that has memory of this tenant."""
        query = select(allocations.c.device_id).where(allocations.c.tenant == tenant).limit(1)
        with self._database.reading() as connection:
            id: str | None = connection.scalar(query)
        return id

    def take_over(self, device: Device) -> Device:
        """Become the device's owner under a new epoch, which shuts the old owner out."""
        with self._database.writing() as connection:
            epoch = (connection.scalar(select(func.max(devices.c.epoch))) or 0) + 1
            device = replace(device, epoch=epoch)
            values = asdict(device) | {"restarts": devices.c.restarts}
            renewal = update(devices).where(devices.c.id == device.id).values(values)
            if not connection.execute(renewal).rowcount:
                connection.execute(insert(devices).values(asdict(device)))
            _lose_unsaved(connection, allocations.c.device_id == device.id)
            fail_jobs(connection, handles.c.running_on == device.id)
        return device

    def mark_restarting(self, id: str) -> None:
        with self._database.writing() as connection:
            values = {"state": DeviceState.RESTARTING, "restarts": devices.c.restarts + 1}
            connection.execute(update(devices).where(devices.c.id == id).values(values))

    def keep_only(self, ids: Collection[str]) -> None:
        """Retire the devices of earlier runs, and give their memory to one of these."""
        stranded = allocations.c.device_id.not_in(ids)
        with self._database.writing() as connection:
            retired = update(devices).where(devices.c.id.not_in(ids))
            connection.execute(retired.values(state=DeviceState.STOPPED))
            _lose_unsaved(connection, stranded)
            fail_jobs(connection, handles.c.running_on.not_in(ids))
            connection.execute(update(allocations).where(stranded).values(device_id=min(ids)))


def _lose_unsaved(connection: Connection, whose: ColumnElement[bool]) -> None:
    """Scratch memory that is dirty under a dead epoch is lost, and so are its older files."""
    unsaved = whose & allocations.c.dirty
    ids = select(allocations.c.id).where(unsaved)
    connection.execute(delete(patches).where(patches.c.allocation_id.in_(ids)))
    connection.execute(
        update(allocations)
        .where(unsaved)
        .values(dirty=False, rewritten=[], version=allocations.c.version + _VERSION_LEAP)
    )
