from typing import Annotated

from fastapi import Query

from blitd.model.sources.entries_query import EntriesQuery
from blitd.runtime import stores
from blitd_api.dependencies import WritingCall
from blitd_api.descriptions.handles import Listing, Page
from blitd_api.descriptions.stores import EntryInfo, StoreInfo
from blitd_api.problems import documented
from blitd_api.routers import new_router

router = new_router("stores", prefix="/v1/stores")


@router.get("")
async def list_stores(call: WritingCall) -> Listing[StoreInfo]:
    """The folders and buckets that the operator lets the caller read. It needs a write key."""
    return Listing(items=[StoreInfo.of(store) for store in await stores.granted_stores(call)])


@router.get("/{name}/objects", responses=documented(404, 502))
async def list_objects(
    call: WritingCall, name: str, query: Annotated[EntriesQuery, Query()]
) -> Page[EntryInfo]:
    """One folder's files and folders. A page may be short even if another follows."""
    objects = await stores.open_store(call, name)
    entries, cursor = await objects.list(query.prefix, query.limit, query.cursor)
    return Page(items=[EntryInfo.of(entry) for entry in entries], next=cursor)
