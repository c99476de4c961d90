"""Temps, file parts, results, and what a batch promises about order."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.support.client import (
    as_file,
    as_npy,
    blit,
    copy,
    fill,
    from_npy,
    ok,
    opened,
    refused,
    side,
)
from tests.support.service import wait_until


def test_the_answer_counts_commands_and_gives_timings(api):
    image = api.image("r_uint8", 4)
    answer = api.run(fill(image, [1]), {**fill(image, [2]), "op": "FILL"})
    assert answer.json()["commands"] == 2
    assert answer.json()["device_ms"] > 0
    names = [part.split(";dur=")[0] for part in answer.headers["server-timing"].split(", ")]
    assert names == ["queue", "device", "codec", "build"]


def test_temps_start_as_zeros_and_leave_nothing(api):
    before = api.device()["memory_used"], api.get("/v1/usage").json()
    commands = [
        fill(side("$t", extent=[1]), [7]),
        copy(side("$t", extent=[2]), side("$t", origin=[2])),
    ]
    answer = api.run(
        *commands, temps={"t": {"format": "r_uint8", "width": 5}}, result={"image": "$t"}
    )
    assert list(answer.content) == [7, 0, 7, 0, 0]
    assert (api.device()["memory_used"], api.get("/v1/usage").json()) == before


def test_photos_to_a_tensor_in_one_request(api, rng):
    photos = [rng.integers(0, 256, (30 + 5 * i, 40, 3), np.uint8) for i in range(5)]
    answer = api.run(
        *(blit(f"$p{i}", side("$out", origin=[0, 0, i], extent=[8, 6, 1])) for i in range(5)),
        files={f"p{i}": as_file(photo) for i, photo in enumerate(photos)},
        temps={"out": {"format": "rgb_float32", "width": 8, "height": 6, "layers": 5}},
        result={"image": "$out", "as": "npy", "channels_first": True},
    )
    expected = [
        [
            Image.fromarray(np.float32(plane / 255)).resize((8, 6), Image.BILINEAR)
            for plane in photo.transpose(2, 0, 1)
        ]
        for photo in photos
    ]
    assert_allclose(from_npy(answer), np.array(expected), rtol=0, atol=1e-5)


def test_each_of_many_files_keeps_its_own_bytes(api, rng):
    sizes = [5_000_000, *rng.integers(1, 100_000, 40), 9_000_000]
    arrays = [rng.integers(0, 256, (size // 1000 + 1, 1000), np.uint8) for size in sizes]
    tops = np.cumsum([0, *map(len, arrays)]).tolist()
    answer = api.run(
        *(copy(f"$f{n}", side("$out", origin=[0, top])) for n, top in enumerate(tops[:-1])),
        files={f"f{n}": as_npy(array) for n, array in enumerate(arrays)},
        temps={"out": {"format": "r_unorm8", "width": 1000, "height": tops[-1]}},
        result={"image": "$out"},
    )
    assert_array_equal(np.frombuffer(answer.content, np.uint8), np.concatenate(arrays, axis=None))


def test_the_channels_of_a_volume_come_before_its_depth(api, rng):
    volume = rng.random((2, 3, 4, 3), np.float32)
    result = {"image": api.image_of("rgb_float32", volume), "as": "NPY", "channels_first": True}
    assert_array_equal(from_npy(api.run(result=result)), volume.transpose(3, 0, 1, 2))


def test_inputs_take_import_options(api):
    batch = {
        "inputs": {"a": {"format": "r_float32", "levels": "all"}},
        "result": {"image": "$a", "level": 1, "as": "npy"},
    }
    files = {"batch": json.dumps(batch).encode("utf-8-sig"), "a": as_npy(np.uint8([[0, 255]]))}
    assert from_npy(api.post("/v1/blits", files=files)).tolist() == [[[0.5]]]


def test_a_bad_part_is_named_and_nothing_runs(api):
    image, used = api.image("r_uint8", 1), api.device()["memory_used"]
    good = as_file(np.zeros((4, 4), np.uint8))
    answer = api.try_run(fill(image, [1]), files={"good": good, "bad": good[:-20]})
    refused(answer, 422, "invalid_file", "inputs.bad", "'bad'")
    assert api.read(image) == b"\0"
    wait_until(lambda: api.device()["memory_used"] == used)


def test_malformed_multipart(api):
    file = as_npy(np.zeros(1))
    refused(api.post("/v1/blits", files={"a": file}), 422, "invalid_value", "batch")
    refused(api.try_run(files=[("a", file), ("a", file)]), 422, "invalid_value", "body", "'a'")
    refused(api.try_run(files={"a": file}, inputs={"b": {}}), 422, "invalid_value", "inputs.b")
    temps = {"a": {"format": "r_uint8", "width": 1}}
    refused(api.try_run(files={"a": file}, temps=temps), 422, "invalid_value", "temps.a")
    whole = api.build_request(
        "POST", "/v1/blits", data={"batch": '{"commands": []}'}, files={"a": file}
    )
    headers = {"Content-Type": whole.headers["content-type"]}
    for body in (whole.read()[:-50], b"no boundary here"):
        refused(api.post("/v1/blits", content=body, headers=headers), 422, "invalid_value", "body")


@pytest.mark.parametrize(
    ("format", "transfer", "container", "shown"),
    [
        ("rgb_unorm8", "data", "png", 128),
        ("rgb_unorm8", "linear", "png", 188),
        ("rgb_float32", "data", "png", 128),
        ("rgb_float32", "linear", "jpg", 188),
        ("rgb_unorm8", "srgb", "webp", 188),
    ],
)
def test_picture_results(api, format, transfer, container, shown):
    temp = {"format": format, "width": 16, "height": 8, "transfer": transfer}
    result = {"image": "$t", "as": container, "extent": [8, 4]}
    picture = opened(api.run(fill("$t", [0.5] * 3), temps={"t": temp}, result=result))
    assert picture.size == (8, 4)
    assert_allclose(np.array(picture.convert("RGB")), shown, atol=0 if container == "png" else 1)


@pytest.mark.parametrize("durability", ["durable", "scratch"])
def test_no_request_sees_half_of_another(api, durability):
    images = [api.image("r_uint32", 256, 256, durability=durability) for _ in "ab"]
    one = api.image_of("r_uint32", np.ones((1, 1, 1), "<u4"))
    both = {"both": {"format": "r_uint32", "width": 256, "height": 512}}

    def add_then_look(turn):
        order = images[:: 1 if turn % 2 else -1]
        api.run(*(blit(one, image, blend="add") for image in order))
        copies = [copy(image, side("$both", origin=[0, 256 * i])) for i, image in enumerate(order)]
        return np.unique(
            from_npy(api.run(*copies, temps=both, result={"image": "$both", "as": "npy"}))
        )

    with ThreadPoolExecutor(8) as threads:
        assert {len(seen) for seen in threads.map(add_then_look, range(48))} == {1}
    assert np.unique(api.array(images[0])).tolist() == [48]


def test_deleting_under_load_gives_only_success_or_not_found(api):
    used = api.device()["memory_used"]
    with ThreadPoolExecutor(6) as threads:
        for _ in range(10):
            image = api.image("r_uint8", 512, 512, durability="durable")
            answers = [threads.submit(api.try_run, fill(image, [1])) for _ in range(5)]
            answers.append(
                threads.submit(api.post, f"/v1/images/{image}/views", json={"label": "test"})
            )
            ok(api.delete(f"/v1/images/{image}"))
            assert {it.result().status_code for it in answers} <= {200, 201, 404}
    ok(api.delete("/v1/handles?label=test"))
    wait_until(lambda: api.device()["memory_used"] == used)


def test_a_png_result_has_straight_alpha(api):
    image = api.image_of("rgba_unorm8", np.uint8([[[64, 0, 0, 64]]]), alpha="premultiplied")
    assert opened(api.run(result={"image": image, "as": "png"})).getpixel((0, 0)) == (255, 0, 0, 64)


@pytest.mark.kernels
def test_a_long_run_of_small_copies_keeps_its_order(api, rng):
    volumes = [rng.integers(0, 256, (4, 12, 20, 3), np.uint8) for _ in "ab"]
    images, commands = [api.image_of("rgb_uint8", it) for it in volumes], []
    # Within one image too, from its first two slices to its last two.
    for src, dst in [(0, 1)] * 300 + [(1, 1)] * 20 + [(1, 0)] * 20:
        extent = rng.integers(1, [9, 6, 3])
        here, there = (rng.integers(0, [12, 7, 1]) + np.array([0, 0, z]) for z in (0, 2))
        boxes = [tuple(map(slice, at[::-1], (at + extent)[::-1])) for at in (here, there)]
        volumes[dst][boxes[1]] = volumes[src][boxes[0]]
        source = side(images[src], origin=here.tolist(), extent=extent.tolist())
        commands.append(copy(source, side(images[dst], origin=there.tolist())))
    api.run(*commands)
    assert list(map(api.read, images)) == [it.tobytes() for it in volumes]
