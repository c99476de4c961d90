"""The route class of batches, whose JSON comes alone or beside files."""

import re
from collections.abc import Collection, Iterable
from contextlib import aclosing, closing
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

from blitd.model.errors import BlitError, invalid
from blitd.model.sharing.access import Grant, Role
from blitd.plan.batches.read_only import needs_write_role
from blitd.plan.batches.request import BlitsRequest
from blitd.runtime.call import Call
from blitd.runtime.inputs import Inputs
from blitd.runtime.spool import Spool
from blitd_api.bodies import SMALL_BODY_BYTES, make_room_in_memory
from blitd_api.idempotency import RunOnce
from blitd_api.json_body import read_json
from blitd_api.multipart import is_multipart, read_parts


class BatchRoute(APIRoute):
    """Calls its endpoint itself, since FastAPI's injection takes longer than a small batch does.

    Of a multipart body, the part `batch` is the JSON, and `state.inputs` gets the others.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.app = self._serve

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        key, prefer = request.headers.get("idempotency-key"), request.headers.getlist("prefer")
        _check_role(request.state.grant, key, prefer)
        async with Call(request.app.state.runtime, request.state.grant) as call:
            request.state.call, request.state.files = call, {}
            request.state.inputs = inputs = Inputs(call)
            once = RunOnce(call, request, key)
            with closing(Spool(call.caller.in_flight)) as spool:
                try:
                    if is_multipart(request):
                        batch = await _take_apart(call, request, spool, inputs)
                    else:
                        batch = await read_json(request, BlitsRequest)
                    response: Response = await self.endpoint(once, batch, request, prefer)
                finally:
                    await inputs.stop()
            await response(scope, receive, send)


def asks_for_job(prefer: Iterable[str]) -> bool:
    return any("respond-async" in re.split(r"[\s,;]+", it.lower()) for it in prefer)


def _check_role(grant: Grant, key: str | None, prefer: list[str]) -> None:
    """A job and a key each leave a record. What the batch writes is known once it is planned."""
    grant.require(Role.READ)
    if grant.role is Role.READ and key is not None:
        raise needs_write_role("have an idempotency key", "Idempotency-Key")
    if grant.role is Role.READ and asks_for_job(prefer):
        raise needs_write_role("be a job", "Prefer")


async def _take_apart(call: Call, request: Request, spool: Spool, inputs: Inputs) -> BlitsRequest:
    def check(name: str, is_file: bool, before: Collection[str]) -> None:
        if name in before:
            raise invalid("body", f"more than one part is named {name!r:.80}")
        if name != "batch":
            if not is_file:
                raise invalid("body", f"the part {name!r:.80} needs a file name")
            call.limits.check("max_temps", len(before) + ("batch" not in before), "files", "temps")

    batch = None
    async with aclosing(read_parts(request, spool, check)) as parts:
        async for name, start, end in parts:
            if name == "batch":
                try:
                    batch = await _read_batch(call, request, spool, start, end)
                except BlitError:
                    # Many clients read no answer before they have sent all, and would see a reset.
                    await inputs.stop()
                    async for _ in parts:
                        pass
                    raise
                await inputs.expect(batch)
            else:
                # An idempotency key's fingerprint is taken while the decoders read.
                request.state.files[name] = spool.section(start, end)
                await inputs.add(name, spool.section(start, end))
    if batch is None:
        raise invalid("batch", "a multipart batch needs its JSON in a part named batch")
    return batch


async def _read_batch(
    call: Call, request: Request, spool: Spool, start: int, end: int
) -> BlitsRequest:
    call.limits.check("max_json_bytes", size := end - start, "the bytes of the part batch")
    if size > SMALL_BODY_BYTES:
        await make_room_in_memory(call, "max_json_bytes", size)
    return await read_json(request, BlitsRequest, spool.read(start, end))
