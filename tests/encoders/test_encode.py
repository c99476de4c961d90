"""The command `encode`: what it reads and writes, whatever the encoder."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.encoders.blocks import decoded, encoded
from tests.reference.formats import Format
from tests.support.client import encode, ok, refused, side, url_of, warp
from tests.support.service import wait_until


def test_a_box_of_layers_goes_to_a_box_of_blocks(api, rng):
    texels = rng.integers(0, 256, (3, 21, 30, 2), np.uint8)
    before = rng.integers(0, 256, (4, 6, 9, 16), np.uint8)
    src = api.image_of("rg_unorm8", texels, layers=3)
    dst = api.image_of("rgba_uint32", before, layers=4)
    boxes = side(src, origin=[3, 2, 1], extent=[26, 13]), side(dst, origin=[1, 2, 2], extent=[7, 4])
    api.run(encode(*boxes, "BC5_UNORM"))
    for layer in 1, 2:
        blocks = encoded(api, texels[layer, 2:15, 3:29], "bc5")
        before[layer + 1, 2:, 1:8] = np.frombuffer(blocks, np.uint8).reshape(4, 7, 16)
    assert api.read(dst) == before.tobytes()


def test_a_block_view_samples_what_was_encoded(api):
    y, x = np.mgrid[:7, :10]
    texels = np.dstack([x * 9 + y * 4] * 3 + [255 - x * 9 - y * 4]).astype(np.uint8)
    blocks = api.image("rgba_uint32", 3, 2)
    api.run(encode(api.image_of("srgba_unorm8", texels), blocks, "bc7"))
    texture = api.texture(blocks, {"normalized": False}, view={"format": "bc7"})
    sampled = api.sample(texture, np.dstack([x, y]).reshape(-1, 2) + 0.5)
    assert_allclose(np.reshape(sampled, texels.shape) * 255, texels, rtol=0, atol=2.01)


def test_a_texture_is_a_source(api, rng):
    texels = rng.integers(0, 256, (8, 8, 1), np.uint8)
    dst = api.image("rg_uint32", 2, 2)
    api.run(encode(api.texture(api.image_of("r_unorm8", texels)), dst, "bc4"))
    assert api.read(dst) == encoded(api, texels, "bc4")


def test_a_block_view_is_encoded_anew_in_its_own_place(api, rng):
    colors = rng.integers(0, 256, (2, 3, 4), np.uint8).repeat(4, 0).repeat(4, 1)
    blocks = api.image("rgba_uint32", 3, 2)
    view = {"image": {"image": blocks, "view": {"format": "bc7"}}}
    api.run(encode(api.image_of("rgba_unorm8", colors), blocks, "bc7"))
    before = decoded(api.read(blocks), "bc7", 8, 12)
    api.run(encode(view, blocks, "bc5"))
    assert (decoded(api.read(blocks), "bc5", 8, 12) == before[..., :2]).all()


@pytest.mark.parametrize(
    ("name", "compression", "channels"),
    [
        ("sbgra_unorm8", "bc5", "rg"),
        ("rgba_unorm1010102", "bc5", "rg"),
        ("rgb_ufloat999e5", "bc4", "r"),
        ("a_unorm16", "bc4", "a"),
        ("ra_float16", "bc5", "ra"),
        ("luminance_unorm8", "bc7", "rrr"),
    ],
)
def test_stored_values_are_read_without_a_curve(api, name, compression, channels):
    color = dict(zip("rgba", [200, 40, 90, 170], strict=True))
    texels = Format(name).write(np.full((4, 4, 4), [*color.values()]) / 255)
    dst = api.image("rg_uint32" if compression == "bc4" else "rgba_uint32", 1, 1)
    api.run(encode(api.image_of(name, texels), dst, compression))
    result = decoded(api.read(dst), compression, 4, 4)[..., : len(channels)]
    # A value of other than 8 bits lies between two codes, and the decoder truncates it.
    assert_allclose(result.astype(int) - [color[it] for it in channels], 0, atol=1)


def test_blocks_may_take_the_place_of_their_texels(api, rng):
    texels = rng.integers(0, 256, (64, 64, 1), np.uint8)
    buffer = api.buffer_of(texels.tobytes())
    src = api.image("r_unorm8", 64, 64, memory={"buffer": buffer})
    dst = api.image("rg_uint32", 16, 16, memory={"buffer": buffer, "offset": 2048})
    api.run(encode(src, dst, "bc4"))
    assert api.read(dst) == encoded(api, texels, "bc4")


@pytest.mark.parametrize(
    ("src", "dst", "options", "code", "field", "words"),
    [
        (("r_unorm8", 5, 4), ("rg_uint32", 1, 1), {}, "invalid_value", "dst.extent", "[2, 1, 1]"),
        (
            ("r_unorm8", 4, 4),
            ("rgba_uint32", 1, 1),
            {},
            "format_mismatch",
            "dst.image",
            "rg_uint32",
        ),
        (("r_unorm8", 4), ("rg_uint32", 1, 1), {}, "format_mismatch", "compression", "1d"),
        (("r_uint8", 4, 4), ("rg_uint32", 1, 1), {}, "format_mismatch", "compression", "view"),
        (("r_snorm8", 4, 4), ("rg_uint32", 1, 1), {}, "format_mismatch", "compression", "signed"),
        *(
            (("r_unorm8", 4, 4), ("rg_uint32", 1, 1), {field: value}, "invalid_value", field, words)
            for field, value, words in [
                ("compression", "bc2", "bc3"),
                ("compression", "astc", "bc7"),
                ("effort", "slow", "best"),
            ]
        ),
    ],
)
def test_mistakes(api, src, dst, options, code, field, words):
    command = encode(api.image(*src), api.image(*dst), "bc4") | options
    refused(api.try_run(command), 422, code, field, words)


def test_a_long_encoding_shows_progress_and_gives_way(shared, rng):
    baker, other = shared.tenant(), shared.tenant()
    size = 16384 if baker.device()["type"] == "gpu" else 4096
    noise = baker.image_of("rgba_unorm8", rng.integers(0, 256, (64, 64, 4), np.uint8))
    texture = baker.texture(noise, {"address": "repeat"})
    temps = {
        "texels": {"format": "rgba_unorm8", "width": size, "height": size},
        "blocks": {"format": "rgba_uint32", "width": size // 4, "height": size // 4},
    }
    tile = warp(texture, "$texels", matrix=[[1, 0, 0], [0, 1, 0]])
    job = baker.submit(tile, encode("$texels", "$blocks", "bc7", effort="best"), temps=temps)
    wait_until(lambda: baker.job(job, wait=0)["progress"] > 0.005)
    assert other.array(other.image("r_uint8", 1, 1)).item() == 0
    assert ok(baker.post(f"{url_of(job)}/cancel")).json()["state"] == "cancelled"
