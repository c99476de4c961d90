"""A source lasts as long as its handle, and works as long as its tenant has the store."""

import signal

import pytest

from tests.support.client import ok, url_of
from tests.support.minio import BUCKET
from tests.support.source_pair import SourcePair
from tests.support.stores import BucketStore, FolderStore

CONNECTIONS = 4


@pytest.mark.processes
def test_sources_and_their_links_outlive_a_restart(restartable, minio, tmp_path):
    service, api = restartable, restartable.api
    (tmp_path / "store").mkdir()
    with FolderStore(service, tmp_path / "store") as folder, BucketStore(service, minio) as bucket:
        pairs = [SourcePair(api, store, tmp_path / store.name) for store in (folder, bucket)]
        before = {id: api.info(id) for pair in pairs for id in pair.tokens}
        service.stop(signal.SIGKILL)
        service.start()
        assert {id: service.api.info(id) for id in before} == before
        for pair in pairs:
            pair.check_shown(service.url)


def test_every_api_process_follows_the_grant(shared, tmp_path):
    api = shared.tenant("curator")
    (tmp_path / "store").mkdir()
    with FolderStore(shared, tmp_path / "store", ["curator"]) as store:
        pair = SourcePair(api, store, tmp_path / "zarr")
        for change, check in [
            (lambda: None, pair.check_shown),
            (lambda: store.grant("default"), pair.check_refused),
            (lambda: store.grant("curator"), pair.check_shown),
            (store.remove, pair.check_refused),
        ]:
            change()
            for _ in range(CONNECTIONS):
                check(shared.url)
        for id in pair.tokens:
            ok(api.delete(url_of(id)), 204)


def test_a_source_stops_while_its_store_lacks_the_keys(service, api, bucket_store, tmp_path):
    store, pair = bucket_store, SourcePair(api, bucket_store, tmp_path)
    unsigned = f"s3://{BUCKET}/{store.prefix}", "--endpoint", store.minio.url
    service.command("stores", "add", store.name, *unsigned, "--replace")
    pair.check_unavailable(api)
    store.grant()
    pair.check_shown(service.url)


def test_a_store_that_leads_elsewhere_shows_nothing_of_the_old_one(service, api, store, tmp_path):
    pair = SourcePair(api, store, tmp_path / "zarr")
    pair.check_shown(service.url)
    (empty := tmp_path / "empty").mkdir()
    service.command("stores", "add", store.name, empty.as_uri(), "--replace")
    pair.check_refused(service.url)
