"""A batch's file parts, which are decoded while the rest of the request is still arriving.

Until the batch itself has come, that is a guess: the default options, and the tenant's usual
device. If the batch says otherwise, or the worker is replaced meanwhile, it all starts again.
A file gets a decoder only once it is whole, and its texels wait as any upload does, so a slow
sender holds only what is its tenant's own.
"""

import asyncio
import os
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from blitd.model.devices import Device
from blitd.model.errors import BlitError, invalid
from blitd.model.files.file_shape import FileShape
from blitd.model.handles.handle import Descriptor
from blitd.model.images.requests import ImportOptions
from blitd.model.sharing.access import Role
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.read_only import needs_write_role
from blitd.plan.batches.request import BlitsRequest
from blitd.plan.files.imports import in_part
from blitd.runtime.call import Call
from blitd.runtime.stored_files import fetch_files
from blitd.runtime.task import Task

_DEFAULTS = ImportOptions()
_GRACE_SECONDS = 0.25
"""To stop a decoder is to kill it, and a new one takes longer than this to start."""


class StagedFile(NamedTuple):
    shape: FileShape
    memory: str


class Inputs:
    def __init__(self, call: Call) -> None:
        self.plan = Plan(call.limits)
        self.files: dict[str, BinaryIO] = {}
        self._call = call
        self._bytes = 0
        self._options: dict[str, ImportOptions] = {}
        self._staging: _Staging | None = None

    async def add(self, name: str, file: BinaryIO) -> None:
        """A part that is whole. No one else may move its position."""
        self.files[name] = file
        self._bytes += file.seek(0, os.SEEK_END)
        if self._staging:
            self._staging.add(name, file)
        else:
            await self._begin_early()

    async def expect(self, request: BlitsRequest) -> None:
        """The batch has come, and perhaps more files will."""
        await self.look_up(request)
        if self.files:
            await self._begin_early()

    async def add_stored(self, request: BlitsRequest) -> None:
        """Once all parts have come, fetch the files that the batch names in stores."""
        stored = {name: it for name, it in request.inputs.items() if it.is_stored}
        if not stored:
            return
        if self._call.grant.role is Role.READ:
            raise needs_write_role("read from a store", f"inputs.{next(iter(stored))}")
        for name in stored.keys() & self.files.keys():
            raise invalid(f"inputs.{name}", f"{name!r:.80} is both a file part and in a store")
        wanted = {f"inputs.{name}": options for name, options in stored.items()}
        files = await fetch_files(self._call, wanted, beside=self._bytes)
        await self.look_up(request)
        for name, file in zip(stored, files, strict=True):
            await self.add(name, file)

    async def look_up(self, request: BlitsRequest) -> dict[str, Descriptor]:
        """What the batch's ids stand for now, which a slow body may have outlasted."""
        self._options.update(request.inputs)
        self._call.handles.clear()
        return await self._call.look_up(request.names())

    async def task(self) -> Task:
        """On the device where the handles looked up are."""
        if (staging := self._staging) and not await self._still_holds(staging):
            self._staging = None
            await staging.stop()
            # The tenant's allowance must have this memory back before it is asked for more.
            with suppress(BlitError):
                await staging.task.client.clear()
            await self._call.end_tasks()
        if self._staging is None:
            self._staging = _Staging(await self._call.begin(), self.plan, self._options)
            self._call.before_tasks_end(self._staging.stop)
            for name, file in self.files.items():
                self._staging.add(name, file)
        return self._staging.task

    async def staged(self) -> dict[str, StagedFile]:
        """Waits for all of them, after `task`."""
        assert self._staging is not None
        staged = await self._staging.finish()
        return {name: staged[name] for name in self.files}

    async def stop(self) -> None:
        """After this, the files are read no more."""
        if self._staging:
            await self._staging.stop()

    async def _still_holds(self, staging: "_Staging") -> bool:
        is_as_asked = staging.is_as_asked(self._call.meeting_place())
        return is_as_asked and await self._call.is_in_service(staging.task.client.device)

    async def _begin_early(self) -> None:
        """A refusal waits for the body's end, since a repeated request may have its answer."""
        try:
            await self.task()
        except BlitError:
            self._staging = None
            await self._call.end_tasks()


class _Staging:
    """With a coroutine for every file, a few requests could fill the queue that tenants share."""

    def __init__(self, task: Task, plan: Plan, options: Mapping[str, ImportOptions]) -> None:
        self.task = task
        self._plan, self._options = plan, options
        self._waiting: deque[tuple[str, BinaryIO]] = deque()
        self._begun_with: dict[str, ImportOptions] = {}
        self._staged: dict[str, StagedFile] = {}
        self._stagers: list[asyncio.Task[None]] = []
        self._failure: Exception | None = None

    def is_as_asked(self, device: Device | None) -> bool:
        """Whether all that has been begun suits this device and the options as they are now."""
        for name, used in self._begun_with.items():
            wanted = self._options.get(name, _DEFAULTS)
            if used is not wanted and used.for_decoder() != wanted.for_decoder():
                return False
        return device is None or device.id == self.task.client.device.id

    def add(self, name: str, file: BinaryIO) -> None:
        self._waiting.append((name, file))
        if len(self._at_work()) < self._plan.limits.max_decodes:
            self._stagers.append(asyncio.create_task(self._stage_the_rest()))

    async def finish(self) -> dict[str, StagedFile]:
        while self._failure is None and (stagers := self._at_work()):
            await asyncio.wait(stagers, return_when=asyncio.FIRST_COMPLETED)
        if self._failure:
            raise self._failure
        return self._staged

    async def stop(self) -> None:
        self._waiting.clear()
        if stagers := self._at_work():
            try:
                await asyncio.wait(stagers, timeout=_GRACE_SECONDS)
            finally:
                for stager in stagers:
                    stager.cancel()
                await asyncio.wait(stagers)

    def _at_work(self) -> list[asyncio.Task[None]]:
        self._stagers = [it for it in self._stagers if not it.done()]
        return self._stagers

    async def _stage_the_rest(self) -> None:
        while self._waiting and self._failure is None:
            name, file = self._waiting.popleft()
            options = self._begun_with[name] = self._options.get(name, _DEFAULTS)
            memory = self._plan.staging()
            try:
                with in_part(name):
                    shape = await self.task.decode_to(memory, file, options)
            except Exception as error:
                self._failure = self._failure or error
            else:
                self._staged[name] = StagedFile(shape, memory)
