"""Walks every route of the OpenAPI document as someone who should get nothing from it."""

import re

import pytest

from tests.support.busy import device_kept_busy
from tests.support.client import (
    Client,
    acquired,
    as_npy,
    blit,
    copy,
    frame,
    mipmaps,
    ok,
    refused,
    url_of,
    warp,
)
from tests.support.victim import Victim

PUBLIC = {"/healthz", "/readyz"}
ONLY_READING = re.compile(r".*/(sample|sample.npy|read|links|layouts|render.\{extension\})")
NOT_FOR_READERS = re.compile("/metrics|/v1/stores.*")
LINKED = re.compile(r"/v1/events|/iiif/.*|/v1/images/.*/(render.*|tiles.*|stats|pixel)")


@pytest.fixture
def victim(shared):
    victim = Victim(shared)
    before = victim.state()
    yield victim
    assert victim.state() == before


def send(api, request, **options):
    with api.stream(**request | options, follow_redirects=True) as answer:
        if "event-stream" not in answer.headers.get("content-type", ""):
            answer.read()
    return answer


@pytest.mark.slow
def test_the_walks_requests_work_for_their_owner(shared):
    """Otherwise their refusals below would prove nothing."""
    walked = list(Victim(shared).requests())
    assert len(walked) > 60
    owner = Victim(shared)
    for index, (path, request) in enumerate(walked):
        answer = send(owner.api, list(owner.requests())[index][1])
        assert answer.is_success or path == "/metrics", (request, answer.text)
        if request["method"] == "DELETE":
            owner = Victim(shared)


def test_without_a_key(shared, victim):
    anyone = Client(shared.url)
    for path, request in victim.requests():
        if path not in PUBLIC:
            refused(send(anyone, request), 401, "unauthenticated")


def test_with_a_read_key(shared, victim):
    reader = shared.tenant(victim.api.usage()["tenant"], "read")
    for path, request in victim.requests():
        answer = send(reader, request)
        only_reads = request["method"] == "GET" or ONLY_READING.fullmatch(path)
        if only_reads and not NOT_FOR_READERS.fullmatch(path):
            assert answer.is_success, request
        else:
            refused(answer, 403, "forbidden")


def test_with_a_link(shared, victim):
    anyone, token = Client(shared.url), victim.api.link(victim.image)
    for path, request in victim.requests(token):
        params = f"{request.get('params') or ''}&token={token}"
        answer = send(anyone, request, params=params)
        if LINKED.fullmatch(path):
            assert answer.is_success, request
        elif path not in PUBLIC:
            assert answer.status_code in (403, 404), request


@pytest.mark.parametrize("role", ["write", "admin"])
def test_with_another_tenants_ids(shared, victim, role):
    stranger = shared.tenant(role=role)
    for path, request in victim.requests():
        if request["method"] == "PUT" and path.endswith("{name}"):
            continue  # Names are per tenant, so this would make the stranger's own.
        answer = send(stranger, request)
        if victim.store.name in str(request):
            refused(answer, 404, "object_not_found")
        elif any(id in str(request) for id in [*victim.ids.values(), "/ref"]):
            refused(answer, 404, "handle_not_found")
        elif path != "/v1/events":
            assert not any(id in answer.text for id in victim.ids.values()), request


def test_every_place_where_a_body_names_a_handle(shared, victim):
    api = shared.tenant()
    own = api.image("r_unorm8", 4, 4)
    own_texture, buffer = api.texture(own), {"buffer": victim.buffer}
    sources = [victim.image, victim.surface, victim.texture, victim.ref["id"]]
    matrix = [[1, 0, 0], [0, 1, 0]]
    commands = [
        *(command(id, own) for command in (copy, blit) for id in sources),
        *(command(own, id) for command in (copy, blit) for id in sources[:2]),
        *(warp(id, own, matrix=matrix) for id in sources[2:]),
        copy(buffer, own),
        copy(own, buffer),
        warp(own_texture, victim.image, matrix=matrix),
        warp(own_texture, own, map=victim.image, matrix=[[1, 0], [1, 0]]),
        mipmaps(victim.image),
        *(command(victim.source, own) for command in (copy, blit)),
        warp({"image": victim.source}, own, matrix=matrix),
        *acquired(victim.frame, blit(frame(victim.frame), own), blit(own, frame(victim.frame))),
    ]
    over = {"id": victim.buffer, "format": "r_unorm8"}
    ok(api.put("/v1/texture-refs/ref", json={}), 201)
    for answer in [
        *map(api.try_run, commands),
        api.try_run(result={"image": victim.image}),
        api.try_run(result={"image": victim.source, "as": "png", "window": "auto"}),
        api.get(f"/iiif/3/{victim.source}/info.json"),
        api.post("/v1/textures", json={"buffer": over}),
        api.post("/v1/textures", json={"image": own, "sampler": victim.sampler}),
        api.post(
            "/v1/surfaces", json={"image": {"format": "r_unorm8", "width": 1, "memory": buffer}}
        ),
        api.put("/v1/texture-refs/ref", json={"sampler": victim.sampler}),
        api.put("/v1/texture-refs/ref/binding", json={"buffer": over}),
        api.put("/v1/texture-refs/ref/binding", json={"image": victim.image}),
    ]:
        refused(answer, 404, "handle_not_found")


def test_idempotency_keys_are_per_tenant(shared):
    request = {"json": {"size": 1}, "headers": {"Idempotency-Key": "same"}}
    first, second = (ok(shared.tenant().post("/v1/buffers", **request)).json() for _ in "ab")
    assert first["id"] != second["id"]


@pytest.mark.parametrize("size", [64, 4096, 1 << 20, 40 << 20])
@pytest.mark.slow
def test_new_memory_temps_and_padding_show_no_old_bytes(shared, size):
    owner, api = shared.tenant(), shared.tenant()

    def leave_traces():
        for buffer in [owner.buffer_of(b"\xff" * size) for _ in range(3)]:
            owner.read(buffer)
            ok(owner.delete(url_of(buffer)))

    shape = {"format": "rgba_uint32", "width": min(size // 32, 4096)}
    shape["height"] = size // 16 // shape["width"]
    image = api.image(**shape)
    for read in (
        lambda: api.read(api.create("buffers", size=size, durability="scratch")["id"]),
        lambda: api.run(temps={"t": shape}, result={"image": "$t"}).content,
        lambda: api.read(image, extent=[1], row_pitch=16 * shape["width"]),
    ):
        leave_traces()
        assert read() == bytes(size)
    ok(api.delete(url_of(image)))


def test_the_zeroing_of_a_refused_batch_s_temps_spares_the_next_file(shared, rng):
    """It waits behind a time slice, while the same memory may be lent again."""
    other, api = shared.tenant(), shared.tenant()
    unacquired = blit(frame(other.shared_surface("NV12", 2, 2)["id"]), "$t")
    temps = {"t": {"format": "r_unorm8", "width": 256, "height": 256}}
    texels = rng.integers(1, 256, (256, 256), "u1")
    with device_kept_busy(other):
        for _ in range(30):
            refused(other.try_run(unacquired, temps=temps), 409, "not_acquired")
            answer = api.run(files={"f": as_npy(texels)}, result={"image": "$f"})
            assert answer.content == texels.tobytes()
