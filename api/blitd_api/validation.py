"""Turns Pydantic's many failures into the one refusal that helps."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from blitd.model.errors import BlitError, invalid
from blitd.model.images.format_names import advice_on_blocks

_MOST_FAILURES = 1000


def refusal_of(error: ValidationError, body: Any) -> BlitError:
    # A long list stops at its first wrong member, so only one object's fields can be so many.
    if (count := error.error_count()) > _MOST_FAILURES:
        return invalid("body", f"the body has {count} unknown or wrong fields")
    failures = [it | {"loc": ("body", *it["loc"])} for it in error.errors(include_url=False)]
    return first_failure(failures, body)


def first_failure(failures: Sequence[Any], body: Any) -> BlitError:
    """The first wrong field. A field with several forms fails once for each of them."""
    paths = [_path(failure, body) for failure in failures]
    # A misspelt field is also a missing one, and the misspelling is the cause.
    index = next((i for i, it in enumerate(failures) if it["type"] == "extra_forbidden"), 0)
    within = [i for i, path in enumerate(paths) if path[: len(paths[index])] == paths[index]]
    index = max(within, key=lambda i: len(paths[i])) if paths[index] else index
    failure, path = failures[index], paths[index]

    command = None
    if len(path) > 1 and path[0] == "commands":
        command, path = int(path[1]), path[2:]
    if failure["type"].startswith("union_tag"):
        path = [*path, "op"]
    field = ".".join(map(str, path)) or None
    cause = failure.get("ctx", {}).get("error")
    if isinstance(cause, BlitError):
        error = BlitError(cause.code, cause.detail, field)
    elif failure["type"] in ("missing", "union_tag_not_found"):
        error = invalid(field, f"{field or 'a JSON body'} is required")
    elif failure["type"] == "extra_forbidden":
        error = invalid(field, f"{field!s:.80} is not a known field")
        if path[-1] in ("format", "compression") and (advice := advice_on_blocks(failure["input"])):
            error.detail += f": {advice}"
    else:
        alike = [it for it, where in zip(failures, paths, strict=True) if where == paths[index]]
        reasons = dict.fromkeys(it["msg"].removeprefix("Value error, ") for it in alike)
        given = f"{failure['input']!r:.80}"
        error = invalid(field, f"{field or 'the body'} is {given}: {'; or '.join(reasons):.400}")
    error.command = command
    return error


def _path(failure: Any, body: Any) -> list[str | int]:
    """Where a failure lies in what was sent, without the names of union members."""
    source, *location = failure["loc"]
    if source != "body":
        return list(location[:1])
    path, value = [], body
    for step in location:
        is_index = isinstance(value, list) and isinstance(step, int)
        if is_index or (isinstance(value, dict) and step in value):
            path.append(step)
            value = value[step]
    return [*path, location[-1]] if failure["type"] == "missing" and location else path
