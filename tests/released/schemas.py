"""Compares JSON schemas by their structure, so that the names of components do not matter."""

from math import inf

# Pydantic writes its own keywords, such as `ge`, where a bound follows a validator.
_LOWER_BOUNDS = {"minimum": False, "ge": False, "exclusiveMinimum": True, "gt": True}
_UPPER_BOUNDS = {"maximum": False, "le": False, "exclusiveMaximum": True, "lt": True}
_SIZES = ("Length", "Items", "Properties")
_RESTRICTIONS = ("multipleOf", "uniqueItems", "not", "allOf", "if", "dependentRequired")


class Comparison:
    """A request's schema must accept all that it did, and an answer's must give all that it did."""

    def __init__(self, old_document, new_document, *, of_requests):
        self._old_document, self._new_document = old_document, new_document
        self._of_requests = of_requests
        self._known = {}

    def breaks(self, old, new, where):
        return [where + found for found in self._compare(old, new)]

    def _compare(self, old, new):
        pair = repr(old), repr(new)
        if pair not in self._known:
            # A schema that contains itself is taken to hold while it is being compared.
            self._known[pair] = []
            self._known[pair] = list(dict.fromkeys(self._compare_unions(old, new)))
        return self._known[pair]

    def _compare_unions(self, old, new):
        old, new = _resolved(old, self._old_document), _resolved(new, self._new_document)
        if "default" in old and old["default"] != (default := new.get("default")):
            yield f": the default was {old['default']!r}, and is {default!r}"
        before = list(_alternatives(old, self._old_document))
        after = list(_alternatives(new, self._new_document))
        for was in before:
            attempts = [list(self._compare_one(was, it)) for it in after if self._covers(was, it)]
            yield from min(attempts, key=len, default=[f": {_name(was)} is gone"])
        if not self._of_requests and all("type" in it for it in before):
            types = {it["type"] for it in before}
            types |= {"integer"} if "number" in types else set()
            yield from (f": may now be {_name(it)}" for it in after if it.get("type") not in types)

    def _covers(self, old, new):
        if "const" in new and ("const" not in old or old["const"] != new["const"]):
            return False
        types = old.get("type"), new.get("type")
        widened = ("integer", "number") if self._of_requests else ("number", "integer")
        return types[1] in (None, types[0]) or types == widened

    def _compare_one(self, old, new):
        if self._of_requests:
            yield from _narrowed(old, new)
        yield from self._compare_fields(old, new)
        before, after = old.get("prefixItems", []), new.get("prefixItems", [])
        for index in range(max(len(before), len(after))):
            was = before[index] if index < len(before) else old.get("items", {})
            now = after[index] if index < len(after) else new.get("items", {})
            yield from self.breaks(was, now, f"[{index}]")
        for keyword in ("items", "additionalProperties", "propertyNames"):
            was, now = old.get(keyword, True), new.get(keyword, True)
            if was is False or was is now is True:
                continue
            if now is not False:
                yield from self.breaks(was, now, "[*]")
            elif self._of_requests or was is not True:
                yield f": its {keyword} are gone"

    def _compare_fields(self, old, new):
        fields = new.get("properties", {})
        for name, was in old.get("properties", {}).items():
            if name in fields:
                yield from self.breaks(was, fields[name], f".{name}")
            else:
                yield f".{name} is gone"
        before, after = set(old.get("required", [])), set(new.get("required", []))
        if self._of_requests:
            yield from (f".{name} has become required" for name in sorted(after - before))
        else:
            yield from (f".{name} is no longer guaranteed" for name in sorted(before - after))


def _resolved(schema, document):
    schema = {} if schema is True else dict(schema)
    while reference := schema.pop("$ref", None):
        target = document
        for step in reference.split("/")[1:]:
            target = target[step]
        schema = target | schema
    if "x-default" in schema:
        schema["default"] = schema.pop("x-default")
    return schema


def _alternatives(schema, document):
    """Takes unions apart, down to single types and single values."""
    schema = _resolved(schema, document)
    if members := schema.pop("anyOf", None) or schema.pop("oneOf", None):
        for member in members:
            yield from _alternatives(schema | member, document)
    elif isinstance(schema.get("type"), list):
        for type in schema["type"]:
            yield from _alternatives(schema | {"type": type}, document)
    elif values := schema.pop("enum", None):
        yield from (schema | {"const": value} for value in values)
    else:
        yield schema


def _name(schema):
    return repr(schema["const"]) if "const" in schema else schema.get("type", "any value")


def _narrowed(old, new):
    if _tightest(new, _LOWER_BOUNDS, 1) > _tightest(old, _LOWER_BOUNDS, 1):
        yield ": the minimum has risen"
    if _tightest(new, _UPPER_BOUNDS, -1) > _tightest(old, _UPPER_BOUNDS, -1):
        yield ": the maximum has fallen"
    for size in _SIZES:
        if new.get(f"min{size}", 0) > old.get(f"min{size}", 0):
            yield f": min{size} has risen"
        if new.get(f"max{size}", inf) < old.get(f"max{size}", inf):
            yield f": max{size} has fallen"
    for keyword in _RESTRICTIONS:
        if keyword in new and new[keyword] != old.get(keyword):
            yield f": {keyword} has changed"
    # In general one cannot tell whether a pattern has widened, but an added branch surely does.
    if "pattern" in new and not f"{new['pattern']}|".startswith(f"{old.get('pattern')}|"):
        yield ": the pattern has changed, other than by adding |BRANCH at its end"


def _tightest(schema, keywords, sign):
    bounds = [(sign * schema[it], exclusive) for it, exclusive in keywords.items() if it in schema]
    return max(bounds, default=(-inf, False))
