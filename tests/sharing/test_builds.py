"""Programs are built beside the worker. These tests hold builds up by stopping the compilers."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from blitd.device import builder
from blitd.device.binary_cache import BinaryCache
from blitd.device.compiler import BuildError
from blitd.pool.hardware import list_hardware
from tests import support
from tests.support.client import as_file, blit, fill, ok, refused, url_of
from tests.support.service import Service, is_running, wait_until
from tests.support.streams import sent

pytestmark = pytest.mark.processes

STOPPER = Path(support.__file__).with_name("compiler_stopper")


class Cold(Service):
    """Has a cache of its own, and keeps no program in memory that is not in use."""

    def __init__(self, folder, log, **variables):
        self.cache, self.pocl, self.flag = folder / "programs", folder / "pocl", folder / "stop"
        super().__init__(
            folder / "data",
            log=log,
            BLITD_PROGRAM_CACHE_DIR=self.cache,
            BLITD_LOADED_PROGRAMS=1,
            POCL_CACHE_DIR=self.pocl,
            STOP_COMPILERS=self.flag,
            PYTHONPATH=os.pathsep.join(filter(None, [str(STOPPER), os.getenv("PYTHONPATH")])),
            **variables,
        )

    def start(self):
        super().start()
        self.api = self.tenant()
        return self

    def logged(self):
        return Path(self.log.name).read_text()

    def builds(self):
        device = self.api.device()
        return device["builds_running"], device["builds_queued"]

    def compilers(self):
        return [it for it in psutil.Process(self.ready_worker()).children() if is_running(it)]

    def kill_compilers(self):
        for compiler in self.compilers():
            with suppress(psutil.NoSuchProcess):
                compiler.kill()

    def stop_compilers(self):
        """From now on, each build has a new compiler, which waits to be resumed."""
        self.flag.touch()
        wait_until(lambda: self.kill_compilers() or not (self.compilers() or any(self.builds())))

    def stopped_compiler(self, other_than=None):
        def stopped():
            found = [it for it in self.compilers() if it.status() == psutil.STATUS_STOPPED]
            return [it for it in found if it != other_than]

        [compiler] = wait_until(stopped)
        return compiler


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cold")
    with (folder / "log").open("w") as log, Cold(folder, log) as service:
        yield service


@pytest.fixture
def cold(running):
    running.stop_compilers()
    for file in running.cache.iterdir():
        file.unlink()
    return running


@pytest.fixture
def threads(running):
    with ThreadPoolExecutor() as pool:
        yield pool
        running.flag.unlink(missing_ok=True)
        wait_until(lambda: running.kill_compilers() or not any(running.builds()))


def seven(api):
    image = api.image("r_uint8", 1, 1)
    api.write(image, b"\7")
    return image


def read_point(api, image=None):
    """A request whose program is quick to build."""
    surface = api.surface(image or seven(api))
    return api.post(f"{url_of(surface)}/read", json={"coords": [[0, 0]]})


def is_seven(answer):
    return ok(answer).json() == {"values": [[7]]}


def build_ms(answer):
    times = dict(it.split(";dur=") for it in ok(answer).headers["server-timing"].split(", "))
    return float(times["build"])


def test_a_build_is_shown_and_shared_and_holds_nothing(cold, threads):
    api, other = cold.tenant(), cold.tenant()
    image = seven(api)
    answers = [threads.submit(read_point, api, image), threads.submit(read_point, other)]
    compiler = cold.stopped_compiler()
    wait_until(lambda: api.device()["queued"] == 2)
    assert cold.builds() == (1, 0)
    api.write(image, b"\7")
    assert not any(it.done() for it in answers)
    compiler.resume()
    assert all(is_seven(it.result()) and build_ms(it.result()) > 0 for it in answers)
    assert (cold.builds(), cold.compilers()) == ((0, 0), [compiler])


def test_one_tenants_builds_leave_room_for_anothers(cold, threads):
    flooder, api = cold.tenant(), cold.tenant()
    image = flooder.image("r_unorm8", 2, 2)
    threads.submit(flooder.get, f"{url_of(image)}/stats")
    first = cold.stopped_compiler()
    threads.submit(flooder.try_sample, flooder.texture(image), [[0, 0]])
    threads.submit(read_point, flooder)
    wait_until(lambda: cold.builds() == (1, 2))
    # This program is also the last that the flooder waits for.
    answer = threads.submit(read_point, api)
    cold.stopped_compiler(other_than=first).resume()
    assert is_seven(answer.result())
    assert cold.builds() == (1, 1)


def test_a_job_keeps_its_place_while_its_program_is_built(cold, threads):
    api = cold.tenant()
    # A large blit gets a program of its own, which builds sooner than the general one.
    src, dst = (api.image(format, 2048, 2048) for format in ("r_uint8", "r_uint16"))
    job = api.submit(fill(src, [7]), blit(src, dst))
    compiler = cold.stopped_compiler()
    later = threads.submit(api.read, dst)
    wait_until(lambda: api.device()["queued"] == 2)
    assert api.read(seven(api)) == b"\7"
    assert (api.job(job, wait=0)["state"], later.done()) == ("queued", False)
    compiler.resume()
    assert later.result() == b"\7\0" * 2048**2
    assert build_ms(api.run(blit(src, dst))) > 0
    assert build_ms(api.run()) == 0


def test_imports_and_stats_show_their_builds(cold):
    api = cold.tenant()
    cold.flag.unlink()
    imported = api.try_import(as_file(np.zeros((512, 512), "u1")), levels=2, transfer="data")
    assert build_ms(imported) > 0
    assert build_ms(api.get(f"{url_of(imported.json()['id'])}/stats")) > 0


def test_those_who_give_up_stop_waiting(cold):
    api = cold.tenant()
    src, dst = seven(api), api.image("r_uint16", 1, 1)
    job = api.submit(blit(src, dst))
    cold.stopped_compiler()
    points = json.dumps({"coords": [[0, 0]]}).encode()
    with sent(api, "POST", f"{url_of(api.surface(seven(api)))}/read", points):
        wait_until(lambda: cold.builds() == (1, 1))
    wait_until(lambda: cold.builds() == (1, 0))
    assert ok(api.post(f"{url_of(job)}/cancel")).json()["state"] == "cancelled"
    assert api.read(dst) == b"\0\0"


def test_a_crashed_build_fails_its_request_alone(cold, threads):
    api, worker = cold.tenant(), cold.ready_worker()
    image = seven(api)
    answer = threads.submit(read_point, api, image)
    cold.stopped_compiler().kill()
    refused(answer.result(), 500, "internal_error", None, "could not be built")
    assert ": the compiler ended with status -9" in cold.logged()
    cold.flag.unlink()
    assert is_seven(read_point(api, image))
    assert cold.ready_worker() == worker


def test_a_compiler_that_died_while_idle_is_replaced(cold, threads):
    api = cold.tenant()
    cold.flag.unlink()
    assert is_seven(read_point(api))
    [compiler], [file] = cold.compilers(), cold.cache.iterdir()
    file.unlink()
    compiler.suspend()
    answer = threads.submit(read_point, api)
    wait_until(lambda: cold.builds() == (1, 0))
    compiler.kill()
    assert is_seven(answer.result())


def test_the_cache_saves_a_build_and_its_damage_costs_one(cold):
    api = cold.tenant()
    cold.flag.unlink()
    assert is_seven(read_point(api))
    [compiler], [file] = cold.compilers(), cold.cache.iterdir()
    file.write_bytes(damaged := file.read_bytes()[:-100])
    assert is_seven(read_point(api))
    assert (cold.compilers(), file.read_bytes() == damaged) == ([compiler], False)
    cold.stop_compilers()
    assert is_seven(read_point(api))


def test_a_cache_that_cannot_be_written_costs_only_builds(cold):
    cold.flag.unlink()
    cold.cache.rmdir()
    cold.cache.touch()
    try:
        assert is_seven(read_point(cold.tenant()))
    finally:
        cold.cache.unlink()
        cold.cache.mkdir()


@pytest.mark.only_on("cpu")
def test_pocl_keeps_files_only_for_loaded_programs(cold):
    cold.flag.unlink()
    assert is_seven(read_point(cold.tenant()))
    assert {it.stem for it in cold.pocl.rglob("*.so")} == {"copy_rows", "fill_rows"}


def test_a_slow_build_is_refused_and_is_no_hang(tmp_path):
    limits = {"BLITD_MAX_BUILD_SECONDS": 7, "BLITD_HANG_SECONDS": 6}
    with (tmp_path / "log").open("w") as log, Cold(tmp_path, log, **limits) as cold:
        cold.stop_compilers()
        image = seven(cold.api)
        refused(read_point(cold.api, image), 413, "too_large", None, "max_build_seconds")
        assert (cold.compilers(), cold.api.read(image)) == ([], b"\7")


def test_a_compiler_says_what_is_wrong_and_ends_when_idle(running, tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "_IDLE_SECONDS", 1)
    name = running.api.device()["name"]
    index = next(it.index for it in list_hardware() if it.name == name)
    build = builder.Builder(index, BinaryCache(tmp_path, 0)).build
    before = set(psutil.Process().children())
    with pytest.raises(BuildError, match="misspelt"):
        build("a" * 64, "kernel void k(global int *a) { *a = misspelt; }", "", lambda: None)
    assert build("b" * 64, "kernel void k(global int *a) { *a = 1; }", "", lambda: None)
    wait_until(lambda: set(psutil.Process().children()) <= before)


def test_the_cache_keeps_the_most_recently_used_that_fit(tmp_path):
    cache, (a, b, c) = BinaryCache(tmp_path, 2500), (letter * 64 for letter in "abc")
    (tmp_path / "notes").write_bytes(bytes(5000))
    for age, key in enumerate([a, b]):
        cache.write(key, bytes(1000))
        os.utime(tmp_path / f"{key}.bin", (age, age))
    assert cache.read(a) == bytes(1000)
    cache.write(c, bytes(1000))
    assert {it.stem for it in tmp_path.iterdir()} == {a, c, "notes"}
