import os
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from tests.support.client import ok
from tests.support.service import Service

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "service.log"
    with path.open("w") as log, Service(tmp_path_factory.mktemp("data"), log=log) as running:
        running.api.defaults = {"label": "test", "durability": "scratch"}
        yield running
        running.stop()
    assert not re.search("Traceback|Warning:|ERROR", path.read_text()), path.read_text()[-5000:]


@pytest.fixture
def api(service):
    yield service.api
    ok(service.api.delete("/v1/handles", params={"label": "test"}))


@pytest.fixture
def rng():
    return np.random.default_rng(20)


@pytest.fixture(scope="session")
def files():
    """Other people's test files, which are not part of this repository."""
    if not (folder := os.environ.get("BLITD_TEST_FILES")):
        pytest.skip("BLITD_TEST_FILES is not set")
    return Path(folder)
