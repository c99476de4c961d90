"""Tiles and revisions through the client."""

import httpx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from blitd_client import errors
from tests.support.client import opened


def test_tiles_of_an_image_and_of_its_surface(client, rng):
    pixels = rng.integers(0, 256, (10, 300, 2), "u1")
    image = client.images.upload(pixels)
    for shown in (image, client.surfaces.create(image)):
        tiles = shown.tiles("jpg", size=512)
        assert (tiles["maxzoom"], tiles["width"], tiles["revision"]) == (0, 300, shown.revision)
        assert tiles["tiles"].endswith("/tiles/{z}/{x}/{y}.jpg?size=512")
        assert_array_equal(shown.tile(1, 1, 0, "npy").array()[:10, :44], pixels[:, 256:])
        with pytest.raises(errors.TileNotFound):
            shown.tile(1, 2, 0)


def test_a_links_urls_need_no_client(client):
    image = client.images.upload(np.full((4, 4, 2), 255, "u1"))
    link = image.link(60)
    look = {"band": ["0:400000", "1:000080"], "revision": image.revision}
    described = httpx.get(link.tiles_url("png", **look), trust_env=False).json()
    for template in (link.tile_template("png", **look), described["tiles"]):
        answer = httpx.get(template.format(z=0, x=0, y=0), trust_env=False)
        assert opened(answer).getpixel((0, 0)) == (64, 0, 128, 255)
        assert "immutable" in answer.headers["cache-control"]
