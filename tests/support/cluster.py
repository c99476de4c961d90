"""A Ray cluster on this machine, which starts only under tests/support/isolated."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
from platformdirs import user_cache_path

from tests.support.service import Service, is_running, run, wait_until

ADDRESS = "127.0.0.1:6379"


class Node:
    def __init__(self, cluster, *address):
        command = [sys.executable, "-m", "tests.support.ray_node", *address]
        log = cluster.folder / f"node-{secrets.token_hex(4)}.log"
        with log.open("w") as file:
            self.process = psutil.Popen(
                command,
                env=os.environ | cluster.variables,
                stdout=file,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        cluster.callback(self.kill)
        wait_until(
            lambda: "started" in log.read_text().split() or self.process.poll() is not None, 180
        )
        assert self.process.poll() is None, log.read_text()

    def processes(self):
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def has(self, device):
        return device["worker_pid"] in [process.pid for process in self.processes()]

    def signal(self, number):
        for process in (family := self.processes()):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        return family

    def kill(self):
        # Stopped first, so that none of them can start another or say goodbye.
        self.signal(signal.SIGSTOP)
        family = self.signal(signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, family)))


class Cluster(ExitStack):
    """A head that takes no work. Nodes and servers are added to it."""

    def __enter__(self):
        # Short, since Ray's sockets are in it.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="r")))
        (self.folder / "ray_bootstrap_config.yaml").write_text("{}")
        self.variables = {
            "HOME": str(self.folder),
            "XDG_CACHE_HOME": str(user_cache_path()),
            "RAY_TMPDIR": str(self.folder),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "BLITD_RAY_ADDRESS": ADDRESS,
        }
        self.nodes = []
        try:
            Node(self)
        except BaseException:
            self.close()
            raise
        return self

    def add_node(self):
        self.nodes.append(Node(self, ADDRESS))
        return self.nodes[-1]

    def node_of(self, device):
        [node] = [node for node in self.nodes if node.has(device)]
        return node

    def add_server(self, **variables):
        return self.enter_context(Service(self.folder / "data", **self.variables, **variables))

    def command(self, *arguments):
        done = run(*arguments, **self.variables)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()


def ready_devices(api, count):
    """By id, once there are so many in service and all answer."""

    def found():
        devices = api.get("/v1/devices").json().get("items", [])
        is_ready = [it["state"] for it in devices] == ["ready"] * count
        return is_ready and {it["id"]: it for it in devices}

    return wait_until(found, 180)
