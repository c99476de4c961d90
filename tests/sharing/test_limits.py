"""Past each limit there is a refusal that names it."""

import json
import socket
from contextlib import closing
from http.client import HTTPConnection
from itertools import permutations
from pathlib import Path

import pytest

from tests.support.busy import device_kept_busy
from tests.support.client import blit, fill, ok, refused
from tests.support.service import wait_until
from tests.support.streams import sent
from tests.support.uploads import LARGE, upload_with_a_pause


@pytest.fixture(scope="module")
def strict(services):
    limits = {"REQUEST_SECONDS": 3, "IDLE_SECONDS": 2, "FILE_BYTES": "1MiB", "JSON_DEPTH": 8}
    variables = {f"BLITD_MAX_{name}": value for name, value in limits.items()}
    return services(**variables).api


@pytest.mark.parametrize("depth", [9, 100_000])
def test_json_depth(strict, depth):
    nested = '{"label":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
    refused(strict.post("/v1/samplers", content=nested), 422, "invalid_value", "body", "depth")
    shallow = '{"label":' + "[" * 7 + '"[[[[[[[[["' + "]" * 7 + "}"
    refused(strict.post("/v1/samplers", content=shallow), 422, "invalid_value", "label")


@pytest.mark.parametrize("type", ["application/json", "multipart/form-data; boundary=b"])
def test_a_batch_whose_body_stalls(strict, type):
    connection = HTTPConnection(strict.base_url.host, strict.base_url.port, timeout=60)
    connection.request("POST", "/v1/blits", b"--", {"Content-Type": type, "Content-Length": "9"})
    with closing(connection):
        answer = connection.getresponse()
        assert (answer.status, json.load(answer)["field"]) == (422, "body")


def test_a_stalled_upload_gives_up_its_place(strict):
    buffer = strict.buffer_of(b"\1" * LARGE)
    used = strict.device()["memory_used"]
    answer = upload_with_a_pause(
        strict, buffer, lambda: wait_until(lambda: strict.device()["memory_used"] == used)
    )
    refused(answer, 422, "invalid_value", "body", "max_idle_seconds")
    assert strict.read(buffer, size=1) == b"\1"


def test_a_declared_length_is_refused_before_the_body(strict):
    for path, length in [("/v1/images/import", 2**20 + 1), ("/v1/samplers", 2**24 + 1)]:
        with sent(strict, "POST", path, length=length) as connection:
            assert connection.recv(100).split()[1] == b"413"


def test_a_large_body_is_refused_as_a_small_one_is(api):
    commands = [fill("$t", [0])] * 1000 + [fill("$t", [0], colour=1)]
    assert refused(api.try_run(*commands), 422, "invalid_value", "colour")["command"] == 1000


def test_work_per_command_and_launches_per_batch(frugal):
    api = frugal.api
    sampler = {"filter": "linear", "mip_filter": "linear", "max_anisotropy": 16}
    volume = api.texture(api.image("r_unorm8", 2, 2, depth=2), sampler)
    temps = {"t": {"format": "r_unorm8", "width": 65536, "height": 16385}}
    warp = {"op": "warp", "texture": volume, "dst": {"image": "$t"}, "matrix": [[1, 0, 0]] * 3}
    answer = api.try_run(fill("$t", [0]), warp, temps=temps)
    assert refused(answer, 413, "too_large", None, "max_command_work")["command"] == 1
    temps["u"] = temps["t"] | {"width": 65000, "height": 16000}
    # This filter takes a pass for each axis, and so two launches for each band.
    answer = api.try_run(*[blit("$t", "$u", filter="max")] * 1000, temps=temps)
    refused(answer, 413, "too_large", None, "max_launches")


def test_a_request_that_meets_its_deadline_has_changed_nothing(strict):
    image = strict.image("r_unorm8", 1, 1, durability="scratch")
    locked = strict.image("r_unorm8", 1, 1)
    with device_kept_busy(strict, fill(locked, [2])) as job:
        answer = strict.try_run(fill(image, [1]), fill(locked, [1]))
        refused(answer, 503, "deadline_exceeded", None, "max_request_seconds")
        assert strict.job(job, wait=100)["state"] == "running"
    assert strict.read(image) == b"\0"


def test_a_client_that_stops_reading_loses_its_snapshot(strict):
    size = 64 << 20
    buffer = strict.create("buffers", size=size, durability="scratch")["id"]
    used = strict.device()["memory_used"]
    with sent(strict, "GET", strict.data_url(buffer)) as connection:
        assert connection.recv(100).split()[1] == b"200"
        wait_until(lambda: strict.device()["memory_used"] == used)
        assert len(connection.makefile("rb").read()) < size


def test_a_gibibyte_passes_through_an_api_process_that_stays_small(restartable):
    def peak():
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) << 10

    api, [process] = restartable.api, restartable.running("blitd_api.api_process")
    # This makes the kernel forget the peak that earlier tests caused.
    Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    before = peak()
    buffer = api.create("buffers", size=2**30, durability="scratch")["id"]
    ok(api.put(api.data_url(buffer), content=(b"\1" * 2**20 for _ in range(1024))))
    with api.stream("GET", api.data_url(buffer)) as answer:
        assert sum(chunk.count(1) for chunk in answer.iter_raw()) == 2**30
    assert peak() - before < 64 << 20


def test_a_head_that_is_too_long_or_never_ends(strict):
    address = strict.base_url.host, strict.base_url.port
    for padding, answer in [(70_000, b"HTTP/1.1 400"), (10, b"")]:
        with socket.create_connection(address, timeout=60) as connection:
            connection.sendall(b"GET /healthz HTTP/1.1\r\nX: " + b"x" * padding)
            assert connection.recv(12) == answer


def test_a_batchs_programs_are_counted_before_any_is_built(frugal):
    temps = {name: {"format": "rgba_unorm8", "width": 512, "height": 512} for name in "ab"}
    blits = [blit("$a", "$b", swizzle="".join(it), scale=2) for it in permutations("rgba")]
    refused(frugal.api.try_run(*blits, temps=temps), 413, "too_large", None, 24, "max_programs")
