"""A store that fails or stalls costs only its own requests."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from blitd.model.errors import BlitError
from blitd.model.sources.stores import Store
from blitd.objects.open_stores import OpenStores
from blitd.settings import Settings
from blitd_client import Client, errors
from tests.support.client import as_file, ok, refused
from tests.support.fake_s3 import fake_s3
from tests.support.minio import Minio
from tests.support.service import wait_until
from tests.support.source_pair import SourcePair
from tests.support.stores import BucketStore, GrantedStore, try_import, try_list


@pytest.fixture
def server(texels):
    with fake_s3(as_file(texels)) as running:
        yield running


@pytest.fixture
def faulty(service, server):
    with GrantedStore(service, "s3://bucket", "--endpoint", server.url) as store:
        yield store


def objects_of(server, tmp_path, **limits):
    stores = OpenStores(Settings(data_dir=tmp_path, **limits))
    store = Store("fake", "s3://bucket", (), server.url)
    return lambda tenant="ana", is_link=False: stores.objects(store, tenant, is_link=is_link)


@pytest.mark.slow
def test_a_stopped_server_is_unavailable_until_it_is_back(service, api, tmp_path, texels):
    with Minio(tmp_path) as minio:
        store = BucketStore(service, minio)
        store.put("a.png", as_file(texels))
        ok(try_import(api, store, "a.png"))
        sources = SourcePair(api, store, tmp_path / "zarr")
    with store:
        sources.check_unavailable(api)
        for answer in (try_import(api, store, "a.png"), try_list(api, store)):
            problem = refused(answer, 502, "store_unavailable", None, "cannot be reached")
            assert "127.0.0.1" not in problem["detail"]
        with minio:
            ok(try_import(api, store, "a.png"))
            sources.check_shown(service.url)


def test_a_missing_bucket_is_not_a_missing_file(service, api, minio):
    flags = "--endpoint", minio.url, "--credentials", "TEST"
    with GrantedStore(service, "s3://no-such-bucket", *flags) as store:
        refused(try_import(api, store, "a.png"), 502, "store_unavailable", None, "NoSuchBucket")


def test_what_may_pass_is_tried_three_times(api, server, faulty):
    server.faults += [(503, {}, b"<Code>SlowDown</Code>"), "hang up"]
    ok(try_import(api, faulty, "a.png"))
    server.faults += [(500, {}, b"")] * 4
    refused(try_import(api, faulty, "a.png"), 502, "store_unavailable", None, "500")
    assert len(server.faults) == 1


def test_the_client_adds_no_tries_of_its_own(service, server, faulty):
    server.faults += [(403, {}, b"")]
    with Client(service.url) as client, pytest.raises(errors.StoreUnavailable):
        client.stores.import_image(faulty.name, "a.png")


def test_answers_that_are_not_what_was_asked_for_are_refused(api, server, faulty):
    size, tag = len(server.data), {"ETag": '"1"'}
    for fault in [
        (200, {}, b"<html>"),
        (206, tag | {"Content-Range": "nonsense"}, server.data),
        (206, tag | {"Content-Range": f"bytes 1-{size - 1}/{size}"}, server.data[1:]),
        (206, tag | {"Content-Range": f"bytes 0-9/{size}"}, server.data[:10]),
        (200, tag | {"Content-Length": size}, server.data[:10]),
    ]:
        server.faults[:] = [None, *[fault] * 3]
        refused(try_import(api, faulty, "a.png"), 502, "store_unavailable")
    server.faults[:] = [None, (200, {"ETag": '"2"'}, server.data)]
    refused(try_import(api, faulty, "a.png"), 409, "source_changed")
    entry = b"<ListBucketResult><Contents><Key>a</Key></Contents></ListBucketResult>"
    for body in (b"", b"\xff", b"<html/>", b"<!DOCTYPE a><ListBucketResult/>", entry):
        server.faults[:] = [(200, {}, body)]
        refused(try_list(api, faulty), 502, "store_unavailable", None, "not that of an S3")


def test_a_stalled_store_holds_up_only_its_own_requests(api, server, faulty, folder_store):
    share = ok(api.get("/v1/limits")).json()["max_store_reads"]
    folder_store.put("a.png", server.data)
    server.faults += ["stall"] * share
    with ThreadPoolExecutor(share + 8) as threads:
        try:
            stalled = [threads.submit(try_import, api, faulty, "a.png") for _ in range(share + 8)]
            wait_until(lambda: len(server.seen) >= share)
            ok(try_import(api, folder_store, "a.png"))
            ok(try_list(api, folder_store))
            api.imported(server.data)
            assert (len(server.seen), any(it.done() for it in stalled)) == (share, False)
        finally:
            server.release.set()
    assert {it.result().status_code for it in stalled} == {201}


def test_tenants_and_their_links_have_shares_of_their_own(server, tmp_path):
    objects = objects_of(server, tmp_path, max_store_reads=2)

    async def check():
        server.faults += ["stall"] * 2
        links = [asyncio.create_task(objects(is_link=True).head("a")) for _ in range(5)]
        await asyncio.to_thread(wait_until, lambda: not server.faults)
        for other in (objects(), objects("ben", is_link=True)):
            await other.head("a")
        assert len(server.seen) == 4
        server.release.set()
        await asyncio.gather(*links)

    asyncio.run(check())


def test_a_silent_store_is_given_up_along_with_the_reads_that_wait(server, tmp_path):
    objects = objects_of(server, tmp_path, max_store_reads=1, max_store_seconds=0.2)()
    server.faults += ["stall"] * 50

    async def check():
        return await asyncio.gather(*(objects.head("a") for _ in range(50)), return_exceptions=True)

    for error in asyncio.run(check()):
        assert (error.code, "max_store_seconds" in error.detail) == ("store_unavailable", True)
    assert len(server.seen) < 25


def test_a_disk_that_hangs_is_given_up_too(tmp_path, monkeypatch):
    stores = OpenStores(Settings(data_dir=tmp_path / "data", max_store_seconds=0.1))
    objects = stores.objects(Store("disk", f"file://{tmp_path}/top", ()), "ana", is_link=False)
    is_back = threading.Event()
    monkeypatch.setattr("blitd.objects.folder.Folder.head", lambda *_: is_back.wait())
    try:
        with pytest.raises(BlitError, match="max_store_seconds"):
            asyncio.run(objects.head("a"))
    finally:
        is_back.set()


def test_neighbouring_ranges_are_fetched_together(server, tmp_path, rng):
    server.data = rng.bytes(1 << 20)
    ranges = [range(at, at + 900) for at in (3000, 900_000, 0, 1000, 1500)]
    read = asyncio.run(objects_of(server, tmp_path)().read("a", ranges))
    assert read == [server.data[it.start : it.stop] for it in ranges]
    asked = sorted(it.headers["Range"] for it in server.seen)
    assert asked == ["bytes=0-3899", "bytes=900000-900899"]
