"""Keeps a service without keys to this machine's own user agents.

Binding to loopback is not enough: any web page can make a browser send requests there, under its
own origin or under a host name that it has pointed at 127.0.0.1.
"""

import re
from collections.abc import Collection

from starlette.datastructures import Headers

from blitd.model.errors import BlitError, Code
from blitd_api.addresses import is_loopback

_AUTHORITY = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::[0-9]*)?")


def check_local(headers: Headers, allowed_origins: Collection[str]) -> None:
    host = headers.get("host", "")
    match = _AUTHORITY.fullmatch(host)
    if not match or not is_loopback(match[1] or match[2]):
        detail = f"the Host {host!r:.80} is foreign: without keys, only loopback is served"
        raise BlitError(Code.FORBIDDEN, detail)
    for origin in headers.getlist("origin"):
        if origin.lower() != f"http://{host.lower()}" and {"*", origin}.isdisjoint(allowed_origins):
            detail = f"the Origin {origin!r:.80} is foreign, and not in BLITD_CORS_ORIGINS"
            raise BlitError(Code.FORBIDDEN, detail)
