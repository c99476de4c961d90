"""The cache of tiles and headers, by itself."""

import asyncio

import numpy as np
import pytest

from blitd.model.errors import BlitError, Code
from blitd.runtime.sources.cache import ENTRY_BYTES, FairCache

SIZE = 1000
ENTRY = SIZE + ENTRY_BYTES


def value(key=0):
    return np.full(SIZE, key, np.uint8)


def kept(cache, tenant, keys):
    return [key for key in keys if cache.peek(tenant, key) is not None]


class Maker:
    """It finishes only once it is let."""

    def __init__(self, bad=None):
        self.asked, self.cancelled, self.go, self._bad = [], 0, asyncio.Event(), bad

    async def __call__(self, keys):
        self.asked.append(keys)
        try:
            await self.go.wait()
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        if self._bad in keys:
            raise BlitError(Code.INVALID_FILE, "damaged")
        return list(map(value, keys))


async def waiting(cache, make, *requests):
    tasks = [asyncio.create_task(cache.get_many("a", keys, make)) for keys in requests]
    await settled()
    return tasks


async def settled():
    for _ in range(5):
        await asyncio.sleep(0)


def test_the_least_recently_used_make_room():
    cache = FairCache(3 * ENTRY)
    for key in range(3):
        cache.put("a", key, value())
    cache.peek("a", 0)
    cache.put("a", 3, value())
    cache.put("a", 4, np.zeros(3 * ENTRY, np.uint8))
    assert (kept(cache, "a", range(5)), cache.nbytes) == ([0, 2, 3], 3 * ENTRY)


def test_a_scan_leaves_others_their_share_and_takes_what_they_do_not_use():
    cache = FairCache(12 * ENTRY)
    for tenant, count in (("small", 2), ("large", 10), ("scan", 100)):
        for key in range(count):
            cache.put(tenant, key, value())
    assert [len(kept(cache, it, range(100))) for it in ("small", "large", "scan")] == [2, 5, 5]


def test_a_key_is_made_once_for_all_who_want_it():
    async def check():
        cache, make = FairCache(0), Maker()
        tasks = await waiting(cache, make, [1, 2], [2, 3], [3, 1])
        make.go.set()
        results = await asyncio.gather(*tasks)
        assert [[it[0] for it in result] for result in results] == [[1, 2], [2, 3], [3, 1]]
        assert make.asked == [[1, 2], [3]]

    asyncio.run(check())


def test_making_stops_only_when_no_one_waits():
    async def check():
        cache, make = FairCache(10 * ENTRY), Maker()
        first, second, alone = await waiting(cache, make, [1], [1], [2])
        first.cancel()
        alone.cancel()
        await settled()
        assert make.cancelled == 1
        make.go.set()
        assert (await second)[0][0] == 1
        assert (await cache.get_many("a", [2], make))[0][0] == 2
        assert make.asked == [[1], [2], [2]]

    asyncio.run(check())


def test_a_bad_key_fails_only_those_who_want_it_and_is_not_kept():
    async def check():
        cache, make = FairCache(10 * ENTRY), Maker(bad=2)
        both, good = await waiting(cache, make, [1, 2], [1])
        make.go.set()
        assert (await good)[0][0] == 1
        with pytest.raises(BlitError, match="damaged"):
            await both
        assert kept(cache, "a", [1, 2]) == [1]

    asyncio.run(check())
