"""One request of one tenant: its way to that tenant's handles, and to a device."""

from asyncio import to_thread
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import TypeVar

from blitd.model.access import Grant
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.handles import (
    Descriptor,
    Device,
    Handle,
    Kind,
    kind_of,
    not_found,
    wrong_kind,
)
from blitd.model.limits import Limits
from blitd.model.requests.handles import HandleRequest
from blitd.model.terms import Terms
from blitd.plan.scope import Scope
from blitd.pool.transport import Session
from blitd.runtime.caller import Caller
from blitd.runtime.runtime import Runtime
from blitd.runtime.task import Task
from blitd.store.handles import HandleTable

D = TypeVar("D", bound=Descriptor)


class Call(AsyncExitStack):
    """Open until the answer has been sent, since an answer may stream from the device."""

    def __init__(self, runtime: Runtime, grant: Grant) -> None:
        super().__init__()
        self.runtime = runtime
        self.grant = grant
        self.link = grant.link
        settings, tenant = runtime.settings, grant.tenant
        self.caller = Caller(Terms.of(tenant, settings), settings.keep_seconds)
        self.table = HandleTable(
            runtime.database, tenant.name, grant.link.handle if grant.link else None
        )
        self.handles: dict[str, Handle] = {}
        """Those that this request has looked up, by id."""

    @property
    def limits(self) -> Limits:
        return self.runtime.settings

    async def look_up(self, names: Iterable[str]) -> dict[str, Descriptor]:
        """One query for all the ids among the names. Those that do not exist are left out."""
        ids = {name for name in names if kind_of(name)}
        found = await to_thread(self.table.find, ids) if ids else {}
        self.handles |= found
        return {id: handle.descriptor for id, handle in found.items()}

    async def scope(self, *names: str) -> Scope:
        return Scope(await self.look_up(names))

    async def handle(self, id: str, kind: Kind) -> Handle:
        """The handle that a route's path names."""
        check_kind(id, kind)
        if id not in await self.look_up([id]):
            raise not_found(id)
        return self.handles[id]

    async def get(self, id: str, wanted: type[D]) -> D:
        descriptor = (await self.handle(id, Kind.of(wanted))).descriptor
        assert isinstance(descriptor, wanted)
        return descriptor

    def new_handle(self, descriptor: Descriptor, request: HandleRequest) -> Handle:
        return self.caller.handle(descriptor, request.label, request.ttl)

    def owners(self) -> list[Device]:
        """The devices of the handles looked up."""
        allocations = [handle.allocation for handle in self.handles.values() if handle.allocation]
        return list({it.device.id: it.device for it in allocations}.values())

    def session(self, device: Device) -> AbstractAsyncContextManager[Session]:
        return self.runtime.transport.session(device, self.caller.terms)

    async def begin(self, device_id: str | None = None) -> Task:
        """Start work on the device of the handles looked up, else the one named, else any."""
        if len(owners := self.owners()) > 1:
            names = " and ".join(sorted(device.id for device in owners))
            raise BlitError(Code.DEVICE_MISMATCH, f"the handles are on different devices: {names}")
        device = owners[0] if owners else await to_thread(self._place, device_id)
        self.enter_context(self.runtime.admit(self.caller.tenant, device.id, "max_requests"))
        session = await self.enter_async_context(self.session(device))
        return Task(self.runtime, self.caller, device, session, self.handles.values())

    def _place(self, device_id: str | None) -> Device:
        devices = {device.id: device for device in self.runtime.devices.in_service()}
        if not devices:
            raise BlitError(Code.DEVICE_UNAVAILABLE, "no device is in service")
        if device_id is None:
            # A batch runs on one device, so a tenant's handles are kept together.
            home = self.runtime.devices.holding(self.caller.tenant) if len(devices) > 1 else None
            return devices.get(home or "") or next(iter(devices.values()))
        if device_id not in devices:
            detail = f"there is no device {device_id!r:.80}; there is {', '.join(devices)}"
            raise invalid("device", detail)
        return devices[device_id]


def check_kind(id: str, kind: Kind) -> None:
    if (actual := kind_of(id)) is None:
        raise not_found(id)
    if actual is not kind:
        raise BlitError(Code.HANDLE_NOT_FOUND, wrong_kind(id, actual, kind))
