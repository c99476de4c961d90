"""What docker-compose.yml promises, and the image's scripts, which run here without an image."""

import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import yaml

from tests.support.needs import need_program
from tests.support.service import database_of, run

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
KEY = r"blitd_([0-9a-f]{12})_[0-9a-f]{64}"


def default(value):
    return re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", value)


def started_by(profile):
    return {name: it for name, it in SERVICES.items() if profile in it.get("profiles", [profile])}


@pytest.mark.parametrize(
    ("profile", "server"),
    [
        ("", "blitd"),
        ("cpu", "blitd"),
        ("nvidia", "nvidia"),
        ("amd", "amd"),
        ("cluster", "ray-server"),
    ],
)
def test_a_profile_publishes_only_one_http_port_on_loopback(profile, server):
    services = started_by(profile)
    ports = {
        name: list(map(default, it["ports"])) for name, it in services.items() if "ports" in it
    }
    assert ports == {server: ["127.0.0.1:8400:8400"]}
    for service in services.values():
        assert service.get("network_mode") != "host"
        assert service.get("depends_on", {}).keys() <= services.keys()


def test_the_database_that_asks_no_password_has_no_network():
    assert SERVICES["database"]["network_mode"] == "none"


@pytest.mark.parametrize("name", [name for name, it in SERVICES.items() if "build" in it])
def test_a_container_has_shared_memory_its_volumes_and_time_to_stop(name):
    service = SERVICES[name]
    assert default(service["shm_size"]) == "2gb"
    assert default(service["stop_grace_period"]) == "5m"
    assert {"data:/var/lib/blitd", "kernels:/var/cache/blitd"} <= set(service["volumes"])


def test_only_servers_get_the_stores_keys_and_none_can_write_to_the_folder():
    for service in filter(lambda it: "build" in it, SERVICES.values()):
        files = {it["path"] for it in service["env_file"]}
        assert ("stores.env" in files) == ("ports" in service)
        assert "stores:/stores:ro" in map(default, service["volumes"])


def test_only_the_cluster_has_ray_and_its_token_is_not_in_the_file():
    having_ray = {name for name, it in SERVICES.items() if "cluster" in str(it.get("build"))}
    assert having_ray == started_by("cluster").keys() - {"database"}
    for name in having_ray:
        variables = SERVICES[name]["environment"]
        assert (variables["RAY_AUTH_MODE"], variables["RAY_USAGE_STATS_ENABLED"]) == ("token", 0)
        assert "RAY_AUTH_TOKEN" not in variables


def script(*command, stand_ins=ROOT / "docker", **variables):
    need_program("flock", "util-linux")
    need_program("tail", "coreutils")
    folders = [stand_ins, ROOT / "docker", Path(sys.executable).parent, os.environ["PATH"]]
    variables["PATH"] = os.pathsep.join(map(str, folders))
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)


@pytest.mark.processes
def test_the_first_key_is_made_once_even_if_it_is_revoked(tmp_path):
    place = {"BLITD_DATA_DIR": tmp_path, "BLITD_DATABASE_URL": database_of(tmp_path)}
    [id] = re.findall(KEY, script("blitd-first-key", **place).stdout)
    assert run("keys", "revoke", id, **place).returncode == 0
    again = script("blitd-first-key", **place)
    assert (again.returncode, again.stdout) == (0, "")
    [row] = run("keys", "list", **place).stdout.splitlines()[1:]
    assert row.split()[:3] == [id, "default", "admin"]


@pytest.mark.processes
def test_no_first_key_is_announced_without_a_database(tmp_path):
    done = script("blitd-first-key", BLITD_DATA_DIR=tmp_path, BLITD_DATABASE_URL="nonsense")
    assert (done.returncode, done.stdout) == (1, "")
    assert "--database-url is not a URL" in done.stderr


def test_the_health_check_needs_no_key(shared):
    done = script("blitd-ready", BLITD_PORT=shared.api.base_url.port)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture
def without_ray(tmp_path):
    """Runs the entry point with programs that only say how they were called."""
    programs = {
        "ray": 'echo ray "$@"',
        "blitd-first-key": "echo first key",
        # The server's node ends once the server has started.
        "pidof": '(until [ -e "$HOME/serving" ]; do sleep 0.1; done) > /dev/null 2>&1 & echo $!',
        "blitd": 'echo blitd "$@"; touch "$HOME/serving"; exec sleep 60',
    }
    for name, line in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    return partial(
        script,
        "blitd-entry",
        stand_ins=tmp_path,
        HOME=tmp_path,
        BLITD_DATA_DIR=tmp_path,
        BLITD_RAY_ADDRESS="127.0.0.1:6379",
        RAY_AUTH_TOKEN_PATH=tmp_path / "token",
    )


def test_the_head_makes_a_private_token_once(without_ray, tmp_path):
    flags = without_ray("head").stdout.split()
    assert {"--head", "--include-dashboard=false", "--disable-usage-stats"} <= set(flags)
    assert (tmp_path / "ray_bootstrap_config.yaml").read_text() == "{}\n"
    token = (tmp_path / "token").read_text()
    assert re.fullmatch("[0-9a-f]{64}\n", token)
    assert (tmp_path / "token").stat().st_mode & 0o777 == 0o600
    assert token.strip() not in without_ray("head").stdout
    assert (tmp_path / "token").read_text() == token


def test_a_server_joins_without_cpus_and_stops_with_its_node(without_ray):
    done = without_ray("serve")
    key, ray, blitd = done.stdout.splitlines()
    assert (key, blitd) == ("first key", "blitd serve")
    assert {"--address=127.0.0.1:6379", "--num-cpus=0"} <= set(ray.split())
    assert done.returncode == -signal.SIGTERM
