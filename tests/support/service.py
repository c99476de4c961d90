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
from typer.testing import CliRunner

from blitd.store.access import AccessTable
from blitd.store.database import Database
from blitd_api.cli import app
from tests.support.client import Client, ok

COLLECTIONS = (
    "jobs",
    "texture-refs",
    "textures",
    "surfaces",
    "samplers",
    "images",
    "sources",
    "buffers",
    "shared-surfaces",
)


def wait_until(condition, seconds=60):
    start = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, "the condition never came true"
        # In a long wait, asking often would take the CPU from what is awaited.
        time.sleep(min(0.01 + waited / 10, 0.15))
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

    def emptied(self):
        """Running, with no handle of the default tenant's, and with a new client."""
        if self.process.poll() is not None:
            self.start()
        self.api = api = Client(self.url)
        wait_until(self.ready_worker)

        def delete_all():
            ok(api.delete("/v1/idempotency-keys"))
            for kind in COLLECTIONS:
                for handle in ok(api.get(f"/v1/{kind}")).json()["items"]:
                    api.delete(f"/v1/{kind}/{handle.get('name', handle['id'])}")
            return api.usage()["handles"] == api.usage()["bytes"] == 0

        wait_until(delete_all)
        wait_until(lambda: api.device()["memory_used"] == 0 and not self.pixel_files())
        return self

    def tenant(self, name=None, role="write", **quotas):
        """A client with a new key, by default of a new tenant."""
        with self.database() as database:
            key = AccessTable(database).create_key(name or secrets.token_hex(4), role, quotas)
        client = Client(self.url, key)
        client.defaults = {"durability": "scratch"}
        return client

    def command(self, *arguments):
        """A command that succeeds. It runs in this process, which has done the imports."""
        place = ["--data-dir", str(self.data_dir), "--database-url", database_of(self.data_dir)]
        done = CliRunner().invoke(app, [*map(str, arguments), *place], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done

    def processes(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def running(self, module):
        return [it for it in self.processes() if is_running(it) and module in it.cmdline()]

    def stop(self, number=signal.SIGTERM):
        """Signal the first process alone, which none of the others may outlive."""
        family = self.processes()
        self.process.send_signal(number)
        assert self.process.wait(60) == (-number if number == signal.SIGKILL else 0)
        wait_until(lambda: not any(map(is_running, family)))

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
