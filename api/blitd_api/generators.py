"""Shapes the OpenAPI document so that stock generators make a usable client of it."""

import json
from typing import Any

_JSON = "application/json"


def suit_generators(document: dict[str, Any]) -> None:
    for schema in document["components"]["schemas"].values():
        for field in schema.get("properties", {}).values():
            _move_default(field, described=field)
    for operations in document["paths"].values():
        for operation in operations.values():
            for parameter in operation.get("parameters", ()):
                _move_default(parameter["schema"], described=parameter)
            for answer in operation["responses"].values():
                _put_bytes_first(answer.get("content", {}))


def _move_default(schema: dict[str, Any], described: dict[str, Any]) -> None:
    """Some generators make a field with a `default` required, and others always send it.

    But a field that is given may mean more than its default: a look option makes a result a
    render, and overrides a link's.
    """
    if "default" not in schema:
        return
    schema["x-default"] = default = schema.pop("default")
    if default not in ("", [], {}):
        sentence = f"The default is `{json.dumps(default)}`."
        described["description"] = f"{described.get('description', '')} {sentence}".lstrip()


def _put_bytes_first(content: dict[str, Any]) -> None:
    """Some generators read every answer as its first type, and any answer can be read as bytes."""
    if "application/octet-stream" in content and _JSON in content:
        content[_JSON] = content.pop(_JSON)
