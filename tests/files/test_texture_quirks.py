"""DDS and KTX2 headers that writers get wrong. Each file imports as its sound twin does."""

import numpy as np
import pytest

from tests.support.client import refused
from tests.support.texture_files import RGBA_MASKS, dds, ktx2, patched

NOISE = np.random.default_rng(0).bytes(2000)
BGR_MASKS = (0x40, 24, 0xFF0000, 0xFF00, 0xFF, 0)
DDS_SIZE, DDS_FLAGS, DDS_LEVELS, PIXEL_SIZE, PIXEL_FLAGS, CAPS2 = 4, 8, 28, 76, 80, 112
DIMENSION, MISC, ARRAY_SIZE = 132, 136, 140
KTX2_DEPTH, KTX2_FACES, KTX2_DESCRIPTOR, KTX2_PLAIN_BYTES = 28, 36, 48, 96

FLAT = dds(NOISE[:84], 4, 4, 28, levels=3)
ARRAY = dds(NOISE[:168], 4, 4, 28, levels=3, layers=2)
CUBE = dds(NOISE[:384], 4, 4, 28, cube=True)
VOLUME = dds(NOISE[:192], 4, 4, 28, depth=3)
OLD = dds(NOISE[:64], 4, 4, RGBA_MASKS)
OLD_VOLUME = dds(NOISE[:192], 4, 4, RGBA_MASKS, depth=3, caps2=0x200000)
GREY = dds(NOISE[:16], 4, 4, (0x20000, 8, 0xFF, 0, 0, 0))
BLOCKS = dds(NOISE[:24], 4, 4, b"DXT1", levels=3)
CHAIN = [NOISE[:16], NOISE[16:20]]
KTX2_CUBE = ktx2([NOISE[:96]], 37, 2, 2, faces=6)
KTX2_ARRAY = ktx2([NOISE[:48]], 37, 2, 2, layers=3)
KTX2_DATA = ktx2(CHAIN, 37, 2, 2, primaries=0, scheme=2)

QUIRKS = {
    "a level too many": (FLAT, patched(FLAT, DDS_LEVELS, 4)),
    "a count of levels that was never set": (FLAT, patched(FLAT, DDS_LEVELS, 0xCDCDCDCD)),
    "a level too many of blocks": (BLOCKS, patched(BLOCKS, DDS_LEVELS, 4) + bytes(8)),
    "a level too many in an array": (ARRAY, patched(ARRAY, DDS_LEVELS, 4)),
    "surplus levels that are stored": (
        ARRAY,
        dds(NOISE[:84] + bytes(4) + NOISE[84:168] + bytes(4), 4, 4, 28, levels=4, layers=2),
    ),
    "dimension 0": (FLAT, patched(FLAT, DIMENSION, 0)),
    "dimension 0 and bytes after the end": (FLAT, patched(FLAT, DIMENSION, 0) + b"end"),
    "dimension 0 in a volume": (VOLUME, patched(VOLUME, DIMENSION, 0)),
    "the number of dimensions for their code": (FLAT, patched(FLAT, DIMENSION, 2)),
    "an array size of 0": (FLAT, patched(FLAT, ARRAY_SIZE, 0)),
    "an array size that counts faces": (CUBE, patched(CUBE, ARRAY_SIZE, 6)),
    "an array size that counts slices": (VOLUME, patched(VOLUME, ARRAY_SIZE, 3)),
    "a cube only in the old fields": (CUBE, patched(patched(CUBE, MISC, 0), CAPS2, 0xFE00)),
    "a volume without its flag": (OLD_VOLUME, patched(OLD_VOLUME, CAPS2, 0)),
    "wrong sizes of the headers": (OLD, patched(patched(OLD, DDS_SIZE, 24), PIXEL_SIZE, 0)),
    "no flags": (FLAT, patched(FLAT, DDS_FLAGS, 0)),
    "DX10 without its flag": (FLAT, patched(FLAT, PIXEL_FLAGS, 0)),
    "letters without their flag": (BLOCKS, patched(BLOCKS, PIXEL_FLAGS, 0)),
    "masks without their flag": (OLD, patched(OLD, PIXEL_FLAGS, 0)),
    "grey without its flag": (GREY, patched(GREY, PIXEL_FLAGS, 0)),
    "a flag without its letters": (OLD, patched(OLD, PIXEL_FLAGS, 0x45)),
    "padded rows": (
        dds(NOISE[:21], 3, 2, BGR_MASKS, levels=2),
        dds(
            b"\0\0\0".join([NOISE[:9], NOISE[9:18], NOISE[18:21]]) + b"\0",
            3,
            2,
            BGR_MASKS,
            levels=2,
        ),
    ),
    "a KTX2 level too many": (ktx2(CHAIN, 37, 2, 2), ktx2([*CHAIN, bytes(4)], 37, 2, 2)),
    "no faces": (KTX2_ARRAY, patched(KTX2_ARRAY, KTX2_FACES, 0)),
    "a cube of depth 1": (KTX2_CUBE, patched(KTX2_CUBE, KTX2_DEPTH, 1)),
    "an array of depth 1": (KTX2_ARRAY, patched(KTX2_ARRAY, KTX2_DEPTH, 1)),
    "no descriptor": (KTX2_DATA, patched(KTX2_DATA, KTX2_DESCRIPTOR, 0, 0)),
    "no uncompressed size": (KTX2_DATA, patched(KTX2_DATA, KTX2_PLAIN_BYTES, 0)),
}


def contents(api, file):
    image = api.imported(file)
    fields = [image[it] for it in ("format", "transfer", "geometry", "cube", "width", "height")]
    return fields, [api.read(image["id"], level=level) for level in range(image["levels"])]


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_wrong_field(api, quirk):
    sound, wrong = QUIRKS[quirk]
    assert contents(api, wrong) == contents(api, sound)


@pytest.mark.parametrize(
    "file",
    [
        pytest.param(FLAT[:-4], id="no last level"),
        pytest.param(FLAT[:-20], id="only the first level"),
        pytest.param(VOLUME[:-128], id="only the first slice"),
        pytest.param(patched(FLAT, DDS_LEVELS, 4)[:-1], id="a level too many, and cut short"),
        pytest.param(patched(ARRAY, DDS_LEVELS, 4) + bytes(99), id="layers that may be shifted"),
        pytest.param(patched(CUBE, ARRAY_SIZE, 6)[:-1], id="faces counted, and cut short"),
    ],
)
def test_a_length_that_leaves_doubt(api, file):
    refused(api.try_import(file), 422, "invalid_file", None, "DDS")
