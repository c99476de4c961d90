"""A texture's descriptor, where a command takes a texture's id."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.reference.formats import to_linear
from tests.support.client import as_file, blit, copy, fill, from_npy, mipmaps, refused, side, warp

HALF_A_TEXEL_RIGHT = [[1, 0, 0.5], [0, 1, 0]]
RESULT = {"image": "$out", "as": "npy"}


def out(format, width, height):
    return {"out": {"format": format, "width": width, "height": height}}


@pytest.mark.parametrize("resource", ["handle", "temp", "file", "buffer"])
def test_a_warp_reads_any_resource(api, rng, resource):
    codes = rng.integers(0, 256, (5, 6, 3), np.uint8)
    image, buffer = api.image_of("rgb_unorm8", codes), api.buffer_of(codes.tobytes())
    shape = {"format": "rgb_unorm8", "width": 6, "height": 5}
    texture = {
        "handle": {"image": image},
        "temp": {"image": "$temp"},
        "file": {"image": "$file"},
        "buffer": {"buffer": {"id": buffer, **shape}},
    }[resource] | {"sampler": {"filter": "linear", "address": "repeat"}}
    answer = api.run(
        copy(image, "$temp"),
        warp(texture, "$out", matrix=HALF_A_TEXEL_RIGHT),
        files={"file": as_file(codes)},
        temps={"temp": shape} | out("rgb_float32", 6, 5),
        result=RESULT,
    )
    assert_allclose(from_npy(answer), codes / 510 + np.roll(codes, -1, 1) / 510, atol=1e-6)


def test_its_sampler_may_be_a_handle(api):
    sampler = api.create("samplers", filter="linear", label="test")["id"]
    texture = {"image": api.image_of("r_float32", np.float32([[[2], [4]]])), "sampler": sampler}
    command = warp(texture, "$out", matrix=HALF_A_TEXEL_RIGHT)
    answer = api.run(command, temps=out("r_float32", 2, 1), result=RESULT)
    assert from_npy(answer).ravel().tolist() == [3, 4]


def test_a_blit_reads_a_box_as_the_texture_says(api, rng):
    codes = rng.integers(0, 256, (5, 6, 3), np.uint8)
    src = {"image": {"image": "$file", "srgb": True}, "origin": [2, 1]}
    files, temps = {"file": as_file(codes)}, out("rgb_float32", 4, 4)
    answer = api.run(blit(src, "$out"), files=files, temps=temps, result=RESULT)
    assert_allclose(from_npy(answer), to_linear(codes[1:, 2:] / 255), atol=1e-6)


def test_a_copy_reads_the_texels_beneath_a_view(api, rng):
    codes = rng.integers(0, 256, (5, 6, 4), np.uint8)
    texture = {"image": api.image_of("rgba_unorm8", codes), "view": {"format": "r_uint32"}}
    dst, buffer = api.image("r_uint32", 6, 5), api.buffer_of(bytes(codes.size))
    api.run(copy({"image": texture}, dst), copy({"image": texture}, {"buffer": buffer}))
    assert api.read(dst) == api.read(buffer) == codes.tobytes()


def test_a_temp_has_levels_and_blocks_as_any_image_has(api):
    red = np.uint32([[[0xF800, 0]]])
    levels = {"image": "$levels", "sampler": {"min_lod": 3}}
    answer = api.run(
        copy(api.image_of("rg_uint32", red), "$blocks"),
        blit({"image": {"image": "$blocks", "view": {"format": "bc1"}}}, "$levels", fit="none"),
        mipmaps("$levels"),
        warp(levels, "$out", matrix=HALF_A_TEXEL_RIGHT),
        temps=out("r_float32", 1, 1)
        | {
            "blocks": {"format": "rg_uint32", "width": 1, "height": 1},
            "levels": {"format": "r_float32", "width": 8, "height": 8, "levels": 4},
        },
        result=RESULT,
    )
    assert from_npy(answer).ravel().tolist() == [1 / 4]


def test_a_temp_is_read_before_it_is_written(api):
    answer = api.run(
        fill(side("$out", extent=[1]), [8]),
        warp({"image": "$out"}, "$out", matrix=[[1, 0, -1], [0, 1, 0]]),
        temps=out("r_float32", 4, 1),
        result=RESULT,
    )
    assert_array_equal(from_npy(answer).ravel(), [8, 8, 0, 0])


@pytest.mark.parametrize(
    ("texture", "status", "code", "field"),
    [
        ({}, 422, "invalid_value", "image"),
        ({"image": "$none"}, 422, "invalid_value", "image"),
        ({"image": "img_" + "0" * 32}, 404, "handle_not_found", "image"),
        ({"image": "$out", "label": "kept"}, 422, "invalid_value", "label"),
        ({"image": "$out", "sampler": {"filter": "x"}}, 422, "invalid_value", "sampler.filter"),
        ({"image": "$out", "view": {"level": 1}}, 422, "out_of_bounds", "view.level"),
        (
            {"image": "$out", "sampler": {"filter": "linear"}},
            422,
            "sampler_unsupported",
            "sampler.filter",
        ),
    ],
)
def test_a_mistake_is_named_by_its_whole_path(api, texture, status, code, field):
    for command, path in [
        (warp(texture, "$out", matrix=HALF_A_TEXEL_RIGHT), "texture"),
        (blit({"image": texture}, "$out"), "src.image"),
        (copy({"image": texture}, "$out"), "src.image"),
    ]:
        answer = api.try_run(command, temps=out("r_uint8", 2, 2))
        assert refused(answer, status, code, f"{path}.{field}")["command"] == 0
