"""Several devices on one machine."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.batches.forms import send_in_steps
from tests.support.client import Client, as_npy, blit, copy, ok, refused, url_of
from tests.support.needs import need
from tests.support.service import Service, run, wait_until

pytestmark = pytest.mark.processes

KIB = 1024


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    """Each device has room for 100 KiB."""
    twice = {"POCL_DEVICES": "pthread pthread"}
    # One PoCL may be listed that cannot build for this CPU, beside another that can.
    cpus = re.findall(r"^(\d+): .*\(cpu.*\n +ok", run("doctor", **twice).stdout, re.MULTILINE)[-2:]
    need(len(cpus) == 2, "PoCL is missing. To get it: sudo apt-get install pocl-opencl-icd")
    flags = "--device", ",".join(cpus), "--device-memory", 100 * KIB
    with Service(tmp_path_factory.mktemp("two"), *flags, **twice) as service:
        yield service


@pytest.fixture
def api(two):
    if two.process.poll() is not None:
        two.start()
    api = two.tenant()
    api.defaults["label"] = "test"
    yield api
    if two.process.poll() is None:
        ok(api.delete("/v1/handles?label=test"))


def where(api, *ids):
    return [api.info(id)["device"] for id in ids]


def apart(api, **fields):
    """Two images that are not pinned, on dev_0 and dev_1. The first is the larger."""
    images = [api.image("r_uint32", 16, height, **fields) for height in (2, 1)]
    for image, device in zip(images, ("dev_0", "dev_1"), strict=True):
        api.run(blit(image, api.image("r_uint32", 1, 1, device=device)))
    assert where(api, *images) == ["dev_0", "dev_1"]
    return images


def test_a_tenants_handles_stay_together_while_they_fit(two, api):
    buffers = [api.create("buffers", size=30 * KIB, label="test")["id"] for _ in range(8)]
    first, *_, second = places = where(api, *buffers)
    assert (places, first != second) == ([first] * 3 + [second] * 5, True)
    newcomer = two.tenant()
    buffer = newcomer.buffer_of(b"x")
    assert where(newcomer, buffer) == [first]
    ok(newcomer.delete(url_of(buffer)))


@pytest.mark.parametrize("durability", ["durable", "scratch"])
@pytest.mark.parametrize("as_job", [False, True])
def test_a_batch_brings_the_smaller_memory_to_the_larger(api, durability, as_job):
    large, small = apart(api, durability=durability)
    api.write(small, data := bytes(range(64)))
    view, version = api.view(small, label="test"), api.info(small)["version"]
    if as_job:
        assert api.job(api.submit(blit(small, large)))["state"] == "done"
    else:
        api.run(blit(small, large))
    assert where(api, large, small, view) == ["dev_0"] * 3
    assert (api.read(large), api.read(view)) == (data * 2, data)
    assert api.info(small)["version"] == version


def test_only_a_first_pinned_handle_draws_the_others(api):
    first, pinned = (api.buffer_of(b"x", device=it) for it in ("dev_1", "dev_0"))
    assert where(api, first, pinned, api.buffer_of(b"x")) == ["dev_1", "dev_0", "dev_1"]


def test_pinned_memory_never_moves(api):
    large, _ = apart(api)
    first, second = (api.image("r_uint32", 1, 1, device=it) for it in ("dev_0", "dev_1"))
    refused(api.try_run(copy(first, second)), 422, "device_mismatch", None, "dev_0 and dev_1")
    api.run(blit(large, second))
    assert where(api, large, first, second) == ["dev_1", "dev_0", "dev_1"]
    refused(
        api.post("/v1/buffers", json={"size": 1, "device": "dev_2"}), 422, "invalid_value", "device"
    )


@pytest.mark.parametrize("durability", ["durable", "scratch"])
def test_memory_that_is_pulled_both_ways_takes_each_write_once(two, api, durability):
    counter = api.image("r_uint32", 1, 1, durability=durability)
    ones = [api.image("r_uint32", 1, 1, device=it) for it in ("dev_0", "dev_1")]
    for one in ones:
        api.write(one, np.uint32(1).tobytes())

    def add(number):
        client, command = Client(two.url, api.key), blit(ones[number % 2], counter, blend="add")
        for _ in range(10):
            if number < 2:
                client.run(command)
            else:
                assert client.job(client.submit(command))["state"] == "done"
            client.read(counter)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(4)))
    assert api.array(counter).item() == 40


def test_the_memory_of_a_device_that_is_gone_goes_to_another(two, api):
    first, second = (
        api.buffer_of(data, device=it) for data, it in [(b"one", "dev_0"), (b"two", "dev_1")]
    )
    two.stop()
    with Service(two.data_dir) as alone:
        api.base_url = alone.url
        api.run(copy({"buffer": second}, {"buffer": first}))
        assert api.read(first) == b"two"
        ok(api.delete("/v1/handles?label=test"))


def test_files_that_came_before_their_batch_follow_it_to_its_device(api):
    def used():
        return sum(it["memory_used"] for it in ok(api.get("/v1/devices")).json()["items"])

    def is_staged():
        return used() >= before + array.nbytes

    array = np.arange(4096, dtype="u4").reshape(64, 64)
    for image in [api.image("r_uint32", 64, 64, device=it) for it in ("dev_0", "dev_1")]:
        api.write(image, bytes(array.nbytes))
        before, batch = used(), {"commands": [copy("$a", image)]}
        ok(
            send_in_steps(
                api, ("a", as_npy(array)), lambda: wait_until(is_staged), ("batch", batch)
            )
        )
        assert api.read(image) == array.tobytes()
