"""`blitd stores`, which needs no running service."""

import pytest
from typer.testing import CliRunner

from blitd_api.cli import app
from tests.support.service import database_of


@pytest.fixture
def stores(tmp_path):
    data = tmp_path / "service/data"

    def run(*arguments, database=None):
        place = ["--data-dir", data, "--database-url", database or database_of(data)]
        words = map(str, ["stores", *arguments, *place])
        return CliRunner().invoke(app, list(words), catch_exceptions=False)

    return run


def rows(stores):
    return [line.split() for line in stores("list").stdout.splitlines()[1:]]


def test_stores_are_added_replaced_listed_and_removed(stores, tmp_path):
    (folder := tmp_path / "é").mkdir()
    assert stores("add", "scans", f"{folder.as_uri()}/").output == ""
    flags = "--endpoint", "HTTP://127.0.0.1:9/", "--region", "here", "--credentials", "LAB"
    tenants = "--tenant", "default", "--tenant", "ana"
    notes = stores("add", "maps", "s3://bucket/a/b/", *flags, *tenants).output
    assert "no tenant 'ana' yet" in notes
    assert "LAB_ACCESS_KEY_ID and LAB_SECRET_ACCESS_KEY" in notes
    scans = ["scans", f"file://{folder}", "default", "-", "-", "-"]
    maps = ["maps", "s3://bucket/a/b", "default,ana", "http://127.0.0.1:9", "here", "LAB"]
    assert rows(stores) == [maps, scans]
    assert "already" in stores("add", "maps", f"file://{folder}").output
    assert rows(stores) == [maps, scans]
    assert stores("add", "maps", f"file://{folder}", "--replace").exit_code == 0
    assert [stores("remove", "scans").exit_code for _ in range(2)] == [0, 1]
    assert rows(stores) == [["maps", *scans[1:]]]


def test_wrong_definitions_are_refused_without_repeating_a_secret(stores, tmp_path):
    (tmp_path / "file").touch()
    for words, *arguments in [
        ("a store's name", "a/b", "s3://bucket"),
        ("a store's name", "..", "s3://bucket"),
        ("a tenant's name", "a", "s3://bucket", "--tenant", ""),
        ("a store's URL", "a", "/folder"),
        ("a store's URL", "a", "file://relative/folder"),
        ("a store's URL", "a", "https://127.0.0.1/hunter2"),
        ("a store's URL", "a", "s3://me:hunter2@bucket/prefix"),
        ("a store's URL", "a", "s3://bucket/prefix?secret=hunter2"),
        ("prefix", "a", "s3://bucket/a/../b"),
        ("prefix", "a", "s3://bucket//b"),
        ("--endpoint", "a", "s3://bucket", "--endpoint", "http://me:hunter2@127.0.0.1"),
        ("--endpoint", "a", "s3://bucket", "--endpoint", "http://127.0.0.1?key=hunter2"),
        ("--endpoint", "a", "s3://bucket", "--endpoint", "http://127.0.0.1:65536"),
        ("--endpoint", "a", "s3://bucket", "--endpoint", "http://[::1::]"),
        ("--endpoint", "a", "s3://bucket", "--endpoint", "127.0.0.1:9000"),
        ("--region", "a", "s3://bucket", "--region", "other.host/"),
        ("--credentials", "a", "s3://bucket", "--credentials", "me:hunter2"),
        ("only for s3", "a", tmp_path.as_uri(), "--credentials", "LAB"),
        ("no such file", "a", f"{tmp_path.as_uri()}/missing?hunter2"),
        ("not a directory", "a", f"{tmp_path.as_uri()}/file"),
    ]:
        done = stores("add", *arguments)
        assert (done.exit_code, words in done.output) == (1, True), (arguments, done.output)
        assert "hunter2" not in done.output
    assert rows(stores) == []


def test_a_store_cannot_overlap_the_data_folder_or_the_database(stores, tmp_path):
    for name in ("service/data/inner", "service/data-twin", "disk/pixels", "tables"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "service/data/pixels").symlink_to(tmp_path / "disk/pixels")
    (tmp_path / "link").symlink_to("service/data/inner")
    database = f"sqlite:///{tmp_path}/tables/blitd.db"
    for name in (
        "service",
        "service/data",
        "service/data/inner",
        "link",
        "link/..",
        "disk",
        "tables",
    ):
        done = stores("add", "a", f"file://{tmp_path}/{name}", database=database)
        assert (done.exit_code, "overlaps" in done.output) == (1, True), name
    assert stores("add", "a", f"file://{tmp_path}/service/data-twin").exit_code == 0
