"""The BC6H encoder, decoded by imagecodecs and judged on the bits of the halves."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.encoders import pictures
from tests.encoders.blocks import EFFORTS, decoded, encoded, round_trip
from tests.encoders.peer import peer_encoded
from tests.encoders.pictures import GREATEST_BITS, SIZE, flat_blocks, psnr
from tests.reference.formats import to_linear
from tests.support.picture_files import from_exr

FORMS = "bc6h", "bc6h_signed"


def bits_of(values):
    """Negative halves count down from zero."""
    bits = values.astype("f2").view("i2").astype(int)
    return np.where(bits < 0, -(bits & 0x7FFF), bits)


def quality(made, picture):
    return psnr(bits_of(made), bits_of(picture), GREATEST_BITS)


def block_errors(made, picture):
    squares = (bits_of(made) - bits_of(picture)) ** 2
    return squares.reshape(len(picture) // 4, 4, -1, 12).sum((1, 3))


def by_peer(picture, profile):
    blocks = peer_encoded(picture[..., [0, 1, 2, 0]], "bc6h", profile)
    return decoded(blocks, "bc6h", *picture.shape[:2])


def lit(picture):
    """Under a light that grows by eleven stops from left to right."""
    light = np.exp2(np.linspace(-3, 8, picture.shape[1]))[:, None]
    return (to_linear(picture[..., :3] / 255) * light).astype("f2")


def sky():
    y, x = np.mgrid[:SIZE, :SIZE] / SIZE
    sun = 5000 / (1 + 4000 * ((x - 0.4) ** 2 + (y - 0.3) ** 2)) ** 2
    return (np.dstack([0.2 + 0.3 * y, 0.4 + 0.2 * y, 1 - 0.3 * y]) + sun[..., None]).astype("f2")


def leaves_on_black():
    picture = pictures.cut_out()
    return lit(picture * (picture[..., 3:] > 0))


def noise(rng):
    """Each block has its own color and contrasts, so that every mode gets its turn."""
    color = rng.uniform(0, GREATEST_BITS, (32, 1, 32, 1, 3))
    contrast = 2 ** rng.uniform(-1, 12, (32, 1, 32, 1, 1)) * rng.uniform(0.3, 1, color.shape)
    shape = 32, 4, 32, 4, 3
    shades = rng.normal(size=(*shape[:-1], 1)) + rng.normal(size=shape) * rng.random(color.shape)
    bits = (color + contrast * shades).clip(0, GREATEST_BITS)
    return bits.astype("u2").view("f2").reshape(128, 128, 3)


def modes_of(blocks):
    return {first & 31 if first & 2 else first & 1 for first in blocks[::16]}


def check_beside_the_peer(api, picture):
    ours = [quality(round_trip(api, picture, "bc6h", effort=it), picture) for it in EFFORTS]
    assert ours == sorted(ours)
    for figure, profile in zip(ours, ("veryfast", "fast", "slow"), strict=True):
        assert figure > quality(by_peer(picture, profile), picture) - 0.05, profile


@pytest.mark.parametrize("kind", pictures.OPAQUE)
def test_lit_pictures(api, kind):
    check_beside_the_peer(api, lit(kind()))


@pytest.mark.parametrize("kind", [sky, leaves_on_black])
def test_high_contrasts(api, kind):
    check_beside_the_peer(api, kind())


@pytest.mark.parametrize("name", ["kodim03", "kodim23"])
def test_photographs(api, files, name):
    photo = np.array(Image.open(files / f"kodak/{name}.png"))
    check_beside_the_peer(api, lit(photo[256:, 256:512]))


@pytest.mark.parametrize("name", ["t07", "GammaChart"])
def test_openexrs_pictures(api, files, name):
    channels = from_exr((files / f"openexr/{name}.exr").read_bytes())
    check_beside_the_peer(api, np.dstack([channels[it] for it in "RGB"])[:256, :256])


def test_every_mode_is_used_and_no_block_is_far_worse_than_the_peers(api, rng):
    """A slip in the bits of a rare mode or partition would hide in a picture's mean."""
    picture = noise(rng)
    blocks = encoded(api, picture, "bc6h", effort="best")
    assert len(modes_of(blocks)) == 14
    ours = block_errors(decoded(blocks, "bc6h", 128, 128), picture)
    assert (ours <= 2 * block_errors(by_peer(picture, "slow"), picture) + 48).all()


def test_the_signed_form_loses_no_more_than_its_bit(api, rng):
    picture = noise(rng)
    signs = rng.choice([-1, 1], (32, 32, 3)).repeat(4, 0).repeat(4, 1).astype("f2")
    blocks = encoded(api, picture * signs, "bc6h_signed", effort="best")
    assert len(modes_of(blocks)) == 14
    signed = block_errors(decoded(blocks, "bc6h_signed", 128, 128), picture * signs)
    unsigned = block_errors(round_trip(api, picture, "bc6h", effort="best"), picture)
    assert (signed <= 8 * unsigned + 48).all()
    assert signed.sum() < 1.3 * unsigned.sum()


@pytest.mark.parametrize("effort", EFFORTS)
def test_signs_may_change_within_a_block(api, rng, effort):
    picture = np.where(rng.random((32, 32, 1)) < 0.5, [3, -0.25, 100], [-7, 0.5, 90]).astype("f2")
    assert_allclose(round_trip(api, picture, "bc6h_signed", effort=effort), picture, rtol=0.04)


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("compression", FORMS)
def test_every_flat_half_is_exact(api, rng, compression, effort):
    halves = np.arange(GREATEST_BITS + 1, dtype="u2").view("f2")
    if compression == "bc6h_signed":
        halves = np.concatenate([halves, -halves])
    colors = np.resize(rng.permutation(halves), (-(-len(halves) // 768), 256, 3))
    picture = np.vstack([flat_blocks(row) for row in colors])
    assert_array_equal(round_trip(api, picture, compression, effort=effort), picture)


@pytest.mark.parametrize("compression", FORMS)
def test_floats_become_the_nearest_halves_that_the_form_holds(api, rng, compression):
    floats = (rng.normal(size=(32, 32, 3)) * 2 ** rng.uniform(-28, 18, (32, 32, 1))).astype("f4")
    floats.flat[::7] = rng.choice([np.nan, np.inf, -np.inf, 3e38, -0.0], floats.flat[::7].size)
    floats[:4, :4], floats[:4, 4:8] = np.nan, np.inf
    least = -65504 if compression == "bc6h_signed" else 0
    halves = np.nan_to_num(floats).clip(least, 65504).astype("f2")
    blocks = encoded(api, floats, compression)
    assert blocks == encoded(api, halves, compression)
    made = decoded(blocks, compression, 32, 32)
    assert np.isfinite(made).all()
    assert_array_equal(made[:4, :8], halves[:4, :8])


@pytest.mark.parametrize(("odd", "meant"), [(np.nan, 0), (-5, 0), (np.inf, 65504)])
def test_an_odd_texel_leaves_a_flat_block_its_color(api, odd, meant):
    picture = flat_blocks(np.tile(np.float16([0.8, 1.5, 3]), (16, 1)))
    block = np.arange(16)
    is_odd = np.zeros(picture.shape[:2], bool)
    is_odd[block // 4, 4 * block + block % 4] = True
    picture[is_odd] = odd
    made = round_trip(api, picture, "bc6h")
    assert_allclose(made[~is_odd], picture[~is_odd], rtol=0.02)
    assert_allclose(made[is_odd], meant, rtol=0.02, atol=1e-5)
