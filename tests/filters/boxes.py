"""Runs a filter from a box of one image to a box of another, and checks what it wrote."""

import os
import random

import numpy as np
from numpy.testing import assert_array_equal

from tests.reference.formats import NAMES
from tests.support.client import side

SAMPLE = int(os.environ.get("BLITD_TEST_SAMPLE", 2))
NODATA = 7
# Filters of the first get the general build, and those of the second a specialised one.
SMALL, LARGE = (1, 13, 21), (1, 150, 1100)
SIZES = {"general": SMALL, "specialised": LARGE}


def drawn(purpose, *always):
    return [*always, *random.Random(purpose).sample(sorted(set(NAMES) - set(always)), SAMPLE)]


def command(op, src, dst, **options):
    return {"op": op, "src": side(src), "dst": side(dst), **options}


def random_texels(rng, format, shape):
    """Floats lie from −1 to 1."""
    if format.number == "float":
        return format.pack(rng.uniform(-1, 1, (*shape, len(format.channels))))
    return format.random(rng, *shape)


def with_holes(rng, format, texels):
    """Makes a few texels and a block missing. Gives which are, and the options that say so."""
    missing = rng.random(texels.shape[:3]) < 3 / np.prod(texels.shape[:3]) ** 0.7
    _, height, width = missing.shape
    missing[:, height // 3 : height // 3 + 40, width // 2 : width // 2 + 40] = True
    codes = format.codes(texels)
    if format.number == "float":
        codes[missing, rng.integers(codes.shape[-1], size=missing.sum())] = np.nan
    else:
        codes[codes == NODATA] += 1
        codes[missing] = NODATA
    texels[...] = format.pack(codes)
    return missing, {} if format.number == "float" else {"nodata": NODATA}


def image_of(api, format, texels, **fields):
    """Any third axis is a volume's depth, unless the fields give layers."""
    depth, height, width, _ = texels.shape
    if format.order.startswith("depth"):
        fields |= {"geometry": "2d_array_depth", "layers": depth}
    elif depth > 1 and "layers" not in fields:
        fields["depth"] = depth
    id = api.image(format.name, width, height, **{"alpha": "data"} | fields)
    api.write(id, texels.tobytes())
    return id


class Boxes:
    """A source that lies `margin` texels into the rows of its image, as its destinations will."""

    def __init__(self, api, format, texels, margin=3, **fields):
        self.api, self.format, self.fields = api, format, fields
        self.shape, self.margin = texels.shape[:3], margin
        self.src = self._box(format, texels, fields)

    def _box(self, format, texels, fields):
        # With a margin of 16, every row is aligned for the widest loads and stores.
        after = 16 + (-texels.shape[2] % 16 if self.margin % 16 == 0 else 0)
        wide = np.pad(texels, [(0, 0), (1, 1), (self.margin, after), (0, 0)], constant_values=0x5A)
        image = image_of(self.api, format, wide, **fields)
        return side(image, origin=[self.margin, 1], extent=texels.shape[2::-1])

    def run(self, op, target=None, meaning=None, **options):
        """The destination's texels, having checked that none around them has changed."""
        shape, target = [*self.shape], target or self.format
        if op == "project":
            del shape["zyx".index(options["axis"])]
            shape = 1, *shape
        before = np.full((*shape, target.size), 0x5A, np.uint8)
        dst = self._box(target, before, self.fields if meaning is None else meaning)
        self.api.run(command(op, self.src, dst, **options))
        after = target.texels(self.api.read(dst["image"]), shape[0], shape[1] + 2, -1).copy()
        box = np.s_[:, 1:-1, self.margin : self.margin + shape[2]]
        written, after[box] = after[box].copy(), 0x5A
        assert_array_equal(after, 0x5A)
        return written


def assert_codes(format, texels, codes):
    marker = np.nan if format.number == "float" else NODATA
    if format.type == "ufloat999e5":
        # Channels that come from different texels now share one exponent.
        codes = format.codes(format.pack(codes))
    assert_array_equal(format.codes(texels), np.where(np.isnan(codes), marker, codes))
