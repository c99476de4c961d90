"""A full disk keeps the old contents, lets users delete, and lets the service start."""

import signal
import subprocess
from functools import partial

import pytest

from tests.support.client import copy, ok, refused, url_of
from tests.support.service import Service, blitd, wait_until
from tests.support.small_disk import small_disk

pytestmark = pytest.mark.processes

MIB = 2**20


@pytest.fixture(scope="module")
def disk():
    with small_disk(17) as disk:
        yield disk


@pytest.fixture(scope="module")
def on_the_disk(disk):
    with Service(disk.path, "--device-memory", "40MiB", program=disk.program) as service:
        yield service


@pytest.fixture
def api(disk, on_the_disk):
    disk.remove_filler()
    return on_the_disk.emptied().api


def is_full(api):
    return ok(api.get("/readyz")).json()["disk_full"]


def test_a_full_disk_leaves_the_old_contents(api):
    large, small = api.buffer_of(b"\1" * 8 * MIB), api.buffer_of(b"old")
    scratch = api.buffer_of(b"\3" * 8 * MIB, durability="scratch")
    old = [(api.info(id), api.read(id)) for id in (large, small, scratch)]

    refused(api.put(api.data_url(large), content=bytes(8 * MIB)), 507, "disk_full")
    a, b, c = ({"buffer": id} for id in (large, small, scratch))
    refused(api.try_run(copy(a, b, size=3), copy(b, c), copy(c, a)), 507, "disk_full")
    refused(
        api.post("/v1/buffers", json={"size": 35 * MIB}), 507, "disk_full", None, "memory is full"
    )
    assert [(api.info(id), api.read(id)) for id in (large, small, scratch)] == old

    api.write(large, b"a small write still fits")
    ok(api.delete(url_of(large)))
    api.buffer_of(bytes(8 * MIB))


@pytest.mark.sqlite
def test_a_disk_filled_by_others_still_serves_reads(disk, api):
    durable, scratch = (api.buffer_of(b"old", durability=it) for it in ("durable", "scratch"))
    assert not is_full(api)
    disk.fill()
    assert is_full(api)
    refused(api.put(api.data_url(durable), content=b"new"), 507, "disk_full")
    keyed = api.try_run(
        copy({"buffer": scratch, "offset": 1}, {"buffer": scratch}),
        headers={"Idempotency-Key": "k"},
    )
    refused(keyed, 507, "disk_full")
    assert (api.read(durable), api.read(scratch)) == (b"old", b"old")
    disk.remove_filler()
    api.write(durable, b"new")
    assert not is_full(api)


@pytest.mark.sqlite
def test_handles_cannot_use_up_the_room_for_deleting(disk, api):
    large = api.buffer_of(bytes(8 * MIB))
    ok(api.put("/v1/texture-refs/bound", json={}))
    ok(api.put("/v1/texture-refs/bound/binding", json={"image": api.image("r_uint8", 1)}))
    # A little room is left, so that it is rows that take the last of it.
    (spare := disk.from_outside / "spare").write_bytes(bytes(MIB + MIB // 8))
    disk.fill()
    spare.unlink()
    made, label = [], "x" * 200
    while (
        answer := api.post(
            "/v1/samplers", json={"label": label}, headers={"Idempotency-Key": str(len(made))}
        )
    ).is_success:
        made.append(answer.json()["id"])
    refused(answer, 507, "disk_full")
    assert made
    assert is_full(api)

    for path in (
        url_of(made[0]),
        "/v1/texture-refs/bound/binding",
        "/v1/idempotency-keys",
        f"/v1/handles?label={label}",
        url_of(large),
    ):
        disk.fill()
        ok(api.delete(path))
    assert api.usage()["handles"] == 2
    api.buffer_of(bytes(4 * MIB))


@pytest.mark.sqlite
def test_a_stop_and_a_start_with_no_byte_free(tmp_path):
    with small_disk(24) as disk, (tmp_path / "log").open("w") as log:
        # On a small machine, drivers unpack their programs on the same disk.
        service = Service(disk.path / "data", program=disk.program, log=log, TMPDIR=disk.path)
        with service:
            kept = service.api.buffer_of(b"\1" * 8 * MIB)
            unsaved = service.api.buffer_of(b"unsaved", durability="scratch")
            disk.fill()
            service.process.send_signal(signal.SIGTERM)
            assert service.process.wait(60) == 1
        last_words = (tmp_path / "log").read_text().splitlines()[-1]
        assert "7 bytes of scratch memory could not be saved" in last_words

        disk.fill()
        with service:
            api = service.api
            assert (api.read(kept, size=2), api.info(unsaved)["state"]) == (b"\1\1", "lost")
            ok(api.delete(url_of(kept)))
            wait_until(lambda: not is_full(api))
            api.write(unsaved, b"written")
            service.stop()

        (disk.from_outside / "data/handles.sqlite-reserve").unlink()
        disk.fill()
        command = blitd("serve", "--port", 0, "--data-dir", service.data_dir, program=disk.program)
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stderr.splitlines()[-1]) == (
            1,
            "blitd: the disk that holds the database is full",
        )


@pytest.mark.only_on("cpu")
@pytest.mark.sqlite
def test_a_program_with_no_room_to_be_unpacked_fails_alone(tmp_path):
    with (
        small_disk(16) as disk,
        Service(tmp_path, program=disk.program, POCL_CACHE_DIR=disk.path) as service,
    ):
        api, worker = service.api, service.ready_worker()
        image = api.image("r_uint8", 1, 1, durability="scratch")
        read = partial(api.post, f"{url_of(api.surface(image))}/read", json={"coords": [[0, 0]]})
        api.write(image, b"\7")
        disk.fill()
        refused(read(), 507, "disk_full", None, "programs")
        disk.remove_filler()
        assert (ok(read()).json(), service.ready_worker()) == ({"values": [[7]]}, worker)
