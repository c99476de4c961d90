"""Batches that run while their client does something else."""

import math
import time
from contextlib import suppress

from blitd_client._handles import Field, Handle
from blitd_client._modes import Mode, operation
from blitd_client._result import Result
from blitd_client._wire import Progress
from blitd_client.errors import ApiError, HandleNotFound
from blitd_client.types import JobState

_POLL_SECONDS = 20
"""Below the time for which proxies let a request be silent."""


class Job(Handle[Mode]):
    """Deleting a job, as the end of a `with` block does, first cancels it."""

    _collection = "/v1/jobs"

    state = Field[JobState]()
    progress = Field[float]()
    """From 0 to 1."""
    device_ms = Field[float | None]()

    @operation
    async def wait(self, seconds: float | None = None) -> JobState:
        """Wait for the job's end, but no longer than `seconds`, and give its state."""
        await self._wait(seconds)
        return self.state

    @operation
    async def result(self, *, progress: Progress | None = None) -> Result:
        """Wait, then give what `run` would have given, or raise what it would have raised."""
        await self._wait(None)
        if error := self.info["error"]:
            raise ApiError._of(error)
        return await self._wire.call("GET", f"{self._path}/result", progress=progress)

    @operation
    async def cancel(self) -> None:
        """If that is still possible; `wait` tells."""
        await self._cancel()

    async def _cancel(self) -> None:
        self.info = await self._wire.json("POST", f"{self._path}/cancel")

    async def _wait(self, seconds: float | None) -> None:
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        longest = min(_POLL_SECONDS, (self._wire.http.timeout.read or math.inf) / 2)
        while self._is_unfinished():
            wait = max(0, min(longest, deadline - time.monotonic()))
            self.info = await self._wire.json("GET", self._path, query={"wait": wait})
            if time.monotonic() >= deadline:
                return

    async def _exit(self) -> None:
        # The service removes only a job that has ended.
        with suppress(HandleNotFound):
            if self._is_unfinished():
                await self._cancel()
                await self._wait(None)
        await super()._exit()

    def _is_unfinished(self) -> bool:
        return self.state in ("queued", "running")

    def _summary(self) -> str:
        return self.state
