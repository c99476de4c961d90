"""Composites through the Python client."""

import io

import httpx
import numpy as np
from numpy.testing import assert_array_equal
from PIL import Image

from blitd_client import Batch


def test_a_composite_in_a_render_a_link_and_a_result(client):
    planes = np.arange(24, dtype="u1").reshape(2, 3, 4, 1)
    axes = [{"name": "c", "size": 2, "labels": ["a:b", "GFP"]}]
    image = client.images.create("r_unorm8", 4, 3, layers=2, axes=axes)
    image.write(planes)
    band = ["@GFP:00ff00:0,255", "@a:b:ff0000:0,255"]
    expected = np.concatenate([*planes, 0 * planes[0]], -1)
    batch = Batch()
    batch.result(image, "png", band=band)
    for content in [
        image.render(band=band).content,
        httpx.get(image.link().render_url(band=band), trust_env=False).content,
        httpx.get(image.link(band=band).render_url(), trust_env=False).content,
        client.run(batch).content,
    ]:
        assert_array_equal(Image.open(io.BytesIO(content)), expected)
    assert image.render(band=["0:ff0000", "1:00ff00:5,6"]).windows == [(0, 11), (5, 6)]
    assert image.render(project="max", slices=(0, 2), window=(0, 9)).windows == []
