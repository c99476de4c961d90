"""The devices, and how they are doing."""

from asyncio import to_thread
from dataclasses import replace

from blitd.model.handles import Device, DeviceState
from blitd.model.terms import NO_TENANT, WorkerStatus
from blitd.runtime.handles import if_reachable
from blitd.runtime.runtime import Runtime


async def list_devices(runtime: Runtime) -> list[tuple[Device, WorkerStatus]]:
    """Each device with its status. One whose worker does not answer is not ready."""
    return [await _ask(runtime, device) for device in await to_thread(runtime.devices.in_service)]


async def _ask(runtime: Runtime, device: Device) -> tuple[Device, WorkerStatus]:
    async with if_reachable(), runtime.transport.session(device, NO_TENANT) as session:
        return device, await session.status()
    return replace(device, state=DeviceState.RESTARTING), WorkerStatus()
