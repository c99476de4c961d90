"""Cube maps by Vulkan's rules. A level is an array of colours indexed by layer, y and x."""

import math
from dataclasses import dataclass, field

import numpy as np

from tests.reference.sampling import Unit

# For each face: along its rows, down its columns, and out through its centre.
FRAMES = np.array(
    [
        [[0, 0, -1], [0, -1, 0], [1, 0, 0]],
        [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
    ]
)


def face_of(direction):
    return 5 - np.argmax((FRAMES[:, 2] @ direction)[::-1])


def place_on(face, direction):
    s, t, major = FRAMES[face] @ direction
    return np.array([s, t]) / major / 2 + 0.5


def unit_vectors(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def cube_directions(side):
    """Of the texels' centres, shaped (6, side, side, 3)."""
    centres = (np.arange(side) + 0.5) * 2 / side - 1
    on_face = np.stack([*np.meshgrid(centres, centres), np.ones((side, side))], -1)
    return unit_vectors(np.einsum("yxi,fij->fyxj", on_face, FRAMES))


@dataclass
class CubeUnit(Unit):
    dimensions: int = field(default=2, init=False)

    def located(self, point):
        """The place on a face, the face, and the first layer of its cube."""
        face, last = face_of(point[:3]), len(self.levels[0]) // 6 - 1
        cube = min(max(round(point[3]), 0), last) if len(point) > 3 else 0
        return place_on(face, point[:3]), face, 6 * cube

    def corners(self, level, point):
        """The four texels around a point, in rows, and the weights of the second in x and y."""
        (place, face, first), texels = self.located(point), self.levels[level]
        side = texels.shape[1]
        low = np.floor(place * side - 0.5).astype(int)

        def texel(*index):
            if not any(0 <= it < side for it in index):
                return np.full(texels.shape[-1], np.nan)
            # Just past an edge lies the texel of the next face.
            reach = np.clip((np.array(index) + 0.5) * 2 / side - 1, -1 - 1e-9, 1 + 1e-9)
            direction = [*reach, 1] @ FRAMES[face]
            x, y = (place_on(other := face_of(direction), direction) * side).astype(int)
            return texels[first + other, y, x]

        four = np.array([[texel(low[0] + i, low[1] + j) for i in (0, 1)] for j in (0, 1)])
        return np.where(np.isnan(four), np.nanmean(four, (0, 1)), four), place * side - 0.5 - low

    def at_level(self, level, point):
        seamless = self.sampler.get("seamless", True)
        if seamless and self.sampler.get("filter") == "linear":
            four, (x, y) = self.corners(level, point)
            return np.einsum("j,i,jic->c", [1 - y, y], [1 - x, x], four)
        place, face, first = self.located(point)
        plane = self.levels[level][first + face].swapaxes(0, 1)
        return Unit([plane], 2, {} if seamless else self.sampler).at_level(0, place)

    def with_gradients(self, point, ddx, ddy):
        place, face, _ = self.located(point)

        def texels(step):
            moved = place_on(face, point[:3] + 1e-7 * np.array(step))
            return np.linalg.norm(moved - place) * 1e7 * self.levels[0].shape[1]

        shorter, longer = sorted((ddx, ddy), key=texels)
        ratio = math.ceil(texels(longer) / max(texels(shorter), 1))
        count = min(ratio, self.sampler.get("max_anisotropy", 1))
        step = np.pad(longer, (0, len(point) - 3))
        probes = [point + step * (i / (count + 1) - 0.5) for i in range(1, count + 1)]
        return np.mean([self.sample(it, math.log2(texels(longer) / count)) for it in probes], 0)

    def gather(self, point, component):
        four, _ = self.corners(0, point)
        return four[[1, 1, 0, 0], [0, 1, 1, 0], component]
