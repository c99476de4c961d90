"""Every JSON body takes the same path, whatever its route and its size."""

import json
from contextlib import ExitStack

import pytest
from fastapi.routing import APIRoute

from blitd.settings import Settings
from blitd_api.app import create_app
from blitd_api.json_body import declared_body
from tests.support.client import AS_JOB, refused
from tests.support.service import wait_until
from tests.support.streams import sent

PADDING = " " * 20_000
"""Enough for a body to be parsed in a thread."""


def test_no_route_leaves_its_body_to_fastapi():
    app = create_app(Settings.model_construct(), is_stopping=lambda: False)
    assert [it.name for it in app.routes if isinstance(it, APIRoute) and it.body_field] == []


def nodes_of(schema):
    if isinstance(schema, dict):
        yield schema
        schema = [it for key, it in schema.items() if key not in ("metadata", "default")]
    for member in schema if isinstance(schema, list | tuple) else ():
        yield from nodes_of(member)


def test_no_model_collects_errors_without_end():
    app = create_app(Settings.model_construct(), is_stopping=lambda: False)
    bodies = (declared_body(it.endpoint) for it in app.routes if isinstance(it, APIRoute))
    models = {body.model for body in bodies if body}
    assert len(models) > 10
    for model in models:
        for node in nodes_of(model.__pydantic_core_schema__):
            if node.get("type") in ("list", "dict"):
                assert node.get("fail_fast") or "max_length" in node, (model, node)


MANY = range(200_000)


@pytest.mark.parametrize(
    ("body", "status", "field", "words"),
    [
        ({"commands": [{}] * len(MANY)}, 413, "commands", "max_commands"),
        ({"commands": [{}] * 10_000}, 422, "op", "op is required"),
        ({"temps": {str(it): {} for it in MANY}}, 413, "temps", "max_temps"),
        ({"inputs": {str(it): 0 for it in MANY}}, 413, "inputs", "max_temps"),
        ({str(it): 0 for it in MANY}, 422, "body", "200000 unknown"),
    ],
    ids=range(5),
)
def test_a_body_with_very_many_faults(api, body, status, field, words):
    code = "too_large" if status == 413 else "invalid_value"
    refused(api.post("/v1/blits", content=json.dumps(body)), status, code, field, words)


@pytest.mark.parametrize("path", ["/v1/images", "/v1/blits"])
@pytest.mark.parametrize("text", ['{"x": 1}', "[]", "null", "{]"])
def test_a_wrong_body_is_refused_alike_at_any_size(shared, path, text):
    writer, reader = shared.tenant(), shared.tenant(role="read")
    small, large = (writer.post(path, content=it) for it in (text, text + PADDING))
    refused(small, 422, "invalid_value")
    assert large.json() == small.json()
    for body in (text, text + PADDING):
        refused(reader.post(path, content=body, headers=AS_JOB), 403, "forbidden")


def test_an_idle_connection_keeps_nothing_of_its_last_body(service, api):
    [process] = service.running("blitd_api.api_process")
    # Once parsed, it takes about 70 MB.
    body, before = json.dumps({"commands": [{}] * 1_000_000}).encode(), process.memory_info().rss
    with ExitStack() as stack:
        for _ in range(4):
            connection = stack.enter_context(sent(api, "POST", "/v1/blits", body))
            assert connection.recv(12) == b"HTTP/1.1 413"
        wait_until(lambda: process.memory_info().rss < before + 140e6, seconds=30)
