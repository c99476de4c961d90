"""Boxes of sources in batches."""

import numpy as np
import pytest

from tests.support.client import (
    as_npy,
    blit,
    compute,
    copy,
    encode,
    environment,
    fill,
    from_npy,
    mipmaps,
    ok,
    opened,
    refused,
    side,
    url_of,
    warp,
)
from tests.support.pyramids import picture, pyramid, source_of

BOX = {"origin": [50, 30, 1], "extent": [40, 20, 2]}
PLANE = {"origin": [50, 30, 2], "extent": [40, 20, 1]}
OUT = {"format": "luminance_unorm16", "width": 40, "height": 20, "layers": 2}
FLAT = OUT | {"layers": None}
RESULT = {"image": "$out", "as": "npy"}


@pytest.fixture
def levels(rng):
    return [rng.integers(0, 65536, (3, 150 // s, 200 // s), "u2") for s in (1, 2)]


@pytest.fixture
def source(api, folder_store, levels):
    return source_of(api, folder_store, pyramid(*levels, axes="CYX"))


def filtered(op, **fields):
    return lambda id: {"op": op, "src": side(id, **BOX), "dst": side("$out"), **fields}


COMMANDS = {
    "copy": (lambda id: copy(side(id, **BOX), "$out"), OUT),
    "copy to an extent": (
        lambda id: copy(side(id, origin=[9, 9]), side("$out", extent=[30, 10])),
        OUT,
    ),
    "blit": (lambda id: blit(side(id, extent=[133, 77, 2]), "$out", filter="lanczos3"), OUT),
    "rects": (lambda id: blit(id, "$out", rects=[[5, 5, 50.5, 30], [-4, 9, 80, 80, 2]]), OUT),
    "convolve": (filtered("convolve", sigma=1.5), OUT),
    "rank": (filtered("rank", mode="median", size=3), OUT),
    "project": (filtered("project", mode="max", axis="z"), FLAT),
    "compute": (
        lambda id: compute("a.r * b.r", "$out", {"a": side(id, **BOX), "b": side(id, **PLANE)}),
        OUT,
    ),
    "encode": (
        lambda id: encode(side(id, **PLANE), "$out", "bc4"),
        {"format": "rg_uint32", "width": 10, "height": 5},
    ),
    "environment": (
        lambda id: environment(side(id, **PLANE), "$out"),
        {"format": "luminance_unorm16", "width": 8, "cube": True},
    ),
    "warp": (
        lambda id: warp(
            {"image": id, "view": {"layer": 1, "layers": 1}, "sampler": {"filter": "linear"}},
            "$out",
            matrix=[[2, 1, 7], [-1, 2, 60], [0, 0, 0]],
        ),
        FLAT,
    ),
    "a texture's box": (lambda id: blit({"image": {"image": id}, **BOX}, "$out"), OUT),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_reads_it_as_it_would_an_image(api, source, levels, name):
    command, temp = COMMANDS[name]
    image = api.image_of("luminance_unorm16", levels[0][..., None], layers=3)
    ours, theirs = (
        from_npy(api.run(command(id), temps={"out": temp}, result=RESULT)) for id in (source, image)
    )
    assert ours.any()
    assert np.array_equal(ours, theirs)


def test_a_job_copies_a_level_to_an_image_and_a_buffer(api, source, levels):
    image, buffer = api.image("luminance_unorm16", 40, 20, layers=2), api.buffer_of(bytes(3200))
    box = side(source, level=1, **BOX)
    job = api.submit(copy(box, image), copy(box, {"buffer": buffer}))
    assert api.job(job)["state"] == "done"
    ok(api.delete(url_of(job)))
    assert api.read(image) == api.read(buffer) == levels[1][1:, 30:50, 50:90].tobytes()


def test_beside_a_file_part(api, source, levels):
    mask = np.tile(np.array([0, 255], "u1"), (20, 20))
    args = {"a": side(source, **PLANE), "mask": "$mask"}
    answer = api.run(
        compute("a.r * mask.r", "$out", args),
        files={"mask": as_npy(mask)},
        temps={"out": FLAT},
        result=RESULT,
    )
    assert np.array_equal(from_npy(answer)[..., 0], levels[0][2, 30:50, 50:90] * (mask > 0))


def test_as_a_result(api, source, levels):
    values = from_npy(api.run(result={"image": source, "as": "npy", "level": 1, **BOX}))
    assert np.array_equal(values[..., 0], levels[1][1:, 30:50, 50:90])
    box = {"origin": [50, 30], "extent": [40, 20]}
    for look in {"c": 2}, {"c": 1, "level": 1, "colormap": "viridis"}:
        shown = opened(api.run(result={"image": source, "as": "png", **box, **look}))
        assert np.array_equal(shown, picture(api, source, **box, **look))


def test_it_is_never_written(api, source):
    temps = {"in": {"format": "luminance_unorm16", "width": 200, "height": 150, "layers": 3}}
    for command, field in (
        (fill(source, [0]), "dst.image"),
        (copy("$in", source), "dst.image"),
        (blit("$in", source), "dst.image"),
        (compute("0", source), "dst.image"),
        (mipmaps(source), "image"),
    ):
        answer = api.try_run(command, temps=temps)
        refused(answer, 422, "invalid_value", field, "is a source, which can only be read")
    for kind in "textures", "surfaces":
        answer = api.post(f"/v1/{kind}", json={"image": source})
        refused(answer, 422, "invalid_value", "image", "copy a box of it")


def test_a_box_is_checked(api, source):
    for box, field in ({"level": 2}, "src.level"), ({"level": 1, "origin": [100]}, "src.origin"):
        answer = api.try_run(blit(side(source, **box), "$out"), temps={"out": OUT})
        assert refused(answer, 422, "out_of_bounds", field)["command"] == 0
