"""What is fetched and by whom, and what happens when a Zarr changes."""

import copy
import shutil
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest

from tests.support.client import Client, ok, refused
from tests.support.proxy import serving
from tests.support.pyramids import picture
from tests.support.service import wait_until
from tests.support.stores import BucketStore, FolderStore
from tests.support.tiles import get_tile
from tests.support.zarr_files import (
    texels,
    try_texels,
    write_array,
    write_image,
    zarr_source,
)

ONES = np.ones((16, 16), "u1")


class Relay(BaseHTTPRequestHandler):
    """Stands before MinIO, notes what is read, and runs `after` before it answers."""

    def do_GET(self):
        real = self.server.minio.get(self.path, headers=dict(self.headers))
        self.server.reads.append((self.path.partition(".zarr/")[2], len(real.content)))
        self.server.after(*self.server.reads[-1])
        self.send_response(real.status_code)
        for header in real.headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(real.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def watched(service, minio):
    with serving(Relay) as relay, Client(minio.url) as relay.minio:
        relay.reads, relay.after = [], lambda *_: None
        relayed = copy.copy(minio)
        relayed.url = relay.url
        with BucketStore(service, relayed) as store:
            store.relay = relay
            yield store


def chunk_reads(store):
    """The sizes of those since the last call. One byte is read to learn a version."""
    reads, store.relay.reads = store.relay.reads, []
    return [size for name, size in reads if name.startswith("c/") and size > 1]


def test_a_shard_gives_its_index_once_and_then_only_the_chunks_wanted(api, watched, tmp_path, rng):
    values = rng.integers(0, 256, (6, 256, 256), "u1")
    write_array(tmp_path, values, chunks=(3, 64, 64), shards=values.shape, compressors=None)
    watched.put_folder("a.zarr", tmp_path)
    id = zarr_source(api, watched, "a.zarr")["id"]
    index, chunk = 32 * 16 + 4, 3 * 64 * 64
    for (x, y, z), layers, reads in [
        ((70, 9, 0), 2, [index, chunk]),
        ((70, 9, 2), 1, []),
        ((200, 140, 3), 3, [chunk]),
    ]:
        box = texels(api, id, origin=[x, y, z], extent=[9, 9, layers])
        assert np.array_equal(box, values[z : z + layers, y : y + 9, x : x + 9])
        assert chunk_reads(watched) == reads


def test_a_shard_that_is_replaced_after_its_index_was_read(api, watched, tmp_path):
    values = np.arange(256, dtype="u1").reshape(16, 16)
    array = write_array(tmp_path, values, chunks=(8, 8), shards=(16, 16), compressors=None)
    watched.put_folder("a.zarr", tmp_path)
    id = zarr_source(api, watched, "a.zarr")["id"]
    # Without the first chunk, the others lie where the old index has their neighbours.
    array[:8, :8] = 0

    def replace(name, size):
        if name == "c/0/0" and size > 1:
            watched.put_folder("a.zarr", tmp_path)

    watched.relay.after = replace
    assert np.array_equal(texels(api, id, origin=[8, 0], extent=[8, 8])[0], values[:8, 8:])


def test_a_store_that_fails_is_not_taken_for_missing_chunks(api, watched, tmp_path):
    write_array(tmp_path, ONES)
    watched.put_folder("a.zarr", tmp_path)
    id = zarr_source(api, watched, "a.zarr")["id"]

    def deny(request):
        if "/c/" in request.url.path:
            del request.headers["Authorization"]

    watched.relay.minio.event_hooks = {"request": [deny]}
    refused(try_texels(api, id), 502, "store_unavailable")


@pytest.mark.parametrize(("ngff", "document"), [("0.4", "s1/.zarray"), ("0.5", "zarr.json")])
def test_changed_metadata(api, store, tmp_path, ngff, document):
    write_image(tmp_path, "yx", ONES, ONES[:8, :8], ngff=ngff)
    store.put_folder("a.zarr", tmp_path)
    id = zarr_source(api, store, "a.zarr")["id"]
    assert texels(api, id).all()
    store.put(f"a.zarr/{document}", (tmp_path / document).read_bytes() + b" ")
    wait_until(lambda: try_texels(api, id).status_code != 200)
    refused(try_texels(api, id), 409, "source_changed")
    assert texels(api, zarr_source(api, store, "a.zarr")["id"]).all()


def test_a_zarr_that_is_written_anew_during_a_read_is_not_mixed_in(api, watched, tmp_path):
    write_array(tmp_path / "old", ONES, chunks=(8, 16))
    write_array(tmp_path / "new", 2 * ONES, chunks=(8, 16), attributes={"run": 2})
    watched.put_folder("a.zarr", tmp_path / "old")
    id = zarr_source(api, watched, "a.zarr")["id"]

    def replace(name, size):
        if name == "c/0/0":
            watched.put_folder("a.zarr", tmp_path / "new")

    watched.relay.after = replace
    refused(try_texels(api, id), 409, "source_changed")


def test_a_deleted_zarr_is_not_shown_as_its_fill_value(api, folder, source):
    write_array(folder, ONES)
    id = source()["id"]
    shutil.rmtree(folder)
    refused(try_texels(api, id), 404, "object_not_found")


def test_changed_chunks_are_seen_in_time_and_never_cached_for_good(frugal, tmp_path):
    api, array = frugal.api, write_array(tmp_path / "a.zarr", 0 * ONES)
    with FolderStore(frugal, tmp_path) as store:
        info = zarr_source(api, store, "a.zarr")
        id, look = info["id"], {"window": "0,255", "revision": info["revision"]}
        old = ok(get_tile(api, id, 0, 0, 0, **look))
        assert "immutable" not in old.headers["cache-control"]
        array[...] = 9
        wait_until(lambda: picture(api, id, **look).min() == 9, 10)
        known = {"If-None-Match": old.headers.get("etag", '""')}
        assert ok(get_tile(api, id, 0, 0, 0, headers=known, **look), 200).content != old.content


def test_only_confined_decoders_of_zarr_load_tensorstore(service, api, folder, source):
    write_array(folder, ONES)
    assert texels(api, source()["id"]).all()
    files = {it: Path(f"/proc/{it.pid}") for it in service.processes()}
    loaded = [it for it, path in files.items() if "tensorstore" in (path / "maps").read_text()]
    assert loaded == service.running("blitd.files.zarr.process") != []
    for decoder in loaded:
        for thread in (files[decoder] / "task").iterdir():
            assert "Seccomp:\t2" in (thread / "status").read_text()
    assert "RAW:" not in service.log_path.read_text()
