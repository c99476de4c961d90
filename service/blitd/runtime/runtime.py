"""What the requests of one API process share. None of it is state that matters."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from blitd.files.budget import ByteBudget
from blitd.files.decoders import Decoders
from blitd.model.errors import BlitError, Code
from blitd.model.handles import Device
from blitd.pool.local_client import LocalTransport
from blitd.pool.transport import Transport
from blitd.settings import Settings
from blitd.store.database import Database
from blitd.store.devices import DeviceTable


class Runtime:
    def __init__(self, settings: Settings, is_stopping: Callable[[], bool]) -> None:
        self.is_stopping = is_stopping
        self.settings = settings
        self.database = Database(settings.database)
        self.devices = DeviceTable(self.database)
        self.transport: Transport = LocalTransport()
        self.decoders = Decoders(settings)
        self.encoding = ByteBudget(settings.max_decoded_bytes)
        self._under_way: Counter[str] = Counter()

    @contextmanager
    def admit(self, device: Device) -> Iterator[None]:
        """Count a request against its device, or refuse it at once."""
        if self._under_way[device.id] >= (limit := self.settings.max_requests):
            raise BlitError(Code.BUSY, f"{device.id} has {limit} requests under way (max_requests)")
        self._under_way[device.id] += 1
        try:
            yield
        finally:
            self._under_way[device.id] -= 1
