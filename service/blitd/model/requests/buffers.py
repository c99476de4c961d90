"""Requests about buffers."""

from pydantic import ConfigDict

from blitd.model.requests.fields import Count, Offset, Request
from blitd.model.requests.handles import MemoryRequest


class BufferRequest(MemoryRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"size": 1048576}]})

    size: Count
    """Bytes."""


class SpanQuery(Request):
    offset: Offset = 0
    size: Count | None = None
    """By default the body's length in an upload, and all the rest in a download."""
