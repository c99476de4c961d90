"""A pytest plugin that chooses which tests a run holds, and their order."""

import os
from collections import defaultdict
from functools import cache
from zlib import crc32

import pytest

from blitd.pool.hardware import choices, list_hardware

KERNEL_TOPICS = {
    "blits",
    "encoders",
    "filters",
    "images",
    "programs",
    "render",
    "textures",
    "video",
}
"""Tests in these folders have the marker `kernels`, so that a new one cannot forget it."""

COSTLY = ("browser", "javascript", "processes", "slow")
REUSED_SERVICES = ("restartable", "small_device", "frugal", "shared")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run a sample of the suite")


def pytest_itemcollected(item):
    if "services" in item.fixturenames:
        item.add_marker("processes")
    if item.path.parent.name in KERNEL_TOPICS and not item.get_closest_marker("processes"):
        item.add_marker("kernels")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    kept = list(filter(applies, items))
    kept = set(sample(kept) if config.getoption("quick") else kept)
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = sorted((item for item in items if item in kept), key=cheapness)


def applies(item):
    if item.get_closest_marker("postgres") and not os.environ.get("BLITD_TEST_POSTGRES"):
        return False
    mark = item.get_closest_marker("only_on")
    return mark is None or mark.args == (device_type(),)


@cache
def device_type():
    """Of the device that the tests' services will choose."""
    groups = choices(list_hardware(), (os.environ.get("BLITD_DEVICE") or "auto").lower())
    return next((it.type for group in groups for it in group), None)


def sample(items):
    """Some cases of every kernel test, and some of every file's other cases: ∛n of n.

    A hash of their names chooses them, so each run has the same.
    """
    groups = defaultdict(list)
    for item in items:
        if item.get_closest_marker("quick"):
            yield item
        elif not any(map(item.get_closest_marker, COSTLY)):
            groups[item.path, item.get_closest_marker("kernels") and item.originalname].append(item)
    for group in groups.values():
        yield from sorted(group, key=lambda it: crc32(it.name.encode()))[
            : round(len(group) ** (1 / 3))
        ]


def cheapness(item):
    """Each process of pytest takes a run of tests, and an idle one steals from another's end.

    So costly tests come first, and those that can share a service lie together.
    """
    reused = [it not in item.fixturenames for it in REUSED_SERVICES]
    is_browser = bool(item.get_closest_marker("browser"))
    is_costly = any(map(item.get_closest_marker, COSTLY))
    return not is_browser, not is_costly, reused
