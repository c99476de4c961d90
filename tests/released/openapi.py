"""The HTTP API, as its OpenAPI document has it."""

from blitd.settings import Settings
from blitd_api.app import create_app
from tests.released.schemas import Comparison


def describe():
    return create_app(Settings.model_construct(), is_stopping=lambda: False).openapi()


def breaks(old, new):
    requests = Comparison(old, new, of_requests=True)
    answers = Comparison(old, new, of_requests=False)
    for path, operations in old["paths"].items():
        for method, was in operations.items():
            route = f"{method.upper()} {path}"
            if (now := new["paths"].get(path, {}).get(method)) is None:
                yield f"{route} is gone"
                continue
            # Generated clients name their methods by it.
            if was["operationId"] != now["operationId"]:
                yield f"{route}: the operationId has changed"
            if now["security"] and not was["security"]:
                yield f"{route}: a key has become required"
            yield from _parameter_breaks(requests, was, now, route)
            yield from _body_breaks(requests, was, now, f"{route} body")
            for status, answer in was["responses"].items():
                where = f"{route} {status}"
                if status in now["responses"]:
                    yield from _content_breaks(answers, answer, now["responses"][status], where)
                else:
                    yield f"{where} is gone"


def _parameter_breaks(comparison, old, new, route):
    before, after = (
        {f"{it['in']} {it['name']}": it for it in operation.get("parameters", [])}
        for operation in (old, new)
    )
    for name in before | after:
        where = f"{route} {name}"
        if name not in after:
            yield f"{where} is gone"
            continue
        if after[name].get("required") and not before.get(name, {}).get("required"):
            yield f"{where} has become required"
        if name in before:
            yield from comparison.breaks(_as_sent(before[name]), _as_sent(after[name]), where)


def _as_sent(parameter):
    """A header that lists any strings is the same as one that holds any string."""
    strings = {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]}
    is_text = parameter["in"] == "header" and strings.items() <= parameter["schema"].items()
    return {"type": "string"} if is_text else parameter["schema"]


def _body_breaks(comparison, old, new, where):
    was, now = old.get("requestBody", {}), new.get("requestBody", {})
    if now.get("required") and not was.get("required"):
        yield f"{where} has become required"
    yield from _content_breaks(comparison, was, now, where)


def _content_breaks(comparison, old, new, where):
    for name in old.get("headers", {}).keys() - new.get("headers", {}).keys():
        yield f"{where} header {name} is gone"
    for media_type, was in old.get("content", {}).items():
        place = f"{where} {media_type}"
        if (now := new.get("content", {}).get(media_type)) is None:
            yield f"{place} is gone"
        else:
            yield from comparison.breaks(was.get("schema", {}), now.get("schema", {}), place)
