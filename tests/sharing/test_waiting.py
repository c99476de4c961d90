"""A request that waits holds nothing that another tenant needs, and counts against its own."""

import json
import select
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

from tests.support.busy import device_kept_busy
from tests.support.client import AS_JOB, as_npy, fill, ok, opened, refused, url_of
from tests.support.service import Service, wait_until
from tests.support.streams import sent

MIB = 1 << 20
ALLOWANCE = 130 * MIB
"""Of data in flight, for a quota of 1 MiB."""

# No job within these limits keeps a GPU busy for long.
beside_a_job = pytest.mark.only_on("cpu")


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    limits = {"BLITD_MAX_DECODED_BYTES": 16 * MIB, "BLITD_MAX_LAUNCHES": 600}
    with Service(tmp_path_factory.mktemp("data"), "--device-memory", 256 * MIB, **limits) as it:
        yield it


def status_on(connection):
    return int(connection.recv(100).split()[1])


def wait_for_queue(api, count):
    wait_until(lambda: api.device()["queued"] == count)


@beside_a_job
def test_renders_behind_a_job_keep_no_room_for_encoding(tight):
    api, other = tight.tenant(), tight.tenant()
    ours = api.image("rgba_unorm8", 8, 8, durability="durable")
    theirs = other.image("rgb_unorm8", 8, 8)
    with ExitStack() as stack:
        with device_kept_busy(api, fill(ours, [1, 1, 1])):
            urls = [f"{url_of(ours)}/render.png?width={width}" for width in (8, 2048)]
            renders = [stack.enter_context(sent(api, "GET", url)) for url in urls]
            wait_for_queue(api, 2)
            for width in (64, 2048):
                assert opened(other.render(theirs, width=width)).size == (width, width)
        assert list(map(status_on, renders)) == [200, 200]


@beside_a_job
def test_downloads_beside_a_job_do_not_keep_the_device(tight):
    api, other = tight.tenant(quota=64 * MIB), tight.tenant()
    padded = api.data_url(api.image("r_unorm8", 1, 2)) + f"?row_pitch={50 * MIB}"
    buffer = other.create("buffers", size=64 * MIB, durability="scratch")["id"]
    with device_kept_busy(api), sent(api, "GET", padded) as first, sent(api, "GET", padded) as last:
        assert [status_on(first), status_on(last)] == [200, 200]
        assert other.read(buffer) == bytes(64 * MIB)


@beside_a_job
def test_an_upload_that_waits_for_its_tenants_job_holds_up_no_other_job(tight):
    api, other = tight.tenant(quota=64 * MIB), tight.tenant()
    pitch = 250 * MIB
    padded = api.data_url(api.image("r_unorm8", 1, 2)) + f"?row_pitch={pitch}"
    image = other.image("r_unorm8", 4096, 4096)
    with device_kept_busy(api), sent(api, "PUT", padded, bytes(5 * MIB), pitch + 1):
        # It has reached the worker once it counts against the allowance there.
        probe = api.data_url(api.image("r_unorm8", 1, 2)) + f"?row_pitch={8 * MIB}"
        wait_until(lambda: api.get(probe).status_code == 429)
        assert other.job(other.submit(fill(image, [1])), wait=30)["state"] == "done"


@beside_a_job
def test_a_cancelled_write_that_never_began_leaves_its_image_on_the_device(tight):
    api = tight.tenant()
    image = api.image_of("r_unorm8", np.ones((1024, 1024, 1), "u1"), durability="durable")
    with device_kept_busy(api):
        used = api.device()["memory_used"]
        job = api.submit(fill(image, [0]))
        assert ok(api.post(f"{url_of(job)}/cancel")).json()["state"] == "cancelled"
        wait_for_queue(api, 0)
        assert api.device()["memory_used"] == used


@beside_a_job
def test_the_plans_of_unfinished_batches_are_bounded(tight):
    api, other = tight.tenant(), tight.tenant()
    long = {"commands": [fill("$t", [1])] * 600, "temps": {"t": {"format": "r_uint8", "width": 1}}}
    with device_kept_busy(api):
        jobs = [api.submit(**long) for _ in range(3)]
        for headers in (AS_JOB, None):
            refused(api.try_run(**long, headers=headers), 429, "busy", None, "max_launches")
        other.run(**long)
    assert [api.job(job)["state"] for job in jobs] == ["done"] * 3
    api.run(**long)


@pytest.mark.parametrize("path", ["/v1/render.png", "/v1/images/import", "/v1/blits"])
def test_bodies_count_as_data_in_flight(tight, path):
    api, file = tight.tenant(quota=MIB), as_npy(np.zeros((512, 512), "u1"))
    type = {"Content-Type": "multipart/form-data; boundary=b"} if "blits" in path else {}
    with sent(api, "POST", path, length=ALLOWANCE + 1, headers=type) as too_large:
        assert status_on(too_large) == 507
    asking = type | {"Expect": "100-continue"}
    with sent(api, "POST", path, length=ALLOWANCE - 1000, headers=asking) as paused:
        assert status_on(paused) == 100
        refused(api.post("/v1/render.png", content=file), 429, "busy", None, "max_temp_bytes")
        api.create("samplers")
        ok(tight.tenant(quota=MIB).post("/v1/render.png", content=file))
        assert select.select([paused], [], [], 0)[0] == []
    wait_until(lambda: api.post("/v1/render.png", content=file).is_success)


