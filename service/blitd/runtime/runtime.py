"""What the requests of one API process share. None of it is state that matters."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from blitd.files.budget import Budget
from blitd.files.decoders import Decoders
from blitd.model.batches.batch import Contents
from blitd.model.errors import BlitError, Code
from blitd.model.sharing.access import Grant
from blitd.model.sharing.meter import Meter
from blitd.objects.open_stores import OpenStores
from blitd.pool.local_client import LocalTransport
from blitd.pool.transport import Transport
from blitd.runtime.event_bus import EventBus
from blitd.runtime.query_cache import QueryCache
from blitd.runtime.recent import Recent
from blitd.runtime.sources.caches import SourceCaches
from blitd.settings import Settings
from blitd.store.access import AccessTable
from blitd.store.database import Database
from blitd.store.devices import DeviceTable
from blitd.store.events import EventTable
from blitd.store.stores import StoreTable

_MOST_SEEN = 16384


class Runtime:
    def __init__(self, settings: Settings, is_stopping: Callable[[], bool]) -> None:
        self.is_stopping = is_stopping
        self.settings = settings
        self.database = Database(settings.database)
        self.devices = DeviceTable(self.database)
        self.transport: Transport = _transport(settings)
        self.decoders = Decoders(settings)
        self.source_caches = SourceCaches(settings)
        self.encoding = Budget.of_bytes(settings.max_decoded_bytes)
        self.encoders = Budget(own=settings.max_decodes)
        # Python runs one thread at a time, so more would only slow the other tenants.
        self.planners = Budget(own=1)
        self.event_writers = Budget(own=1)
        self.whole_bodies = {
            limit: Budget(own=2 * getattr(settings, limit))
            for limit in ("max_json_bytes", "max_array_bytes")
        }
        """For the bodies that are parsed in memory, by the limit on one of them."""
        self.in_flight = Meter()
        self.queries = QueryCache(self.database)
        self.last_seen: Recent[str, Contents] = Recent(_MOST_SEEN)
        """What the workers last said of each allocation. Others may have written it since."""
        self.access = AccessTable(self.database)
        self.link_secret = self.access.link_secret()
        self.events = EventBus(EventTable(self.database))
        self.stores = StoreTable(self.database)
        self.open_stores = OpenStores(settings)
        self._under_way = Meter()

    async def keyless(self) -> Grant | None:
        return await self.queries.grant(self.access.keyless)

    @contextmanager
    def admit(self, tenant: str, place: str, limit: str) -> Iterator[None]:
        """Count a request against the named limit, or refuse it at once."""
        if not self._under_way.take((tenant, place), 1, most := getattr(self.settings, limit)):
            raise BlitError(Code.BUSY, f"{most} requests are under way at {place} ({limit})")
        try:
            yield
        finally:
            self._under_way.give_back((tenant, place), 1)


def _transport(settings: Settings) -> Transport:
    if settings.ray_address is None:
        return LocalTransport()
    from blitd.pool.ray_client import RayTransport

    return RayTransport()
