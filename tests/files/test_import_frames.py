"""The frames of animations, the canvas under them, and the indices of palettes."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.support.client import as_file, refused
from tests.support.gif_files import frame, gif
from tests.support.picture_files import meaning
from tests.support.png_files import apng, chunk

KEEP, CLEAR, RESTORE = range(3)
SOURCE, OVER = range(2)


@pytest.fixture
def frames(rng):
    colors = rng.integers(0, 256, (200, 3), np.uint8)
    return colors[rng.integers(0, 200, (3, 10, 14))]


@pytest.fixture
def colors(rng):
    return rng.integers(0, 256, (256, 3), np.uint8)


def animation(frames, format):
    if format == "AVIF":
        return bytes(imagecodecs.avif_encode(frames, 100, speed=10))
    rest = list(map(Image.fromarray, frames[1:]))
    return as_file(frames[0], format, save_all=True, append_images=rest, lossless=True)


@pytest.mark.parametrize(("format", "usual"), [("PNG", 1), ("AVIF", 1), ("GIF", 3), ("WEBP", 3)])
def test_the_first_frame_or_all(api, frames, format, usual):
    file = animation(frames, format)
    for options, count in [({}, usual), ({"frames": "first"}, 1), ({"frames": "all"}, 3)]:
        image = api.imported(file, **options)
        assert (image["geometry"], image["layers"]) == ("2d_array" if count > 1 else "2d", count)
        assert api.array(image["id"])[..., :3].tobytes() == frames[:count].tobytes()
    assert api.imported(file, frames="all", geometry="3d")["depth"] == 3
    assert api.imported(as_file(frames[0], format), frames="all")["geometry"] == "2d"


@pytest.mark.parametrize("format", ["PNG", "AVIF", "WEBP"])
def test_an_animation_that_lacks_its_end(api, frames, format):
    file = animation(frames, format)
    for lost in (30, 200, len(file) // 2):
        refused(api.try_import(file[:-lost], frames="all"), 422, "invalid_file")


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_deep_avif_sequence(api, rng, channels):
    codes = rng.integers(0, 1024, (2, 9, 11, channels), np.uint16)
    file = bytes(imagecodecs.avif_encode(codes, 100, speed=10, bitspersample=10))
    expected = codes[..., [0, 0, 0, 1][: channels + 2]] if channels < 3 else codes
    expected = np.rint(expected / 1023 * 65535)
    assert_array_equal(api.array(api.imported(file, frames="all")["id"]), expected)
    only_tracks = (
        file.replace(b"meta", b"free", 1).replace(b"avif", b"avis").replace(b"mif1", b"msf1")
    )
    assert_array_equal(api.array(api.imported(only_tracks)["id"]), expected[0])


def test_all_frames_count_against_the_limits(api, frames):
    file = bytearray(animation(frames, "AVIF"))
    struct.pack_into(">I", file, file.index(b"stsz") + 12, 10**8)
    refused(api.try_import(bytes(file), frames="all"), 413, "too_large", None, "14×10×100000000")
    dot = np.zeros((1, 1, 3), np.uint8)
    file = apng(dot, [(dot, 0, 0, KEEP, SOURCE)] * 500)
    file = file[:8] + chunk(b"IHDR", struct.pack(">II", 4000, 4000) + file[24:29]) + file[33:]
    refused(api.try_import(file, frames="all"), 413, "too_large", None, "4000×4000×500")


def test_an_apngs_frames_are_drawn_on_one_another(api, rng):
    def patch(height, width):
        return rng.integers(1, 256, (height, width, 4), np.uint8)

    hidden = patch(8, 10)
    parts = [
        (patch(8, 10), 0, 0, KEEP, OVER),
        (patch(3, 4), 1, 2, RESTORE, OVER),
        (patch(4, 4), 5, 3, CLEAR, SOURCE),
        (patch(5, 6), 2, 0, KEEP, OVER),
    ]
    expected = [Image.fromarray(parts[0][0]).copy() for _ in parts]
    expected[1].alpha_composite(Image.fromarray(parts[1][0]), (1, 2))
    expected[2].paste(Image.fromarray(parts[2][0]), (5, 3))
    expected[3].paste(0, (5, 3, 9, 7))
    expected[3].alpha_composite(Image.fromarray(parts[3][0]), (2, 0))
    file = apng(hidden, parts)
    assert_allclose(api.array(api.imported(file, frames="all")["id"]), np.array(expected), 0, 1)
    assert_array_equal(api.array(api.imported(file)["id"]), hidden)


@pytest.mark.parametrize("channels", [1, 3])
def test_an_apng_gains_alpha_only_for_bare_canvas(api, rng, channels):
    codes = rng.integers(0, 65536, (4, 6, channels), np.uint16)
    kept, cleared = (
        apng(codes, [(codes, 0, 0, disposal, SOURCE), (codes[:2], 0, 0, KEEP, OVER)])
        for disposal in (KEEP, CLEAR)
    )
    assert_array_equal(api.array(api.imported(kept, frames="all")["id"]), [codes, codes])
    expected = np.full((2, 4, 6, 4), 65535)
    expected[..., :3], expected[1, 2:] = codes, 0
    assert_array_equal(api.array(api.imported(cleared, frames="all")["id"]), expected)


def test_an_apngs_frame_must_lie_on_its_canvas(api, frames):
    file = apng(frames[0], [(frames[1], 1, 0, KEEP, SOURCE)])
    refused(api.try_import(file, frames="all"), 422, "invalid_file", None, "14×10", "canvas")


@pytest.mark.parametrize("size", [(5, 4), (640, 480)])
def test_a_gifs_bare_canvas_is_clear(api, colors, size):
    file = gif(
        *size,
        colors.tobytes(),
        frame([[1, 2]], 1, 1),
        frame([[3], [4]], 2, 1, disposal=3, transparent=3, palette=colors[::-1].tobytes()),
        frame([[5, 6]], 0, 1, disposal=2),
        frame([[7, 8]], size[0] - 1, 0),
        background=9,
    )
    indices = np.full((4, *size[::-1]), 9)
    indices[:, 1, 1:3], indices[1, 2, 2], indices[2, 1, :2] = (1, 2), 4, (5, 6)
    indices[3, 1, :2], indices[3, 0, -1] = 9, 7
    assert_array_equal(api.array(api.imported(file, palette="indices")["id"])[..., 0], indices)
    expected = np.insert(colors, 3, 255, axis=1)[indices] * (indices != 9)[..., None]
    expected[1, 2, 2, :3] = colors[::-1][4]
    assert_array_equal(api.array(api.imported(file)["id"]), expected)
    assert_array_equal(api.array(api.imported(file, frames="first")["id"]), expected[0])


def test_a_webps_bare_canvas_is_clear(api, frames):
    def riff(name, body):
        return name + len(body).to_bytes(4, "little") + body

    def numbers(*values):
        return b"".join(it.to_bytes(3, "little") for it in values)

    pixels = as_file(frames[0], "WEBP", lossless=True)[12:]
    canvas = riff(b"VP8X", b"\2\0\0\0" + numbers(19, 11)) + riff(b"ANIM", b"\xff" * 4 + bytes(2))
    parts = [riff(b"ANMF", numbers(left // 2, 1, 13, 9, 50) + b"\1" + pixels) for left in (2, 6)]
    file = riff(b"RIFF", b"WEBP" + canvas + b"".join(parts))
    expected = np.zeros((2, 12, 20, 4), np.uint8)
    expected[0, 2:, 2:16] = expected[1, 2:, 6:] = np.insert(frames[0], 3, 255, axis=-1)
    assert_array_equal(api.array(api.imported(file)["id"]), expected)
    assert_array_equal(api.array(api.imported(file, frames="first")["id"]), expected[0])


@pytest.mark.parametrize(
    ("format", "bits"), [("PNG", 1), ("PNG", 2), ("PNG", 4), ("PNG", 8), ("GIF", 2), ("GIF", 8)]
)
def test_a_palettes_indices(api, rng, format, bits):
    """All its colours are the same, so they cannot tell the indices."""
    indices = rng.integers(0, 2**bits, (20, 21), np.uint8)
    picture = Image.fromarray(indices)
    picture.putpalette(bytes(3 * 2**bits))
    file = as_file(picture, format, bits=bits, transparency=1, optimize=False)
    image = api.imported(file, palette="indices")
    assert meaning(image) == ("r_uint8", "data", "data")
    assert_array_equal(api.array(image["id"])[..., 0], indices)


def test_the_indices_of_an_interlaced_png(api, files):
    file = (files / "pngsuite/s09i3p02.png").read_bytes()
    image = api.imported(file, palette="indices")
    assert_array_equal(api.array(image["id"])[..., 0], Image.open(io.BytesIO(file)))


def test_the_indices_of_an_apng(api, colors):
    first, second = np.uint8([[[1], [2], [3]]]), np.uint8([[[0], [4]]])
    parts = [(first, 0, 0, KEEP, SOURCE), (second, 1, 0, KEEP, OVER)]
    file = apng(first, parts, chunk(b"tRNS", b"\0"), palette=colors.tobytes())
    assert api.read(api.imported(file, frames="all", palette="indices")["id"]) == b"\1\2\3\1\2\4"
    texels = api.array(api.imported(file, frames="all")["id"])
    assert_array_equal(texels[:, 0, :, :3], colors[[[1, 2, 3], [1, 2, 4]]])


def test_a_file_without_a_palette_has_only_colours(api, frames):
    assert (
        api.read(api.imported(as_file(frames[0]), palette="indices")["id"]) == frames[0].tobytes()
    )
