"""What the requests of one API process share. None of it is state that matters."""

from blitd.files.budget import ByteBudget
from blitd.files.decoders import Decoders
from blitd.pool.local_client import LocalTransport
from blitd.pool.transport import Transport
from blitd.settings import Settings
from blitd.store.database import Database
from blitd.store.devices import DeviceTable


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.database)
        self.devices = DeviceTable(self.database)
        self.transport: Transport = LocalTransport(settings.max_sessions)
        self.decoders = Decoders(settings)
        self.encoding = ByteBudget(settings.max_decoded_bytes)
