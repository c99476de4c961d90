"""The guard itself: it notices each kind of break, and lets additions pass."""

import json

import pytest

from tests.released import client
from tests.released.interfaces import INTERFACES, RELEASES, recorded
from tests.released.schemas import Comparison

GONE = object()
CREATE = "paths|/v1/buffers|post"
LIST = "paths|/v1/buffers|get"
REQUEST = "components|schemas|BufferRequest"
ANSWER = "components|schemas|BufferInfo"
KEYS = "members|blitd|members|keys|members"
UPLOAD = "members|AsyncClient|members|images|members|upload"
TYPES = "members|types|members"


def breaks_after(interface, path, value):
    """Sets or removes what is at `path`. A function makes the new value from the old."""
    old, new = recorded("0.1.0", interface), recorded("0.1.0", interface)
    *steps, last = path.split("|")
    parent = new
    for step in steps:
        parent = parent[int(step) if isinstance(parent, list) else step]
    if value is GONE:
        del parent[last]
    else:
        parent[last] = value(parent[last]) if callable(value) else value
    assert new != old
    return list(INTERFACES[interface].breaks(old, new))


def test_the_first_release_is_guarded():
    assert "0.1.0" in RELEASES


@pytest.mark.parametrize(
    ("interface", "path", "value", "expected"),
    [
        ("openapi", CREATE, GONE, "POST /v1/buffers is gone"),
        ("openapi", f"{CREATE}|operationId", "make", "operationId has changed"),
        ("openapi", f"{CREATE}|responses|201", GONE, "201 is gone"),
        ("openapi", f"{CREATE}|responses|201|content", {}, "application/json is gone"),
        ("openapi", f"{CREATE}|requestBody", GONE, "body application/json is gone"),
        ("openapi", f"{LIST}|requestBody", {"required": True}, "body has become required"),
        ("openapi", f"{LIST}|parameters", [], "query label is gone"),
        ("openapi", f"{LIST}|parameters|0|required", True, "has become required"),
        ("openapi", f"{LIST}|parameters|0|schema", {"type": "boolean"}, "is gone"),
        ("openapi", "paths|/healthz|get|security", [{"key": []}], "a key has become required"),
        ("openapi", f"{REQUEST}|properties|label", GONE, ".label is gone"),
        ("openapi", f"{REQUEST}|properties|durability|default", "scratch", "the default was"),
        ("openapi", f"{REQUEST}|properties|durability|x-default", "scratch", "the default was"),
        ("openapi", f"{REQUEST}|required", ["size", "new"], ".new has become required"),
        ("openapi", f"{ANSWER}|required", [], ".size is no longer guaranteed"),
        ("openapi", "components|schemas|Filter|enum", ["nearest"], "filter: 'box' is gone"),
        ("openapi", "components|schemas|WarpCommand|properties|dst", GONE, "[*].dst is gone"),
        ("settings", "properties|BLITD_PORT", GONE, "BLITD_PORT is gone"),
        ("settings", "properties|BLITD_PORT|default", 1, "the default was 8400"),
        ("settings", "properties|BLITD_PORT|minimum", 1, "the minimum has risen"),
        ("settings", "required", ["BLITD_NEW"], "BLITD_NEW has become required"),
        ("command_line", f"{KEYS}|revoke", GONE, "blitd keys revoke is gone"),
        ("command_line", f"{KEYS}|create|members|--quota", GONE, "--quota is gone"),
        ("command_line", f"{KEYS}|create|members|--role|default", "read", "default was 'write'"),
        ("command_line", f"{KEYS}|create|members|--role|values", ["write"], "'read' is gone"),
        ("command_line", f"{KEYS}|create|members|--role|required", True, "has become required"),
        ("command_line", f"{KEYS}|create|members|TENANT|position", 1, "position was 0"),
        ("command_line", f"{KEYS}|list|members|--new", {"required": True}, "new and required"),
        ("metrics", "members|blitd_device_up", GONE, "blitd_device_up is gone"),
        ("metrics", "members|blitd_device_up|labels", [], "'device' is gone"),
        ("metrics", "members|blitd_device_up|type", "counter", "type was 'gauge'"),
        ("client", UPLOAD, GONE, "AsyncClient images upload is gone"),
        ("client", f"{UPLOAD}|awaited", False, "awaited was"),
        ("client", f"{UPLOAD}|members|file|position", GONE, "position was 1"),
        ("client", f"{UPLOAD}|members|label", GONE, "upload label is gone"),
        ("client", "members|Result|members|timing", GONE, "Result timing is gone"),
        ("client", f"{TYPES}|Filter|values", [], "'box' is gone"),
        ("client", f"{TYPES}|Usage|members|role|guaranteed", GONE, "guaranteed was True"),
        ("client", "members|errors|members|NotDone|bases", ["ApiError"], "'Conflict' is gone"),
        ("client", "members|errors|members|Busy|raised_for", [429], "'busy' is gone"),
    ],
)
def test_a_break_is_found(interface, path, value, expected):
    assert expected in "\n".join(breaks_after(interface, path, value))


