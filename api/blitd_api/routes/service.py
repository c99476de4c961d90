"""The service itself: its devices, limits and health."""

from asyncio import to_thread
from typing import Literal

from fastapi import APIRouter

from blitd.model.errors import BlitError, Code
from blitd.model.geometry import MAX_SIDE, Geometry, Triple
from blitd.model.handles import DeviceState, not_found
from blitd.model.limits import Limits
from blitd.runtime import devices
from blitd_api.dependencies import TheRuntime, ThisCall
from blitd_api.descriptions.handles import Answer, Listing
from blitd_api.problems import documented

router = APIRouter(tags=["service"])


class DeviceInfo(Answer):
    id: str
    name: str
    type: Literal["gpu", "cpu"]
    node: str
    state: DeviceState
    worker_pid: int
    memory_total: int
    """The bytes that the service may use."""
    memory_used: int
    max_extent: dict[Geometry, Triple]


class LimitsInfo(Limits):
    max_side: int
    """Of an image, in texels or layers."""


class UsageInfo(Answer):
    bytes: int
    handles: int


class Health(Answer):
    status: Literal["ok"]


@router.get("/v1/devices")
async def list_devices(runtime: TheRuntime) -> Listing[DeviceInfo]:
    extents = {geometry: geometry.max_extent for geometry in Geometry}
    return Listing(
        items=[
            DeviceInfo(**vars(device), memory_used=used, max_extent=extents)
            for device, used in await devices.list_devices(runtime)
        ]
    )


@router.get("/v1/devices/{id}", responses=documented(404))
async def get_device(runtime: TheRuntime, id: str) -> DeviceInfo:
    for device in (await list_devices(runtime)).items:
        if device.id == id:
            return device
    raise not_found(id)


@router.get("/v1/limits")
async def get_limits(runtime: TheRuntime) -> LimitsInfo:
    """Every limit in force."""
    in_force = runtime.settings.model_dump(include=set(Limits.model_fields))
    return LimitsInfo(**in_force, max_side=MAX_SIDE)


@router.get("/v1/usage")
async def get_usage(call: ThisCall) -> UsageInfo:
    """The caller's handles, and the memory that they keep alive."""
    size, count = await to_thread(call.table.usage)
    return UsageInfo(bytes=size, handles=count)


@router.get("/healthz")
async def check_health() -> Health:
    """This API process answers."""
    return Health(status="ok")


@router.get("/readyz")
async def check_readiness(runtime: TheRuntime) -> Health:
    """The database and at least one device answer."""
    if not any(it.state is DeviceState.READY for it, _ in await devices.list_devices(runtime)):
        raise BlitError(Code.DEVICE_UNAVAILABLE, "no device's worker answers")
    return Health(status="ok")
