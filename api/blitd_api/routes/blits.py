from typing import Annotated, Any

from fastapi import Header, Request, Response
from pydantic import WithJsonSchema

from blitd.plan.batches.request import BlitsRequest
from blitd.runtime import blits
from blitd.runtime.call import Call
from blitd.runtime.inputs import Inputs
from blitd_api.answers import BINARY, batch_answers
from blitd_api.batch_route import BatchRoute, asks_for_job
from blitd_api.descriptions.jobs import BlitsInfo, JobInfo
from blitd_api.effects import Effect
from blitd_api.idempotency import Once
from blitd_api.json_body import JsonBody
from blitd_api.routers import new_router

router = new_router("blits", 404, 409, 410, 413, 415, 502, 507, route_class=BatchRoute)

_MULTIPART: dict[str, Any] = {
    "schema": {
        "type": "object",
        "description": "Each file part becomes the temp $PARTNAME.",
        "properties": {"batch": {"$ref": "#/components/schemas/BlitsRequest"}},
        "required": ["batch"],
        "additionalProperties": BINARY,
        # This forbids nothing. Without it, TypeScript wants every part to be a string, `batch` too.
        "patternProperties": {"^batch$": {"description": "The batch is no file."}},
    },
    "encoding": {"batch": {"contentType": "application/json"}},
}
# Generators drop a route whose header is a list. On the wire, one is text with commas.
_PREFER = WithJsonSchema({"type": "string"})


@router.post(
    "/v1/blits",
    response_model=BlitsInfo,
    responses=batch_answers() | {202: {"model": JobInfo}},
    openapi_extra={"requestBody": {"content": {"multipart/form-data": _MULTIPART}}},
)
async def run_blits(
    once: Once,
    batch: JsonBody[BlitsRequest],
    request: Request,
    prefer: Annotated[
        list[str] | None, _PREFER, Header(description="`respond-async` makes a job.")
    ] = None,
) -> Response:
    """Check the whole batch, then run it with no other work on its memory in between.

    A read key may run one that writes only temps, unless it is a job, has an idempotency key,
    or reads from a store.
    """
    return await once(_run, batch, request.state.inputs, asks_for_job(prefer or ()))


async def _run(call: Call, batch: BlitsRequest, inputs: Inputs, as_job: bool) -> Effect:
    """A repeat does not come here, so it needs no store."""
    await inputs.add_stored(batch)
    return await blits.run_blits(call, batch, inputs, as_job)
