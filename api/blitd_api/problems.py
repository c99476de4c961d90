"""Every error as RFC 9457 problem details."""

import json
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from blitd.model.errors import BlitError, Code, invalid
from blitd_api.validation import first_failure

MEDIA_TYPE = "application/problem+json"

CODES = {
    400: [Code.HEADER_UNSUPPORTED],
    401: [Code.UNAUTHENTICATED],
    403: [Code.FORBIDDEN],
    404: [Code.HANDLE_NOT_FOUND, Code.OBJECT_NOT_FOUND, Code.ROUTE_NOT_FOUND, Code.TILE_NOT_FOUND],
    405: [Code.METHOD_NOT_ALLOWED],
    409: [
        Code.ALREADY_ACQUIRED,
        Code.NOT_ACQUIRED,
        Code.NOT_BOUND,
        Code.ACCESS_DENIED,
        Code.NOT_DONE,
        Code.SOURCE_CHANGED,
    ],
    410: [Code.CONTENT_LOST],
    412: [Code.PRECONDITION_FAILED],
    413: [Code.TOO_LARGE],
    415: [Code.UNSUPPORTED_FILE, Code.ENCODING_UNSUPPORTED],
    422: [
        Code.INVALID_VALUE,
        Code.OUT_OF_BOUNDS,
        Code.FORMAT_UNSUPPORTED,
        Code.SIZE_UNSUPPORTED,
        Code.PITCH_UNSUPPORTED,
        Code.SAMPLER_UNSUPPORTED,
        Code.FORMAT_MISMATCH,
        Code.DEVICE_MISMATCH,
        Code.INVALID_FILE,
        Code.INVALID_PROGRAM,
    ],
    429: [Code.BUSY],
    500: [Code.INTERNAL_ERROR],
    502: [Code.STORE_UNAVAILABLE],
    503: [Code.DEVICE_UNAVAILABLE, Code.DEADLINE_EXCEEDED],
    507: [Code.QUOTA_EXCEEDED, Code.OUT_OF_MEMORY, Code.DISK_FULL],
}
_STATUSES = {code: status for status, codes in CODES.items() for code in codes}

_HEADERS = {
    Code.UNAUTHENTICATED: {"WWW-Authenticate": "Bearer"},
    Code.ENCODING_UNSUPPORTED: {"Accept-Encoding": "identity"},
    **{code: {"Retry-After": "1"} for code in (*CODES[429], *CODES[503])},
}
_EXAMPLE: dict[str, Any] = {
    "type": "about:blank",
    "title": "Unprocessable Entity",
    "status": 422,
    "code": "out_of_bounds",
    "detail": "the box spans 60 to 70 in x; the image ends at 64",
    "field": "dst.extent",
    "command": 0,
}


class Problem(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_extra={"examples": [_EXAMPLE]}
    )

    type: str = "about:blank"
    title: str
    status: int
    code: Code
    """Stable, for programs to act on."""
    detail: str
    """Names the value and the limit that it broke."""
    field: str | None = None
    """A dotted path into the body or the command, or a query parameter."""
    command: int | None = None
    """The index of the command in its batch."""
    line: int | None = None
    """Of the mistake in a program, from 1."""
    column: int | None = None


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI entries for these statuses."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        status: {"description": ", ".join(CODES[status]), "content": content} for status in statuses
    }


def as_problem(error: BlitError) -> Problem:
    status = _STATUSES[error.code]
    return Problem.model_construct(
        title=HTTPStatus(status).phrase,
        status=status,
        code=error.code,
        detail=error.detail,
        field=error.field,
        command=error.command,
        line=error.place.line if error.place else None,
        column=error.place.column if error.place else None,
    )


def problem_response(error: BlitError) -> Response:
    problem = as_problem(error)
    # Escaped to ASCII, since a detail may quote text that is not valid Unicode.
    body = json.dumps(problem.model_dump(exclude_none=True))
    return Response(body, problem.status, _HEADERS.get(problem.code), MEDIA_TYPE)


def install_handlers(app: FastAPI) -> None:
    for kind in (BlitError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _handle)


async def _handle(request: Request, error: Exception) -> Response:
    response = problem_response(_translate(request, error))
    if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        response.headers["Allow"] = ", ".join(sorted(_methods_of_path(request)))
    return response


def _methods_of_path(request: Request) -> set[str]:
    """Each method has a route of its own, and Starlette names only the first route's."""
    routes = (it for it in request.app.routes if it.path_regex.match(request.scope["path"]))
    # A mounted folder of files names no methods.
    return {method for route in routes for method in getattr(route, "methods", ("GET", "HEAD"))}


def _translate(request: Request, error: Exception) -> BlitError:
    match error:
        case BlitError():
            return error
        case RequestValidationError():
            return first_failure(error.errors(), error.body)
        case ClientDisconnect():
            return invalid("body", "the body was cut off")
        case HTTPException(status_code=404):
            return BlitError(Code.ROUTE_NOT_FOUND, f"there is no route {request.url.path!r:.200}")
        case HTTPException(status_code=405):
            return BlitError(Code.METHOD_NOT_ALLOWED, f"this route takes no {request.method}")
    return invalid(None, str(error))
