"""Files that come from a store in place of an upload."""

import io

import numpy as np
import pytest
import tifffile

from blitd.objects.ranges import READ_BYTES
from blitd_client import Batch, Client, errors
from tests.support.client import as_file, as_npy, copy, from_npy, ok, refused, side
from tests.support.stores import FolderStore, try_import, try_list

NAMES = ["with space+plus.png", "é/日本 %41%2e%2e/a#b?c=&d'(~*).png"]


def test_a_stored_file_is_imported_as_an_upload_is(api, store, texels):
    for name in NAMES:
        store.put(name, as_file(texels))
        image = ok(try_import(api, store, name, levels=2), 201).json()
        assert (image["format"], image["levels"]) == ("srgba_unorm8", 2)
        assert api.read(image["id"]) == texels.tobytes()
    store.put("text", b"no picture")
    refused(try_import(api, store, "text"), 415, "unsupported_file")


def test_a_tiff_of_many_reads_is_whole(api, store, rng):
    array = rng.integers(0, 65536, (4 * READ_BYTES // 8192 + 70, 4096), np.uint16)
    tifffile.imwrite(file := io.BytesIO(), array)
    store.put("large.tif", file.getvalue())
    assert api.read(ok(try_import(api, store, "large.tif")).json()["id"]) == array.tobytes()


def test_a_batch_mixes_stored_files_with_uploads(api, store, rng):
    rows = rng.integers(0, 256, (3, 1, 9), np.uint8)
    store.put("a.npy", as_npy(rows[0]))
    store.put("b.npy", as_npy(rows[1]))
    answer = api.run(
        *(
            copy(f"${name}", side("$out", origin=[0, y], extent=[9, 1]))
            for y, name in enumerate("abc")
        ),
        files={"c": as_npy(rows[2])},
        inputs={"a": store.at("a.npy"), "b": store.at("b.npy") | {"format": "r_unorm8"}},
        temps={"out": {"format": "r_unorm8", "width": 9, "height": 3}},
        result={"image": "$out", "as": "npy"},
    )
    assert from_npy(answer).tobytes() == rows.tobytes()
    job = api.submit(inputs={"a": store.at("b.npy")}, result={"image": "$a", "as": "npy"})
    api.job(job)
    assert from_npy(ok(api.get(f"/v1/jobs/{job}/result"))).tobytes() == rows[1].tobytes()
    ok(api.delete(f"/v1/jobs/{job}"))


def test_refusals_name_their_field(api, folder_store, texels):
    store, file = folder_store, as_file(texels)
    store.put("a.png", file)
    refused(api.try_import(b"", store=store.name), 422, "invalid_value", "path")
    refused(api.try_import(b"", path="a.png"), 422, "invalid_value", "store")
    refused(api.try_import(file, **store.at("a.png")), 422, "invalid_value", "body")
    for name in ("other", "", "\0"):
        refused(api.try_import(b"", store=name, path="a.png"), 404, "object_not_found", "store")
    for named, files, refusal in [
        (store.at("b.png"), None, (404, "object_not_found", "inputs.a.path")),
        (store.at("\ud800"), None, (404, "object_not_found", "inputs.a.path")),
        ({"store": "other", "path": "a.png"}, None, (404, "object_not_found", "inputs.a.store")),
        ({"path": "a.png"}, None, (422, "invalid_value", "inputs.a.store")),
        (store.at("a.png"), {"a": file}, (422, "invalid_value", "inputs.a")),
    ]:
        refused(api.try_run(inputs={"a": named}, files=files), *refusal)


def test_a_repeat_gets_its_first_answer_without_the_file(api, folder_store, texels):
    store = folder_store
    store.put("a.png", as_file(texels))

    def both(path):
        batch = {"inputs": {"a": store.at(path)}, "result": {"image": "$a", "as": "npy"}}
        return (
            try_import(api, store, path, {"Idempotency-Key": f"import {store.name}"}),
            api.try_run(**batch, headers={"Idempotency-Key": f"batch {store.name}"}),
        )

    first = [ok(it).content for it in both("a.png")]
    store.delete("a.png")
    assert [ok(it).content for it in both("a.png")] == first
    for answer in both("b.png"):
        refused(answer, 422, "invalid_value")
    ok(api.delete("/v1/idempotency-keys"))


def test_only_the_write_keys_of_the_tenants_named_read_a_store(shared, tmp_path, texels):
    ana, ben, reader = shared.tenant("ana"), shared.tenant("ben"), shared.tenant("ana", "read")

    def attempts(api):
        batch = api.try_run(inputs={"a": store.at("a.png")})
        return [try_import(api, store, "a.png", ttl=1), batch, try_list(api, store)]

    def listed(api):
        return ok(api.get("/v1/stores")).json()["items"]

    with FolderStore(shared, tmp_path, ["ana"]) as store:
        store.put("a.png", as_file(texels))
        assert [it.status_code for it in attempts(ana)] == [201, 200, 200]
        assert (listed(ana), listed(ben)) == ([{"name": store.name, "type": "folder"}], [])
        for answer in [*attempts(reader), reader.get("/v1/stores")]:
            refused(answer, 403, "forbidden")
        for answer in [*attempts(ben), *attempts(shared.api)]:
            refused(answer, 404, "object_not_found")
        # New connections reach both API processes.
        for tenant, status in [("ana", 200), ("ben", 404), ("ana", 200)]:
            store.grant(tenant)
            headers = {"Connection": "close"}
            url = f"/v1/stores/{store.name}/objects"
            assert {ana.get(url, headers=headers).status_code for _ in range(12)} == {status}
    for answer in attempts(ana):
        refused(answer, 404, "object_not_found")


def test_sizes_are_refused_before_a_byte_is_read(shared, tmp_path):
    large, small = shared.tenant("large"), shared.tenant("small", quota=1000)
    with FolderStore(shared, tmp_path, ["large", "small"]) as store:
        for name, size in [("4 GiB", 4 << 30), ("more", (4 << 30) + 1), ("one", 1)]:
            with (tmp_path / name).open("wb") as sparse:
                sparse.truncate(size)
        for answer in [
            try_import(large, store, "more"),
            large.try_run(inputs={"a": store.at("4 GiB"), "b": store.at("one")}),
            large.try_run(inputs={"a": store.at("4 GiB")}, files={"b": b"1"}),
        ]:
            refused(answer, 413, "too_large", None, "max_file_bytes", (4 << 30) + 1)
        refused(try_import(small, store, "4 GiB"), 507, "quota_exceeded")


def test_the_client_lists_imports_and_batches(service, folder_store, texels):
    store = folder_store
    store.put("in/a.png", file := as_file(texels))
    for number in range(1001):
        store.put(f"many/{number:04}", b"")
    with Client(service.url) as client:
        assert (store.name, "folder") in client.stores.list()
        [entry] = client.stores.objects(store.name, "in")
        assert entry[:4] == ("a.png", "in/a.png", "file", len(file))
        assert entry.modified_at.tzinfo
        assert len(client.stores.objects(store.name, "many")) == 1001
        with client.stores.import_image(store.name, entry.path, durability="scratch") as image:
            assert (image.read() == texels).all()
        with pytest.raises(errors.ObjectNotFound):
            client.stores.import_image(store.name, "b.png")
        batch = Batch()
        batch.result(batch.stored_file(store.name, entry.path), "npy")
        assert (client.run(batch).array() == texels).all()
