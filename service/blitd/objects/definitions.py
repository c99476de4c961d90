"""Checks what an operator says of a store. No refusal repeats a value that may hold a secret."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from blitd.model.errors import StartupError
from blitd.model.sharing.access import check_tenant_name
from blitd.model.sources.stores import STORE_NAME, Store
from blitd.objects.backend import Failure, Missing
from blitd.objects.folder import Folder
from blitd.objects.paths import normalised
from blitd.settings import Settings

_FOLDER = re.compile(r"(?i:file://(?:localhost)?)(/.*)")
_BUCKET = re.compile(r"(?i:s3)://([A-Za-z0-9][\w.-]{1,254})(?:/([^?#]*))?", re.ASCII)
_ENDPOINT = re.compile(
    r"https?://(?:[\w-]{1,63}(?:\.[\w-]{1,63})*|\[[0-9a-f:.]+\])(?::\d+)?", re.ASCII
)
_NO_SECRETS = "It can hold no user, password or query: keys are named by --credentials"


def defined_store(
    settings: Settings,
    name: str,
    url: str,
    tenants: Sequence[str],
    endpoint: str | None,
    region: str | None,
    credentials: str | None,
) -> Store:
    if not STORE_NAME.fullmatch(name):
        raise StartupError(
            "a store's name is 1 to 64 letters, digits, dots, dashes and underscores, "
            "and starts with a letter or a digit"
        )
    for tenant in tenants:
        check_tenant_name(tenant)
    granted = tuple(dict.fromkeys(tenants))
    if url.isprintable() and (folder := _FOLDER.fullmatch(url)):
        if (endpoint, region, credentials) != (None, None, None):
            raise StartupError("--endpoint, --region and --credentials are only for s3:// stores")
        return Store(name, f"file://{_folder(folder[1], settings)}", granted)
    if not (url.isprintable() and (bucket := _BUCKET.fullmatch(url))):
        raise StartupError(f"a store's URL is file:///folder or s3://bucket/prefix. {_NO_SECRETS}")
    if region is not None and not re.fullmatch(r"[\w-]{1,63}", region, re.ASCII):
        raise StartupError("--region is a name such as eu-west-1")
    if credentials is not None and not re.fullmatch(r"[A-Za-z_]\w{0,63}", credentials, re.ASCII):
        raise StartupError(
            "--credentials is not a key, but the start of two variables' names: "
            "LAB stands for LAB_ACCESS_KEY_ID and LAB_SECRET_ACCESS_KEY"
        )
    url = f"s3://{bucket[1]}/{_prefix(bucket[2] or '')}".removesuffix("/")
    return Store(name, url, granted, _endpoint(endpoint), region, credentials)


def _folder(path: str, settings: Settings) -> str:
    """People type a path as it is, and programs encode it."""
    if not os.path.lexists(path) and (decoded := unquote(path)).isprintable():
        path = decoded
    path = str(PurePosixPath("/", path.lstrip("/")))
    try:
        Folder(path, settings.private_paths).check()
    except Failure as failure:
        shown = re.split("[?#]", path)[0]
        raise StartupError(f"{shown} cannot be a store: {failure}") from None
    return path


def _prefix(prefix: str) -> str:
    with suppress(Missing):
        if (short := normalised(prefix)) == prefix.removesuffix("/"):
            return short
    raise StartupError("a bucket's prefix can have no `.`, no `..` and no empty part")


def _endpoint(endpoint: str | None) -> str | None:
    if endpoint is None:
        return None
    endpoint = endpoint.lower().removesuffix("/")
    with suppress(ValueError):
        if _ENDPOINT.fullmatch(endpoint) and urlsplit(endpoint).port != 0:
            return endpoint
    raise StartupError(f"--endpoint is https://HOST or http://HOST:PORT. {_NO_SECRETS}")
