"""Stores that a test grants to a running service, and fills."""

import secrets
import shutil

from blitd.store.stores import StoreTable
from tests.support.minio import BUCKET


def try_import(api, store, path, headers=None, **options):
    query = api.defaults | store.at(path) | options
    return api.post("/v1/images/import", params=query, headers=headers)


def try_list(api, store, **query):
    return api.get(f"/v1/stores/{store.name}/objects", params=query)


class GrantedStore:
    def __init__(self, service, url, *flags, tenants=()):
        self.name = f"store-{secrets.token_hex(4)}"
        self._service, self._definition = service, (url, *flags)
        self.grant(*tenants)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        with self._service.database() as database:
            StoreTable(database).remove(self.name)

    def grant(self, *tenants):
        """To these tenants alone, or else to `default`."""
        flags = [word for tenant in tenants for word in ("--tenant", tenant)]
        self._service.command("stores", "add", self.name, *self._definition, *flags, "--replace")

    def remove(self):
        self._service.command("stores", "remove", self.name)

    def at(self, path):
        """The fields of a request that name an object."""
        return {"store": self.name, "path": path}


class FolderStore(GrantedStore):
    def __init__(self, service, folder, tenants=()):
        self.folder = folder
        super().__init__(service, folder.as_uri(), tenants=tenants)

    def put(self, path, data):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(data)

    def put_folder(self, path, folder):
        shutil.copytree(folder, self.folder / path, dirs_exist_ok=True)

    def delete(self, path):
        (self.folder / path).unlink()


class BucketStore(GrantedStore):
    """A new prefix. The service needs the variables in `minio.CREDENTIALS`."""

    def __init__(self, service, minio, tenants=(), credentials="TEST"):
        self.minio, self.prefix = minio, secrets.token_hex(4)
        flags = "--endpoint", minio.url, "--credentials", credentials
        super().__init__(service, f"s3://{BUCKET}/{self.prefix}", *flags, tenants=tenants)

    def put(self, path, data):
        self.minio.put(f"{self.prefix}/{path}", data)

    def put_folder(self, path, folder):
        self.minio.put_folder(f"{self.prefix}/{path}", folder)

    def delete(self, path):
        self.minio.bucket.delete(f"{self.prefix}/{path}")
