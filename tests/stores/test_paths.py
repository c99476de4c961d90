"""No path leads out of a store, and what is outside looks like what is missing."""

import os
import socket
import threading
from contextlib import suppress

import pytest

from blitd.objects.backend import Missing
from blitd.objects.folder import Folder
from tests.support.client import as_file, ok, refused
from tests.support.stores import FolderStore, try_import, try_list
from tests.support.zarr_files import try_source


def check_missing(api, store, paths):
    for path in paths:
        for answer in (try_import(api, store, path), try_source(api, store, path)):
            problem = refused(answer, 404, "object_not_found", "path")
            assert problem["detail"] == f"the store {store.name!r} has no file {path!r:.200}"


def ways_out(top):
    return [
        *(f"{up}outside.png" for up in ("../", "in/../../", "..//", "./../", "..\\", "/", "//")),
        *(f"{up}outside.png" for up in ("%2e%2e/", "..%2f", "%2e%2e%2f", "%252e%252e/", "。。/")),
        f"../{top}/in/a.png",
        f"../{top}-twin/a.png",
        "-twin/a.png",
        "/in/a.png",
        "in/a.png\0",
        "in/a.png?versionId=null",
        "in/a.png#",
        "in",
        "",
        ".",
        "..",
        "missing.png",
        "x" * 300,
        "x/" * 1500,
        "x" * 5000,
    ]


@pytest.fixture
def inner(service, tmp_path, texels):
    """A store with pictures in it and around it."""
    (tmp_path / "top").mkdir()
    with FolderStore(service, tmp_path / "top") as store:
        for path in ("in/a.png", "../outside.png", "../zarr.json", "../top-twin/a.png"):
            store.put(path, as_file(texels))
        yield store


def test_no_path_leaves_a_folder(api, inner, tmp_path):
    check_missing(api, inner, [*ways_out("top"), str(tmp_path / "outside.png")])
    ok(try_import(api, inner, "./in/../in//a.png"))


def test_no_key_leaves_a_prefix(api, bucket_store, minio, texels):
    top = bucket_store.prefix
    for key in (f"{top}/in/a.png", "outside.png", "zarr.json", f"{top}-twin/a.png"):
        minio.put(key, as_file(texels))
    check_missing(api, bucket_store, ways_out(top))
    ok(try_import(api, bucket_store, "./in/../in//a.png"))
    assert [it["path"] for it in ok(try_list(api, bucket_store)).json()["items"]] == ["in"]


def test_links_work_as_long_as_they_stay_inside(api, inner, tmp_path):
    top = inner.folder
    inside = {"near": "in/a.png", "absolute": top / "in/a.png", "in/up": "../near", "dir": "in/"}
    outside = {
        "out": "../outside.png",
        "far": tmp_path / "outside.png",
        "twin": tmp_path / "top-twin/a.png",
        "sly": f"{top}/../outside.png",
        "in/deep": "../../outside.png",
        "chain": "out",
        "parent": "..",
        "dangling": "nowhere",
        "loop": "loop",
    }
    for name, target in (inside | outside).items():
        (top / name).symlink_to(target)
    for path in ("near", "absolute", "in/up", "dir/a.png", "dir/up"):
        ok(try_import(api, inner, path))
    check_missing(api, inner, [*outside, "parent/outside.png", "parent/top/in/a.png"])
    refused(try_list(api, inner, prefix="parent"), 404, "object_not_found")
    listed = {it["name"]: it["type"] for it in ok(try_list(api, inner)).json()["items"]}
    assert listed == {"absolute": "file", "near": "file", "dir": "folder", "in": "folder"}


def test_only_regular_files_with_names_of_text_are_seen(api, inner, monkeypatch):
    monkeypatch.chdir(inner.folder)
    os.mkfifo("pipe")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    inner.put(os.fsdecode(b"latin \xe9"), b"")
    check_missing(api, inner, ["pipe", "socket", "pipe/below"])
    refused(try_list(api, inner, prefix="pipe"), 404, "object_not_found")
    assert [it["name"] for it in ok(try_list(api, inner)).json()["items"]] == ["in"]


def test_a_folder_that_is_swapped_for_a_link_meanwhile_leads_nowhere(tmp_path):
    top, stop, seen = tmp_path / "top", threading.Event(), []
    (top / "real").mkdir(parents=True)
    (top / "real/file").write_text("in")
    (tmp_path / "file").write_text("out")
    (top / "link").symlink_to(tmp_path)

    def swap():
        while not stop.is_set():
            for name in ("real", "link"):
                (top / name).rename(top / "way").rename(top / name)

    (swapper := threading.Thread(target=swap)).start()
    try:
        while len(seen) < 200:
            with suppress(Missing):
                seen += Folder(str(top), []).read("way/file", [range(3)])[0]
    finally:
        stop.set()
        swapper.join()
    assert set(seen) == {b"in"}


def test_a_store_that_comes_to_overlap_the_data_folder_is_closed(service, api, tmp_path):
    (tmp_path / "real").mkdir()
    (top := tmp_path / "top").symlink_to("real")
    with FolderStore(service, top) as store:
        ok(try_list(api, store))
        top.unlink()
        refused(try_list(api, store), 502, "store_unavailable", None, "no such file")
        top.symlink_to(service.data_dir)
        problem = refused(try_list(api, store), 502, "store_unavailable", None, "overlaps")
        assert str(tmp_path) not in problem["detail"]
