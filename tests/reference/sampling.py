"""A texture unit, one point at a time. A level is an array of colours indexed x first."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from tests.reference.filters import KERNELS


@dataclass
class Unit:
    levels: list
    dimensions: int
    sampler: dict = field(default_factory=dict)
    border: tuple = (0, 0, 0, 0)

    def texel(self, level, indices):
        texels, modes = self.levels[level], self.sampler.get("address", "clamp_to_edge")
        inside = []
        for axis, (i, n) in enumerate(zip(indices, texels.shape, strict=False)):
            mode = modes if isinstance(modes, str) else modes[min(axis, len(modes) - 1)]
            if mode == "repeat":
                i %= n
            elif mode == "mirrored_repeat":
                i = i % (2 * n) if i % (2 * n) < n else 2 * n - 1 - i % (2 * n)
            elif mode == "clamp_to_border" and not 0 <= i < n:
                return np.array(self.sampler.get("border_color", self.border), float)
            inside.append(min(max(i, 0), n - 1))
        return texels[tuple(inside)]

    def size(self, level):
        sizes = np.array(self.levels[level].shape[: self.dimensions])
        return sizes if self.sampler.get("normalized", True) else np.ones(self.dimensions)

    def locate(self, level, point):
        """The position in texels, and the layer as a list of one or none."""
        layers = self.levels[0].shape[self.dimensions]
        layer = [min(max(round(it), 0), layers - 1) for it in point[self.dimensions :]]
        return np.array(point[: self.dimensions]) * self.size(level), layer

    def at_level(self, level, point):
        u, layer = self.locate(level, point)
        if self.sampler.get("filter", "nearest") == "nearest":
            return self.texel(level, [*map(math.floor, u), *layer])
        low = np.floor(u - 0.5).astype(int)
        alpha = u - 0.5 - low
        if self.sampler["filter"] == "cubic":
            return sum(
                KERNELS["cubic"](abs(step - alpha)).prod()
                * self.texel(level, [*low + step, *layer])
                for step in itertools.product((-1, 0, 1, 2), repeat=self.dimensions)
            )
        return sum(
            np.where(corner, alpha, 1 - alpha).prod() * self.texel(level, [*low + corner, *layer])
            for corner in itertools.product((0, 1), repeat=self.dimensions)
        )

    def sample(self, point, lod=0):
        lod += self.sampler.get("lod_bias", 0)
        lod = min(max(lod, self.sampler.get("min_lod", 0)), self.sampler.get("max_lod", math.inf))
        d = min(max(lod, 0), len(self.levels) - 1)
        if self.sampler.get("mip_filter", "nearest") == "nearest":
            return self.at_level(math.ceil(d + 0.5) - 1, point)
        finer, coarser = self.at_level(math.floor(d), point), self.at_level(math.ceil(d), point)
        return finer + (coarser - finer) * (d % 1)

    def with_gradients(self, point, ddx, ddy):
        shorter, longer = sorted((ddx, ddy), key=lambda it: np.linalg.norm(it * self.size(0)))
        small, large = (np.linalg.norm(it * self.size(0)) for it in (shorter, longer))
        count = min(math.ceil(large / max(small, 1)), self.sampler.get("max_anisotropy", 1))
        step = np.pad(longer, (0, len(point) - len(longer)))
        probes = [point + step * (i / (count + 1) - 0.5) for i in range(1, count + 1)]
        return np.mean([self.sample(probe, math.log2(large / count)) for probe in probes], axis=0)

    def gather(self, point, component):
        u, layer = self.locate(0, point)
        i, j = np.floor(u - 0.5).astype(int)
        corners = (i, j + 1), (i + 1, j + 1), (i + 1, j), (i, j)
        return [self.texel(0, [*corner, *layer])[component] for corner in corners]
