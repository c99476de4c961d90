"""The service itself: its devices, limits and health."""

from asyncio import timeout, to_thread
from typing import Literal

from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from blitd.model.devices import DeviceState
from blitd.model.errors import BlitError, Code
from blitd.model.handles.handle import not_found
from blitd.model.images.geometry import MAX_SIDE, Geometry, Triple
from blitd.model.limits import Limits
from blitd.model.sharing.access import Role
from blitd.runtime import devices
from blitd.store.health import check_store, is_disk_full
from blitd_api.dependencies import AdminCall, TheRuntime, ThisCall
from blitd_api.descriptions.handles import Answer, Listing
from blitd_api.metrics import exposition
from blitd_api.problems import documented
from blitd_api.routers import new_router

router = new_router("service")

_STORE_SECONDS = 10


class DeviceInfo(Answer):
    id: str
    name: str
    type: Literal["gpu", "cpu", "accelerator"]
    node: str
    state: DeviceState
    worker_pid: int
    memory_total: int
    """The bytes that the service may use."""
    memory_used: int
    largest_allocation: int | None
    """The most bytes of one buffer, image, temp or transfer. Null while its worker is silent."""
    queued: int
    """Batches that wait for it."""
    running: int
    """Batches that share it now."""
    builds_queued: int
    """Programs that wait for a compiler."""
    builds_running: int
    """Programs that are being built."""
    busy_seconds: float
    """Since its worker started."""
    max_extent: dict[Geometry, Triple]


class LimitsInfo(Limits):
    max_side: int
    """Of an image, in texels or layers."""


class TenantInfo(Answer):
    tenant: str
    bytes: int
    """Of the memory that its handles keep alive."""
    handles: int
    quota: int | None
    """Bytes."""
    handle_quota: int


class UsageInfo(TenantInfo):
    role: Role
    tenants: list[TenantInfo] | None
    """Every tenant, for an admin key."""


class Health(Answer):
    status: Literal["ok"]


class Readiness(Health):
    disk_full: bool
    """If so, reads and deletions work, but what would add to the store gets 507."""


@router.get("/v1/devices")
async def list_devices(call: ThisCall) -> Listing[DeviceInfo]:
    extents = {geometry: geometry.max_extent for geometry in Geometry}
    return Listing(
        items=[
            DeviceInfo(
                **vars(device) | vars(status),
                busy_seconds=sum(status.device_seconds.values()),
                max_extent=extents,
            )
            for device, status in await devices.list_devices(call.runtime)
        ]
    )


@router.get("/v1/devices/{id}", responses=documented(404))
async def get_device(call: ThisCall, id: str) -> DeviceInfo:
    for device in (await list_devices(call)).items:
        if device.id == id:
            return device
    raise not_found(id)


@router.get("/v1/limits")
async def get_limits(call: ThisCall) -> LimitsInfo:
    """Every limit in force."""
    in_force = call.limits.model_dump(include=set(Limits.model_fields))
    return LimitsInfo(**in_force, max_side=MAX_SIDE)


@router.get("/v1/usage")
async def get_usage(call: ThisCall) -> UsageInfo:
    """The caller's handles, the memory that they keep alive, and the quotas on both."""
    name, role = call.caller.tenant, call.grant.role
    seen = await to_thread(call.runtime.access.tenants, None if role is Role.ADMIN else name)
    infos = {it.name: TenantInfo(tenant=it.name, **vars(it)) for it in seen}
    everyone = list(infos.values()) if role is Role.ADMIN else None
    return UsageInfo(**dict(infos[name]), role=role, tenants=everyone)


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(call: AdminCall) -> PlainTextResponse:
    """In Prometheus's text format, for an admin key."""
    tenants = await to_thread(call.runtime.access.tenants)
    text = await to_thread(exposition, await devices.list_devices(call.runtime), tenants)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/healthz")
async def check_health() -> Health:
    """This API process answers."""
    return Health(status="ok")


@router.get("/readyz")
async def check_readiness(runtime: TheRuntime) -> Readiness:
    """The database takes writes, the pixel folder is in its place, and a device answers."""
    try:
        async with timeout(_STORE_SECONDS):
            await to_thread(check_store, runtime.database, runtime.settings)
            disk_full = await to_thread(is_disk_full, runtime.database, runtime.settings)
    except TimeoutError:
        detail = f"the database or the pixel folder gave no answer in {_STORE_SECONDS} s"
        raise BlitError(Code.DEVICE_UNAVAILABLE, detail) from None
    if not any(it.state is DeviceState.READY for it, _ in await devices.list_devices(runtime)):
        raise BlitError(Code.DEVICE_UNAVAILABLE, "no device's worker answers")
    # A balancer that passed over a full service would keep its users from deleting anything.
    return Readiness(status="ok", disk_full=disk_full)
