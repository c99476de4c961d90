"""Batches that are answered before they run."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from tests.support.busy import ENDLESS, device_kept_busy, submit_slow
from tests.support.client import (
    AS_JOB,
    Client,
    as_file,
    blit,
    copy,
    fill,
    ok,
    opened,
    refused,
    side,
    url_of,
)
from tests.support.service import Service, wait_until


def test_a_job_answers_what_the_batch_would_have(api):
    image = api.image("r_uint8", 2)
    answer = ok(api.try_run(fill(image, [7]), headers={"Prefer": "wait=5, Respond-Async"}), 202)
    id = answer.json()["id"]
    assert (answer.headers["location"], answer.json()["state"]) == (f"/v1/jobs/{id}", "queued")
    job = api.job(id)
    assert (job["state"], job["progress"], job["error"]) == ("done", 1, None)
    assert api.get(f"{url_of(id)}/result").json() == {"commands": 1, "device_ms": job["device_ms"]}
    assert api.read(image) == b"\7\7"
    ok(api.patch(url_of(id), json={"label": "test"}))
    assert [it["id"] for it in api.get("/v1/jobs?label=test").json()["items"]] == [id]


def test_a_result_is_kept_until_its_job_is_deleted(api, rng):
    photo, before = rng.integers(0, 256, (4, 5, 3), np.uint8), api.get("/v1/usage").json()["bytes"]
    job = api.submit(
        blit("$in", "$in", flip="y"),
        files={"in": as_file(photo)},
        result={"image": "$in", "as": "png"},
    )
    for _ in "ab":
        assert opened(api.get(f"{url_of(job)}/result?wait=120")).tobytes() == photo[::-1].tobytes()
    assert api.get("/v1/usage").json()["bytes"] == before + photo.size
    ok(api.delete(url_of(job)), 204)
    refused(api.get(url_of(job)), 404, "handle_not_found")
    assert api.get("/v1/usage").json()["bytes"] == before


def test_a_bad_batch_is_refused_and_makes_no_job(api):
    before = api.get("/v1/usage").json()
    refused(api.try_run(fill("$none", [0]), headers=AS_JOB), 422, "invalid_value")
    # The temp fits, but not together with a copy of it as the result.
    depth = api.device()["memory_total"] // 2**24
    huge = {"t": {"format": "r_uint8", "width": 4096, "height": 4096, "depth": depth}}
    refused(api.try_run(temps=huge, result={"image": "$t"}, headers=AS_JOB), 507, "out_of_memory")
    assert api.get("/v1/usage").json() == before


def test_jobs_on_one_image_run_in_order_and_can_be_cancelled_in_line(api):
    image = api.image("r_uint8", 4, durability="durable")
    with device_kept_busy(api, fill(image, [99])):
        first = api.submit(fill(side(image, extent=[1]), [1]))
        doomed = api.submit(fill(image, [50]))
        rest = [
            api.submit(copy(side(image, origin=[x], extent=[1]), side(image, origin=[x + 1])))
            for x in range(3)
        ]
        assert api.job(first, wait=0.05)["state"] == "queued"
        refused(api.get(f"{url_of(first)}/result"), 409, "not_done", None, "queued")
        ok(api.delete(url_of(doomed)), 204)
        assert api.job(doomed, wait=0)["state"] == "cancelled"
    assert list(api.read(image)) == [1, 1, 1, 1]
    assert {api.job(job)["state"] for job in rest} == {"done"}
    refused(api.get(f"{url_of(doomed)}/result"), 409, "not_done", None, "cancelled")


def test_a_running_job_shows_progress_and_leaves_no_trace_when_cancelled(api):
    image = api.image("r_uint8", 1, durability="durable")
    api.write(image, b"\1")
    with device_kept_busy(api, fill(image, [2])) as job:
        seen = api.job(job, wait=0)
        assert (seen["state"], seen["progress"] < 1) == ("running", True)
        wait_until(lambda: api.job(job, wait=0)["progress"] > seen["progress"])
    assert api.job(job, wait=0)["state"] == "cancelled"
    assert (api.read(image), api.info(image)["version"]) == (b"\1", 1)


def test_progress_counts_work_and_not_launches(api):
    """Most of a texture's mip levels are tiny, and would otherwise count as much as the first."""
    image = api.image("r_uint8", 1, durability="durable")
    with device_kept_busy(api, *[fill(image, [2])] * 2000) as job:
        assert 0 < wait_until(lambda: (it := api.job(job, wait=0)["progress"]) > 1e-4 and it) < 0.1


