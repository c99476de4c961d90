"""No request goes to any address but the store's, and the keys go nowhere else either."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.client import as_file, ok, refused
from tests.support.fake_s3 import fake_s3
from tests.support.minio import BUCKET, CREDENTIALS, KEY_ID, SECRET
from tests.support.needs import need_program
from tests.support.service import Service
from tests.support.source_pair import SourcePair
from tests.support.stores import BucketStore, GrantedStore, try_import, try_list
from tests.support.zarr_files import try_source

pytestmark = [pytest.mark.processes, pytest.mark.sqlite]

TO_THE_DECOY = """
    http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY AWS_PROXY_URL AWS_ENDPOINT
    AWS_ENDPOINT_URL AWS_ENDPOINT_URL_S3 AWS_ENDPOINT_URL_STS AWS_STS_ENDPOINT AWS_METADATA_ENDPOINT
    AWS_EC2_METADATA_SERVICE_ENDPOINT AWS_CONTAINER_CREDENTIALS_FULL_URI
""".split()  # noqa: SIM905
WRONG_SECRET = "a-wrong-secret-key"


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """A service whose environment offers other keys, and points all that it can at a decoy."""
    folder = tmp_path_factory.mktemp("watched")
    source = Path(__file__).parents[1] / "support/connect_recorder.c"
    compiler = need_program("cc", "gcc")
    subprocess.run([compiler, "-shared", "-fPIC", "-o", folder / "recorder.so", source], check=True)
    with fake_s3() as decoy, (folder / "log").open("w") as log:
        variables = dict.fromkeys(TO_THE_DECOY, decoy.url) | CREDENTIALS
        variables |= {"LD_PRELOAD": folder / "recorder.so", "CONNECT_LOG": folder / "connects"}
        variables |= {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
        variables |= {"WRONG_ACCESS_KEY_ID": KEY_ID, "WRONG_SECRET_ACCESS_KEY": WRONG_SECRET}
        variables |= {"no_proxy": "", "NO_PROXY": "", "AWS_REGION": "other", "AWS_TOKEN": "other"}
        with Service(folder / "data", log=log, **variables) as service:
            service.folder, service.decoy = folder, decoy
            yield service


def test_only_the_stores_own_addresses_are_reached(watched, minio, texels):
    api, decoy, file = watched.api, watched.decoy, as_file(texels)
    signed = BucketStore(watched, minio)
    signed.put("a.png", file)
    ok(try_import(api, signed, "a.png"))
    ok(try_list(api, signed))
    unsigned = GrantedStore(watched, f"s3://{BUCKET}/{signed.prefix}", "--endpoint", minio.url)
    refused(try_import(api, unsigned, "a.png"), 502, "store_unavailable", None, "AccessDenied")
    with fake_s3(file) as server:
        public = GrantedStore(watched, "s3://bucket", "--endpoint", server.url)
        ok(try_import(api, public, "a.png"))
        for status in (301, 302, 303, 307, 308):
            for ask in (lambda: try_import(api, public, "a.png"), lambda: try_list(api, public)):
                server.faults.append((status, {"Location": f"{decoy.url}/bucket/a.png"}, b""))
                refused(ask(), 502, "store_unavailable", None, "no redirect is followed")
        for path in (f"{decoy.url}/a.png", f"@{decoy.url[7:]}/a.png", "a.png HTTP/1.1\r\nX: y"):
            ok(try_import(api, public, path))
    assert all(it.path.startswith("/bucket/") for it in server.seen)
    assert {name.lower() for it in server.seen for name in it.headers} == {
        "host",
        "range",
        "accept-encoding",
        "user-agent",
    }
    assert decoy.seen == []
    connects = (watched.folder / "connects").read_text().split()
    assert set(connects) == {minio.url[7:], server.url[7:]}
    # Each of its two stores has kept its connection.
    assert connects.count(minio.url[7:]) == 2
    SourcePair(api, signed, watched.folder / "zarr").check_shown(watched.url)
    assert set((watched.folder / "connects").read_text().split()) == set(connects)


def test_keys_are_in_no_answer_log_table_or_process_but_the_api(watched, minio, texels):
    api, answers = watched.api, []
    for prefix, words in [("WRONG", "SignatureDoesNotMatch"), ("UNSET", "UNSET_ACCESS_KEY_ID")]:
        store = BucketStore(watched, minio, credentials=prefix)
        reads = [attempt(api, store, "a.png") for attempt in (try_import, try_source)]
        for answer in (*reads, try_list(api, store)):
            refused(answer, 502, "store_unavailable", None, store.name, words)
            answers.append(answer.text)
    api.imported(as_file(texels), format="r_float32")
    answers += [ok(api.get(path)).text for path in ("/v1/stores", "/v1/limits", "/metrics")]
    assert 'blitd_store_reads_total{outcome="failed"' in answers[-1]
    log = (watched.folder / "log").read_text()
    assert "SignatureDoesNotMatch" in log
    table = [it.read_bytes().decode("latin-1") for it in watched.data_dir.glob("handles.*")]
    needing = [watched.processes()[0], *watched.running("blitd_api.api_process")]
    others = [it for it in watched.processes() if it not in needing]
    assert len(others) >= 2
    environments = [os.fsdecode(Path(f"/proc/{it.pid}/environ").read_bytes()) for it in others]
    for text in [*answers, log, watched.command("stores", "list").output, *table, *environments]:
        assert not [secret for secret in (KEY_ID, SECRET, WRONG_SECRET) if secret in text]
