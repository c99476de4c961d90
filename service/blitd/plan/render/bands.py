"""Which layers and components of an image a look shows."""

from typing import NamedTuple
from urllib.parse import unquote

from blitd.language.formula import bands_named, mistake_at
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.images.geometry import Box, with_axis
from blitd.model.images.image import Image
from blitd.model.render.look import Look
from blitd.plan.render.channels import rgba_components, shown_components
from blitd.plan.render.stack import AutoWindow, Stack

_PICKS_LAYERS = frozenset({"slice", "t", "z", "project"})
_MOST_LABELS_LISTED = 16


class Band(NamedTuple):
    """Values that are projected and resized by themselves."""

    layers: range
    component: int | None
    """Its place in memory, or None for whole texels of several."""


class Cut:
    """A look's way through a box of one level. Its work does not grow with the image's sides."""

    def __init__(self, image: Image, look: Look, level: int, box: Box) -> None:
        look.check_agreement()
        self._image, self._look, self._stack = image, look, (stack := Stack(image, level))
        self.axis = "xyz".index(look.axis)
        start = box.origin[stack.axis]
        self._inside = range(start, start + box.extent[stack.axis])
        self._steps = {name: it for name in "tzc" if (it := getattr(look, name)) is not None}
        for name, step in self._steps.items():
            stack.check_step(name, step)

        self._names_bands = look.band is not None or look.expression is not None
        self._components = rgba_components(image.format)
        self._bands_are_steps = self._names_bands and "c" in stack.axes
        picks_layers = self.axis != stack.axis or not _PICKS_LAYERS.isdisjoint(look.look)
        self._offers_layers = not ("c" in stack.axes or len(self._components) > 1 or picks_layers)
        self._bands_are_layers = self._names_bands and self._offers_layers

        origin = box.origin
        if self.axis != stack.axis:
            self._layers, part = self._chosen_of(self._inside), self._part_of(box.extent[self.axis])
            origin = with_axis(origin, self.axis, origin[self.axis] + part.start)
        elif look.project:
            line = self._chosen_of(self._inside)
            part = self._part_of(len(line))
            self._layers = line[part.start : part.stop]
        else:
            part = self._part_of(len(self._inside))
            self._layers = self._chosen_of(self._inside[part.start : part.stop])
        self.thickness = len(part)
        """How many planes are projected."""
        extent = with_axis(with_axis(box.extent, stack.axis, len(self._layers)), self.axis, 1)
        self.box = Box(with_axis(origin, stack.axis, 0), extent)
        """The first of those planes. Along the stack, it counts a band's own layers."""

    def bands(self, *, apart: bool = False) -> tuple[Band, ...]:
        """With `apart`, each of a texel's components is a band."""
        look, format = self._look, self._image.format
        if self._names_bands:
            bands = [self._band(index) for index in self._indices()]
        elif look.channel is not None or len(self._components) == 1:
            bands = [Band(self._layers, shown_components(format, look.channel)[0])]
        else:
            bands = [
                Band(self._layers, it) for it in (self._components.values() if apart else [None])
            ]
        for band in bands:
            self._check_inside(band.layers)
        return tuple(bands)

    def offered_bands(self) -> tuple[int, str]:
        """How many `band` and `expression` can choose from, and what they are."""
        if "c" in self._stack.axes:
            return self._stack.axes["c"].size, "the bands are the c axis"
        if self._offers_layers:
            return len(self._inside), "the bands are the layers"
        if len(self._components) > 1:
            return len(self._components), f"the bands are the components of {self._image.format}"
        return 1, "the plane that is shown is the only band"

    def auto_window(self, band: Band) -> AutoWindow:
        """It is the same for every crop, slice and tile."""
        if self._bands_are_layers:
            return AutoWindow((0,), (band.layers,))
        first, last = (self._stack.steps_of(band.layers[end]).get("c") for end in (0, -1))
        is_one_step = len(band.layers) == 1 or (self._follows_axes and first == last)
        components = shown_components(self._image.format, band.component)
        return AutoWindow(components, self._stack.layers_with(first if is_one_step else None))

    @property
    def _follows_axes(self) -> bool:
        axes = self._stack.axes
        projects_z = bool(self._look.project) and self.axis == self._stack.axis and "z" in axes
        return bool(self._steps) or self._bands_are_steps or (projects_z and len(axes) > 1)

    def _chosen_of(self, layers: range) -> range:
        """They run along `z` if they are projected or are the picture's rows.

        An axis that the look leaves out stays at the step of the first of `layers`.
        """
        if not self._follows_axes:
            return layers
        stack = self._stack
        chosen = self._steps | ({"c": 0} if self._bands_are_steps else {})
        along = None
        if self._look.project or self.axis != stack.axis:
            candidates = "z" if "z" in stack.axes else stack.axes
            along = next((name for name in candidates if name not in chosen), None)
        return stack.line(stack.steps_of(layers.start) | chosen, along)

    def _part_of(self, length: int) -> range:
        look = self._look
        if not look.project:
            if look.slice >= length:
                detail = f"slice {look.slice} does not exist; the last slice is {length - 1}"
                raise BlitError(Code.OUT_OF_BOUNDS, detail, "slice")
            return range(look.slice, look.slice + 1)
        first, count = look.slices or (0, length)
        if first + count > length:
            detail = (
                f"slices {first} to {first + count - 1} do not all exist; the last is {length - 1}"
            )
            raise BlitError(Code.OUT_OF_BOUNDS, detail, "slices")
        return range(first, first + count)

    def _check_inside(self, layers: range) -> None:
        for layer in layers[0], layers[-1]:
            if layer not in self._inside:
                first, last = self._inside[0], self._inside[-1]
                detail = f"layer {layer} is to be shown, but the box has only {first} to {last}"
                raise BlitError(Code.OUT_OF_BOUNDS, detail, "extent")

    def _band(self, index: int) -> Band:
        layers = self._layers
        if self._bands_are_steps or self._bands_are_layers:
            shift = index * self._stack.strides["c"] if self._bands_are_steps else index
            return Band(range(layers.start + shift, layers.stop + shift, layers.step), 0)
        return Band(layers, list(self._components.values())[index])

    def _indices(self) -> list[int]:
        count, what = self.offered_bands()
        if (text := self._look.expression) is not None:
            named = bands_named(text)
            for index, offset in named.items():
                if index >= count:
                    detail = f"there is no b{index}: {what}, and the last is b{count - 1}"
                    raise mistake_at(text, offset, detail)
            return list(named) or [0]
        names = [tint.band for tint in self._look.tints]
        indices = [self._labelled(it) if isinstance(it, str) else it for it in names]
        if max(indices) >= count:
            detail = f"band {max(indices)} does not exist: {what}, and the last is {count - 1}"
            raise BlitError(Code.OUT_OF_BOUNDS, detail, "band")
        return indices

    def _labelled(self, written: str) -> int:
        labels = tuple(self._components) if len(self._components) > 1 else ()
        if self._bands_are_steps:
            labels = self._stack.axes["c"].labels or ()
        # A label such as 5%AB may have been written as it is.
        for label in unquote(written), written:
            if label in labels:
                return labels.index(label)
        listed = ", ".join(f"{it!r:.40}" for it in labels[:_MOST_LABELS_LISTED])
        more = " and more" * (len(labels) > _MOST_LABELS_LISTED)
        known = f"the labels are {listed}{more}" if labels else "the bands have no labels"
        raise invalid("band", f"no band has the label {unquote(written)!r:.80}; {known}")
