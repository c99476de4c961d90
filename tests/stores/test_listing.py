from datetime import UTC, datetime, timedelta

import httpx

from blitd.objects.signing import Signer
from tests.support.client import ok, refused
from tests.support.minio import BUCKET, KEY_ID, SECRET
from tests.support.stores import try_list


def pages(api, store, **query):
    while True:
        page = ok(try_list(api, store, **query)).json()
        yield page["items"]
        if page["next"] is None:
            return
        query["cursor"] = page["next"]


def test_a_folder_is_listed_in_pages(api, store):
    files = ["a b+c.tif", "b%20.tif", "d&<e>.tif", "é.tif"]
    for size, name in enumerate(files):
        store.put(f"top é/{name}", bytes(size))
    store.put("top é/c.zarr/0/0", b"1")
    store.put("top é2", b"1")
    expected = [(name, f"top é/{name}", "file", size) for size, name in enumerate(files)]
    expected.insert(2, ("c.zarr", "top é/c.zarr", "folder", None))
    for prefix, limit, lengths in [("top é", 2, [2, 2, 1]), ("./top é/", 5, [5])]:
        found = list(pages(api, store, prefix=prefix, limit=limit))
        assert list(map(len, found)) == lengths
        items = [it for page in found for it in page]
        assert [(it["name"], it["path"], it["type"], it["size"]) for it in items] == expected
    age = datetime.now(UTC) - datetime.fromisoformat(items[0]["modified_at"])
    assert abs(age) < timedelta(hours=1)
    assert [it["path"] for it in next(pages(api, store))] == ["top é", "top é2"]


def test_only_the_top_is_a_folder_without_having_been_made(api, store):
    assert list(pages(api, store)) == [[]]
    store.put("a/file", b"1")
    for prefix in ("b", "a/file", "a/fi", "..", "/", "a/../..", "\0", "a" * 2000):
        refused(try_list(api, store, prefix=prefix), 404, "object_not_found", "prefix")
    refused(try_list(api, store, cursor="no cursor!"), 422, "invalid_value", "cursor")
    refused(try_list(api, store, limit=0), 422, "invalid_value", "limit")


def test_the_marker_of_an_empty_folder_is_no_entry(api, bucket_store, minio):
    # obstore drops a key's last slash.
    path = f"/{BUCKET}/{bucket_store.prefix}/empty/"
    headers = Signer("us-east-1", KEY_ID, SECRET).headers("PUT", minio.url[7:], path, "")
    ok(httpx.put(minio.url + path, headers=headers, trust_env=False))
    [[entry]] = pages(api, bucket_store)
    assert (entry["path"], entry["type"]) == ("empty", "folder")
    assert list(pages(api, bucket_store, prefix="empty")) == [[]]
