"""The reads of both types of store, against the bytes that were put there."""

import asyncio

import pytest

from blitd.model.errors import BlitError, Code
from blitd.objects.open_stores import OpenStores
from blitd.objects.ranges import READ_BYTES, spans_of
from blitd.settings import Settings
from blitd.store.stores import StoreTable
from tests.support.minio import CREDENTIALS


@pytest.fixture
def objects(service, store, monkeypatch):
    for name, value in CREDENTIALS.items():
        monkeypatch.setenv(name, value)
    with service.database() as database:
        definition = StoreTable(database).find(store.name)
    stores = OpenStores(Settings(data_dir=service.data_dir))
    return stores.objects(definition, "default", is_link=False)


def refusal(read):
    with pytest.raises(BlitError) as caught:
        asyncio.run(read)
    return caught.value.code


def test_ranges_are_the_bytes_that_a_slice_gives(store, objects, rng):
    data = rng.bytes(size := READ_BYTES + 700_000)
    store.put("a/b.bin", data)
    starts = rng.integers(0, size, 30).tolist()
    scattered = [range(start, start + start % 5000) for start in starts]
    odd = [range(0), range(7, 7), range(size - 3, size + 9), range(2**40, 2**40 + 1)]
    for ranges in (scattered + odd, [range(5, size), *scattered], [range(2**64, 2**64 + 9)], []):
        read = asyncio.run(objects.read("a/b.bin", ranges))
        assert read == [data[it.start : it.stop] for it in ranges]
    info = asyncio.run(objects.head("a/b.bin"))
    assert info.size == size
    assert asyncio.run(objects.read_whole("a/b.bin", size)) == (data, info)
    assert refusal(objects.read_whole("a/b.bin", size - 1)) is Code.TOO_LARGE


def test_an_empty_object_is_not_a_missing_one(store, objects):
    store.put("a/empty", b"")
    assert asyncio.run(objects.head("a/empty")).size == 0
    assert asyncio.run(objects.read_whole("a/empty", 10))[0] == b""
    for path in ("a", "a/", "", "a/other", "a/empty/below"):
        assert refusal(objects.head(path)) is Code.OBJECT_NOT_FOUND
        assert refusal(objects.read_whole(path, 10)) is Code.OBJECT_NOT_FOUND


@pytest.mark.parametrize("new", [b"new bytes", b"x"])
def test_a_replaced_object_gives_no_bytes_for_its_old_version(store, objects, new):
    store.put("a", b"old bytes")
    version = asyncio.run(objects.head("a")).version
    assert asyncio.run(objects.read("a", [range(4, 9)], version)) == [b"bytes"]
    store.put("a", new)
    assert refusal(objects.read("a", [range(4, 9)], version)) is Code.SOURCE_CHANGED


def test_joining_tiny_ranges_does_not_read_a_whole_large_object():
    ranges = [range(at, at + 1) for at in range(0, 1 << 30, 1 << 17)]
    assert sum(map(len, spans_of(ranges, gap=1 << 18))) < 2 * READ_BYTES
