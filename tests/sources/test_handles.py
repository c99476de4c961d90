"""A source as a handle."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.client import Client, copy, ok, refused, url_of
from tests.support.fake_s3 import fake_s3
from tests.support.pyramids import picture, pyramid, source_of
from tests.support.service import wait_until
from tests.support.stores import FolderStore, GrantedStore
from tests.support.streams import listening
from tests.support.tiles import get_tile

GREY = np.arange(90 * 130, dtype="u1").reshape(90, 130)
FILE = pyramid(GREY, GREY[::3, ::3])


def test_its_description(api, store):
    stack = np.zeros((2, 3, 90, 130), "u2")
    id = source_of(api, store, pyramid(stack, stack[..., ::3, ::3], axes="ZCYX"))
    info = api.info(id)
    assert id.startswith("src_")
    assert (info["store"], info["path"], info["type"]) == (store.name, "image.tif", "tiff")
    sizes = [info[name] for name in ("width", "height", "depth", "layers", "levels")]
    assert (info["format"], sizes) == ("luminance_unorm16", [130, 90, 1, 6, 2])
    assert [(it["name"], it["size"]) for it in info["axes"]] == [("z", 2), ("c", 3)]
    assert info["pyramid"][1] == {"width": 44, "height": 30, "tile_width": 64, "tile_height": 64}
    assert info in ok(api.get("/v1/sources", params={"label": "test"})).json()["items"]
    ok(api.delete(url_of(id)), 204)
    refused(api.get(url_of(id)), 404, "handle_not_found")
    refused(api.render(id), 404, "handle_not_found")


def test_only_what_changes_the_picture_changes_the_revision(api, folder_store):
    id = source_of(api, folder_store, FILE)
    before = api.info(id)
    assert ok(api.patch(url_of(id), json={"ttl": 60})).json()["revision"] == before["revision"]
    after = ok(api.patch(url_of(id), json={"nodata": 7})).json()
    assert (after["nodata"], after["revision"] == before["revision"]) == (7, False)
    assert np.array_equal(picture(api, id)[..., 1] == 0, GREY == 7)
    refused(api.patch(url_of(id), json={"nodata": 256}), 422, "invalid_value", "nodata")


def test_it_is_made_once_and_takes_a_handle_but_no_bytes(shared, tmp_path):
    api = shared.tenant("mapper", handle_quota=1)
    with FolderStore(shared, tmp_path, ["mapper"]) as store, listening(api) as events:
        store.put("a.tif", FILE)
        first, again = (
            ok(api.post("/v1/sources", json=store.at("a.tif"), headers={"Idempotency-Key": "k"}))
            for _ in "ab"
        )
        id = first.json()["id"]
        assert (again.json(), first.headers["location"]) == (first.json(), url_of(id))
        assert next(events) == ("created", {"id": id, "kind": "source"})
        assert (api.usage()["handles"], api.usage()["bytes"]) == (1, 0)
        refused(api.post("/v1/sources", json=store.at("a.tif")), 507, "quota_exceeded")
        ok(api.patch(url_of(id), json={"ttl": 0.01}))
        assert next(events) == ("changed", {"id": id, "kind": "source"})
        assert next(events) == ("deleted", {"id": id, "kind": "source"})


def test_who_may_make_and_see_one(shared, tmp_path):
    writer, reader = shared.tenant("lab"), shared.tenant("lab", "read")
    with FolderStore(shared, tmp_path, ["lab"]) as store:
        id, other = (source_of(writer, store, FILE, name) for name in ("a.tif", "b.tif"))
        refused(reader.post("/v1/sources", json=store.at("a.tif")), 403, "forbidden")
        refused(shared.tenant().render(id), 404, "handle_not_found")
        temps = {"out": {"format": "luminance_unorm8", "width": 130, "height": 90}}
        batch = {"temps": temps, "result": {"image": "$out"}}
        assert reader.run(copy(id, "$out"), **batch).content == GREY.tobytes()

        token, anyone = reader.link(id, window=[0, 510]), Client(shared.url)
        assert abs(picture(anyone, id, token=token) - GREY / 2).max() <= 0.5
        refused(anyone.render(other, token=token), 404, "handle_not_found")
        uses = [
            lambda: get_tile(anyone, id, 0, 0, 0, token=token),
            lambda: anyone.get(f"/iiif/3/{token}/full/max/0/default.png"),
            lambda: anyone.get(f"{url_of(id)}/stats", params={"token": token}),
            lambda: anyone.get(f"{url_of(id)}/pixel", params={"token": token, "at": "1,1"}),
            lambda: reader.try_run(copy(id, "$out"), **batch),
        ]
        for use in uses:
            ok(use())
        store.grant("someone-else")
        for use in uses:
            refused(use(), 404, "object_not_found")


def test_it_outlives_a_restart_but_not_its_file(restartable, tmp_path):
    with FolderStore(restartable, tmp_path) as store:
        kept, replaced = (source_of(restartable.api, store, FILE, name) for name in "ab")
        before = restartable.api.info(kept)
        restartable.kill()
        store.put("b", pyramid(GREY[::-1]))
        api = restartable.start().api
        assert api.info(kept) == before
        assert np.array_equal(picture(api, kept), GREY)
        refused(api.render(replaced), 409, "source_changed")
        ok(api.delete(url_of(replaced)), 204)


def test_a_read_that_waits_for_its_store_leaves_the_tenant_its_room(services, tmp_path):
    """That is room for one whole level, and one place at the device."""
    service = services(BLITD_MAX_TEMP_BYTES="20MiB", BLITD_MAX_REQUESTS=1)
    api, file = service.api, pyramid(np.zeros((4096, 4096), "u1"), tile=1024, compression="zstd")
    with (
        fake_s3(file) as server,
        GrantedStore(service, "s3://bucket", "--endpoint", server.url) as far,
        FolderStore(service, tmp_path) as near,
        ThreadPoolExecutor(2) as threads,
    ):
        quick = source_of(api, near, file)
        shown, copied = (api.create("sources", **far.at(name))["id"] for name in "ab")
        server.faults += ["stall"] * 100
        seen = len(server.seen)
        waiting = [
            threads.submit(api.render, shown, width=64),
            threads.submit(api.try_run, result={"image": copied, "extent": [9, 9], "as": "npy"}),
        ]
        try:
            wait_until(lambda: len({it.path for it in server.seen[seen:]}) == 2)
            assert not picture(api, quick, width=64).any()
            assert not any(it.done() for it in waiting)
        finally:
            server.release.set()


@pytest.mark.parametrize(
    ("fields", "status", "code"),
    [
        ({"store": "unknown"}, 404, "object_not_found"),
        ({"store": "a\0b"}, 404, "object_not_found"),
        ({"path": "absent.tif"}, 404, "object_not_found"),
        ({"path": "a\0b"}, 404, "object_not_found"),
        ({"path": "notes.txt"}, 415, "unsupported_file"),
        ({"series": -1}, 422, "invalid_value"),
        ({"series": 10**30}, 422, "invalid_value"),
    ],
)
def test_what_cannot_be_one(api, folder_store, fields, status, code):
    folder_store.put("a.tif", FILE)
    folder_store.put("notes.txt", b"nothing to see here")
    refused(api.post("/v1/sources", json=folder_store.at("a.tif") | fields), status, code)
