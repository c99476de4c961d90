"""Finds out whose request this is, before a byte of its body is read."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from blitd.executor import current_tenant
from blitd.model.errors import BlitError, Code
from blitd.model.sharing.access import Grant
from blitd.runtime.links import TOKEN_PREFIX, open_link
from blitd.runtime.runtime import Runtime
from blitd_api.middleware.loopback import check_local
from blitd_api.problems import problem_response

PUBLIC = re.compile(r"/(|healthz|readyz|openapi\.json|docs|docs/files/.*|dashboard/.*)")
"""Paths that need no key, and say nothing of any tenant."""

_THE_PUBLIC = "(public)"
"""Has threads of its own, so that probes which hang on a disk cannot take those that check keys."""
_LONGEST_KEY = 256
_IIIF_LINK = re.compile(rf"/iiif/3/({TOKEN_PREFIX}[^/]+)")
_EXPOSED = (
    "ETag",
    "Idempotent-Replayed",
    "Link",
    "Location",
    "Render-Window",
    "Render-Window-From",
    "Retry-After",
    "Server-Timing",
    "X-Request-Id",
)


class Authentication:
    """Leaves `grant` in the request's state, and `regrant`, by which a stream can check again."""

    def __init__(self, app: ASGIApp, cors_origins: Sequence[str]) -> None:
        self._app = app
        self._cors_origins = cors_origins
        cors = partial(CORSMiddleware, self._admit, allow_headers=["*"], expose_headers=_EXPOSED)
        self._with_key = cors(cors_origins, ["*"]) if cors_origins else self._admit
        self._with_link = cors(["*"], ["GET", "HEAD"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        scope["state"]["token"] = token = _take_token(scope)
        return await (self._with_key if token is None else self._with_link)(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        runtime: Runtime = scope["app"].state.runtime
        state, headers = scope["state"], Headers(scope=scope)
        with ExitStack() as stack:
            try:
                if PUBLIC.fullmatch(scope["path"]):
                    await self._check_public(runtime, headers)
                    stack.callback(current_tenant.reset, current_tenant.set(_THE_PUBLIC))
                else:
                    state["regrant"] = partial(self._grant, runtime, headers, state["token"])
                    state["grant"] = grant = await state["regrant"]()
                    stack.callback(current_tenant.reset, current_tenant.set(grant.tenant.name))
                    # Those who were given a link must not be able to shut its maker out.
                    place = "the API through links" if grant.link else "the API"
                    stack.enter_context(
                        runtime.admit(grant.tenant.name, place, "max_open_requests")
                    )
            except BlitError as error:
                return await problem_response(error)(scope, receive, send)
            return await self._app(scope, receive, send)

    async def _check_public(self, runtime: Runtime, headers: Headers) -> None:
        try:
            check_local(headers, self._cors_origins)
        except BlitError:
            if await runtime.keyless():
                raise

    async def _grant(self, runtime: Runtime, headers: Headers, token: str | None) -> Grant:
        scheme, _, secret = headers.get("authorization", "").strip().partition(" ")
        grant: Grant | None = None
        if token is not None:
            grant = await open_link(runtime, token)
        elif scheme.lower() == "bearer" and len(secret := secret.strip()) < _LONGEST_KEY:
            grant = await runtime.queries.grant(runtime.access.of_secret, secret)
        grant = grant or await runtime.keyless()
        if grant is None:
            detail = "the key is unknown or revoked" if scheme else "this route needs a key"
            raise BlitError(Code.UNAUTHENTICATED, f"{detail}: send `Authorization: Bearer KEY`")
        if grant.key is None:
            check_local(headers, ["*"] if grant.link else self._cors_origins)
        return grant


def _take_token(scope: Scope) -> str | None:
    """A link's token. It leaves the query, so that no route sees it."""
    fields = scope["query_string"].split(b"&")
    if tokens := [field for field in fields if field.startswith(b"token=")]:
        scope["query_string"] = b"&".join(field for field in fields if field not in tokens)
        return unquote(tokens[-1].removeprefix(b"token="))
    match = _IIIF_LINK.match(scope["path"])
    return match and match[1]
