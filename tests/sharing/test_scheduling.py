"""Several tenants on one device. These tests are about order; the benchmark has the times."""

import json
import select
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from blitd.pool.hardware import list_hardware
from tests.support.busy import ENDLESS, device_kept_busy, submit_slow
from tests.support.client import blit, fill, ok, opened, refused, url_of, warp
from tests.support.service import Service, wait_until
from tests.support.streams import sent


def small_blit(api):
    image = api.image_of("r_unorm8", np.uint8([[[0], [254]]]))
    assert api.blitted(image, "r_unorm8", 1, 1).item() == 127


def test_a_long_batch_yields_to_other_tenants(shared):
    flooder, api = shared.tenant(), shared.tenant()
    with device_kept_busy(flooder) as job:
        small_blit(api)
        assert flooder.job(job, wait=0)["state"] == "running"


def test_a_tenants_requests_on_other_memory_go_on_beside_its_job(shared):
    api = shared.tenant()
    image = api.image_of("r_unorm8", np.uint8([[[9]]]))
    with device_kept_busy(api) as job:
        small_blit(api)
        assert opened(api.render(image)).getpixel((0, 0)) == 9
        second = api.submit()
        assert [api.job(it, wait=0)["state"] for it in (job, second)] == ["running", "queued"]
    assert api.job(second)["state"] == "done"


def test_one_huge_command_is_cut_up(shared):
    flooder, api = shared.tenant(), shared.tenant()
    small_blit(api)
    texture = flooder.texture(
        flooder.image("rgba_float16", 64, 64, levels="all"),
        {"filter": "linear", "mip_filter": "linear", "max_anisotropy": 16},
    )
    width, height = (65536, 32000) if api.device()["type"] == "gpu" else (8192, 2048)
    command = warp(texture, "$t", matrix=[[50, 0, 0], [0, 3, 0]])
    job = flooder.submit(
        command, temps={"t": {"format": "r_unorm8", "width": width, "height": height}}
    )
    wait_until(lambda: 0 < flooder.job(job, wait=0)["progress"] < 1)
    small_blit(api)
    assert ok(flooder.post(f"{url_of(job)}/cancel")).json()["state"] == "cancelled"


@pytest.mark.kernels
@pytest.mark.parametrize("extent", [(1 << 26, 1, 1), (9001, 5003, 1), (301, 299, 303)])
@pytest.mark.slow
def test_the_pieces_of_a_command_cover_each_texel_once(api, extent):
    width, height, depth = extent
    shape = {"geometry": "1d_buffer"} if height == 1 else {"height": height, "depth": depth}
    counts, twos = (api.image("r_uint8", width, **shape) for _ in "ab")
    api.run(fill(twos, [2]), fill(counts, [1]), blit(twos, counts, blend="add"))
    assert_array_equal(np.frombuffer(api.read(counts), "u1") == 3, True)


@pytest.mark.slow
def test_the_scheduler_shares_by_time_and_not_by_the_number_of_batches(shared):
    many, one = shared.tenant(), shared.tenant()
    count = ENDLESS if one.device()["type"] == "gpu" else ENDLESS // 8
    jobs = [(api, submit_slow(api, count)) for api in [many] * 4 + [one]]

    def progress():
        shares = [api.job(job, wait=0)["progress"] for api, job in jobs]
        return np.array([sum(shares[:-1]), shares[-1]])

    try:
        start = wait_until(lambda: list(now) if (now := progress())[1] else None)
        gained = wait_until(
            lambda: list(more) if (more := progress() - start)[1] > 50 / count else None
        )
    finally:
        for api, job in jobs:
            ok(api.post(f"{url_of(job)}/cancel"))
    # By batches it would be four to one.
    assert 0.5 < gained[0] / gained[1] < 2


def test_work_for_a_client_that_has_gone_is_dropped(shared):
    api = shared.tenant()
    image, locked = api.image("r_unorm8", 1, 1), api.image("r_unorm8", 1, 1, durability="durable")
    batch = json.dumps({"commands": [fill(image, [1]), fill(locked, [1])]}).encode()
    with device_kept_busy(api, fill(locked, [2])):
        with sent(api, "POST", "/v1/blits", batch):
            wait_until(lambda: api.device()["queued"] == 1)
        wait_until(lambda: api.device()["queued"] == 0)
    assert api.read(image) == b"\0"


@pytest.mark.processes
def test_each_tenant_has_its_own_bounded_queues(tmp_path):
    limits = {"BLITD_MAX_JOBS": 1, "BLITD_MAX_REQUESTS": 2, "BLITD_MAX_OPEN_REQUESTS": 4}
    with Service(tmp_path, **limits) as service, ThreadPoolExecutor(2) as threads:
        api, other = service.tenant(), service.tenant()
        locked = api.image("r_unorm8", 1, 1, durability="durable")
        with device_kept_busy(api, fill(locked, [1])) as job:
            answer = api.try_run(headers={"Prefer": "respond-async"})
            refused(answer, 429, "busy", None, "max_jobs")
            assert answer.headers["retry-after"]
            waiting = [threads.submit(api.run, fill(locked, [2])) for _ in range(2)]
            wait_until(lambda: other.device()["queued"] == 2)
            refused(api.try_run(), 429, "busy", None, "max_requests")
            polls = [sent(api, "GET", f"{url_of(job)}?wait=100") for _ in range(3)]
            [third], _, _ = select.select(polls, [], [], 60)
            assert third.recv(100).split()[1] == b"429"
            refused(api.get("/v1/usage"), 429, "busy", None, "max_open_requests")
            assert other.job(other.submit())["state"] == "done"
            for connection in polls:
                connection.close()
            wait_until(lambda: api.get("/v1/usage").is_success)
        assert [it.result().status_code for it in waiting] == [200, 200]


@pytest.mark.processes
def test_a_batch_that_waits_for_room_lets_small_ones_by(tmp_path):
    with Service(tmp_path, "--device-memory", 2**26) as service:
        flooder, api = service.tenant(), service.tenant()
        small_blit(api)
        first, second = (flooder.image("r_float16", 65536, 300, durability="durable") for _ in "ab")
        slow = [blit(first, flooder.image("r_float16", 1, 300, durability="durable"))] * 5000
        job = flooder.submit(*slow)
        wait_until(lambda: flooder.job(job, wait=0)["state"] == "running")
        waiting = flooder.submit(fill(second, [1]))
        small_blit(api)
        assert flooder.job(waiting, wait=0)["state"] == "queued"


def test_a_time_slice_that_begins_late_still_runs_something(service):
    """A busy host can hold a thread up for longer than a whole time slice."""
    program = """
import itertools, time, sys
from blitd.device.engine import Engine
from blitd.device.selftest import self_test
from blitd.settings import Settings
engine = Engine(int(sys.argv[1]), Settings())
time.perf_counter = itertools.count().__next__
self_test(engine)
"""
    name = service.api.device()["name"]
    index = next(it.index for it in list_hardware() if it.name == name)
    subprocess.run([sys.executable, "-c", program, str(index)], check=True)
