"""The layers at each step of an image's axes."""

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

from blitd.model.errors import BlitError, Code, invalid
from blitd.model.images.geometry import Box, with_axis
from blitd.model.images.image import Image
from blitd.model.images.meaning import Axis
from blitd.model.images.regions import Texels


class AutoWindow(NamedTuple):
    """The 1st and 99th percentile of some components, taken together, in the first level."""

    components: tuple[int, ...]
    layers: tuple[range, ...]


class Stack:
    """The layers of one level, or its depth."""

    def __init__(self, image: Image, level: int) -> None:
        self._image, self._level = image, level
        self.axis = image.geometry.stack_axis
        self.size = image.extent[self.axis]
        # A volume's smaller levels mix its slices.
        is_mixed = image.texels(level).extent[self.axis] != self.size
        axes = () if is_mixed else image.axes
        self.axes: dict[str, Axis] = {axis.name: axis for axis in axes}
        self.strides: dict[str, int] = {
            axis.name: prod(inner.size for inner in axes[at + 1 :]) for at, axis in enumerate(axes)
        }

    def check_step(self, name: str, step: int) -> None:
        if name not in self.axes:
            has_it = any(axis.name == name for axis in self._image.axes)
            whose = f"level {self._level} of the volume" if has_it else "the image"
            raise invalid(name, f"{whose} has no {name} axis")
        if step >= (count := self.axes[name].size):
            detail = f"{name} = {step} does not exist; the last is {count - 1}"
            raise BlitError(Code.OUT_OF_BOUNDS, detail, name)

    def steps_of(self, layer: int) -> dict[str, int]:
        return {name: layer // self.strides[name] % it.size for name, it in self.axes.items()}

    def line(self, steps: Mapping[str, int], along: str | None) -> range:
        """The layers at these steps of the other axes. Without `along` there is one."""
        first = sum(step * self.strides[name] for name, step in steps.items() if name != along)
        stride, count = (self.strides[along], self.axes[along].size) if along else (1, 1)
        return range(first, first + count * stride, stride)

    def layers_with(self, c: int | None) -> tuple[range, ...]:
        """Those at one step of `c`, or all, in as few pieces as strides allow."""
        if c is None:
            return (range(self.size),)
        run = self.strides["c"]
        first, period = c * run, self.axes["c"].size * run
        if run <= self.size // period:
            return tuple(range(at, self.size, period) for at in range(first, first + run))
        return tuple(range(at, at + run) for at in range(first, self.size, period))


def band_texels(image: Image, level: int, box: Box, c: int | None) -> list[Texels]:
    """A box's texels at one step of `c`, or at all."""
    texels = image.texels(level).crop(box)
    if c is None:
        return [texels]
    stack = Stack(image, level)
    stack.check_step("c", c)
    start, count = box.origin[stack.axis], box.extent[stack.axis]
    inside = [_from_origin(it, start, count) for it in stack.layers_with(c)]
    if not any(inside):
        raise invalid("c", f"the box has no layer with c = {c}")
    return [in_layers(texels, stack.axis, it) for it in inside if it]


def in_layers(texels: Texels, stack: int, layers: range) -> Texels:
    stride = texels.strides[stack]
    return texels._replace(
        offset=texels.offset + layers.start * stride,
        extent=with_axis(texels.extent, stack, len(layers)),
        strides=with_axis(texels.strides, stack, stride * layers.step),
    )


def _from_origin(layers: range, start: int, count: int) -> range:
    """Those of `count` layers from `start` on, counted from there."""
    moved = range(layers.start - start, layers.stop - start, layers.step)
    before_start, before_stop = (len(range(moved.start, it, moved.step)) for it in (0, count))
    return moved[before_start:before_stop]
