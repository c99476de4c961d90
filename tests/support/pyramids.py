"""Tiled TIFFs whose levels a test chooses, and the pictures that sources make of them."""

import io

import numpy as np
import tifffile

from tests.support.client import ok, opened, query, url_of
from tests.support.tiles import mosaic


def pyramid(*levels, tile=64, axes=None, **options):
    """With `axes`, such as "ZCYX", it is an OME-TIFF."""
    is_rgb = axes is None and levels[0].ndim == 3
    options |= {"photometric": "rgb" if is_rgb else "minisblack", "tile": tile and (tile, tile)}
    file = io.BytesIO()
    with tifffile.TiffWriter(file, ome=axes is not None) as tiff:
        metadata = axes and {"axes": axes}
        tiff.write(levels[0], subifds=len(levels) - 1 or None, metadata=metadata, **options)
        for level in levels[1:]:
            tiff.write(level, subfiletype=1, metadata=None, **options)
    return file.getvalue()


def source_of(api, store, file, path="image.tif", **fields):
    store.put(path, file)
    return api.create("sources", **store.at(path), **{"label": "test"} | fields)["id"]


def picture(api, id, **options):
    return np.asarray(opened(api.render(id, **options))).astype(int)


def zoom_level(api, id, zoom, width, height, **options):
    """Its tiles put together, as RGBA and without their padding."""
    return mosaic(api, id, zoom, width, height, **options)[:height, :width]


def stats(api, id, **options):
    return ok(api.get(f"{url_of(id)}/stats", params=query(options))).json()
