"""Descriptors, layouts, levels, views, and images over buffers."""

import numpy as np
import pytest

from tests.support.client import fill, ok, refused, side

GEOMETRIES = [
    ("1d", {"format": "r_uint16"}, [(9, 1, 1), (4, 1, 1), (2, 1, 1), (1, 1, 1)]),
    ("2d", {"format": "r_uint16", "height": 3}, [(9, 3, 1), (4, 1, 1), (2, 1, 1), (1, 1, 1)]),
    (
        "3d",
        {"format": "r_uint16", "height": 3, "depth": 5},
        [(9, 3, 5), (4, 1, 2), (2, 1, 1), (1, 1, 1)],
    ),
    ("1d_array", {"format": "r_uint16", "layers": 20}, [(w, 20, 1) for w in (9, 4, 2, 1)]),
    (
        "2d_array",
        {"format": "r_uint16", "height": 1, "layers": 20},
        [(w, 1, 20) for w in (9, 4, 2, 1)],
    ),
    ("1d_buffer", {"format": "r_uint16", "geometry": "1D_Buffer"}, [(9, 1, 1)]),
    ("2d_depth", {"format": "depth_unorm16", "height": 1}, [(w, 1, 1) for w in (9, 4, 2, 1)]),
    (
        "2d_array_depth",
        {"format": "depth_unorm16", "height": 1, "layers": 2},
        [(w, 1, 2) for w in (9, 4, 2, 1)],
    ),
]


@pytest.mark.parametrize(
    ("geometry", "fields", "extents"), GEOMETRIES, ids=[it[0] for it in GEOMETRIES]
)
def test_every_level_of_every_geometry_holds_its_own_texels(api, rng, geometry, fields, extents):
    descriptor = {"width": 9, "levels": "all", **fields}
    layout = ok(api.post("/v1/layouts", json=descriptor)).json()
    sizes = [2 * int(np.prod(extent)) for extent in extents]
    assert [tuple(level["extent"]) for level in layout["levels"]] == extents
    assert [level["offset"] for level in layout["levels"]] == [
        sum(sizes[:i]) for i in range(len(sizes))
    ]
    assert (layout["size"], layout["max_levels"], layout["alignment"]) == (
        sum(sizes),
        len(sizes),
        2,
    )

    image = api.create("images", label="test", **descriptor)
    assert (image["geometry"], image["levels"], image["size"]) == (geometry, len(sizes), sum(sizes))
    contents = [rng.bytes(size) for size in sizes]
    for level, data in enumerate(contents):
        assert api.read(image["id"], level=level) == bytes(len(data))
        api.write(image["id"], data, level=level)
    assert [api.read(image["id"], level=level) for level in range(len(sizes))] == contents


def test_the_answer_has_the_defaults(api):
    body = {"format": "srgba_unorm8", "width": 3, "height": 2, "label": "test"}
    answer = ok(api.post("/v1/images", json=body), 201)
    image = answer.json()
    assert ok(api.get(answer.headers["location"])).json() == image
    assert image.pop("id").startswith("img_")
    assert image.pop("created_at").endswith("Z")
    assert image.pop("revision")
    assert image == body | {
        "geometry": "2d",
        "depth": 1,
        "layers": 1,
        "levels": 1,
        "access": "read_write",
        "transfer": "srgb",
        "alpha": "data",
        "cube": False,
        "nodata": None,
        "axes": None,
        "opaque": False,
        "durability": "durable",
        "device": api.device()["id"],
        "memory": None,
        "size": 24,
        "state": "ready",
        "version": 0,
        "expires_at": None,
    }


@pytest.mark.parametrize(
    ("fields", "code", "field"),
    [
        ({"width": 0}, "invalid_value", "width"),
        ({"width": True}, "invalid_value", "width"),
        ({"width": 1.5}, "invalid_value", "width"),
        ({"width": 65537}, "size_unsupported", "width"),
        ({"widht": 4}, "invalid_value", "widht"),
        ({"geometry": "4d"}, "invalid_value", "geometry"),
        ({"levels": "some"}, "invalid_value", "levels"),
        ({"device": "dev_99"}, "invalid_value", "device"),
        ({"ttl": 0}, "invalid_value", "ttl"),
        ({"ttl": "NaN"}, "invalid_value", "ttl"),
        ({"label": "a\0b"}, "invalid_value", "label"),
        ({"memory": {"offset": 4}}, "invalid_value", "memory.buffer"),
    ],
    ids=str,
)
def test_illegal_descriptors(api, fields, code, field):
    before = api.get("/v1/usage").json()
    refused(
        api.post("/v1/images", json={"format": "r_unorm8", "width": 4, **fields}), 422, code, field
    )
    assert api.get("/v1/usage").json() == before


def test_more_than_the_device_has_is_refused_at_once(api):
    body = {"format": "rgba_float32", "width": 65536, "height": 65536, "depth": 65536}
    refused(api.post("/v1/images", json=body), 507, "out_of_memory", None, 2**52)
    refused(api.post("/v1/buffers", json={"size": 2**70}), 507, "out_of_memory", None, 2**70)


