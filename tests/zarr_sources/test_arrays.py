"""Each way to store an array, against what the `zarr` library reads of it."""

import numcodecs
import numpy as np
import pytest
from zarr.codecs import (
    BloscCodec,
    BytesCodec,
    Crc32cCodec,
    GzipCodec,
    ShardingCodec,
    TransposeCodec,
    ZstdCodec,
)
from zarr.codecs.numcodecs import Zlib

from tests.support.client import as_npy, refused
from tests.support.zarr_files import (
    edit_json,
    texels,
    try_texels,
    write_array,
    write_image,
    zarr_source,
)

SHAPE, CHUNK, SHARD = (5, 21, 27), (2, 8, 10), (4, 16, 30)
TURNED = TransposeCodec(order=(2, 0, 1))


def sharded(*filters, chunk=CHUNK, **options):
    codec = ShardingCodec(chunk_shape=chunk, **options)
    return {"chunks": SHARD, "serializer": codec, "filters": filters, "compressors": None}


V2 = {
    "raw": {"compressors": None},
    **{
        f"blosc {name}": {"compressors": numcodecs.Blosc(name, shuffle=shuffle)}
        for name, shuffle in [("lz4", 1), ("zstd", 2), ("blosclz", 0), ("zlib", 1)]
    },
    "zstd": {"compressors": numcodecs.Zstd(checksum=True)},
    "gzip": {"compressors": numcodecs.GZip()},
    "zlib": {"compressors": numcodecs.Zlib()},
    "bz2": {"compressors": numcodecs.BZ2()},
    "Fortran's order": {"order": "F"},
    "slashes": {"chunk_key_encoding": {"name": "v2", "separator": "/"}},
}
V3 = {
    "raw": {"compressors": None},
    "blosc": {"compressors": BloscCodec(shuffle="bitshuffle")},
    "gzip": {"compressors": GzipCodec()},
    "zstd, crc32c": {"compressors": [ZstdCodec(), Crc32cCodec()]},
    "crc32c, blosc": {"compressors": [Crc32cCodec(), BloscCodec()]},
    "big-endian": {"serializer": BytesCodec(endian="big")},
    "transposed": {"filters": [TURNED]},
    "transposed twice": {"filters": [TURNED, TransposeCodec(order=(0, 2, 1))]},
    "dots": {"chunk_key_encoding": {"name": "default", "separator": "."}},
    "the keys of 2": {"chunk_key_encoding": {"name": "v2"}},
    "one large chunk": {"chunks": (8, 64, 64)},
    "sharded": {"shards": SHARD},
    "index first": sharded(index_location="start", codecs=[BytesCodec(), BloscCodec()]),
    "index unchecked": sharded(index_codecs=[BytesCodec(endian="big")]),
    "transposed in a shard": sharded(codecs=[TURNED, BytesCodec(), GzipCodec()]),
    "a transposed shard": sharded(TURNED, chunk=(2, 4, 2)),
}


@pytest.mark.parametrize(
    ("version", "name"), [*((2, name) for name in V2), *((3, name) for name in V3)]
)
def test_codecs_orders_and_keys(api, folder, source, rng, version, name):
    options = {"chunks": CHUNK} | (V2 if version == 2 else V3)[name]
    array = write_array(folder, rng.integers(0, 65536, SHAPE, "u2"), version, **options)
    assert np.array_equal(texels(api, source()["id"]), array[...])


@pytest.mark.filterwarnings("ignore:Numcodecs codecs")
def test_a_compressor_of_2_in_3(api, folder, source, rng):
    array = write_array(folder, rng.integers(0, 256, SHAPE, "u1"), compressors=Zlib())
    assert np.array_equal(texels(api, source()["id"]), array[...])


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    "dtype", ["?", "u1", "i1", ">u2", "i2", "u4", ">i4", "u8", ">i8", "f2", ">f4", "f8"]
)
def test_numbers_become_what_an_import_makes_of_them(api, folder, source, rng, dtype, version):
    values = (rng.normal(0 if "u" not in dtype else 60, 15, (9, 11)).clip(-99, 120)).astype(dtype)
    values[:4, :4] = fill = values.dtype.type(1)
    write_array(folder, values, version, chunks=(4, 4), fill_value=fill)
    made, imported = source(), api.imported(as_npy(values))
    assert made["format"] == imported["format"]
    assert texels(api, made["id"]).tobytes() == api.read(imported["id"])


def test_integers_that_need_64_bits_are_refused(api, folder, source):
    write_array(folder, np.full((8, 8), 1 << 40), chunks=(4, 4))
    refused(try_texels(api, source()["id"]), 422, "invalid_file", None, 1 << 40)


def test_padding_need_not_fit_32_bits(api, folder, source):
    write_array(folder, np.ones((5, 5), "u8"), chunks=(4, 4), fill_value=2**64 - 1)
    assert np.array_equal(texels(api, source()["id"]), np.ones((1, 5, 5)))


@pytest.mark.parametrize(
    ("version", "dtype", "stated", "value"),
    [
        (2, "u2", None, 0),
        (2, ">i2", -300, -300),
        (2, "f4", "NaN", np.nan),
        (2, "f8", "-Infinity", -np.inf),
        (3, "f4", "0x40490000", 3.140625),
        (3, "f2", "Infinity", np.inf),
    ],
)
def test_fill_values(api, folder, source, version, dtype, stated, value):
    write_array(folder, np.zeros((6, 7), dtype), version, chunks=(4, 4), fill_value=0)
    edit_json(
        folder / (".zarray" if version == 2 else "zarr.json"),
        lambda it: it.update(fill_value=stated),
    )
    assert np.array_equal(texels(api, source()["id"]), np.full((1, 6, 7), value), equal_nan=True)


@pytest.mark.parametrize(
    "options",
    [{"ngff": "0.4"}, {"shards": SHARD}, sharded(index_location="start")],
    ids=["2", "index last", "index first"],
)
def test_a_sparse_pyramid_in_each_type_of_store(api, store, tmp_path, rng, options):
    values = rng.integers(0, 65536, SHAPE, "u2")
    # That leaves out a chunk of one shard, and another shard altogether.
    values[:2, :8, :10] = values[4:, 16:] = 77
    options = {"chunks": CHUNK, "fill_value": 77} | options
    levels = write_image(tmp_path, "cyx", values, values[:, ::2, ::2], **options)
    left_out = tuple(np.floor_divide((4, 16, 0), levels[0].shards or CHUNK).tolist())
    assert not (tmp_path / "s0" / levels[0].metadata.encode_chunk_key(left_out)).exists()
    store.put_folder("a b/ü.zarr", tmp_path)
    id = zarr_source(api, store, "a b/ü.zarr")["id"]
    box = texels(api, id, origin=[7, 6, 1], extent=[15, 12, 4])
    assert np.array_equal(box, levels[0][1:, 6:18, 7:22])
    for index, level in enumerate(levels):
        assert np.array_equal(texels(api, id, level=index), level[...])
