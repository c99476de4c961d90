"""The folders and buckets that the service's operator lets the caller read."""

import builtins
from datetime import datetime
from typing import Any, Literal, NamedTuple, Unpack

from blitd_client._handles import segment
from blitd_client._images import Image
from blitd_client._modes import Mode, Remote, operation
from blitd_client.types import UploadOptions


class Store(NamedTuple):
    name: str
    type: Literal["folder", "s3"]


class StoreEntry(NamedTuple):
    name: str
    path: str
    type: Literal["file", "folder"]
    size: int | None
    modified_at: datetime | None


class Stores(Remote[Mode]):
    @operation
    async def list(self) -> builtins.list[Store]:
        answer = await self._wire.json("GET", "/v1/stores")
        return [Store(it["name"], it["type"]) for it in answer["items"]]

    @operation
    async def objects(self, store: str, prefix: str = "") -> builtins.list[StoreEntry]:
        """All the files and folders in one folder, which is the store's top by default."""
        path = f"/v1/stores/{segment(store)}/objects"
        entries, query = [], {"prefix": prefix, "limit": 1000}
        while True:
            page = await self._wire.json("GET", path, query=query)
            entries += [_entry(it) for it in page["items"]]
            if not page["next"]:
                return entries
            query["cursor"] = page["next"]

    @operation
    async def import_image(
        self, store: str, path: str, **options: Unpack[UploadOptions]
    ) -> Image[Mode]:
        """As `images.upload`, but the service reads the file from the store."""
        query = {"store": store, "path": path, **options}
        info = await self._wire.json("POST", "/v1/images/import", query=query, key=True)
        return Image(self._wire, info)


def _entry(it: dict[str, Any]) -> StoreEntry:
    time = it["modified_at"] and datetime.fromisoformat(it["modified_at"])
    return StoreEntry(it["name"], it["path"], it["type"], it["size"], time)
