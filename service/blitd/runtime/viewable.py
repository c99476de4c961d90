"""What can be looked at. Renders, tiles, statistics, links and IIIF know no more of it."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from blitd.model.images.image import Image
from blitd.model.render.requests import StatsQuery
from blitd.model.render.revision import revision_of
from blitd.model.sources.estimate import Estimate
from blitd.model.textures.descriptors import Surface
from blitd.plan.render.spec import RenderSpec
from blitd.plan.render.stats import ChannelStats
from blitd.runtime import renders, stats
from blitd.runtime.call import Call
from blitd.runtime.handles import with_current_versions
from blitd.runtime.renders import Rendered


class Shown(NamedTuple):
    rendered: Rendered
    revision: str | None
    """That of the very pixels that were drawn. None if they can change without the revision."""
    estimate: Estimate | None = None
    """What an automatic window rests on, unless that is the whole image."""


class Measured(NamedTuple):
    channels: list[ChannelStats]
    estimate: Estimate | None = None


class Viewable(Protocol):
    """Lasts for the call that found it."""

    @property
    def image(self) -> Image:
        """What specs are made of. It need not have memory."""

    async def revision(self) -> str: ...

    async def show(self, spec: RenderSpec, held: Collection[str]) -> Shown:
        """`held` are the tags of the pictures that the client has already."""

    async def measure(self, query: StatsQuery) -> Measured: ...


class ResidentImage(NamedTuple):
    """An image in a device's memory, or a surface's level of one."""

    call: Call
    id: str
    image: Image

    async def revision(self) -> str:
        [handle] = await with_current_versions(self.call, [self.call.handles[self.id]])
        assert handle.allocation is not None
        return revision_of(self.image, handle.allocation.version)

    async def show(self, spec: RenderSpec, held: Collection[str]) -> Shown:
        rendered = await renders.render(self.call, spec, held)
        return Shown(rendered, revision_of(self.image, rendered.version))

    async def measure(self, query: StatsQuery) -> Measured:
        return Measured(await stats.stats(self.call, self.image, query))


async def resident_image(call: Call, id: str) -> ResidentImage:
    return ResidentImage(call, id, await call.get(id, Image))


async def resident_surface(call: Call, id: str) -> ResidentImage:
    return ResidentImage(call, id, (await call.get(id, Surface)).image)
