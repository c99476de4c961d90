import os
import re
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from tests.support.client import ok
from tests.support.minio import CREDENTIALS, Minio
from tests.support.needs import need
from tests.support.service import Service
from tests.support.stores import BucketStore, FolderStore
from tests.support.uploads import LARGE

pytest_plugins = ["tests.support.needs", "tests.support.selection"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=10)


def pytest_configure(config):
    settings.load_profile("quick" if config.getoption("quick") else "seeded")


@contextmanager
def quiet_service(folders, *flags, **variables):
    path = folders.mktemp("log") / "service.log"
    with (
        path.open("w") as log,
        Service(folders.mktemp("data"), *flags, log=log, **CREDENTIALS | variables) as running,
    ):
        running.log_path = path
        yield running
        running.stop()
    assert not re.findall(".*(?:Traceback|Warning:|ERROR).*", path.read_text())


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    with quiet_service(tmp_path_factory) as running:
        running.api.defaults = {"label": "test", "durability": "scratch"}
        yield running


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """A service with keys and two API processes. Its own client has an admin key."""
    origins = "https://app.example, https://Other.example/"
    with quiet_service(
        tmp_path_factory, "--api-processes", 2, BLITD_CORS_ORIGINS=origins
    ) as running:
        running.api = running.tenant("operator", "admin")
        yield running


@pytest.fixture(scope="session")
def services(tmp_path_factory):
    """Gives a running, empty service with these settings, which a test may stop or kill.

    A start costs seconds, so tests that ask for the same settings get the same service.
    """
    started = {}
    with ExitStack() as stack:

        def service_with(*flags, **variables):
            if (key := (*flags, *variables.items())) not in started:
                service = Service(
                    tmp_path_factory.mktemp("data"), *flags, **CREDENTIALS | variables
                )
                started[key] = stack.enter_context(service)
            return started[key].emptied()

        yield service_with


@pytest.fixture
def restartable(services):
    return services(BLITD_MAX_JOBS=2)


@pytest.fixture
def small_device(services):
    return services("--device-memory", 2 * LARGE)


@pytest.fixture
def frugal(services):
    return services(
        BLITD_MAX_REQUESTS=1,
        BLITD_MAX_PIXELS=1_000_000,
        BLITD_MAX_LAUNCHES=5000,
        BLITD_MAX_PROGRAMS=16,
        BLITD_KEEP_SECONDS=0.5,
        BLITD_MAX_CHUNK_AGE_SECONDS=0.2,
    )


@pytest.fixture
def api(service):
    yield service.api
    ok(service.api.delete("/v1/handles", params={"label": "test"}))


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as running:
        yield running


@pytest.fixture
def folder_store(service, tmp_path_factory):
    with FolderStore(service, tmp_path_factory.mktemp("store")) as store:
        yield store


@pytest.fixture
def bucket_store(service, minio):
    with BucketStore(service, minio) as store:
        yield store


@pytest.fixture(params=["folder", "bucket"])
def store(request):
    """An empty store of each type, which `api` may read."""
    return request.getfixturevalue(f"{request.param}_store")


@pytest.fixture
def rng():
    return np.random.default_rng(20)


@pytest.fixture(scope="session")
def files():
    """Other people's test files, which are not part of this repository."""
    folder = os.environ.get("BLITD_TEST_FILES")
    need(folder, "set BLITD_TEST_FILES to a folder of sample files; see docs/development.md")
    return Path(folder)
