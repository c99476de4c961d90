"""Metadata and chunks that are damaged, too large, or lead elsewhere."""

import json
import struct

import numcodecs
import numpy as np
import pytest
from zarr.codecs import Crc32cCodec, ShardingCodec

from tests.support.client import refused
from tests.support.zarr_files import (
    edit_json,
    texels,
    try_texels,
    write_array,
    write_group,
    write_image,
)

ONES = np.ones((16, 16), "u2")
INVALID, UNSUPPORTED, TOO_LARGE = (
    (422, "invalid_file"),
    (415, "unsupported_file"),
    (413, "too_large"),
)
BYTES = {"name": "bytes"}


def grid(*shape):
    return {"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": shape}}}


def shards(chunk, codecs=(BYTES,), index=(BYTES,)):
    stated = {"chunk_shape": chunk, "codecs": codecs, "index_codecs": index}
    return {"name": "sharding_indexed", "configuration": stated}


@pytest.mark.parametrize(
    "path", ["../other/s0", "s0/../../other/s0", "/etc", "..\\other", "file:///etc", "s\0"]
)
def test_a_path_that_leaves_its_group(folder, attempt, path):
    write_group(folder, "0.4", well={"images": [{"path": path}]})
    write_image(folder / "other", "yx", ONES, ngff="0.4")
    write_group(folder / "image", "0.4", multiscales=[{"datasets": [{"path": path}]}])
    for group in ("", "image"):
        refused(attempt(group), *INVALID, None, "does not lead down")


def test_links_out_of_the_store_lead_to_nothing(api, folder, source, attempt, tmp_path):
    write_array(tmp_path, 9 * ONES, 2)
    write_image(folder, "yx", ONES, ngff="0.4", fill_value=5)
    (folder / "s0/0.0").unlink()
    (folder / "s0/0.0").symlink_to(tmp_path / "0.0")
    assert np.array_equal(texels(api, source()["id"])[0], 5 * ONES)
    (folder / "s0").rename(folder / "old")
    (folder / "s0").symlink_to(tmp_path)
    refused(attempt(), *INVALID, None, "s0/.zarray is missing")


