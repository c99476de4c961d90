"""The shapes that stock generators need. `make lint-js` compiles what one of them makes."""

import pytest

from tests.released.openapi import describe


@pytest.fixture(scope="module")
def document():
    return describe()


def operations(document):
    return [it for methods in document["paths"].values() for it in methods.values()]


def keys_in(node):
    if isinstance(node, dict):
        yield from node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from keys_in(child)


def test_a_default_is_told_without_the_keyword_that_generators_act_on(document):
    schemas = document["components"]["schemas"]
    parameters = [it.get("parameters") for it in operations(document)]
    assert "default" not in set(keys_in([schemas, parameters]))

    quality = schemas["Result"]["properties"]["quality"]
    assert quality["x-default"] == 85
    assert quality["description"].endswith("The default is `85`.")
    [limit] = [
        it for it in document["paths"]["/v1/images"]["get"]["parameters"] if it["name"] == "limit"
    ]
    assert limit["description"].endswith(f"The default is `{limit['schema']['x-default']}`.")


def test_no_header_is_a_list(document):
    parameters = [
        it for operation in operations(document) for it in operation.get("parameters", ())
    ]
    assert "items" not in set(keys_in([it for it in parameters if it["in"] == "header"]))


def test_a_batch_can_have_files_and_be_answered_with_bytes(document):
    run = document["paths"]["/v1/blits"]["post"]
    form = run["requestBody"]["content"]["multipart/form-data"]
    assert form["encoding"] == {"batch": {"contentType": "application/json"}}
    assert form["schema"]["additionalProperties"] == {"type": "string", "format": "binary"}
    for operation in (run, document["paths"]["/v1/jobs/{id}/result"]["get"]):
        types = list(operation["responses"]["200"]["content"])
        assert types.index("application/octet-stream") < types.index("application/json")
