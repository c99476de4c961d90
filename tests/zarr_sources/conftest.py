import secrets

import pytest

from tests.support.stores import FolderStore
from tests.support.zarr_files import try_source, zarr_source


@pytest.fixture(scope="package")
def shelf(service, tmp_path_factory):
    with FolderStore(service, tmp_path_factory.mktemp("zarrs")) as store:
        yield store


@pytest.fixture
def folder(shelf):
    """Where a test writes its Zarr, in a store."""
    return shelf.folder / f"{secrets.token_hex(4)}.zarr"


@pytest.fixture
def source(api, shelf, folder):
    """Makes a source of that Zarr, or of a path in it."""
    return lambda path="", **fields: zarr_source(api, shelf, f"{folder.name}/{path}", **fields)


@pytest.fixture
def attempt(api, shelf, folder):
    return lambda path="", **fields: try_source(api, shelf, f"{folder.name}/{path}", **fields)
