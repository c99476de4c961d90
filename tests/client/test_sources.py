import asyncio
import io

import httpx
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from blitd_client import AsyncClient, Batch, errors
from tests.support.pyramids import pyramid


@pytest.fixture
def levels(rng):
    return [rng.integers(1, 256, (2, 300 // s, 400 // s), "u1") for s in (1, 2)]


@pytest.fixture
def source(client, folder_store, levels):
    folder_store.put("a.tif", pyramid(*levels, axes="CYX"))
    return client.sources.open(folder_store.name, "a.tif", label="slide")


def test_it_is_a_handle(client, source, folder_store):
    assert (source.store, source.path, source.type) == (folder_store.name, "a.tif", "tiff")
    assert [it["width"] for it in source.pyramid] == [400, 200]
    assert "400×300×2 luminance_unorm8" in repr(source)
    assert client.sources.list(label="slide") == [client.sources.get(source.id)] == [source]
    revision = source.revision
    source.update(nodata=0)
    assert (source.nodata, source.revision == revision) == (0, False)
    with pytest.raises(errors.ObjectNotFound):
        client.sources.open(folder_store.name, "absent.tif")
    folder_store.put("a.tif", b"something else")
    with pytest.raises(errors.SourceChanged):
        source.render()


def test_it_is_looked_at(source, levels):
    assert_array_equal(Image.open(io.BytesIO(source.render(c=1).content)), levels[0][1])
    assert source.tiles()["maxzoom"] == 1
    assert_array_equal(source.tile(0, 0, 0, "npy", c=1).array()[:150, :200, 0], levels[1][1])
    assert source.pixel(7, 9, 1, level=1) == (levels[1][1, 9, 7],)
    measured = source.measure(c=0)
    assert measured == {"channels": source.stats(c=0), "approximate": False}
    assert measured["channels"][0]["mean"] == pytest.approx(levels[0][0].mean())
    linked = httpx.get(source.link(c=1).render_url(), trust_env=False)
    assert_array_equal(Image.open(io.BytesIO(linked.content)), levels[0][1])


def test_commands_read_it(client, source, levels):
    batch = Batch()
    copied, moved = (batch.temp("luminance_unorm8", 40, 30) for _ in "ab")
    batch.copy(source.box((50, 60, 1), (40, 30, 1), level=1), copied)
    texture = batch.texture(source, {"filter": "nearest"}, view={"layer": 1, "layers": 1})
    batch.warp(texture, moved, matrix=[[1, 0, 5], [0, 1, 8], [0, 0, 0]])
    parts = client.run(batch.result(copied, name="copied").result(moved, name="moved")).parts
    assert_array_equal(parts["copied"].array()[..., 0], levels[1][1, 60:90, 50:90])
    assert_array_equal(parts["moved"].array()[..., 0], levels[0][1, 8:38, 5:45])


def test_asynchronously(service, source, levels):
    async def read():
        async with (
            AsyncClient(service.url) as client,
            await client.sources.open(source.store, source.path) as other,
        ):
            return await other.pixel(3, 4)

    assert asyncio.run(read()) == (levels[0][0, 4, 3],)
