"""A real S3 server on loopback, with obstore as an independent client that fills it."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
from obstore.store import S3Store

from tests.support.needs import need
from tests.support.service import wait_until

KEY_ID, SECRET = "the-tests-key-id", "the-tests-secret-key"
CREDENTIALS = {"TEST_ACCESS_KEY_ID": KEY_ID, "TEST_SECRET_ACCESS_KEY": SECRET}
"""A service that has these variables can sign with `--credentials TEST`."""
BUCKET = "pictures"


def minio_program():
    places = os.pathsep.join([str(Path(sys.prefix, "minio", "bin")), os.environ["PATH"]])
    path = shutil.which("minio", path=places)
    need(path, "MinIO is not installed. To get it, with micromamba on PATH: make minio")
    return path


class Minio:
    def __init__(self, folder):
        self._program, self._folder = minio_program(), folder
        (folder / "data" / BUCKET).mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.bucket = self._client(BUCKET)

    def __enter__(self):
        quiet = dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
        user = {"MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET, "HOME": self._folder}
        place = ["--address", f"127.0.0.1:{self.port}", self._folder / "data"]
        self.process = subprocess.Popen(
            [self._program, "server", "--quiet", *place],
            env=quiet | user | {"PATH": os.environ["PATH"]},
            stdout=subprocess.DEVNULL,
        )
        wait_until(self._is_ready)
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()

    def put(self, key, data):
        self.bucket.put(key, data, use_multipart=False)

    def put_folder(self, prefix, folder):
        for file in filter(Path.is_file, folder.rglob("*")):
            self.put(f"{prefix}/{file.relative_to(folder)}", file.read_bytes())

    def _is_ready(self):
        assert self.process.poll() is None, "MinIO did not start"
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/minio/health/cluster", trust_env=False).is_success

    def _client(self, bucket):
        return S3Store(
            bucket,
            endpoint=self.url,
            region="us-east-1",
            access_key_id=KEY_ID,
            secret_access_key=SECRET,
            client_options={"allow_http": True},
        )
