"""All that decides what a render looks like."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Self

from blitd.kernels.render.shade import Tone
from blitd.model.choices import Alpha, Container, Filter, Transfer
from blitd.model.errors import invalid
from blitd.model.images.geometry import Box, resolve_box, triple
from blitd.model.images.image import Image
from blitd.model.render.look import Look
from blitd.model.render.requests import PictureQuery, RenderQuery
from blitd.model.render.tints import Ends
from blitd.plan.blits.blit import default_filter
from blitd.plan.render.bands import Band, Cut
from blitd.plan.render.stack import AutoWindow
from blitd.plan.render.viewport import Size, Viewport, viewport_of

Window = Ends | AutoWindow | None
"""None is from 0 to the format's white."""

_AVERAGES = (Filter.BOX, Filter.TRIANGLE, Filter.CUBIC, Filter.LANCZOS3)
_PLAIN_RENDER, _PICTURE_OPTIONS = RenderQuery(), set(PictureQuery.model_fields)
# More than this is made in so many parts that planning them would hold up other requests.
_FEW_TEXELS = 1 << 28


@dataclass(frozen=True)
class RenderSpec:
    image: Image
    """With the `nodata` and `opaque` that the query gives it."""
    viewport: Viewport
    """Along the image's stack, it counts a band's own layers."""
    query: RenderQuery
    """Its crop and its size are in `viewport`, and its choice of layers is in `bands`."""
    container: Container
    """`npy` is the resized values in place of a picture."""
    bands: tuple[Band, ...]
    windows: tuple[Window, ...]
    """One for each band of a composite, and otherwise one."""
    thickness: int = 1
    """How many planes are projected, from the viewport's on."""
    tone: Tone = Tone.COLOR
    frame: Size | None = None
    """What the picture is padded to, at its right and its bottom."""

    @property
    def layers(self) -> tuple[int, ...]:
        """Those that are read."""
        return tuple(sorted({layer for band in self.bands for layer in band.layers}))

    @property
    def shows_components_apart(self) -> bool:
        """If so, alpha weighs none of them, and each can be missing by itself."""
        return self.image.format.components > 1 and self.bands[0].component is not None

    @property
    def filter(self) -> Filter:
        """`nearest` whenever no two texels are combined."""
        if self.viewport.is_one_to_one:
            return Filter.NEAREST
        return self.query.filter or default_filter(self.image, self.image)

    @property
    def is_long_to_plan(self) -> bool:
        projected = prod(self.viewport.box.extent) if self.query.project else 0
        texels = len(self.bands) * max(projected, prod(self.viewport.size))
        return self.query.is_long_to_plan or texels > _FEW_TEXELS

    @property
    def auto_windows(self) -> tuple[AutoWindow, ...]:
        """Those that are still to be measured, each once."""
        return tuple(dict.fromkeys(it for it in self.windows if isinstance(it, AutoWindow)))

    @property
    def reported_window(self) -> tuple[float, ...]:
        """The ends of all windows in a row, once they have been measured."""
        known = (it for it in self.windows if it and not isinstance(it, AutoWindow))
        return tuple(end for window in known for end in window)

    def with_windows(self, measured: Mapping[AutoWindow, Ends]) -> Self:
        windows = (
            measured.get(it, it) if isinstance(it, AutoWindow) else it for it in self.windows
        )
        return replace(self, windows=tuple(windows))

    def on(self, image: Image, viewport: Viewport) -> Self:
        """The same picture from an image that has only `layers`, and perhaps only a part of them.

        Its automatic windows must have been measured.
        """
        places = {layer: place for place, layer in enumerate(self.layers)}

        def moved(layers: range) -> range:
            first = places[layers[0]]
            step = places[layers[1]] - first if len(layers) > 1 else 1
            return range(first, first + step * len(layers), step)

        image = replace(image, nodata=self.image.nodata, opaque=self.image.opaque)
        bands = tuple(Band(moved(layers), component) for layers, component in self.bands)
        return replace(self, image=image, viewport=viewport, bands=bands)

    def from_mips(self) -> Self | None:
        """Nearly the same picture from a smaller level, should the levels be up to date."""
        query, image = self.query, self.image
        # In mips, a straight alpha weighs each channel, and only whole texels are missing.
        is_weighted = image.mip_alpha is Alpha.STRAIGHT and image.format.has_alpha
        differs = self.shows_components_apart and (is_weighted or image.nodata is not None)
        # The greatest of several averages is not the average of the greatest.
        differs = differs or query.project in ("max", "min")
        if differs or "level" in query.model_fields_set or self.filter not in _AVERAGES:
            return None
        viewport = self.viewport.in_smaller_level(image)
        return viewport and replace(self, viewport=viewport)


