"""Pictures come upright, wherever their files say how they lie."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

from tests.support import gif_files
from tests.support.avif_files import avif, box
from tests.support.client import as_file, refused
from tests.support.png_files import chunk, png

ATTRIBUTE = b'<rdf:Description tiff:Orientation="6"/>'
ELEMENT = b"<rdf:Description><tiff:Orientation>6</tiff:Orientation></rdf:Description>"
XMP_KEY = b"XML:com.adobe.xmp\0"


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


RAW = b"\nexif\n%8d\n%s\n" % (len(exif(6)), exif(6).hex("\n", 10).encode())


@pytest.fixture
def codes(rng):
    return rng.integers(0, 256, (12, 20, 3), np.uint8)


CHUNKS = {
    "eXIf": chunk(b"eXIf", exif(6)[6:]),
    "eXIf with JPEG's mark": chunk(b"eXIf", exif(6)),
    "tEXt": chunk(b"tEXt", b"Raw profile type exif\0" + RAW),
    "zTXt": chunk(b"zTXt", b"Raw profile type APP1\0\0" + zlib.compress(RAW)),
    "XMP": chunk(b"iTXt", XMP_KEY + b"\0\0\0\0" + ATTRIBUTE),
    "deflated XMP": chunk(b"iTXt", XMP_KEY + b"\1\0en\0\0" + zlib.compress(ELEMENT)),
}


@pytest.mark.parametrize("said", CHUNKS.values(), ids=CHUNKS)
def test_png(api, codes, said):
    for file in (png(codes, said), png(codes, after=said)):
        assert_array_equal(api.array(api.imported(file)["id"]), np.rot90(codes, -1))


@pytest.mark.parametrize("format", ["JPEG", "WEBP"])
def test_xmp_counts_where_exif_says_nothing(api, codes, format):
    stored = np.array(Image.open(io.BytesIO(as_file(codes, format))))
    for tags, turns in [(b"", -1), (exif(1), 0), (exif(8), 1), (exif(8)[:20], -1)]:
        file = as_file(codes, format, xmp=ATTRIBUTE, exif=tags)
        assert_array_equal(api.array(api.imported(file)["id"]), np.rot90(stored, turns))


def test_a_gifs_xmp(api):
    xmp = gif_files.application(b"XMP DataXMP", ELEMENT)
    file = gif_files.gif(2, 1, bytes(768), xmp, gif_files.frame([[1, 2]]))
    assert api.array(api.imported(file, palette="indices")["id"]).tolist() == [[[1]], [[2]]]


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_every_frame_is_turned(api, codes, format):
    more = {"save_all": True, "append_images": [Image.fromarray(~codes)]}
    plain, turned = (as_file(codes, format, **more, exif=exif(it)) for it in (1, 7))
    stored, upright = (api.array(api.imported(it, frames="all")["id"]) for it in (plain, turned))
    assert_array_equal(upright, stored.swapaxes(1, 2)[:, ::-1, ::-1])


@pytest.mark.parametrize("orientation", range(2, 9))
def test_an_odd_avif_is_turned_after_its_chroma_is_widened(api, codes, orientation):
    plain, turned = (
        as_file(codes[:11, :19], "AVIF", subsampling="4:2:0", exif=exif(it))
        for it in (1, orientation)
    )
    stored = Image.fromarray(api.array(api.imported(plain)["id"]))
    stored.getexif()[0x0112] = orientation
    assert_array_equal(api.array(api.imported(turned)["id"]), ImageOps.exif_transpose(stored))


def test_an_avifs_exif_does_not_turn_it_again(api, codes):
    # Pillow moves the orientation into a box, so it is put back in place of another tag.
    tags = Image.Exif()
    tags.update({0x0112: 6, 0x0115: 6})
    file = as_file(codes, "AVIF", exif=tags)
    assert file.count(b"\x01\x15\0\3") == 1
    image = api.imported(file.replace(b"\x01\x15\0\3", b"\x01\x12\0\3"))
    assert_array_equal(api.array(image["id"]), api.array(api.imported(file)["id"]))
    assert (image["width"], image["height"]) == (12, 20)


@pytest.mark.parametrize("spare_box", [b"ccst", b"pixi"], ids=["track", "primary picture"])
def test_an_avif_sequence_is_turned(api, codes, spare_box):
    frames = np.array([codes, ~codes])
    file = bytes(imagecodecs.avif_encode(frames, 100, speed=10))
    image = api.imported(file.replace(spare_box + b"\0", b"irot\1"), frames="all")
    assert_array_equal(api.array(image["id"]), np.rot90(frames, axes=(1, 2)))


def clap(width, height, half_right, half_down):
    return box(b"clap", struct.pack(">8i", width, 1, height, 1, half_right, 2, half_down, 2))


def test_an_avif_is_cropped_turned_and_mirrored_with_its_alpha(api, codes):
    color = as_file(codes, "AVIF", subsampling="4:2:0")
    alpha = bytes(imagecodecs.avif_encode(codes[..., 0].copy(), 100))
    stored = api.array(api.imported(avif(color, alpha=alpha))["id"])
    file = avif(color, clap(7, 5, -7, 3), box(b"irot", b"\1"), box(b"imir", b"\0"), alpha=alpha)
    assert_array_equal(api.array(api.imported(file)["id"]), np.rot90(stored[5:10, 3:10])[::-1])
    outside = avif(color, clap(7, 5, 99, 0))
    refused(api.try_import(outside), 422, "invalid_file", None, "clean aperture")
