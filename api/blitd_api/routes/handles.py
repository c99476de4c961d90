"""The routes that every kind of handle has."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from blitd.model.handles.handle import Kind
from blitd.model.handles.requests import GroupQuery, HandleRequest, KeyQuery, ListQuery
from blitd.runtime import handles
from blitd_api.dependencies import ThisCall
from blitd_api.descriptions.handles import Page
from blitd_api.effects import INFOS, collection
from blitd_api.json_body import JsonBody
from blitd_api.routers import new_router

router = new_router("handles")


@router.delete("/v1/handles", status_code=204, response_class=Response)
async def delete_group(call: ThisCall, query: Annotated[GroupQuery, Query()]) -> None:
    """Delete every handle, of any kind, that has this label."""
    await handles.delete_group(call, query.label)


@router.delete("/v1/idempotency-keys", status_code=204, response_class=Response)
async def forget_keys(call: ThisCall, query: Annotated[KeyQuery, Query()]) -> None:
    """Free the results that are kept for repeats. A repeat then runs anew."""
    await handles.forget_keys(call, query.key)


def listing_router(kind: Kind) -> APIRouter:
    """A router for one kind, which can already list."""
    info, noun = INFOS[kind], kind.name.lower()
    router = new_router(f"{noun}s", 404, 409, 410, 413, 507, prefix=collection(kind))

    @router.get("", name=f"list_{noun}s", response_model=Page[info])  # type: ignore[valid-type]
    async def list_all(call: ThisCall, query: Annotated[ListQuery, Query()]) -> Any:
        """Oldest first."""
        page, cursor = await handles.list_handles(call, kind, query)
        return {"items": [info.of(handle) for handle in page], "next": cursor}

    return router


def changing_router(kind: Kind, *, has_own_patch: bool = False) -> APIRouter:
    """A router that can also get and change by id."""
    router, info, noun = listing_router(kind), INFOS[kind], kind.name.lower()

    @router.get("/{id}", name=f"get_{noun}", response_model=info)
    async def get(call: ThisCall, id: str) -> Any:
        return info.of(await handles.get_handle(call, kind, id))

    if has_own_patch:
        return router

    @router.patch("/{id}", name=f"change_{noun}", response_model=info)
    async def change(call: ThisCall, id: str, request: JsonBody[HandleRequest]) -> Any:
        """A field that is left out stays as it is, and null clears it."""
        return info.of(await handles.change_handle(call, kind, id, request))

    return router


def handle_router(kind: Kind, *, has_own_patch: bool = False) -> APIRouter:
    """A router that can also delete."""
    router, noun = changing_router(kind, has_own_patch=has_own_patch), kind.name.lower()

    @router.delete("/{id}", name=f"delete_{noun}", status_code=204, response_class=Response)
    async def delete(call: ThisCall, id: str) -> None:
        """Memory lives on until the last handle that uses it is gone."""
        await handles.delete_handle(call, kind, id)

    return router