DOCUMENTS = {
    "no JSON": (lambda: "{", INVALID, "zarr.json"),
    "empty": (lambda: "", INVALID, "zarr.json"),
    "a list": (lambda: "[]", INVALID, "object"),
    "deep": (lambda: '{"a":' + "[" * 100_000, INVALID, "recursion"),
    "long": (lambda: " " * (17 << 20), TOO_LARGE, "max_json_bytes"),
    "many values": (lambda: json.dumps({"a": [0] * (1 << 20)}), TOO_LARGE, "values"),
    "many levels": (
        lambda: json.dumps(
            {
                "node_type": "group",
                "attributes": {"multiscales": [{"datasets": [{"path": "0"}] * 5000}]},
            }
        ),
        INVALID,
        "at most 64",
    ),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_bad_document(folder, attempt, name):
    text, answer, word = DOCUMENTS[name]
    folder.mkdir()
    (folder / "zarr.json").write_text(text())
    refused(attempt(), *answer, None, word)


@pytest.mark.parametrize(
    ("version", "fields", "answer", "word"),
    [
        (2, {"dtype": "<c8"}, UNSUPPORTED, "<c8"),
        (2, {"dtype": [["r", "|u1"]]}, UNSUPPORTED, "only booleans"),
        (2, {"dtype": "xu2"}, INVALID, "byte order"),
        (2, {"compressor": {"id": "pickle"}}, UNSUPPORTED, "pickle"),
        (2, {"filters": [{"id": "delta"}]}, UNSUPPORTED, "delta"),
        (2, {"shape": [16], "chunks": [16]}, UNSUPPORTED, "2 to 5"),
        (2, {"shape": [1] * 9, "chunks": [1] * 9}, UNSUPPORTED, "2 to 5"),
        (2, {"shape": [0, 16]}, INVALID, "shape.0"),
        (2, {"chunks": [16]}, INVALID, "its chunks 1"),
        (2, {"chunks": [1 << 20, 1 << 20]}, TOO_LARGE, 256 << 20),
        (2, {"shape": [16, 1 << 40]}, (422, "size_unsupported"), 1 << 31),
        (2, {"shape": [1 << 40, 16, 16], "chunks": [1, 8, 8]}, (422, "size_unsupported"), "layers"),
        (2, {"fill_value": 70000}, INVALID, "fill value"),
        (2, {"fill_value": {}}, INVALID, "fill value"),
        (2, {"dimension_separator": "/../"}, INVALID, "dimension_separator"),
        (3, {"data_type": "string"}, UNSUPPORTED, "string"),
        (3, {"fill_value": "0x12345"}, INVALID, "fill value"),
        (3, {"dimension_names": ["x", "x"]}, INVALID, "none twice"),
        (3, {"chunk_grid": "rectilinear"}, UNSUPPORTED, "rectilinear"),
        (3, {"chunk_key_encoding": "hashed"}, UNSUPPORTED, "hashed"),
        (3, {"storage_transformers": ["other"]}, UNSUPPORTED, "other"),
        (3, {"codecs": []}, INVALID, "lack `bytes`"),
        (3, {"codecs": [BYTES, "blosc", "gzip"]}, UNSUPPORTED, "twice"),
        (
            3,
            {"codecs": [{"name": "transpose", "configuration": {"order": [1, 1]}}]},
            INVALID,
            "order",
        ),
        (3, {"codecs": [shards([5, 8])]}, INVALID, "divide"),
        (3, {"codecs": [shards([8, 8]), "zstd"]}, UNSUPPORTED, "whole shards"),
        (3, {"codecs": [shards([8, 8], [shards([4, 4])])]}, UNSUPPORTED, "sharding_indexed"),
        (3, {"codecs": [shards([8, 8], index=[BYTES, "zstd"])]}, INVALID, "index"),
        (3, {"codecs": [shards([1, 1])], **grid(1 << 20, 1 << 20)}, TOO_LARGE, "indexes"),
    ],
)
def test_a_bad_array(folder, attempt, version, fields, answer, word):
    write_array(folder, ONES, version)
    edit_json(folder / (".zarray" if version == 2 else "zarr.json"), lambda it: it.update(fields))
    refused(attempt(), *answer, None, word)


@pytest.mark.parametrize(
    ("second", "word"),
    [(ONES.astype("u1"), "types"), (ONES[None], "axes"), (np.ones((32, 32), "u2"), "largest")],
)
def test_levels_that_do_not_belong_together(folder, attempt, second, word):
    write_image(folder, "yx", ONES, second)
    refused(attempt(), *INVALID, None, word)


@pytest.mark.parametrize("name", ["Blosc", "Zstd", "GZip", "Zlib", "BZ2"])
def test_a_chunk_that_holds_more_or_less_than_it_should(api, folder, source, name):
    codec = getattr(numcodecs, name)()
    write_array(folder, np.ones((256, 256), "u2"), 2, compressors=codec)
    id, good = source()["id"], (folder / "0.0").read_bytes()
    cut = good[: len(good) // 2]
    for stored in (codec.encode(bytes(8 << 20)), codec.encode(bytes(99)), cut, b""):
        (folder / "0.0").write_bytes(stored)
        refused(try_texels(api, id), *INVALID, None, "0.0")
    (folder / "0.0").write_bytes(bytes(1 << 20))
    refused(try_texels(api, id), *TOO_LARGE, None, "0.0")
    (folder / "0.0").write_bytes(good)
    assert texels(api, id).all()


def test_a_wrong_checksum(api, folder, source):
    write_array(folder, ONES, compressors=Crc32cCodec())
    (folder / "c/0/0").write_bytes(b"\2" + (folder / "c/0/0").read_bytes()[1:])
    refused(try_texels(api, source()["id"]), *INVALID, None, "c/0/0", "mismatch")


def test_a_damaged_shard(api, folder, source):
    unchecked = ShardingCodec(chunk_shape=(16, 16), index_codecs=[BYTES])
    write_array(folder / "a", ONES, serializer=unchecked, compressors=None)
    id, shard = source("a")["id"], folder / "a/c/0/0"
    for stored in (b"short", struct.pack("<QQ", 9, 512), struct.pack("<QQ", 0, 2**64 - 1)):
        shard.write_bytes(stored)
        refused(try_texels(api, id), *INVALID, None, "c/0/0")
    write_array(folder / "b", ONES, chunks=(8, 8), shards=(16, 16))
    (folder / "b/c/0/0").write_bytes((folder / "b/c/0/0").read_bytes()[:-1])
    refused(try_texels(api, source("b")["id"]), *INVALID, None, "the index of c/0/0")
