"""Link tokens: signed, so they need no row, and valid only while their key is."""

import hashlib
from dataclasses import replace
from typing import Any

from itsdangerous import BadData, URLSafeSerializer

from blitd.model.errors import BlitError, Code
from blitd.model.sharing.access import Grant, Link, Role
from blitd.runtime.call import Call
from blitd.runtime.runtime import Runtime
from blitd.store.rows import expiry, now

TOKEN_PREFIX = "lnk_"
_LONGEST_TOKEN = 4096


async def make_link(call: Call, id: str, ttl: float, defaults: dict[str, Any]) -> tuple[str, int]:
    """The token, and when it expires. The caller has looked the handle up."""
    expires_at = expiry(ttl)
    assert expires_at is not None
    token = _signer(call.runtime).dumps([call.grant.key, id, expires_at, defaults])
    if len(token) > _LONGEST_TOKEN:
        made = f"these options make a token of {len(token)} characters"
        detail = f"{made}; to fit in a URL, the limit is {_LONGEST_TOKEN}"
        raise BlitError(Code.TOO_LARGE, detail)
    return TOKEN_PREFIX + token, expires_at


async def open_link(runtime: Runtime, token: str) -> Grant:
    try:
        key, id, expires_at, defaults = _signer(runtime).loads(token.removeprefix(TOKEN_PREFIX))
    except BadData:
        raise BlitError(Code.UNAUTHENTICATED, "the link's token is not valid") from None
    if expires_at <= now():
        raise BlitError(Code.UNAUTHENTICATED, "the link has expired")
    if key is None:
        maker = await runtime.keyless()
    else:
        maker = await runtime.queries.grant(runtime.access.of_key, key)
    if maker is None:
        cause = "its key was revoked" if key else "it was made before the service had keys"
        raise BlitError(Code.UNAUTHENTICATED, f"the link is void: {cause}")
    return replace(maker, role=Role.READ, link=Link(id, defaults, expires_at))


def _signer(runtime: Runtime) -> URLSafeSerializer:
    return URLSafeSerializer(runtime.link_secret, signer_kwargs={"digest_method": hashlib.sha256})