def test_a_view_shares_memory_and_starts_at_its_own_zero(api):
    image = api.image("rgba_unorm8", 8, 8, layers=4, levels=3)
    view = api.view(image, level=1, layer=1, layers=2, format="r_uint32", label="test")
    info = api.info(view)
    assert [info[it] for it in ("width", "layers", "levels", "format")] == [4, 2, 2, "r_uint32"]
    api.run(fill(side(view, level=1, origin=[0, 0, 1]), [0x04030201]))
    assert api.read(image, level=2) == bytes(32) + b"\1\2\3\4" * 4 + bytes(16)
    assert api.info(view)["version"] == api.info(image)["version"] == 1


def test_a_level_handle_outlives_its_image(api):
    image = api.image("r_uint8", 8, 4, levels="all")
    api.write(image, b"ab", level=2)
    level = api.view(api.view(image, level=1, label="test"), level=1, levels=1, label="test")
    ok(api.delete(f"/v1/images/{image}"), 204)
    assert api.read(level) == b"ab"


def test_a_view_can_drop_or_add_the_curve(api):
    image = api.image("srgba_unorm8", 1)
    for fields, format, transfer in [
        ({"format": "rgba_unorm8"}, "rgba_unorm8", "data"),
        ({"transfer": "linear"}, "rgba_unorm8", "linear"),
        ({"format": "sbgra_unorm8"}, "sbgra_unorm8", "srgb"),
    ]:
        info = api.info(api.view(image, label="test", **fields))
        assert (info["format"], info["transfer"]) == (format, transfer)


@pytest.mark.parametrize(
    ("fields", "code", "field"),
    [
        ({"level": 2}, "out_of_bounds", "level"),
        ({"format": "rg_unorm8"}, "format_mismatch", "format"),
    ],
    ids=str,
)
def test_illegal_views(api, fields, code, field):
    image = api.image("rgba_unorm8", 4, 4, levels=2)
    refused(api.post(f"/v1/images/{image}/views", json=fields), 422, code, field)


def test_an_image_over_a_buffer_leaves_its_padding(api):
    buffer = api.buffer_of(b"." * 20)
    memory = {"buffer": buffer, "offset": 2, "row_pitch": 4, "slice_pitch": 12}
    image = api.image("r_uint16", 1, 2, depth=2, memory=memory, label="test")
    api.write(image, b"aabbccdd")
    assert api.read(buffer) == b"..aa..bb......cc..dd"
    assert api.info(image)["memory"].items() >= memory.items()
    ok(api.delete(f"/v1/buffers/{buffer}"))
    assert api.read(image) == b"aabbccdd"


def test_levels_can_lie_anywhere_in_a_buffer(api):
    buffer = api.buffer_of(b"z.ab.cd")
    memory = {"buffer": buffer, "levels": [{"offset": 2, "row_pitch": 3}, {"offset": 0}]}
    image = api.image("r_uint8", 2, 2, memory=memory, label="test")
    assert (api.read(image), api.read(image, level=1)) == (b"abcd", b"z")


@pytest.mark.parametrize(
    ("memory", "code", "field"),
    [
        ({"offset": 50}, "out_of_bounds", "memory"),
        ({"offset": 2**64}, "invalid_value", "memory.offset"),
    ],
    ids=str,
)
def test_illegal_placements(api, memory, code, field):
    memory = {"buffer": api.buffer_of(bytes(64)), **memory}
    body = {"format": "rg_uint16", "width": 2, "height": 2, "memory": memory}
    refused(api.post("/v1/images", json=body), 422, code, field)


def test_a_view_cannot_misalign_its_components(api):
    memory = {"buffer": api.buffer_of(bytes(9)), "offset": 1}
    image = api.image("rgba_uint8", 2, memory=memory, label="test")
    refused(
        api.post(f"/v1/images/{image}/views", json={"format": "r_uint32"}), 422, "invalid_value"
    )


def test_a_layout_with_pitches_needs_no_buffer(api):
    body = {"format": "rgb_unorm8", "width": 5, "height": 2, "memory": {"row_pitch": 16}}
    [level] = ok(api.post("/v1/layouts", json=body)).json()["levels"]
    assert level == {"offset": 0, "extent": [5, 2, 1], "row_pitch": 16, "slice_pitch": 32}


def test_buffer_spans(api):
    buffer = api.buffer_of(b"0123456789")
    api.write(buffer, b"ab", offset=3)
    assert api.read(buffer, offset=2, size=4) == b"2ab5"
    url = api.data_url(buffer)
    refused(api.put(url, content=b"abc", params={"offset": 8}), 422, "out_of_bounds", None, 11, 10)
    refused(api.put(url, content=b"abc", params={"size": 2}), 422, "invalid_value", "body", 3, 2)
    refused(api.get(url, params={"offset": 10}), 422, "out_of_bounds", "offset")
    assert api.read(buffer) == b"012ab56789"
