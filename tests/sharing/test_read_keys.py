"""A read key may run batches, and changes nothing by them."""

import pytest

from tests.support.client import (
    AS_JOB,
    Client,
    acquired,
    as_file,
    blit,
    copy,
    fill,
    frame,
    from_npy,
    mipmaps,
    ok,
    opened,
    refused,
    warp,
)

TEMPS = {"t": {"format": "rgba_unorm8", "width": 2, "height": 2, "levels": 2}}
SAME = [[1, 0, 0], [0, 1, 0]]


@pytest.fixture
def owner(shared):
    return shared.tenant()


@pytest.fixture
def reader(shared, owner):
    return shared.tenant(owner.usage()["tenant"], "read")


def test_it_reads_handles_and_writes_temps_and_files(owner, reader):
    image = owner.image("rgba_unorm8", 2, 2)
    owner.run(fill(image, [1, 0, 1, 1]))
    file, before = as_file(opened(owner.render(image))), (owner.usage(), owner.info(image))
    commands = fill("$f", [0, 1, 0, 0], channels="g"), blit(image, "$t"), mipmaps("$t")
    commands += (warp({"image": "$f"}, "$t", matrix=SAME, blend="add"),)
    answer = reader.run(
        *commands, temps=TEMPS, files={"f": file}, result={"image": "$t", "as": "npy"}
    )
    assert (from_npy(answer) == 255).all()
    ok(reader.try_run(results={"a": {"image": image, "as": "png", "window": "auto"}}))
    assert (owner.usage(), owner.info(image)) == before


def test_every_way_to_write_a_handle_is_forbidden(owner, reader):
    image, buffer = owner.image("rgba_unorm8", 2, 2, levels=2), owner.buffer_of(bytes(16))
    video = owner.shared_surface("NV12", 2, 2)["id"]
    acquire, release = acquired(video)
    before = [owner.info(it) for it in (image, buffer, video)]
    for command in [
        fill(image, [1, 1, 1]),
        fill(owner.view(image, level=1), [1, 1, 1]),
        fill(owner.surface(image), [1, 1, 1]),
        copy("$t", image),
        copy("$t", {"buffer": buffer}),
        blit("$t", image),
        blit("$t", frame(video)),
        warp({"image": "$t"}, image, matrix=SAME),
        {"op": "compute", "code": "1", "dst": {"image": image}},
        blit("$t", image, rects=[[0, 0, 1, 1]]),
        copy("$t", image) | {"op": "convolve", "sigma": 1},
        copy("$t", image) | {"op": "rank", "mode": "max", "size": 3},
        copy("$t", image) | {"op": "project", "mode": "max"},
        mipmaps(image),
        acquire,
        release,
    ]:
        answer = reader.try_run(fill("$t", [1, 1, 1]), command, blit(image, "$t"), temps=TEMPS)
        assert refused(answer, 403, "forbidden", None, "role write")["command"] == 1
    assert [owner.info(it) for it in (image, buffer, video)] == before
    assert owner.read(image) == owner.read(buffer) == bytes(16)


@pytest.mark.parametrize("header", [AS_JOB, {"Idempotency-Key": "k"}])
def test_it_leaves_no_record(owner, reader, header):
    answer = reader.try_run(fill("$t", [1, 1, 1]), temps=TEMPS, headers=header)
    refused(answer, 403, "forbidden", *header)
    assert owner.usage()["handles"] == 0


def test_a_link_runs_no_batch(shared, owner):
    image = owner.image("r_unorm8", 1, 1)
    link = {"token": owner.link(image)}
    answer = Client(shared.url).post("/v1/blits", params=link, json={"result": {"image": image}})
    refused(answer, 403, "forbidden")
