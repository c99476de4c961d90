"""Replays a stored answer: a finished job, or the receipt of an idempotency key."""

from asyncio import to_thread
from dataclasses import replace

from blitd.model.batches.batch import Outcome
from blitd.model.batches.records import Receipt, Reply
from blitd.model.errors import invalid
from blitd.model.handles.handle import Handle, Kind
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.recovery import recall_output
from blitd.runtime.call import Call
from blitd.runtime.download import Download
from blitd.store.rows import handle_from


async def first_answer(call: Call) -> Handle | Download | Reply | None:
    """What the request with this call's idempotency key answered, if one has taken effect."""
    if (key := call.caller.key) is None:
        return None
    if (handle := await to_thread(call.table.named, Kind.RECEIPT, key.name)) is None:
        return None
    receipt = handle.descriptor
    assert isinstance(receipt, Receipt)
    if receipt.fingerprint != key.fingerprint:
        detail = f"the idempotency key {key.name!r:.80} was used for another request"
        raise invalid("Idempotency-Key", detail)
    if receipt.created is not None:
        return handle_from(receipt.created)
    return await recall(call, handle, receipt.reply)


async def recall(call: Call, holder: Handle, reply: Reply) -> Download | Reply:
    if reply.output is None or reply.memory is None:
        return reply
    # Whatever this call had begun is over; what follows only reads.
    await call.end_tasks()
    call.handles, call.caller.key = {holder.id: holder}, None
    plan = Plan()
    recall_output(plan, reply.output, reply.memory)
    download = await (await call.begin()).fetch_answer(plan, reply.output)
    return replace(download, outcome=Outcome(0, reply.device_ms, {}))
