"""One request of one tenant: its way to that tenant's handles, and to a device."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Any, TypeVar, TypeVarTuple

from blitd.model.devices import Device
from blitd.model.errors import BlitError, Code
from blitd.model.handles.handle import (
    Allocation,
    Descriptor,
    Handle,
    Kind,
    kind_of,
    not_found,
    wrong_kind,
)
from blitd.model.handles.requests import HandleRequest
from blitd.model.limits import Limits
from blitd.model.sharing.access import Grant
from blitd.model.sharing.allowance import Allowance
from blitd.plan.batches.placement import device_for, device_named, meeting_place
from blitd.plan.batches.scope import Scope
from blitd.pool.transport import WorkerClient
from blitd.runtime.caller import Caller
from blitd.runtime.in_flight import InFlight
from blitd.runtime.runtime import Runtime
from blitd.runtime.task import Task
from blitd.runtime.threads import run_holding
from blitd.store.handles import HandleTable
from blitd.store.rows import now

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
D = TypeVar("D", bound=Descriptor)

_FEW_IDS = 16


class Call(AsyncExitStack):
    """Open until the answer has been sent, since an answer may stream from the device."""

    def __init__(self, runtime: Runtime, grant: Grant) -> None:
        super().__init__()
        self.runtime = runtime
        self.grant = grant
        self.link = grant.link
        settings, tenant = runtime.settings, grant.tenant
        allowance = Allowance.of(tenant, settings)
        in_flight = InFlight(runtime.in_flight, allowance)
        self.caller = Caller(allowance, in_flight, settings.keep_seconds)
        self.table = HandleTable(
            runtime.database, tenant.name, grant.link.handle if grant.link else None
        )
        self.handles: dict[str, Handle] = {}
        """Those that this request has looked up, by id."""
        self._tasks = AsyncExitStack()

    async def __aexit__(self, *error: Any) -> bool | None:
        self.caller.in_flight.clear()
        self.push_async_exit(self._tasks)
        return await super().__aexit__(*error)

    @property
    def limits(self) -> Limits:
        return self.runtime.settings

    async def look_up(self, names: Iterable[str]) -> dict[str, Descriptor]:
        """One query for all the ids among the names. Those that do not exist are left out."""
        ids = frozenset(name for name in set(names) if kind_of(name))
        if len(ids) > _FEW_IDS:
            found = await to_thread(self.table.find, ids)
        elif ids:
            cached = await self.runtime.queries.handles(self.table, ids)
            found = {
                id: it for id, it in cached.items() if not it.expires_at or it.expires_at > now()
            }
        else:
            found = {}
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

    @property
    def allocations(self) -> list[Allocation]:
        """Those of the handles looked up."""
        found = (handle.allocation for handle in self.handles.values() if handle.allocation)
        return list({allocation.id: allocation for allocation in found}.values())

    async def planned(
        self, is_long: bool, work: Callable[[*Arguments], T], *arguments: *Arguments
    ) -> T:
        """Long work goes to a thread; for short work, the way there would take longer."""
        if is_long:
            planner = await self.runtime.planners.take(1, self.caller.tenant)
            return await run_holding(planner, work, *arguments)
        return work(*arguments)

    def connect(self, device: Device) -> AbstractAsyncContextManager[WorkerClient]:
        return self.runtime.transport.connect(device, self.caller.allowance)

    def meeting_place(self) -> Device | None:
        """Where a batch on the handles looked up must run, unless they have no memory."""
        allocations = self.allocations
        return meeting_place(allocations) if allocations else None

    async def is_in_service(self, device: Device) -> bool:
        """With the same worker, which therefore still has what was staged there."""
        devices = await self.runtime.queries.devices(self.runtime.devices)
        return any((it.id, it.epoch) == (device.id, device.epoch) for it in devices)

    async def begin(self, device_id: str | None = None, size: int = 0) -> Task:
        """Start work where the handles looked up are, else on the device named or one with room."""
        device = self.meeting_place() or await self._choose_device(device_id, size)
        self._tasks.enter_context(self.runtime.admit(self.caller.tenant, device.id, "max_requests"))
        client = await self._tasks.enter_async_context(self.connect(device))
        known = self.handles.values()
        return Task(self.runtime, self.caller, device, client, known, pins=device_id is not None)

    def before_tasks_end(self, stop: Callable[[], Awaitable[None]]) -> None:
        """For work in the background, which must not outlast its connection to a worker."""
        self._tasks.push_async_callback(stop)

    async def end_tasks(self) -> None:
        """Give up what was begun at devices. The request's body stays, and stays counted."""
        await self._tasks.aclose()

    async def _choose_device(self, id: str | None, size: int) -> Device:
        if not (devices := await self.runtime.queries.devices(self.runtime.devices)):
            raise BlitError(Code.DEVICE_UNAVAILABLE, "no device is in service")
        if id is None:
            return device_for(devices, self.grant.tenant, size)
        return device_named(devices, id)


def check_kind(id: str, kind: Kind) -> None:
    if (actual := kind_of(id)) is None:
        raise not_found(id)
    if actual is not kind:
        raise BlitError(Code.HANDLE_NOT_FOUND, wrong_kind(id, actual, kind))
