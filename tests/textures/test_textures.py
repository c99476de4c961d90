"""Sampler and texture descriptors, texture references, and textures in commands."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.reference.formats import Format
from tests.support.client import as_npy, blit, copy, fill, from_npy, ok, refused, url_of, warp
from tests.support.service import wait_until

DEFAULT_SAMPLER = {
    "normalized": True,
    "filter": "nearest",
    "mip_filter": "nearest",
    "address": ["clamp_to_edge"] * 3,
    "border_color": None,
    "lod_bias": 0,
    "min_lod": 0,
    "max_lod": None,
    "max_anisotropy": 1,
    "seamless": True,
}


def test_a_texture_keeps_its_sampler_and_image(api):
    assert api.create("samplers", label="test").items() >= DEFAULT_SAMPLER.items()
    sampler = api.create("samplers", filter="LINEAR", address=["repeat"])["id"]
    image = api.image_of("r_unorm8", np.uint8([[[0], [255]]]))
    texture = api.texture(image, sampler)
    for id in (sampler, image):
        ok(api.delete(url_of(id)), 204)
    assert api.sample(texture, [[0, 0]]).tolist() == [[0.5, 0, 0, 1]]
    info = api.info(texture)
    assert info["sampler"] == DEFAULT_SAMPLER | {
        "filter": "linear",
        "address": ["repeat", *["clamp_to_edge"] * 2],
    }
    assert (info["image"], info["read_mode"], info["srgb"]) == (image, "normalized_float", False)
    assert info["view"].items() >= {"level": 0, "levels": 1, "format": "r_unorm8"}.items()


@pytest.mark.parametrize(
    ("sampler", "code", "field"),
    [
        ({"normalized": False, "address": "repeat"}, "sampler_unsupported", "address"),
        (
            {"normalized": False, "address": ["undefined", "mirrored_repeat"]},
            "sampler_unsupported",
            "address",
        ),
        ({"min_lod": 2, "max_lod": 1}, "sampler_unsupported", "max_lod"),
        ({"address": "wrap"}, "invalid_value", "address"),
        ({"address": ["repeat"] * 4}, "invalid_value", "address"),
        ({"filter": "lanczos3"}, "invalid_value", "filter"),
        ({"max_anisotropy": 17}, "invalid_value", "max_anisotropy"),
        ({"max_anisotropy": 0}, "invalid_value", "max_anisotropy"),
        ({"border_color": [1, 2]}, "invalid_value", "border_color"),
        ({"lod_bias": "NaN"}, "invalid_value", "lod_bias"),
    ],
    ids=str,
)
def test_illegal_samplers(api, sampler, code, field):
    refused(api.post("/v1/samplers", json=sampler), 422, code, field)
    body = {"image": api.image("r_unorm8", 1), "sampler": sampler}
    refused(api.post("/v1/textures", json=body), 422, code, f"sampler.{field}")


@pytest.mark.parametrize(
    ("format", "body", "code", "field"),
    [
        ("r_uint8", {"sampler": {"filter": "linear"}}, "sampler_unsupported", "sampler.filter"),
        ("r_uint8", {"view": {"format": "bc8"}}, "format_unsupported", "view.format"),
        ("r_uint8", {"image": None}, "invalid_value", "image"),
        ("r_uint8", {"buffer": {"id": "x"}}, "invalid_value", "buffer"),
    ],
    ids=str,
)
def test_illegal_textures(api, format, body, code, field):
    body = {"image": api.image(format, 4, 4, levels=2), **body}
    refused(api.post("/v1/textures", json=body), 422, code, field)


@pytest.mark.parametrize(
    ("resource", "code", "field"),
    [
        ({"format": {"x": 8, "y": 16, "kind": "signed"}}, "format_unsupported", "buffer.format"),
        ({"width": 17}, "out_of_bounds", "buffer"),
    ],
    ids=str,
)
def test_illegal_buffer_resources(api, resource, code, field):
    resource = {"id": api.buffer_of(bytes(64)), "format": "r_float32", **resource}
    refused(api.post("/v1/textures", json={"buffer": resource}), 422, code, field)


def test_wrong_kinds_and_access(api):
    buffer, image = api.buffer_of(bytes(4)), api.image("r_unorm8", 1)
    resource = {"id": buffer, "format": "r_uint8"}
    for body, field in [
        ({"buffer": resource, "view": {}}, "view"),
        ({"image": buffer}, "image"),
        ({"buffer": resource | {"id": image}}, "buffer.id"),
        ({"image": image, "sampler": image}, "sampler"),
    ]:
        refused(api.post("/v1/textures", json=body), 422, "invalid_value", field)
    hidden = api.image("r_unorm8", 1, access="write_only")
    refused(api.post("/v1/textures", json={"image": hidden}), 409, "access_denied", "image")
    refused(
        api.try_run(fill(api.texture(image), [0])), 422, "invalid_value", "dst.image", "texture"
    )


@pytest.mark.parametrize(
    ("format", "fields", "transfer", "expected"),
    [
        ("srgb_unorm8", {}, "data", 128),
        ("srgb_unorm8", {}, "linear", 55),
        ("srgb_unorm8", {"srgb": True}, "data", 55),
        ("srgb_unorm8", {"srgb": False}, "linear", 128),
        ("rgb_unorm8", {"srgb": True}, "srgb", 128),
        ("rgb_uint8", {"read_mode": "normalized_float"}, "data", 128),
    ],
)
@pytest.mark.parametrize("op", ["blit", "warp"])
def test_a_textures_explicit_srgb_wins(api, format, fields, transfer, expected, op):
    texture = api.texture(api.image_of(format, np.full((1, 1, 3), 128, np.uint8)), **fields)
    dst = api.image("rgb_unorm8", 1, 1, transfer=transfer)
    api.run(blit(texture, dst) if op == "blit" else warp(texture, dst, matrix=np.eye(3).tolist()))
    assert list(api.read(dst)) == [expected] * 3


def test_a_copy_from_a_texture_has_its_views_bits(api):
    image, dst = api.image("r_uint8", 4, 2, levels=2), api.image("r_uint8", 2, 1)
    api.write(image, b"hi", level=1)
    api.run(copy(api.texture(image, view={"level": 1}, read_mode="normalized_float"), dst))
    assert api.read(dst) == b"hi"


REF = "/v1/texture-refs/height map é"


def sample_ref(api, *coords):
    return [
        value[0]
        for value in ok(api.post(f"{REF}/sample", json={"coords": coords})).json()["values"]
    ]


def test_a_reference_takes_its_settings_when_it_is_bound(api):
    answer = ok(api.put(REF, json={"sampler": {"normalized": False}, "label": "test"}), 201)
    ref = ok(api.get(answer.headers["location"])).json()
    assert (ref["name"], ref["binding"], ref["id"][:4]) == ("height map é", None, "ref_")
    refused(api.post(f"{REF}/sample", json={"coords": [[0, 0]]}), 409, "not_bound")
    refused(api.try_run(blit(ref["id"], api.image("r_float32", 1))), 409, "not_bound", "src.image")

    image = api.image_of("r_float32", np.float32([[[10], [20]]]))
    assert ok(api.put(f"{REF}/binding", json={"image": image})).json()["binding"]["image"] == image
    patched = ok(api.patch(REF, json={"sampler": {"filter": "linear"}})).json()
    assert patched["sampler"] == DEFAULT_SAMPLER | {"normalized": False, "filter": "linear"}
    assert sample_ref(api, [1, 0]) == [20]
    ok(api.put(f"{REF}/binding", json={"image": image}))
    assert sample_ref(api, [1, 0]) == [15]
    assert from_npy(api.post(f"{REF}/sample.npy", content=as_npy([[1.0, 0]])))[0, 0] == 15
    assert api.sample(ref["id"], [[1, 0]])[0, 0] == 15
    assert api.blitted(ref["id"], "r_float32", 1, 1).item() == 15

    refused(api.patch(REF, json={"sampler": {"address": "repeat"}}), 422, "sampler_unsupported")
    replaced = ok(api.put(REF, json={"label": "test"}), 200).json()
    assert (replaced["id"], replaced["sampler"]) == (ref["id"], DEFAULT_SAMPLER)
    assert api.get("/v1/texture-refs?label=test").json()["items"] == [replaced]
    assert sample_ref(api, [1, 0]) == [15]
    for _ in "ab":
        ok(api.delete(f"{REF}/binding"), 204)
    ok(api.delete(REF), 204)
    refused(api.patch(REF, json={}), 404, "handle_not_found", None, "height map")


def test_linear_memory_is_bound_at_the_boundary_below(api):
    ok(api.put(REF, json={"format": {"x": 32, "kind": "float"}, "label": "test"}))
    buffer = api.buffer_of(np.arange(100, dtype="<f4").tobytes())
    ref = ok(
        api.put(f"{REF}/binding", json={"buffer": {"id": buffer, "offset": 264, "width": 3}})
    ).json()
    assert (ref["alignment_offset"], ref["binding"]["buffer"]["offset"]) == (8, 256)
    assert sample_ref(api, [2], [4], [5]) == [66, 68, 0]
    answer = api.put(
        f"{REF}/binding", json={"buffer": {"id": buffer, "offset": 4, "format": "rg_float32"}}
    )
    refused(answer, 422, "invalid_value", "buffer.offset")
    answer = api.put(f"{REF}/binding", json={"buffer": {"id": buffer, "offset": 400}})
    refused(answer, 422, "out_of_bounds", "buffer.offset")
    assert sample_ref(api, [2]) == [66]


def test_rebinding_frees_what_only_the_reference_kept(api):
    used = api.device()["memory_used"]
    ok(api.put(REF, json={"label": "test"}))
    for width in (100, 200):
        image = api.image("r_unorm8", width)
        ok(api.put(f"{REF}/binding", json={"image": image}))
        ok(api.delete(url_of(image)))
        assert api.device()["memory_used"] == used + width
    ok(api.delete(f"{REF}/binding"))
    assert api.device()["memory_used"] == used


def test_racing_changes_all_count_and_an_expired_name_is_free(api):
    ok(api.put(REF, json={"ttl": 0.01}), 201)
    wait_until(lambda: api.get(REF).status_code == 404)
    changes = {"lod_bias": 1, "min_lod": 2, "max_lod": 3, "max_anisotropy": 4, "filter": "linear"}
    with ThreadPoolExecutor(5) as threads:
        statuses = threads.map(lambda _: api.put(REF, json={"label": "test"}).status_code, range(5))
        assert sorted(statuses) == [200] * 4 + [201]
        list(
            threads.map(
                lambda it: ok(api.patch(REF, json={"sampler": dict([it])})), changes.items()
            )
        )
    assert api.get(REF).json()["sampler"] == DEFAULT_SAMPLER | changes


@pytest.mark.parametrize(
    "name",
    ["luminance_unorm8", "intensity_snorm16", "rgb_unorm565", "depth_unorm24", "srgb_unorm8"],
)
def test_commands_read_elements_of_any_normalized_format(api, name):
    format = Format(name)
    image = api.image_of(name, format.pack(np.full((1, 1, len(format.channels)), 25)))
    texture = api.texture(image, read_mode="element")
    for into in ("r_float32", "r_uint8"):
        dst = api.image(into, 1, 1)
        api.run(warp(texture, dst, matrix=np.eye(3).tolist()))
        assert api.array(dst).item() == api.blitted(texture, into, 1, 1).item() == 25