def cropped_spec(
    image: Image, query: RenderQuery, container: Container, longest_side: int
) -> RenderSpec:
    """Of the query's own crop and size."""
    box = resolve_box(query.origin, query.extent, image.texels(query.level).extent)
    cut = Cut(image, query, query.level, box)
    plane = {"origin": cut.box.origin, "extent": cut.box.extent, "slice": 0}
    viewport = viewport_of(image, query.model_copy(update=plane), longest_side)
    return _spec(image, query, container, cut, viewport)


def look_spec(
    image: Image,
    look: PictureQuery,
    container: Container,
    choose: Callable[[Size], Viewport],
    *,
    tone: Tone = Tone.COLOR,
    frame: Size | None = None,
) -> RenderSpec:
    """`choose` is told the size of the look's plane, and views it as if it were a 2D image."""
    query = look if isinstance(look, RenderQuery) else _as_render(look)
    cut = _whole_cut(image, query)
    chosen = choose(_size_of(cut))
    origin, extent = list(chosen.box.origin[:2]), list(chosen.box.extent[:2])
    origin.insert(cut.axis, cut.box.origin[cut.axis])
    extent.insert(cut.axis, 1)
    viewport = chosen._replace(box=Box(triple(origin), triple(extent)), axis=cut.axis)
    return _spec(image, query, container, cut, viewport, tone, frame)


def plane_size(image: Image, look: Look) -> Size:
    """Of a picture of the whole image, at its own scale."""
    return _size_of(_whole_cut(image, look))


def band_count(image: Image, look: Look) -> int:
    """How many a composite could choose from, in the look's plane."""
    return _whole_cut(image, look).offered_bands()[0]


def check_fit(image: Image, look: Look, container: Container) -> None:
    """Refuses the options that no picture of the image could have."""
    cut = _whole_cut(image, look)
    bands = cut.bands()
    if container is not Container.NPY:
        _windows(image, look, cut, bands)


def _as_render(look: PictureQuery) -> RenderQuery:
    given = {name: getattr(look, name) for name in look.model_fields_set & _PICTURE_OPTIONS}
    return _PLAIN_RENDER.model_copy(update=given)


def _whole_cut(image: Image, look: Look) -> Cut:
    return Cut(image, look, 0, Box((0, 0, 0), image.extent))


def _size_of(cut: Cut) -> Size:
    across, down = (size for axis, size in enumerate(cut.box.extent) if axis != cut.axis)
    return across, down


def _spec(
    image: Image,
    query: RenderQuery,
    container: Container,
    cut: Cut,
    viewport: Viewport,
    tone: Tone = Tone.COLOR,
    frame: Size | None = None,
) -> RenderSpec:
    gives_values = container is Container.NPY
    bands = cut.bands(apart=gives_values)
    windows = () if gives_values else _windows(image, query, cut, bands)
    image = image.with_nodata(query.nodata)
    if query.opaque is not None:
        image = replace(image, opaque=query.opaque)
    return RenderSpec(image, viewport, query, container, bands, windows, cut.thickness, tone, frame)


def _windows(image: Image, look: Look, cut: Cut, bands: tuple[Band, ...]) -> tuple[Window, ...]:
    given = (look.window[0], look.window[1]) if isinstance(look.window, list) else None
    if look.expression is not None:
        if not given:
            raise invalid("window", "an expression needs a window of two numbers, as in -1,1")
        return (given,)
    if look.band:
        own = (tint.window or given for tint in look.tints)
        return tuple(
            window if isinstance(window, tuple) else cut.auto_window(band)
            for window, band in zip(own, bands, strict=True)
        )
    [band] = bands
    _, bits = image.format.bit_field(band.component or 0)
    is_deep_data = image.transfer is Transfer.DATA and bits > 8
    is_auto = look.window == "auto" if look.window else is_deep_data
    return (cut.auto_window(band) if is_auto else given,)
