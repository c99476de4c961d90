"""What reads share, what they hold, and how they notice a change."""

import asyncio

import numpy as np
from numpy.testing import assert_array_equal

from blitd.objects.folder import Folder
from blitd.objects.objects import Objects
from blitd.objects.s3 import Bucket
from tests.support.stores import FolderStore
from tests.support.tiff_files import noise
from tests.tiff_sources.readers import refusal, tiff_of

TILE = (0, 0, 64, 64)


def file_of(array):
    return tiff_of((array, {"tile": (64, 64)}))


def test_neighbours_are_fetched_together_and_once(readers, store, rng, reads):
    array = noise(rng, "u2", 256, 256)
    source = readers.source(store, file_of(array))
    readers.read(source, box=TILE)
    reads.clear()

    async def many():
        return await asyncio.gather(*(readers.reading(source) for _ in range(20)))

    for texels in readers.run(many()) + readers.run(many()):
        assert_array_equal(np.squeeze(texels), array)
    assert [list(map(len, spans)) for spans in reads] == [[array.nbytes * 15 // 16]]


def test_a_burst_of_reads_asks_a_bucket_once_for_changes(readers, bucket_store, monkeypatch):
    source = readers.source(bucket_store, file_of(np.ones((64, 64), "u1")))
    asked, head = [], Objects.head

    async def noting(objects, path):
        asked.append(path)
        return await head(objects, path)

    async def burst():
        await asyncio.sleep(Bucket.recheck_seconds)
        return await asyncio.gather(*(readers.reading(source) for _ in range(20)))

    monkeypatch.setattr(Objects, "head", noting)
    assert np.all(readers.run(burst()))
    assert asked == ["a.tif"]


def test_it_reads_with_no_room_in_its_caches(readers_with, folder_store, rng):
    readers, array = (
        readers_with(tile_cache_bytes=0, header_cache_bytes=0),
        noise(rng, "u2", 99, 99),
    )
    assert_array_equal(readers.read(readers.source(folder_store, file_of(array))), array)
    assert readers.caches.tiles.nbytes == readers.caches.headers.nbytes == 0


def test_a_scan_leaves_another_tenants_tiles(readers_with, folder_store, rng, reads):
    readers, array = readers_with(tile_cache_bytes=200_000), noise(rng, "u2", 1024, 1024)
    folder_store.grant("default", "scanner")
    source = readers.source(folder_store, file_of(array))
    readers.read(source, box=(0, 0, 128, 128))
    assert_array_equal(readers.read(source, tenant="scanner"), array)
    assert 150_000 < readers.caches.tiles.nbytes <= 200_000
    reads.clear()
    assert_array_equal(readers.read(source, box=(0, 0, 128, 128)), array[:128, :128])
    assert reads == []


def test_the_grant_comes_before_the_caches(readers, folder_store):
    source = readers.source(folder_store, file_of(np.ones((64, 64), "u1")))
    readers.read(source)
    folder_store.grant("another")
    with refusal("object_not_found"):
        readers.read(source)


def test_a_stalled_store_holds_up_only_its_own_reads(
    readers_with, service, folder_store, tmp_path, monkeypatch
):
    readers, array = readers_with(max_source_bytes=3 * 4096), np.ones((64, 640), "u1")
    stalled, go, read = [], asyncio.Event(), Objects._read

    async def stalling(objects, path, spans):
        if objects.name == folder_store.name:
            stalled.append(spans)
            await go.wait()
        return await read(objects, path, spans)

    async def check():
        boxes = [(x, 0, 64, 64) for x in range(64, 640, 64)]
        waiting = asyncio.gather(*(readers.reading(slow, box=box) for box in boxes))
        while len(stalled) < 3:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        assert (await asyncio.wait_for(readers.reading(quick, box=TILE), 60)).all()
        assert len(stalled) == 3
        go.set()
        assert np.all(await waiting)

    with FolderStore(service, tmp_path) as other:
        slow, quick = (readers.source(it, file_of(array)) for it in (folder_store, other))
        readers.read(slow, box=TILE)
        monkeypatch.setattr(Objects, "_read", stalling)
        readers.run(check())


def test_a_replaced_file_never_mixes_with_the_old(readers, readers_with, store):
    source = readers.source(store, file_of(np.full((128, 128), 1, "u1")))
    readers.read(source, box=TILE)
    store.put("a.tif", file_of(np.full((128, 128), 2, "u1")))
    for reader, box in ((readers, None), (readers, TILE), (readers_with(), TILE)):
        with refusal("source_changed", "a.tif"):
            reader.read(source, box=box)
    assert (readers.read(readers.source(store)) == 2).all()
    store.delete("a.tif")
    with refusal("object_not_found"):
        readers.read(source)


def test_a_change_is_noticed_though_all_is_cached(readers, store):
    source = readers.source(store, file_of(np.full((64, 64), 1, "u1")))
    readers.read(source)
    store.put("a.tif", file_of(np.full((64, 64), 2, "u1")))
    readers.run(
        asyncio.sleep((Folder if isinstance(store, FolderStore) else Bucket).recheck_seconds)
    )
    with refusal("source_changed"):
        readers.read(source)
