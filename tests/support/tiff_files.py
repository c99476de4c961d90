"""TIFF files that tifffile would not write, and what the tests of TIFF share."""

import io
import struct

import numpy as np
import tifffile


def texels(api, file, **options):
    return api.array(api.imported(file, **options)["id"])


def noise(rng, dtype, *shape):
    if np.dtype(dtype).kind == "f":
        return rng.normal(0, 100, shape).astype(dtype)
    limits = np.iinfo(dtype.replace("8", "4"))
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def retagged(file, **tags):
    """With other values for tags of its first page."""
    changed = io.BytesIO(file)
    with tifffile.TiffFile(changed) as tiff:
        for name, value in tags.items():
            tiff.pages[0].tags[name].overwrite(value)
    return changed.getvalue()


def with_strip(strip, width, height, tags, directory_at=8):
    """A page of bytes, whose strip lies at 512. Each tag has one or two 16-bit values."""
    tags = {256: width, 257: height, 258: 8, 273: 512, 278: height, 279: len(strip)} | tags
    entries = [
        struct.pack("<HHI", code, 3, np.size(value)) + np.uint16(value).tobytes().ljust(4, b"\0")
        for code, value in sorted(tags.items())
    ]
    head = struct.pack("<4sI", b"II*\0", directory_at).ljust(directory_at, b"\0")
    return b"".join([head, struct.pack("<H", len(tags)), *entries]).ljust(512, b"\0") + strip