@pytest.mark.parametrize(
    ("interface", "path", "value"),
    [
        ("openapi", "paths|/v1/new", {"get": {}}),
        ("openapi", f"{CREATE}|responses|418", {}),
        ("openapi", f"{CREATE}|summary", "Other words"),
        ("openapi", f"{LIST}|parameters", lambda old: [{"in": "query", "name": "new"}, *old]),
        ("openapi", f"{REQUEST}|properties|new", {"type": "string"}),
        ("openapi", f"{REQUEST}|required", []),
        ("openapi", f"{ANSWER}|required", lambda old: [*old, "new"]),
        ("openapi", "components|schemas|Durability|enum", lambda old: ["new", *old]),
        ("settings", "properties|BLITD_NEW", {"default": 1}),
        ("command_line", f"{KEYS}|new", {"members": {"NAME": {"required": True}}}),
        ("command_line", f"{KEYS}|create|members|TENANT|required", GONE),
        ("metrics", "members|blitd_device_up|labels", ["device", "new"]),
        ("client", f"{UPLOAD}|members|new", {"default": "None"}),
    ],
)
def test_an_addition_passes(interface, path, value):
    assert breaks_after(interface, path, value) == []


def test_components_may_be_renamed():
    old = recorded("0.1.0", "openapi")
    new = json.loads(json.dumps(old).replace("#/components/schemas/", "#/components/schemas/New"))
    new["components"]["schemas"] = {f"New{k}": v for k, v in new["components"]["schemas"].items()}
    assert list(INTERFACES["openapi"].breaks(old, new)) == []


def compare(old, new, *, of_requests):
    return Comparison(old, new, of_requests=of_requests).breaks(old, new, "")


TEXT, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def command(name):
    return {"type": "object", "properties": {"op": TEXT | {"const": name}}}


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ({"type": "number"}, INTEGER),
        ({}, TEXT),
        (TEXT, TEXT | {"enum": ["a"]}),
        ({"anyOf": [TEXT, NULL]}, TEXT),
        ({"type": ["string", "null"]}, TEXT),
        ({"anyOf": [{"const": "b"}, {"const": "a"}]}, {"enum": ["a"]}),
        ({"oneOf": [command("b"), command("a")]}, command("a")),
        (INTEGER, INTEGER | {"maximum": 9}),
        (INTEGER | {"le": 9}, INTEGER | {"maximum": 8}),
        (INTEGER | {"minimum": 0}, INTEGER | {"exclusiveMinimum": 0}),
        (INTEGER, INTEGER | {"multipleOf": 2}),
        (TEXT | {"maxLength": 9}, TEXT | {"maxLength": 8}),
        (TEXT | {"pattern": "^a$|^b$"}, TEXT | {"pattern": "^a$"}),
        ({"type": "array"}, {"type": "array", "minItems": 1}),
        ({"type": "array"}, {"type": "array", "items": TEXT}),
        ({"prefixItems": [TEXT, {}]}, {"prefixItems": [TEXT, INTEGER]}),
        ({"type": "object"}, {"type": "object", "additionalProperties": False}),
    ],
)
def test_a_request_may_widen_but_not_narrow(wide, narrow):
    assert compare(narrow, wide, of_requests=True) == []
    assert compare(wide, narrow, of_requests=True) != []


@pytest.mark.parametrize("new", [{"anyOf": [INTEGER, NULL]}, {"type": "number"}, {}])
def test_an_answer_may_not_take_on_another_type(new):
    assert compare(INTEGER, new, of_requests=False) != []


def test_a_schema_may_contain_itself():
    tree = {"tree": {"type": "array", "items": {"$ref": "#/tree"}}, "$ref": "#/tree"}
    assert compare(tree, tree, of_requests=True) == []


def test_a_changed_signature_shows_in_its_description():
    def old(image, width=1, *, fit=None): ...
    def new(width=2, image=None, /, *, filter): ...

    found = INTERFACES["client"].breaks(client._function(old), client._function(new))
    assert list(found) == [
        "image: its position was 0, and is 1",
        "image: its keyword was True, and is 'absent'",
        "width: its default was '1', and is '2'",
        "width: its position was 1, and is 0",
        "width: its keyword was True, and is 'absent'",
        "fit is gone",
        "filter is new and required",
    ]
