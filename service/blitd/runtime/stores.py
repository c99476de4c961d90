"""A caller's stores."""

from asyncio import to_thread

from blitd.model.sources.stores import STORE_NAME, Store, store_not_found
from blitd.objects.objects import Objects
from blitd.runtime.call import Call


async def open_store(call: Call, name: str) -> Objects:
    """Checks the grant each time. Another tenant's store is as good as missing."""
    runtime, tenant = call.runtime, call.caller.tenant
    store = (
        await runtime.queries.store(runtime.stores, name) if STORE_NAME.fullmatch(name) else None
    )
    if store is None or tenant not in store.tenants:
        raise store_not_found(name)
    return runtime.open_stores.objects(store, tenant, is_link=call.link is not None)


async def granted_stores(call: Call) -> list[Store]:
    stores = await to_thread(call.runtime.stores.all)
    return [store for store in stores if call.caller.tenant in store.tenants]
