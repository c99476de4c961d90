import hashlib
import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil

from blitd.store.access import AccessTable
from blitd.store.database import Database
from tests.support.client import Client


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def blitd(*arguments, program=None):
    return [*(program or [sys.executable, "-m", "blitd_api"]), *map(str, arguments)]


def database_of(data_dir):
    """With BLITD_TEST_POSTGRES, a database for this folder on the server that PGHOST names."""
    if not os.environ.get("BLITD_TEST_POSTGRES"):
        return f"sqlite:///{data_dir}/handles.sqlite"
    name = f"test_{hashlib.sha256(bytes(data_dir)).hexdigest()[:20]}"
    import psycopg

    with psycopg.connect(autocommit=True) as server, suppress(psycopg.errors.DuplicateDatabase):
        server.execute(f"CREATE DATABASE {name}")
    return f"postgresql:///{name}"


def environment(arguments, variables):
    """Flags win over it, so a test can still name a database."""
    if "--data-dir" in arguments and os.environ.get("BLITD_TEST_POSTGRES"):
        folder = Path(arguments[arguments.index("--data-dir") + 1])
        variables = {"BLITD_DATABASE_URL": database_of(folder)} | variables
    return os.environ | {name: str(value) for name, value in variables.items()}


def run(*arguments, **variables):
    return subprocess.run(
        blitd(*arguments),
        env=environment(arguments, variables),
        capture_output=True,
        text=True,
        timeout=200,
    )


def refusal(data_dir, *flags, **variables):
    """The last words of a service that does not start."""
    done = run("serve", "--port", 0, "--data-dir", data_dir, *flags, **variables)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr.splitlines()[-1]


class Service:
    """`blitd serve` on a free port, in a process group of its own."""

    def __init__(self, data_dir, *flags, program=None, log=None, **variables):
        self.log = log
        self.data_dir = data_dir
        self._command = blitd("serve", "--port", 0, "--data-dir", data_dir, *flags, program=program)
        self._variables = environment(self._command, variables)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()

    def start(self):
        self.process = subprocess.Popen(
            self._command,
            env=self._variables,
            stdout=subprocess.PIPE,
            stderr=self.log,
            text=True,
            start_new_session=True,
        )
        with self.process.stdout as output:
            line = output.readline()
        assert line.startswith("blitd is serving "), "the service did not start"
        self.url = line.split()[-1]
        self.api = Client(self.url)
        return self

    def tenant(self, name=None, role="write", **quotas):
        """A client with a new key, by default of a new tenant."""
        with self.database() as database:
            key = AccessTable(database).create_key(name or secrets.token_hex(4), role, quotas)
        client = Client(self.url, key)
        client.defaults = {"durability": "scratch"}
        return client

    def command(self, *arguments):
        return run(*arguments, "--data-dir", self.data_dir)

    def processes(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def running(self, module):
        return [it for it in self.processes() if is_running(it) and module in it.cmdline()]

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0

    def kill(self):
        if self.process.poll() is None:
            family = self.processes()
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            wait_until(lambda: not any(map(is_running, family)))

    def signal_worker(self, number=signal.SIGKILL):
        """Send the worker a signal, and wait for its replacement."""
        old = self.api.device()["worker_pid"]
        os.kill(old, number)
        wait_until(lambda: self.ready_worker() not in (None, old))

    def ready_worker(self):
        with suppress(httpx.TransportError):
            device = self.api.device()
            return device["worker_pid"] if device["state"] == "ready" else None

    def database(self):
        return closing(Database(database_of(self.data_dir)))

    def rows(self, query):
        with self.database() as database, database.reading() as connection:
            result = connection.exec_driver_sql(query)
            return list(map(tuple, result)) if result.returns_rows else []

    def pixel_files(self):
        return sorted((self.data_dir / "pixels").glob("*.pix"))
