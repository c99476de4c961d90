"""`Idempotency-Key`: a request that is repeated takes effect once, and gets its first answer."""

import hashlib
import json
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVarTuple

from fastapi import Depends, Header, Request, Response

from blitd.model.errors import BlitError, invalid
from blitd.runtime.call import Call
from blitd.runtime.caller import IdempotencyKey
from blitd.runtime.replies import first_answer
from blitd_api.dependencies import ThisCall
from blitd_api.effects import Effect, answer

Arguments = TypeVarTuple("Arguments")
_LONGEST_KEY = 255
Key = Annotated[
    str | None,
    Header(
        json_schema_extra={"minLength": 1, "maxLength": _LONGEST_KEY},
        description="A repeat of this request with the same key gets the first answer again.",
    ),
]


class RunOnce:
    """Runs a route's action, unless its key shows that it has run."""

    def __init__(self, call: Call, request: Request, key: str | None) -> None:
        if key is not None and not 0 < len(key) <= _LONGEST_KEY:
            detail = f"an idempotency key has 1 to {_LONGEST_KEY} characters, not {len(key)}"
            raise invalid("idempotency-key", detail)
        self.call = call
        self._request = request
        self._key = key

    async def __call__(
        self, action: Callable[[Call, *Arguments], Awaitable[Effect]], *arguments: *Arguments
    ) -> Response:
        if self._key is not None:
            self.call.caller.key = IdempotencyKey(self._key, await to_thread(self._fingerprint))
        if first := await first_answer(self.call):
            return self._again(first)
        try:
            return answer(await action(self.call, *arguments))
        except BlitError:
            # A twin may have won the race, or the worker may have died just after its commit.
            if first := await first_answer(self.call):
                return self._again(first)
            raise

    def _again(self, first: Effect) -> Response:
        response = answer(first)
        response.headers["Idempotent-Replayed"] = "true"
        return response

    def _fingerprint(self) -> str:
        """Of what was meant: white space, the order of fields and multipart boundaries may vary."""
        request, digests = self._request, {}
        for name, file in getattr(request.state, "files", {}).items():
            file.seek(0)
            digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
        body = json.loads(json.dumps(getattr(request.state, "json", None)), parse_int=float)
        meant = request.url.path, sorted(request.query_params.multi_items()), body, digests
        return hashlib.sha256(json.dumps(meant, sort_keys=True).encode()).hexdigest()


async def _once(call: ThisCall, request: Request, idempotency_key: Key = None) -> RunOnce:
    return RunOnce(call, request, idempotency_key)


Once = Annotated[RunOnce, Depends(_once)]
