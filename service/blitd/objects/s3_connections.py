"""Requests to one bucket, over connections that can lead to no other host.

S3 libraries follow redirects, and take endpoints, proxies and credentials from the environment.
"""

import os
import re
import time
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

import urllib3
from urllib3.exceptions import HTTPError, NewConnectionError, ReadTimeoutError, SSLError

from blitd.model.limits import Limits
from blitd.model.sources.stores import Store
from blitd.objects.backend import Failure
from blitd.objects.signing import Signer

_DEFAULT_REGION = "us-east-1"
_PAUSES = (0.05, 0.25)
"""The seconds before each further try."""
_PASSING = (429, 500, 502, 503, 504)
_ERROR_BYTES = 16 << 10
_ERROR_CODE = re.compile(rb"<Code>([A-Za-z]{1,64})</Code>")


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def code(self) -> str:
        """Of an error. The rest of its body may repeat a key, and is shown to no one."""
        return found[1].decode() if (found := _ERROR_CODE.search(self.body)) else ""

    def failure(self) -> Failure:
        words = f"it answered {self.status} {self.code}".strip()
        if 300 <= self.status < 400:
            words += ", and no redirect is followed; its region or endpoint may be wrong"
        return Failure(words)


class Connections:
    def __init__(self, store: Store, bucket: str, limits: Limits) -> None:
        region = store.region or _DEFAULT_REGION
        url = urlsplit(f"{store.endpoint}/{bucket}" if store.endpoint else _on_aws(bucket, region))
        self._host, self._base = url.netloc, url.path
        self._signer = Signer(region, *_keys(store)) if store.credentials else None
        self._pool = urllib3.connection_from_url(
            url.geturl(),
            maxsize=4 * limits.max_store_reads,
            timeout=limits.max_store_seconds,
            retries=False,
        )

    def ask(
        self, method: str, key: str, most: int, query: Mapping[str, object] = {}, **headers: str
    ) -> Answer:
        """No more than `most` bytes of the body are read. What may pass is tried three times."""
        path = f"{self._base}/{quote(key)}"
        parameters = urlencode(sorted(query.items()), quote_via=quote)
        if self._signer:
            headers |= self._signer.headers(method, self._host, path, parameters)
        target, pauses = f"{path}?{parameters}" if parameters else path, list(_PAUSES)
        while True:
            try:
                answer = self._send(method, target, headers | {"host": self._host}, most)
                if answer.status not in _PASSING or not pauses:
                    return answer
            except (ReadTimeoutError, TimeoutError):
                raise TimeoutError from None
            except SSLError as error:
                raise Failure("no trusted TLS connection could be made") from error
            except HTTPError as error:
                if not pauses:
                    is_away = isinstance(error, NewConnectionError)
                    words = "it cannot be reached" if is_away else "the connection failed"
                    raise Failure(words) from error
            time.sleep(pauses.pop(0))

    def _send(self, method: str, target: str, headers: dict[str, str], most: int) -> Answer:
        response = self._pool.urlopen(
            method,
            target,
            headers=headers,
            redirect=False,
            preload_content=False,
            decode_content=False,
        )
        try:
            body = response.read(most if response.status < 300 else _ERROR_BYTES)
            # Reading the end frees the connection for the next request.
            response.read(1)
            return Answer(response.status, response.headers, body)
        finally:
            response.close()
            response.release_conn()


def _on_aws(bucket: str, region: str) -> str:
    host = f"s3.{region}.amazonaws.com{'.cn' if region.startswith('cn-') else ''}"
    # The certificate covers no name with a further dot.
    is_label = re.fullmatch("[a-z0-9-]+", bucket)
    return f"https://{bucket}.{host}" if is_label else f"https://{host}/{bucket}"


def _keys(store: Store) -> list[str]:
    keys = [os.environ.get(name, "").strip() for name in store.variables]
    for name, key in zip(store.variables, keys, strict=True):
        if not key:
            raise Failure(f"the service has no variable {name}; set it, and restart the service")
        if not (key.isascii() and key.isprintable()):
            raise Failure(f"the service's variable {name} holds more than a key")
    return keys
