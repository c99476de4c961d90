"""Files that are no sources, or are damaged."""

import io
import struct

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from blitd.model.errors import BlitError
from blitd.model.sources.tiff import DESCRIBE, WALK
from tests.support.client import as_npy
from tests.support.tiff_files import noise, retagged, with_strip
from tests.tiff_sources.readers import refusal, tiff_of

ARRAY = noise(np.random.default_rng(1), "u2", 64, 64)
OPTIONS = {"tile": (32, 32), "compression": "zlib"}
FILE = tiff_of((ARRAY, OPTIONS))
PAGE = tifffile.TiffFile(io.BytesIO(FILE)).pages[0]
FIRST_TILE = (0, 0, 32, 32)


def followed_by(at):
    link = PAGE.offset + 2 + 12 * len(PAGE.tags)
    return FILE[:link] + struct.pack("<I", at) + FILE[link + 4 :]


REFUSED = {
    "empty": (b"", "invalid_file", "empty"),
    "another type": (as_npy(ARRAY), "unsupported_file", "imported"),
    "no type": (b"hello", "unsupported_file", "TIFF"),
    "only a signature": (FILE[:4], "invalid_file", "cut short"),
    "no page": (FILE[:4] + bytes(4), "invalid_file", "no page"),
    "a cut directory": (FILE[:40], "invalid_file", "cut short"),
    "a cut index": (FILE[: PAGE.tags[324].valueoffset + 2], "invalid_file", "outside"),
    "a circle": (followed_by(PAGE.offset), "invalid_file", "circle"),
    "a page beyond the end": (followed_by(1 << 30), "invalid_file", "cut short"),
    "too few tiles": (retagged(FILE, ImageWidth=100), "invalid_file", "8 strips or tiles"),
    "no width": (retagged(FILE, TileWidth=0), "invalid_file", "size of 0"),
    "huge tiles": (retagged(FILE, TileWidth=1 << 15, TileLength=1 << 15), "too_large", "smaller"),
    "an unknown codec": (retagged(FILE, Compression=9999), "unsupported_file", "9999"),
    "old JPEG": (with_strip(bytes(9), 3, 3, {259: 6}), "unsupported_file", "imported"),
    "unlike strips": (
        tiff_of((ARRAY, {"rowsperstrip": 4}), (ARRAY, {"rowsperstrip": 8})),
        "unsupported_file",
        "differ in size",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_is_no_source(readers, folder_store, name):
    file, code, words = REFUSED[name]
    with refusal(code, words):
        readers.source(folder_store, file)


BAD_LAST_TILE = {
    "cut short": FILE[:-10],
    "damaged": FILE[:-100] + bytes(100),
    "no place or no size": retagged(FILE, TileByteCounts=(*PAGE.databytecounts[:3], 0)),
}


@pytest.mark.parametrize("words", BAD_LAST_TILE)
def test_a_bad_tile_spoils_only_the_reads_that_need_it(readers, folder_store, words):
    source = readers.source(folder_store, BAD_LAST_TILE[words])
    with refusal("invalid_file", words):
        readers.read(source)
    assert_array_equal(readers.read(source, box=FIRST_TILE), ARRAY[:32, :32])


def test_a_strip_far_larger_than_its_samples_is_not_fetched(readers, folder_store):
    source = readers.source(folder_store, with_strip(b"", 4, 4, {259: 8}) + bytes(99999))
    with refusal("invalid_file", "16 bytes of samples are stored in 99999"):
        readers.read(source)


def test_any_damage_to_a_header_is_refused_or_harmless(readers, folder_store, rng):
    file = tiff_of((ARRAY, OPTIONS | {"subifds": 1}), (ARRAY[::2, ::2], {"subfiletype": 1}))
    refusals = set()
    for _ in range(120):
        damaged = np.frombuffer(file, np.uint8).copy()
        damaged[rng.integers(4, 280, 2)] = rng.choice([0, 1, 2, 3, 5, 16, 255], 2)
        try:
            source = readers.source(folder_store, damaged.tobytes())
            for level in range(len(source.shape.levels)):
                readers.read(source, level, box=(0, 0, 1, 1))
        except BlitError as error:
            refusals.add(error.detail)
    assert len(refusals) > 10
    assert not any("crash" in it for it in refusals)


def wanting_everything(step):
    step.wanted = [(0, 1 << 40)]


def with_a_page_too_many(layout):
    layout.levels[0].pages *= 2


@pytest.mark.parametrize(
    ("job", "spoil", "code"),
    [(WALK, wanting_everything, "too_large"), (DESCRIBE, with_a_page_too_many, "invalid_file")],
)
def test_a_decoder_is_not_trusted(readers, folder_store, monkeypatch, job, spoil, code):
    ask = readers.runtime.decoders.ask

    async def spoiling(tenant, asked, *rest):
        answer, blobs = await ask(tenant, asked, *rest)
        if asked is job:
            spoil(answer)
        return answer, blobs

    monkeypatch.setattr(readers.runtime.decoders, "ask", spoiling)
    with refusal(code):
        readers.source(folder_store, FILE)
