"""The Python client of blitd, a GPU image runtime behind HTTP."""

from blitd_client import errors, types
from blitd_client._arguments import BatchTexture, Table
from blitd_client._batch import Batch, Input, Temp
from blitd_client._buffers import Buffer
from blitd_client._client import AsyncClient, Client
from blitd_client._events import Event, Events
from blitd_client._handles import Handle
from blitd_client._images import Image
from blitd_client._jobs import Job
from blitd_client._links import Link
from blitd_client._modes import Async, Sync
from blitd_client._regions import Region
from blitd_client._result import Result
from blitd_client._shared_surfaces import SharedSurface
from blitd_client._sources import Source
from blitd_client._stores import Store, StoreEntry
from blitd_client._surfaces import Surface
from blitd_client._textures import Sampler, Texture, TextureRef

__all__ = [
    "Async",
    "AsyncClient",
    "Batch",
    "BatchTexture",
    "Buffer",
    "Client",
    "Event",
    "Events",
    "Handle",
    "Image",
    "Input",
    "Job",
    "Link",
    "Region",
    "Result",
    "Sampler",
    "SharedSurface",
    "Source",
    "Store",
    "StoreEntry",
    "Surface",
    "Sync",
    "Table",
    "Temp",
    "Texture",
    "TextureRef",
    "errors",
    "types",
]
