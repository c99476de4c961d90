"""Two API servers and two Ray nodes, on PostgreSQL. Each test leaves two nodes in service."""

import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from tests.support.busy import device_kept_busy
from tests.support.client import Client, blit, copy, fill, ok, refused, url_of
from tests.support.cluster import Cluster, ready_devices
from tests.support.crashing import Writer
from tests.support.service import database_of, run, wait_until
from tests.support.source_pair import GREY, SourcePair
from tests.support.stores import FolderStore
from tests.support.streams import listening, sent
from tests.support.uploads import LARGE

SEEDS = itertools.count()


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as cluster:
        cluster.servers = [cluster.add_server(BLITD_LOST_SECONDS=8, BLITD_LOG_REQUESTS=False)]
        refused(cluster.servers[0].api.get("/readyz"), 503, "device_unavailable")
        cluster.add_node()
        cluster.add_node()
        cluster.servers.append(cluster.add_server(BLITD_LOST_SECONDS=8, BLITD_LOG_REQUESTS=False))
        yield cluster


@pytest.fixture
def apis(cluster):
    ready_devices(cluster.servers[1].api, 2)
    return [server.api for server in cluster.servers]


def home_of(api, id):
    return ok(api.get(f"/v1/devices/{api.info(id)['device']}")).json()


@contextmanager
def under_load(cluster):
    """Writers that check every answer against a model. Gives them, and a wait for their work."""
    stop = threading.Event()
    writers = [Writer(server, next(SEEDS)) for server in cluster.servers * 2]

    def await_work():
        goals = [(writer, writer.counts["answered"] + 5) for writer in writers]
        wait_until(
            lambda: (
                all(it.counts["answered"] >= goal for it, goal in goals)
                or any(it.done() for it in working)
            ),
            180,
        )

    with ThreadPoolExecutor(len(writers)) as threads:
        working = [threads.submit(writer.work, stop) for writer in writers]
        try:
            await_work()
            yield writers
            await_work()
        finally:
            stop.set()
    assert all(it.result()["comparisons"] for it in working)


def test_handles_made_through_one_server_work_through_the_other(apis, rng):
    one, other = apis
    data = rng.bytes(3 * LARGE + 1)
    with listening(other) as events:
        buffer = one.buffer_of(data, durability="scratch")
        assert next(events) == ("created", {"id": buffer, "kind": "buffer"})
        assert next(events)[0] == "written"
    assert other.read(buffer) == data
    image = one.image_of("r_unorm8", np.uint8([[[0], [254]]]))
    job = other.submit(result={"image": image})
    assert ok(one.get(f"{url_of(job)}/result?wait=100")).content == b"\0\xfe"
    ok(other.render(image, token=one.link(image)))
    ok(other.patch(url_of(buffer), json={"ttl": 0.01}))
    wait_until(lambda: home_of(one, image)["memory_used"] < LARGE)
    refused(one.get(url_of(buffer)), 404, "handle_not_found")


def test_quotas_and_idempotency_keys_hold_over_both_servers(cluster, apis):
    def race(**request):
        clients = [Client(server.url) for server in cluster.servers * 8]
        with ThreadPoolExecutor(len(clients)) as threads:
            return list(threads.map(lambda it: it.post("/v1/buffers", **request), clients))

    twins = race(json={"size": 1}, headers={"Idempotency-Key": "once"})
    assert len({ok(answer, 201).json()["id"] for answer in twins}) == 1
    quota = apis[0].usage()["bytes"] + 500
    cluster.servers[0].command("tenants", "set", "default", "--quota", quota)
    statuses = sorted(answer.status_code for answer in race(json={"size": 100}))
    cluster.servers[0].command("tenants", "set", "default", "--quota", "none")
    assert statuses == [201] * 5 + [507] * 11


def test_sources_work_through_both_servers_until_their_store_is_removed(cluster, apis, tmp_path):
    with FolderStore(cluster.servers[0], tmp_path) as store:
        pair = SourcePair(apis[0], store, tmp_path / "written")
        for server in cluster.servers:
            pair.check_shown(server.url)
        for device in ready_devices(apis[0], 2):
            for id in pair.tokens:
                target = apis[0].image(apis[0].info(id)["format"], *GREY.shape[::-1], device=device)
                apis[1].run(copy(id, target))
                assert apis[0].read(target) == GREY.tobytes()
                ok(apis[0].delete(url_of(target)))
    for server in cluster.servers:
        pair.check_refused(server.url)


def test_a_blit_spans_nodes(apis):
    one, other = apis
    free = one.image_of("r_unorm8", np.uint8([[[7]]]), durability="scratch")
    first = one.info(free)["device"]
    [second] = ready_devices(one, 2).keys() - {first}
    pinned, target = (one.image("r_unorm8", 2, 1, device=it) for it in (first, second))
    other.run(blit(free, target))
    assert (one.read(target), one.read(free), one.info(free)["device"]) == (b"\7\7", b"\7", second)
    refused(other.try_run(copy(pinned, target)), 422, "device_mismatch")


