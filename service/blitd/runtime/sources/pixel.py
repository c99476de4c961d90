"""One texel of a source."""

import numpy as np

from blitd.model.errors import BlitError
from blitd.model.images.geometry import resolve_box
from blitd.model.sources.source import Source
from blitd.model.textures.surface_requests import PixelQuery
from blitd.plan.sources.described import stand_in
from blitd.plan.sources.parts import Part, Rect
from blitd.runtime.call import Call
from blitd.runtime.sources.texels import SourceTexels


async def read_source_pixel(call: Call, id: str, query: PixelQuery) -> list[float]:
    """A file's components are plain numbers, so this needs no device."""
    source = await call.get(id, Source)
    level = stand_in(source.shape).texels(query.level)
    try:
        (x, y, layer), _ = resolve_box(query.at, (1, 1, 1), level.extent)
    except BlitError as error:
        error.field = "at"
        raise
    texels = await SourceTexels.open(call, source)
    texel = await texels.read(Part(query.level, (layer,), Rect(x, y, 1, 1)))
    return list(np.frombuffer(texel.tobytes(), level.format.type.dtype).tolist())