def test_a_job_that_has_begun_on_scratch_memory_finishes(api):
    image = api.image("r_uint8", 1)
    job = submit_slow(api, 5, fill(image, [1]), then=[fill(image, [2])])
    wait_until(lambda: api.job(job, wait=0)["state"] != "queued")
    ok(api.post(f"{url_of(job)}/cancel"))
    assert (api.job(job)["state"], api.read(image)) == ("done", b"\2")


def test_a_job_that_is_deleted_with_its_group_stops(api):
    image = api.image("r_uint8", 1, durability="durable")
    job = submit_slow(api, ENDLESS, fill(image, [2]))
    ok(api.patch(url_of(job), json={"label": "doomed"}))
    ok(api.delete("/v1/handles?label=doomed"))
    assert api.read(image) == b"\0"


def test_jobs_end_truly_whatever_dies(restartable):
    api = restartable.api
    image, scratch = api.image("r_uint8", 1), api.image("r_uint8", 1, durability="scratch")
    done = api.submit(fill(image, [1]), fill(scratch, [1]), result={"image": image})
    api.job(done)
    wait_until(lambda: api.device()["memory_used"] == 3)
    with device_kept_busy(api, fill(image, [2])) as running:
        queued = api.submit(fill(image, [3]))
        refused(api.try_run(headers=AS_JOB), 429, "busy", None, "max_jobs")
        restartable.signal_worker()
    for job in (running, queued):
        assert (api.job(job)["state"], api.job(job)["error"]["code"]) == (
            "failed",
            "device_unavailable",
        )
    assert api.get(f"{url_of(done)}/result").content == api.read(image) == b"\1"

    lost = api.submit(copy(scratch, image))
    assert api.job(lost)["error"]["status"] == 410
    refused(api.get(f"{url_of(lost)}/result"), 410, "content_lost")

    survivor = submit_slow(api, 5, then=[fill(image, [4])])
    [front] = restartable.running("blitd_api.api_process")
    front.kill()
    assert Client(restartable.url).job(survivor)["state"] == "done"

    drained = submit_slow(Client(restartable.url), 5, then=[fill(image, [5])])
    restartable.stop()
    api = restartable.start().api
    assert (api.job(drained)["state"], api.read(image)) == ("done", b"\5")


def test_a_job_cancelled_in_line_touches_no_scratch_memory_and_frees_its_place(restartable):
    saved, lost = (restartable.api.image("r_uint8", 1, durability="scratch") for _ in "ab")
    restartable.api.write(saved, b"s")
    restartable.stop()
    restartable.start().api.write(lost, b"l")
    restartable.signal_worker()
    for end in (restartable.stop, restartable.kill):
        api = restartable.api
        with device_kept_busy(api):
            for image in (saved, lost):
                job = wait_until(partial(accepted_job, api, fill(image, [1])))
                assert ok(api.post(f"{url_of(job)}/cancel")).json()["state"] == "cancelled"
        end()
        assert restartable.start().api.read(saved) == b"s"
        refused(restartable.api.get(restartable.api.data_url(lost)), 410, "content_lost")


def accepted_job(api, command):
    return api.try_run(command, headers=AS_JOB).json().get("id")


@pytest.mark.processes
def test_a_stop_waits_only_so_long(tmp_path):
    variables = {"BLITD_DRAIN_SECONDS": 1, "BLITD_KEEP_SECONDS": 3600}
    with Service(tmp_path, **variables) as service, ThreadPoolExecutor(2) as threads:
        api = service.api
        scratch, image = api.buffer_of(b"kept", durability="scratch"), api.image("r_uint8", 1)
        job = submit_slow(api, ENDLESS, fill(image, [1]))
        wait_until(lambda: api.job(job, wait=0)["progress"] > 0)
        assert api.job(job, wait=0)["expires_at"] is None
        polling, used = threads.submit(api.job, job, wait=3600), api.device()["memory_used"]
        writing = threads.submit(api.put, api.data_url(image), content=b"w")
        wait_until(lambda: api.device()["memory_used"] > used)
        service.stop()
        assert polling.result()["state"] == "running"
        refused(writing.result(), 503, "device_unavailable")

        api = service.start().api
        assert (api.job(job)["state"], api.read(scratch), api.read(image)) == (
            "failed",
            b"kept",
            b"\0",
        )
        assert api.job(job)["expires_at"] is not None