def test_what_a_client_or_a_server_leaves_behind_is_dropped(cluster, apis):
    api = apis[0]
    image = api.image("r_unorm8", 1, 1, durability="durable")
    with device_kept_busy(api, fill(image, [0])):
        with sent(api, "POST", "/v1/blits", json.dumps({"commands": [fill(image, [1])]}).encode()):
            wait_until(lambda: home_of(api, image)["queued"] == 1)
        wait_until(lambda: home_of(api, image)["queued"] == 0)
    assert api.read(image) == b"\0"

    buffer = api.buffer_of(bytes(LARGE), durability="scratch")
    used = home_of(api, buffer)["memory_used"]
    with sent(apis[1], "PUT", api.data_url(buffer), bytes(LARGE - 1), LARGE):
        wait_until(lambda: home_of(api, buffer)["memory_used"] == used + LARGE)
        [process] = cluster.servers[1].running("blitd_api.api_process")
        process.kill()
    wait_until(lambda: home_of(api, buffer)["memory_used"] == used)


def test_what_ends_a_call_may_arrive_before_it(cluster, apis):
    database = database_of(cluster.servers[0].data_dir)
    command = [sys.executable, "-m", "tests.cluster.overtaking", database]
    printed = subprocess.check_output(command, env=os.environ | cluster.variables, timeout=120)
    assert json.loads(printed.splitlines()[-1]) == {
        "runs": {
            "after its give_up": False,
            "after its close": False,
            "after a late give_up of the call before": True,
        },
        "counts a server that has left": False,
    }


def test_a_worker_that_dies_is_back_on_its_node(cluster, apis):
    with under_load(cluster) as writers:
        device = home_of(apis[0], writers[0].images[0])
        os.kill(device["worker_pid"], signal.SIGKILL)
        wait_until(
            lambda: ready_devices(apis[0], 2)[device["id"]]["worker_pid"] != device["worker_pid"]
        )


def test_a_node_is_killed_under_load(cluster, apis):
    with under_load(cluster) as writers:
        device = home_of(apis[0], writers[0].images[0])
        cluster.node_of(device).kill()
        assert device["id"] not in ready_devices(apis[0], 1)
    cluster.add_node()


def test_a_node_is_paused_and_resumed_under_load(cluster, apis):
    one, other = apis
    with under_load(cluster) as writers:
        device = home_of(one, writers[0].images[0])
        counter = one.image("r_uint32", 1, 1, device=device["id"])
        addition = blit(counter, counter, bias=1)
        one.run(addition)
        node = cluster.node_of(device)
        node.signal(signal.SIGSTOP)
        # This reaches the paused worker's socket, where it still lies when that wakes.
        refused(one.try_run(addition), 503, "device_unavailable")
        assert other.info(counter)["device"] != device["id"]
        other.run(addition)
        node.signal(signal.SIGCONT)
        assert ready_devices(one, 2)[device["id"]]["worker_pid"] != device["worker_pid"]
    assert one.array(counter).item() == 2


def test_a_drained_node_leaves_with_no_loss(cluster, apis):
    api = apis[0]
    device = home_of(api, buffer := api.buffer_of(b"unsaved", durability="scratch"))
    assert cluster.command("drain", device["id"]) == [device["id"]]
    assert (list(ready_devices(api, 1)) != [device["id"]], api.read(buffer)) == (True, b"unsaved")
    cluster.command("drain", "--undo", device["id"])
    assert device["id"] in ready_devices(api, 2)


def test_scratch_outlives_one_servers_stop_and_the_last_ones(cluster, apis):
    first, second = cluster.servers
    device = home_of(first.api, buffer := first.api.buffer_of(b"unsaved", durability="scratch"))
    first.stop()
    assert home_of(second.api, buffer)["worker_pid"] == device["worker_pid"]
    second.stop()
    wait_until(lambda: not any(node.has(device) for node in cluster.nodes))
    ready_devices(first.start().api, 2)
    assert first.api.read(buffer) == b"unsaved"


def test_a_full_disk_refuses_a_drain_and_fails_the_last_servers_stop(cluster):
    """It comes last, when only one server is running."""
    server = cluster.servers[0]
    pixels = server.data_dir / "pixels"
    device = home_of(server.api, buffer := server.api.buffer_of(b"unsaved", durability="scratch"))
    id = (pixels / "id").read_text()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", pixels], check=True)
    try:
        (pixels / "id").write_text(id)
        drain = run("drain", device["id"], **cluster.variables)
        assert (drain.returncode, "stays in service" in drain.stderr) == (1, True)
        assert server.api.read(buffer) == b"unsaved"
        server.process.terminate()
        assert server.process.wait(60) == 1
    finally:
        subprocess.run(["umount", pixels], check=True)
