"""Tiles, one by one and put together."""

import numpy as np

from tests.support.client import opened, url_of


def get_tile(api, id, zoom, x, y, extension="png", headers=None, **options):
    url = f"{url_of(id)}/tiles/{zoom}/{x}/{y}.{extension}"
    return api.get(url, params=options, headers=headers)


def rgba(response):
    return np.asarray(opened(response).convert("RGBA"), int)


def mosaic(api, id, zoom, width, height, size=256, **look):
    """All the tiles of a zoom that has this size, with their padding."""
    columns, rows = (range(-(-side // size)) for side in (width, height))
    return np.vstack(
        [
            np.hstack([rgba(get_tile(api, id, zoom, x, y, size=size, **look)) for x in columns])
            for y in rows
        ]
    )