def test_a_body_of_undeclared_length_is_counted_as_it_comes(tight):
    reader = tight.tenant(role="read", quota=MIB)
    answer = reader.post("/v1/render.png", content=(bytes(MIB) for _ in range(131)))
    refused(answer, 507, "quota_exceeded", None, ALLOWANCE)


@pytest.mark.parametrize("path", ["/v1/blits", "/v1/images/import"])
def test_a_part_without_a_file_name_is_refused_before_its_bytes(tight, path):
    head = b'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\nxyz'
    type = {"Content-Type": "multipart/form-data; boundary=b"}
    with sent(tight.tenant(), "POST", path, head, 900 * MIB, type) as connection:
        assert status_on(connection) == 422


def test_many_parts_take_one_file_and_arrive_whole(tight, rng):
    api, [process] = tight.tenant(), tight.running("blitd_api.api_process")
    arrays = rng.integers(0, 256, (12, 1700, 1800), np.uint8)
    files = {f"p{index}": as_npy(array) for index, array in enumerate(arrays)}
    for name in ("p0", "p11"):
        assert api.run(files=files, result={"image": f"${name}"}).content == files[name][128:]
    part = b'--b\r\nContent-Disposition: form-data; name="%d"; filename="f"\r\n\r\n%b\r\n'
    body = b"".join(part % (index, bytes(100_000)) for index in range(500))
    type, before = {"Content-Type": "multipart/form-data; boundary=b"}, process.num_fds()
    with sent(api, "POST", "/v1/blits", body, len(body) + 10, type):
        assert process.num_fds() < before + 5


@beside_a_job
def test_a_tenants_large_json_bodies_wait_unread_for_each_other(tight):
    api = tight.tenant()
    image = api.image("r_unorm8", 1, 1, durability="durable")
    body = json.dumps({"commands": [fill(image, [1])]}).encode().ljust(15 * MIB)
    with ExitStack() as stack:
        with device_kept_busy(api, fill(image, [1])):
            first = [stack.enter_context(sent(api, "POST", "/v1/blits", body)) for _ in "12"]
            wait_for_queue(api, 2)
            third = stack.enter_context(sent(api, "POST", "/v1/blits", body[:30_000], len(body)))
            third.settimeout(0.5)
            with pytest.raises(TimeoutError):
                third.sendall(body[30_000:])
            ok(tight.tenant().post("/v1/blits", content=b'{"commands": []}'.ljust(15 * MIB)))
        assert list(map(status_on, first)) == [200, 200]


def test_a_body_of_undeclared_length_keeps_only_the_room_that_it_needs(tight):
    api = tight.tenant()
    image = api.image("r_unorm8", 1, 1, durability="durable")
    body = json.dumps({"commands": [fill(image, [1])]}).encode().ljust(20_000)
    with ThreadPoolExecutor(3) as threads, device_kept_busy(api, fill(image, [1])):
        answers = [threads.submit(api.post, "/v1/blits", content=iter([body])) for _ in "123"]
        wait_for_queue(api, 3)
    assert [it.result().status_code for it in answers] == [200] * 3


def test_a_repeat_counts_its_body_until_it_is_answered(tight):
    api, key = tight.tenant(quota=40 * MIB), {"Idempotency-Key": "k"}
    temps = {"t": {"format": "r_uint8", "width": 8192, "height": 4096}}
    body = json.dumps({"temps": temps, "result": {"image": "$t"}}).encode()
    ok(api.post("/v1/blits", content=body, headers=key))
    with sent(api, "POST", "/v1/blits", body.ljust(15 * MIB), headers=key) as unread:
        assert status_on(unread) == 200
        # The allowance is 208 MiB.
        asking = {"Expect": "100-continue"}
        with sent(api, "POST", "/v1/render.png", length=200 * MIB, headers=asking) as further:
            assert status_on(further) == 429


def test_a_supercompressed_file_counts_as_a_picture_does(tight):
    api, asking = tight.tenant(quota=MIB), {"Expect": "100-continue"}

    def run(height, api=api, **options):
        temps = {"t": {"format": "r_unorm8", "width": 4096, "height": height}}
        return api.try_run(temps=temps, result={"image": "$t", "as": "ktx2", **options})

    with sent(api, "POST", "/v1/render.png", length=ALLOWANCE - MIB // 2, headers=asking) as paused:
        assert status_on(paused) == 100
        refused(run(200, zstd=True), 429, "busy", None, "max_temp_bytes")
        ok(run(200))
    assert len(wait_until(lambda: (it := run(200, zstd=True)).is_success and it.content)) < 1000
    refused(run(4097, tight.tenant(), zstd=True), 413, "too_large", None, "max_decoded_bytes")


def test_values_as_json_count_as_data_in_flight(tight):
    api, asking = tight.tenant(quota=MIB), {"Expect": "100-continue"}
    image = api.image_of("rgba_float32", np.full((1, 1, 4), 0.1, "f4"))
    url, points = f"{url_of(api.surface(image))}/read", {"coords": [[0, 0]] * 70_000}
    with sent(api, "POST", "/v1/render.png", length=ALLOWANCE - MIB, headers=asking) as paused:
        assert status_on(paused) == 100
        refused(api.post(url, json=points), 429, "busy", None, "max_temp_bytes")
    answer = wait_until(lambda: api.post(url, json=points).json().get("values"))
    assert np.array_equal(np.array(answer, "f4"), np.full((70_000, 4), 0.1, "f4"))
