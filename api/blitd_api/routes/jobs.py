from typing import Annotated

from fastapi import Query, Response

from blitd.model.handles.handle import Kind
from blitd.model.handles.requests import HandleRequest, WaitQuery
from blitd.runtime import handles, jobs
from blitd_api.answers import batch_answers
from blitd_api.dependencies import ThisCall
from blitd_api.descriptions.jobs import BlitsInfo, JobInfo
from blitd_api.effects import answer
from blitd_api.json_body import JsonBody
from blitd_api.routes.handles import listing_router

router = listing_router(Kind.JOB)

Wait = Annotated[WaitQuery, Query()]


@router.get("/{id}")
async def get_job(call: ThisCall, id: str, query: Wait) -> JobInfo:
    return JobInfo.of(await jobs.get_job(call, id, query.wait))


@router.get("/{id}/result", response_model=BlitsInfo, responses=batch_answers())
async def get_job_result(call: ThisCall, id: str, query: Wait) -> Response:
    """What the batch would have answered, its error included."""
    return answer(await jobs.job_result(call, id, query.wait))


@router.patch("/{id}")
async def change_job(call: ThisCall, id: str, request: JsonBody[HandleRequest]) -> JobInfo:
    return JobInfo.of(await handles.change_handle(call, Kind.JOB, id, request))


@router.post("/{id}/cancel")
async def cancel_job(call: ThisCall, id: str) -> JobInfo:
    """Cancel the job if that is still possible, and say how it stands."""
    return JobInfo.of(await jobs.cancel_job(call, id))


@router.delete("/{id}", status_code=204, response_class=Response)
async def delete_job(call: ThisCall, id: str) -> None:
    """Cancel an unfinished job, or remove a finished one with its result."""
    await jobs.delete_job(call, id)
