"""The BC7 encoder, decoded by imagecodecs and judged beside ispc_texcomp."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from tests.encoders import pictures
from tests.encoders.blocks import EFFORTS, decoded, encoded, round_trip
from tests.encoders.peer import peer_encoded
from tests.encoders.pictures import psnr


def noise(rng, side=64):
    """Each block has its own color and contrast, so that every mode gets its turn."""
    color = rng.integers(0, 256, (side // 4, 1, side // 4, 1, 4))
    contrast = 2 ** rng.uniform(-2, 7, color.shape)
    texels = color + contrast * rng.normal(size=(side // 4, 4, side // 4, 4, 4))
    return texels.clip(0, 255).astype("u1").reshape(side, side, 4)


def modes_of(blocks):
    return {(first & -first).bit_length() - 1 for first in blocks[::16]}


@pytest.mark.parametrize(
    ("name", "effort", "least"),
    [
        ("kodim03", "normal", 47.8),
        ("kodim23", "normal", 46.8),
        ("kodim03", "best", 48.3),
        ("kodim23", "best", 47.2),
    ],
)
def test_photographs(api, files, name, effort, least):
    photo = np.array(Image.open(files / f"kodak/{name}.png"))
    made = round_trip(api, photo, "bc7", effort=effort)
    assert psnr(made[..., :3], photo) >= least
    assert (made[..., 3] == 255).all()


@pytest.mark.parametrize("kind", [*pictures.OPAQUE, *pictures.WITH_ALPHA])
def test_each_effort_is_better_than_the_last_and_than_the_peer(api, kind):
    picture = kind()
    prefix, held = ("", np.s_[..., :3]) if kind in pictures.OPAQUE else ("alpha_", np.s_[...])
    ours = [psnr(round_trip(api, picture, "bc7", effort=it)[held], picture[held]) for it in EFFORTS]
    assert ours[0] < ours[1] < ours[2]
    for quality, profile in zip(ours, ("ultrafast", "fast", "slow"), strict=True):
        theirs = decoded(peer_encoded(picture, "bc7", prefix + profile), "bc7", *picture.shape[:2])
        assert quality > psnr(theirs[held], picture[held]), profile


def test_every_mode_is_used_and_no_block_is_far_worse_than_the_peers(api, rng):
    """A slip in the bits of a rare mode or partition would hide in a picture's mean."""
    picture = np.vstack([noise(rng, 128), pictures.colors(), pictures.smooth_alpha()])
    picture[:64, :, 3] = 255
    blocks = encoded(api, picture, "bc7", effort="best")
    assert modes_of(blocks) == set(range(8))

    def errors(blocks):
        misses = decoded(blocks, "bc7", *picture.shape[:2]).astype(int) - picture
        return (misses**2).reshape(-1, 4, 32, 4, 4).sum((1, 3, 4))

    assert (errors(blocks) <= 1.5 * errors(peer_encoded(picture, "bc7", "alpha_slow")) + 4).all()


@pytest.mark.parametrize("effort", EFFORTS)
def test_flat_blocks_are_exact(api, rng, effort):
    colors = rng.permuted(np.broadcast_to(np.arange(256, dtype="u1")[:, None], (4, 256, 4)), axis=1)
    colors[0, :, 3], colors[1, :, 3] = 0, 255
    picture = colors.repeat(4, 0).repeat(4, 1)
    assert_array_equal(round_trip(api, picture, "bc7", effort=effort), picture)


@pytest.mark.parametrize("effort", EFFORTS)
def test_a_mask_of_one_color_is_exact(api, effort):
    picture = pictures.cut_out(64)
    picture[..., :3] = 41, 200, 127
    assert_array_equal(round_trip(api, picture, "bc7", effort=effort), picture)


@pytest.mark.parametrize("alpha", [0, 255])
@pytest.mark.parametrize("effort", EFFORTS)
def test_clear_and_opaque_blocks_stay_so(api, rng, effort, alpha):
    picture = np.vstack([noise(rng), pictures.gradient(64), pictures.text(64)])
    picture[..., 3] = alpha
    assert (round_trip(api, picture, "bc7", effort=effort)[..., 3] == alpha).all()


def test_floats_are_encoded_as_their_nearest_bytes(api, rng):
    floats = rng.uniform(-0.2, 1.2, (32, 32, 4)).astype("f4")
    floats.flat[::7] = rng.choice([np.nan, np.inf, -np.inf, 3e38, -0.0], floats.flat[::7].size)
    floats[:4, :4] = np.nan
    nearest = np.rint(np.nan_to_num(floats).clip(0, 1) * 255).astype("u1")
    assert encoded(api, floats, "bc7") == encoded(api, nearest, "bc7")


def test_a_blocks_bytes_depend_on_its_texels_alone(api, rng):
    picture = noise(rng)
    once = np.frombuffer(encoded(api, picture, "bc7"), "V16").reshape(16, 16)
    assert encoded(api, np.tile(picture, (2, 3, 1)), "bc7") == np.tile(once, (2, 3)).tobytes()
