"""A source, and parts of one, in the form of an image, which is all that planners know."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from blitd.model.images.geometry import Geometry, Triple
from blitd.model.images.image import Image
from blitd.model.images.layout import Level
from blitd.model.images.meaning import Meaning
from blitd.model.render.revision import revision_of
from blitd.model.sources.source import Source, SourceShape
from blitd.plan.images.meaning import with_fitting, with_meaning


@lru_cache(maxsize=256)
def stand_in(shape: SourceShape) -> Image:
    """It has the file's levels, and no memory."""
    extents = ((level.width, level.height, shape.layers) for level in shape.levels)
    return Image(
        "",
        shape.format,
        Geometry.D2_ARRAY if shape.layers > 1 else Geometry.D2,
        _packed(shape.format.element_size, extents),
        shape.transfer,
        shape.alpha,
        nodata=shape.nodata,
        axes=shape.axes,
        opaque=shape.opaque,
    )


def part_of(whole: Image, memory: str, extent: Triple) -> Image:
    """For texels that were read from `whole`, and are staged in `memory` without padding."""
    part = replace(whole, memory=memory, levels=_packed(whole.format.element_size, [extent]))
    return with_fitting(part, whole.nodata, whole.axes, whole.opaque)


def with_source_meaning(source: Source, meaning: Meaning) -> Source:
    image = with_meaning(stand_in(source.shape), meaning)
    shape = replace(source.shape, nodata=image.nodata, axes=image.axes, opaque=image.opaque)
    return replace(source, shape=shape)


@lru_cache(maxsize=256)
def source_revision(source: Source) -> str:
    """A changed file is refused, so the descriptor alone decides the picture."""
    file = source.store, source.path, source.series, source.version
    return revision_of(stand_in(source.shape), repr(file))


def _packed(size: int, extents: Iterable[Triple]) -> tuple[Level, ...]:
    return tuple(Level(0, it, size * it[0], size * it[0] * it[1]) for it in extents)
