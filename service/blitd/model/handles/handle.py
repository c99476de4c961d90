"""Handles, and the allocations that they keep alive."""

import re
import secrets
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from blitd.model.batches.records import Job, Receipt
from blitd.model.choices import Durability
from blitd.model.devices import Device
from blitd.model.errors import BlitError, Code
from blitd.model.handles.loss import Rewritten, is_intact
from blitd.model.images.image import Buffer, Image
from blitd.model.images.regions import Region
from blitd.model.sources.source import Source
from blitd.model.textures.descriptors import Sampler, Surface, Texture, TextureRef
from blitd.model.video.frames import SharedSurface

Descriptor = (
    Buffer
    | Image
    | Source
    | Sampler
    | Texture
    | TextureRef
    | Surface
    | SharedSurface
    | Job
    | Receipt
)

_ID = re.compile(r"([a-z]{3})_[0-9a-f]{32}")


class Kind(StrEnum):
    """A kind of handle; its value is the prefix of its ids."""

    BUFFER = "buf"
    IMAGE = "img"
    SOURCE = "src"
    SAMPLER = "smp"
    TEXTURE = "tex"
    TEXTURE_REF = "ref"
    SURFACE = "srf"
    SHARED_SURFACE = "shr"
    JOB = "job"
    RECEIPT = "key"
    """Never shown to clients."""

    @staticmethod
    def of(descriptor: type) -> "Kind":
        return next(kind for kind, described in DESCRIPTORS.items() if described is descriptor)

    @property
    def noun(self) -> str:
        return self.name.lower().replace("_", " ")


DESCRIPTORS: dict[Kind, type[Descriptor]] = {
    Kind.BUFFER: Buffer,
    Kind.IMAGE: Image,
    Kind.SOURCE: Source,
    Kind.SAMPLER: Sampler,
    Kind.TEXTURE: Texture,
    Kind.TEXTURE_REF: TextureRef,
    Kind.SURFACE: Surface,
    Kind.SHARED_SURFACE: SharedSurface,
    Kind.JOB: Job,
    Kind.RECEIPT: Receipt,
}
_BY_PREFIX = {kind.value: kind for kind in Kind}


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(16)}"


def new_memory_id() -> str:
    return new_id("mem")


def kind_of(id: str) -> Kind | None:
    """The kind that a well-formed id belongs to."""
    match = _ID.fullmatch(id)
    return _BY_PREFIX.get(match[1]) if match else None


def not_found(id: str, field: str | None = None) -> BlitError:
    return BlitError(Code.HANDLE_NOT_FOUND, f"there is no handle {id!r:.80}", field)


def wrong_kind(name: str, actual: Kind, wanted: Kind) -> str:
    return f"{name} is the wrong kind of handle: {actual.noun}, not {wanted.noun}"


@dataclass(frozen=True)
class Allocation:
    id: str
    size: int
    durability: Durability
    device: Device
    version: int
    rewritten: Rewritten = None
    pinned: bool = False


@dataclass(frozen=True)
class Handle:
    id: str
    tenant: str
    descriptor: Descriptor
    label: str | None
    created_at: int
    """Microseconds since 1970, as is `expires_at`."""
    expires_at: int | None
    allocation: Allocation | None = None
    """Filled in when the handle is read from the table."""
    parent: str | None = None
    """The handle that this one is deleted with."""

    @property
    def kind(self) -> Kind:
        return Kind(self.id[:3])

    @cached_property
    def wholes(self) -> list[Region]:
        """The buffer, or each level of the image, that the handle stands for."""
        match self.descriptor:
            case Buffer(memory, size):
                return [Region(memory, 0, size)]
            case SharedSurface(frame=frame, planes=planes):
                return [frame, *(plane.in_image.flattened() for plane in planes)]
            case (
                (Image() as image)
                | Texture(image)
                | Surface(image)
                | TextureRef(binding=Texture(image))
            ):
                return [
                    image.texels(level).region.flattened() for level in range(len(image.levels))
                ]
        return []

    @property
    def is_lost(self) -> bool:
        rewritten = self.allocation.rewritten if self.allocation else None
        wholes = self.wholes
        if isinstance(self.descriptor, SharedSurface):
            # An acquire rewrites the planes, and a segment outlives the worker.
            wholes = [] if self.descriptor.shared_memory else wholes[:1]
        return not all(is_intact(whole, rewritten, [whole]) for whole in wholes)
