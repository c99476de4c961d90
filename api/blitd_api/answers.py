"""Answers that carry bytes, and how the OpenAPI document describes such bodies."""

from typing import Any

from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from blitd.model.batches.report import Report
from blitd.model.batches.results import REPORT
from blitd.model.choices import Container
from blitd.model.files.file_types import READERS, WRITERS, one_of
from blitd.model.files.output import Output
from blitd.model.images.regions import PIECE_BYTES
from blitd.model.sources.estimate import Estimate
from blitd.runtime.download import Download

BINARY = {"type": "string", "format": "binary"}


def _binary_content(*containers: Container) -> dict[str, Any]:
    return {WRITERS[it].media_type: {"schema": BINARY} for it in containers}


RAW_BODY: dict[str, Any] = {
    "requestBody": {"required": True, "content": _binary_content(Container.RAW)}
}
NPY_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "A .npy file.",
        "content": _binary_content(Container.NPY, Container.RAW),
    }
}
FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": f"A {one_of(READERS)} file.",
        "content": {
            **_binary_content(Container.RAW),
            "multipart/form-data": {"schema": {"type": "object", "properties": {"file": BINARY}}},
        },
    }
}

IMPORT_BODY = {"requestBody": FILE_BODY["requestBody"] | {"required": False}}
"""`store` and `path` can take its place."""


def bytes_in(*containers: Container) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": _binary_content(*containers)}}


def batch_answers() -> dict[int | str, dict[str, Any]]:
    """A `result` in any container, or `results` as the parts of a form."""
    form = {
        "type": "object",
        "description": "A part for each of the batch's `results`, and the report.",
        "properties": {REPORT: {"$ref": f"#/components/schemas/{Report.__name__}"}},
        "required": [REPORT],
        "additionalProperties": BINARY,
    }
    content = _binary_content(*Container) | {"multipart/form-data": {"schema": form}}
    return {200: {"content": content}}


def server_timing(
    queue_ms: float, device_ms: float, codec_ms: float, build_ms: float
) -> dict[str, str]:
    times = {"queue": queue_ms, "device": device_ms, "codec": codec_ms, "build": build_ms}
    return {"Server-Timing": ", ".join(f"{name};dur={ms:.3f}" for name, ms in times.items())}


def window_from(estimate: Estimate | None) -> dict[str, str]:
    if estimate is None:
        return {}
    return {"Render-Window-From": f"level={estimate.level}; share={estimate.share:.3g}"}


class _ShortStream(StreamingResponse):
    """Is over sooner than the tasks could start that would watch for its client to go."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.stream_response(send)


def streamed(download: Download, headers: dict[str, str] | None = None) -> StreamingResponse:
    outcome, output = download.outcome, download.output
    headers = {
        "Content-Length": str(download.size),
        "X-Content-Type-Options": "nosniff",
        **server_timing(outcome.queue_ms, outcome.device_ms, download.codec_ms, outcome.build_ms),
        **window_from(output.window_from if isinstance(output, Output) else None),
        **(headers or {}),
    }
    kind = _ShortStream if download.size <= PIECE_BYTES else StreamingResponse
    return kind(download.chunks, 200, headers, download.media_type)
