"""The encoders of BC1, BC3, BC4 and BC5, whose blocks imagecodecs and Pillow decode."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from tests.encoders.blocks import EFFORTS, decoded, encoded, round_trip
from tests.encoders.peer import peer_encoded
from tests.encoders.pictures import (
    OPAQUE,
    SIZE,
    WITH_ALPHA,
    colors,
    cut_out,
    flat_blocks,
    psnr,
    smooth_alpha,
)

CHANNELS = {"bc1": 4, "bc3": 4, "bc4": 1, "bc5": 2}


def pillows(blocks, number):
    return np.array(Image.frombytes("RGBA", (SIZE, SIZE), blocks, "bcn", number))


def exact_channel(blocks, is_signed):
    """A row of BC4 blocks in codes, with the fractions that decoders to 8 bits drop."""
    ends = np.frombuffer(blocks, "i1" if is_signed else "u1").reshape(-1, 8)[:, :2].astype(float)
    of_seven, of_five = np.array([0, 7, 1, 2, 3, 4, 5, 6]) / 7, np.array([0, 5, 1, 2, 3, 4]) / 5
    limits = np.tile([-127, 127] if is_signed else [0, 255], (len(ends), 1))
    palettes = np.where(
        ends[:, :1] > ends[:, 1:],
        ends @ [1 - of_seven, of_seven],
        np.hstack([ends @ [1 - of_five, of_five], limits]),
    )
    indices = np.frombuffer(blocks, "<u8")[:, None] >> np.arange(16, 64, 3, "u8") & 7
    return np.take_along_axis(palettes, indices.astype(int), 1)


@pytest.mark.parametrize(
    ("compression", "effort", "least"),
    [
        ("bc1", "normal", {"kodim03": 38.6, "kodim23": 38.4}),
        ("bc1", "best", {"kodim03": 39.0, "kodim23": 38.8}),
        ("bc4", "normal", {"kodim03": 46.5, "kodim23": 46.3}),
        ("bc4", "best", {"kodim03": 47.3, "kodim23": 47.0}),
    ],
)
def test_photographs(api, files, compression, effort, least):
    for name, figure in least.items():
        photo = np.array(Image.open(files / f"kodak/{name}.png"))[..., : CHANNELS[compression]]
        assert psnr(round_trip(api, photo, compression, effort=effort)[..., :3], photo) >= figure


@pytest.mark.parametrize("picture", OPAQUE)
@pytest.mark.parametrize("compression", CHANNELS)
def test_each_effort_does_better_than_the_last_and_than_ispc(api, compression, picture):
    texels = picture()[..., : CHANNELS[compression]]
    peers = decoded(peer_encoded(texels, compression), compression, SIZE, SIZE)
    ours = [round_trip(api, texels, compression, effort=effort) for effort in EFFORTS]
    figures = [psnr(each, texels) for each in (peers, *ours)]
    assert figures == sorted(figures)
    assert all((each[..., 3:] == 255).all() for each in ours)


@pytest.mark.parametrize("number", [1, 3])
def test_a_decoder_that_rounds_otherwise_agrees(api, number):
    texels = colors()
    blocks = encoded(api, texels, f"bc{number}", effort="best")
    first, second = decoded(blocks, f"bc{number}", SIZE, SIZE), pillows(blocks, number)
    assert np.abs(first.astype(int) - second).max() <= 1
    assert psnr(second, texels) > psnr(first, texels) - 0.1


@pytest.mark.parametrize("effort", EFFORTS)
def test_bc1_keeps_one_bit_of_alpha(api, effort):
    texels = smooth_alpha()
    assert {127, 128} <= set(texels[..., 3].flat)
    result = round_trip(api, texels, "bc1", effort=effort)
    is_shown = texels[..., 3] >= 128
    assert_array_equal(result[..., 3], 255 * is_shown)
    assert not result[~is_shown].any()
    opaque = round_trip(api, texels[..., :3], "bc1", effort=effort)
    shown = texels[is_shown, :3]
    assert psnr(result[is_shown, :3], shown) > psnr(opaque[is_shown, :3], shown) - 1


def test_hidden_colors_do_not_count_in_bc1(api, rng):
    texels = cut_out()
    noisy, is_hidden = texels.copy(), texels[..., 3] == 0
    noisy[is_hidden, :3] = rng.integers(0, 256, (is_hidden.sum(), 3))
    assert encoded(api, noisy, "bc1") == encoded(api, texels, "bc1")


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("compression", ["bc1", "bc3"])
def test_black_among_colors_stays_opaque(api, rng, compression, effort):
    texels = colors()[..., :3] * rng.integers(0, 2, (SIZE, SIZE, 1), "u1")
    blocks = encoded(api, texels, compression, effort=effort)
    assert (decoded(blocks, compression, SIZE, SIZE)[..., 3] == 255).all()
    if compression == "bc3":
        # Some old GPUs read BC3's colors as BC1's, which the order of the ends would change.
        as_bc1 = np.frombuffer(blocks, "u8")[1::2].tobytes()
        assert_array_equal(pillows(as_bc1, 1), pillows(blocks, 3))


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("picture", WITH_ALPHA)
def test_bc3_keeps_alpha_and_the_colors_under_it(api, picture, effort):
    texels = picture()
    result = round_trip(api, texels, "bc3", effort=effort)
    peers = decoded(peer_encoded(texels, "bc3"), "bc3", SIZE, SIZE)
    for channels in np.s_[..., :3], np.s_[..., 3]:
        assert psnr(result[channels], texels[channels]) >= psnr(peers[channels], texels[channels])
    is_at_limit = np.isin(texels[..., 3], (0, 255))
    assert_array_equal(result[is_at_limit, 3], texels[is_at_limit, 3])


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("compression", ["bc1", "bc3"])
def test_flat_colors_are_as_near_as_any_block_comes(api, rng, compression, effort):
    wanted = np.vstack([np.arange(256).repeat(3).reshape(-1, 3), rng.integers(0, 256, (768, 3))])
    # Every pair of ends in each channel, at the first of three steps and at the first of two.
    first, second = np.indices((64, 64), "u8").reshape(2, -1, 1)
    ends = [end >> 1 << 11 | end << 5 | end >> 1 for end in (first, second)]
    every = (ends[0] | ends[1] << 16 | 2 << 32).ravel()
    as_bc3 = np.stack([every, every], -1).tobytes()
    palettes = [decoded(as_bc3, "bc3", 4, 4 * 4096)[0, ::4, :3]]
    if compression == "bc1":
        halved = every[(first <= second).ravel()]
        palettes.append(decoded(halved.tobytes(), "bc1", 4, 4 * len(halved))[0, ::4, :3])
    nearest = [((np.arange(256)[:, None, None] - each) ** 2).min(1) for each in palettes]
    least = np.min([each[wanted, [0, 1, 2]].sum(1) for each in nearest], 0)

    texels = flat_blocks(wanted.astype("u1"))
    result = round_trip(api, texels, compression, effort=effort)[..., :3].astype(int)
    assert_array_equal(((result - texels) ** 2).sum(-1), flat_blocks(least[:, None])[..., 0])


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("compression", ["bc4", "bc5", "bc4_signed", "bc5_signed"])
def test_blocks_of_one_or_two_codes_are_exact(api, rng, compression, effort):
    dtype = "i1" if compression.endswith("signed") else "u1"
    codes = np.stack([np.arange(256), rng.permutation(256)], -1).astype(dtype)
    flat = flat_blocks(codes[:, : CHANNELS[compression[:3]]])
    mixed = np.where(rng.random(flat.shape) < 0.5, flat, np.roll(flat, 4 * 37, 1))
    texels = np.vstack([flat, mixed])
    # The codes -128 and -127 both mean -1.
    expected = np.maximum(texels.astype(int), -127)
    assert_array_equal(round_trip(api, texels, compression, effort=effort), expected)


def test_signed_channels_are_as_good_as_unsigned_ones(api):
    unsigned = colors()[..., :2].clip(0, 254)
    signed = (unsigned.astype(int) - 127).astype("i1")
    figure = psnr(round_trip(api, unsigned, "bc5"), unsigned)
    assert psnr(round_trip(api, signed, "bc5_signed"), signed) > figure - 0.1


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize(("dtype", "is_signed"), [("u2", False), ("f4", False), ("f4", True)])
def test_fine_sources_reach_the_values_between_codes(api, rng, dtype, is_signed, effort):
    fine = rng.integers(0, 65536, (500, 1))
    values = fine / 65535 * (2 if is_signed else 1) - is_signed
    texels = flat_blocks((fine if dtype == "u2" else values).astype(dtype))
    blocks = encoded(api, texels, "bc4_signed" if is_signed else "bc4", effort=effort)
    codes = values * (127 if is_signed else 255)
    # Every value that a block can hold is a whole number of fifths or sevenths.
    least = np.minimum(*(np.abs(np.rint(codes * n) / n - codes) for n in (5, 7)))
    assert (np.abs(exact_channel(blocks, is_signed) - codes) <= least + 1 / 256).all()


@pytest.mark.parametrize("compression", [*CHANNELS, "bc4_signed", "bc5_signed"])
def test_floats_are_clamped_and_nan_is_zero(api, rng, compression):
    texels = rng.uniform(-1.5, 1.5, (32, 32, 4)).astype("f4")
    is_odd = rng.random(texels.shape) < 0.1
    texels[is_odd] = rng.choice([np.nan, np.inf, -np.inf, 3e38, -3e38], is_odd.sum())
    plain = np.nan_to_num(texels).clip(-compression.endswith("signed"), 1)
    assert encoded(api, texels, compression) == encoded(api, plain, compression)
