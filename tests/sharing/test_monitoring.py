"""Metrics, logs and usage."""

import json

import pytest

from tests.support.client import Client, fill, ok, refused, url_of
from tests.support.metrics import metric
from tests.support.service import Service, wait_until


@pytest.mark.processes
def test_metrics_add_up_over_api_processes_and_their_deaths(tmp_path):
    with Service(tmp_path, "--api-processes", 2, "--device-memory", 4096) as service:
        api = service.api
        for frozen in service.running("blitd_api.api_process"):
            frozen.suspend()
            awake = Client(service.url)
            awake.create("buffers", size=3000)
            # A request is counted just after its answer, and so before the next on its connection.
            ok(awake.get("/healthz"))
            frozen.resume()
        frozen.kill()
        api = service.api = Client(service.url)
        wait_until(lambda: metric(Client(service.url), "blitd_api_process_starts_total") == 3)
        route = {"route": "POST /v1/buffers"}
        assert metric(api, "blitd_requests_total", status="201", **route) == 2
        assert metric(api, "blitd_request_seconds_count", **route) == 2
        assert metric(api, "blitd_queue_wait_seconds_count") == 2
        assert metric(api, "blitd_device_seconds_total", tenant="default") > 0
        assert metric(api, "blitd_device_memory_used_bytes", device="dev_0") == 3000
        assert metric(api, "blitd_evictions_total") == 1
        assert metric(api, "blitd_tenant_bytes", tenant="default") == 6000
        service.signal_worker()
        assert metric(api, "blitd_worker_restarts_total") == metric(api, "blitd_device_up") == 1


def test_only_an_admin_sees_other_tenants(shared):
    name = 'o"dd\\ {name}'
    api = shared.tenant(name, quota=99)
    api.buffer_of(b"abc")
    own = {"tenant": name, "bytes": 3, "handles": 1, "quota": 99, "handle_quota": 1_000_000}
    assert api.usage() == own | {"role": "write", "tenants": None}
    assert own in shared.api.usage()["tenants"]
    assert metric(shared.api, "blitd_tenant_quota_bytes", tenant=name) == 99
    refused(api.get("/metrics"), 403, "forbidden")


def test_the_log_has_each_request_and_no_secret(shared):
    api, anyone = shared.tenant("logged"), Client(shared.url)
    image = api.image("r_unorm8", 1, 1)
    token = api.link(image)
    ok(anyone.render(image, token=token))
    ok(anyone.get(f"/iiif/3/{token}/info.json"))
    for path in (f"/{token}", f"/v1/images/{api.key}", f"/iiif/3/{token}/a/b/c/d/e/f/g"):
        assert api.get(path, params={"key": api.key}).is_error
    api.run(fill(image, [1]), headers={"X-Request-Id": 'no " good'})
    answer = api.delete(url_of(image), headers={"X-Request-Id": "mine-1"})
    assert answer.headers["x-request-id"] == "mine-1"

    log = wait_until(lambda: "mine-1" in (text := shared.log_path.read_text()) and text)
    assert not any(secret in log for secret in (token[4:], api.key.split("_")[2], "good"))
    [line] = [json.loads(line) for line in log.splitlines() if "mine-1" in line]
    expected = {"route": "DELETE /v1/images/{id}", "handle": image, "status": 204}
    assert (
        line.items() >= (expected | {"tenant": "logged", "key_id": api.key.split("_")[1]}).items()
    )
