"""The Python client's public names, and the signatures of what can be called.

Of an annotation, only its literal values and whether it allows None are kept. The rest is spelled
differently by each version of Python and NumPy.
"""

import ast
import inspect
from functools import cache
from types import NoneType, UnionType
from typing import Literal, Union, Unpack, get_args, get_origin, get_type_hints, is_typeddict

import blitd_client
from blitd_client import errors, language, types
from blitd_client._modes import operation

_BUILT_BY_USERS = (blitd_client.Client, blitd_client.AsyncClient, blitd_client.Batch)
_PROTOCOLS = {
    *("__enter__", "__exit__", "__aenter__", "__aexit__"),
    *("__iter__", "__next__", "__aiter__", "__anext__"),
    *("__getitem__", "__setitem__", "__len__", "__array__", "__eq__", "__hash__"),
}


def describe():
    members = {name: _exported(getattr(blitd_client, name)) for name in blitd_client.__all__}
    given = (name for name, it in vars(language).items() if isinstance(it, type(language.vec)))
    members["language"] = {"members": {name: {"kind": "attribute"} for name in given}}
    # The classes of `client.images` and its kin are reached only through a client.
    for client in (
        blitd_client.Client("http://127.0.0.1"),
        blitd_client.AsyncClient("http://[::1]"),
    ):
        for name, value in vars(client).items():
            if not name.startswith("_") and _is_ours(type(value)):
                members[type(client).__name__]["members"][name] = _class(type(value))
    return {"members": members}


def _exported(value):
    if value is errors:
        return {"members": {name: _error(it) for name, it in vars(errors).items() if _is_ours(it)}}
    if value is types:
        aliases = {name: _values(getattr(types, name)) for name in types.__annotations__}
        records = {name: _record(it) for name, it in vars(types).items() if is_typeddict(it)}
        return {"members": aliases | records}
    return _class(value) if inspect.isclass(value) else _function(value)


def _is_ours(value):
    return inspect.isclass(value) and value.__module__.startswith("blitd_client")


def _error(kind):
    causes = [cause for cause, it in errors.ApiError._classes.items() if it is kind]
    return _class(kind) | {"raised_for": causes}


def _record(kind):
    fields = {name: _values(hint) for name, hint in get_type_hints(kind).items()}
    for name in kind.__required_keys__:
        fields[name]["guaranteed"] = True
    return {"members": fields}


def _class(kind):
    ours = [base for base in kind.__mro__ if _is_ours(base)]
    members = {}
    for base in reversed(ours):
        for name in [*_attributes(base), *vars(base)]:
            if not name.startswith("_") or name in _PROTOCOLS:
                members[name] = _member(kind, name)
    if kind in _BUILT_BY_USERS:
        members["__init__"] = _function(kind.__init__)
    public = {*blitd_client.__all__, *vars(errors), "Exception"}
    bases = [base.__name__ for base in kind.__mro__[1:] if base.__name__ in public]
    return {"bases": bases, "members": dict(sorted(members.items()))}


@cache
def _attributes(kind):
    """Those of its instances, which only the source shows."""
    module = ast.parse(inspect.getsource(inspect.getmodule(kind)))
    [body] = [it for it in module.body if isinstance(it, ast.ClassDef) and it.name == kind.__name__]
    assigned = [
        it.attr
        for it in ast.walk(body)
        if isinstance(it, ast.Attribute)
        and isinstance(it.ctx, ast.Store)
        and ast.unparse(it.value) == "self"
    ]
    return [*inspect.get_annotations(kind), *assigned]


def _member(kind, name):
    member = inspect.getattr_static(kind, name, None)
    if isinstance(member, operation):
        return _function(getattr(kind, name)) | {"awaited": "under AsyncClient"}
    if inspect.isfunction(member):
        return _function(member)
    return {"kind": "attribute"}


def _function(function):
    hints, parameters = get_type_hints(function), {}
    for position, it in enumerate(inspect.signature(function).parameters.values()):
        hint = hints.get(it.name)
        if it.kind is it.VAR_POSITIONAL:
            parameters["*"] = {"position": position}
        elif it.kind is it.VAR_KEYWORD:
            parameters |= _keywords(get_args(hint)[0]) if get_origin(hint) is Unpack else {"**": {}}
        elif it.name != "self":
            facts = {"required": True} if it.default is it.empty else {"default": repr(it.default)}
            if it.kind is not it.KEYWORD_ONLY:
                facts["position"] = position
            if it.kind is not it.POSITIONAL_ONLY:
                facts["keyword"] = True
            parameters[it.name] = facts | _values(hint)
    return {"awaited": inspect.iscoroutinefunction(function), "members": parameters}


def _keywords(options):
    return {
        name: {"keyword": True}
        | ({"required": True} if name in options.__required_keys__ else {})
        | _values(hint)
        for name, hint in get_type_hints(options).items()
    }


def _values(hint):
    values = sorted(set(_literals(hint)), key=repr)
    if get_origin(hint) in (Union, UnionType) and NoneType in get_args(hint):
        values.append(None)
    return {"values": values} if values else {}


def _literals(hint):
    if get_origin(hint) is Literal:
        yield from get_args(hint)
    else:
        for argument in get_args(hint):
            yield from _literals(argument)
