"""One batch on its way through a worker: staging, running, and bringing the result back."""

import asyncio
import random
import time
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Collection
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import BinaryIO, TypeVar

from blitd.files.writers import file_header
from blitd.model.batches.batch import Batch, NewAllocation, Outcome, Records
from blitd.model.batches.records import Job, Reply
from blitd.model.choices import Durability
from blitd.model.devices import Device
from blitd.model.errors import BlitError, Code, Elsewhere, elsewhere
from blitd.model.files.bundle import Bundle, is_streamed
from blitd.model.files.file_shape import FileShape
from blitd.model.files.file_types import WRITERS
from blitd.model.files.output import Output
from blitd.model.handles.handle import Allocation, Handle, new_memory_id
from blitd.model.images.image import Image
from blitd.model.images.requests import ImportOptions
from blitd.model.video.planes import PlaneStates
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.recovery import plan_undo, store_output
from blitd.plan.files.imports import imported_image, place_staged, staged_image
from blitd.pool.transport import WorkerClient, chained
from blitd.runtime.bundles import BundleAnswer
from blitd.runtime.caller import Caller
from blitd.runtime.download import Download, encode_in_thread
from blitd.runtime.runtime import Runtime

T = TypeVar("T")

_GATHERINGS = 20


class Task:
    def __init__(
        self,
        runtime: Runtime,
        caller: Caller,
        device: Device,
        client: WorkerClient,
        known: Collection[Handle],
        *,
        pins: bool,
    ) -> None:
        """`pins` says that the device was asked for by name."""
        self.client = client
        self.codec_ms = 0.0
        self._runtime = runtime
        self._caller = caller
        self._device = device
        self._known = known
        self._pins = pins

    def check_temps_fit(self, plan: Plan) -> None:
        """Planning takes longer the larger the images are, so hopeless ones are refused first."""
        if (size := sum(plan.batch.temps.values())) > self._device.memory_total:
            detail = f"the temps need {size} bytes; the device has {self._device.memory_total}"
            raise BlitError(Code.OUT_OF_MEMORY, detail, "temps")
        self._caller.check_temps(size)

    async def stage_file(self, plan: Plan, file: BinaryIO, options: ImportOptions) -> Image:
        """Decode a file into staging memory."""
        shape = await self.decode_to(memory := plan.staging(), file, options)
        return place_staged(plan, shape, staged_image(shape, options), memory)

    async def decode_to(self, memory: str, file: BinaryIO, options: ImportOptions) -> FileShape:
        started, allowance = time.perf_counter(), self._caller.allowance
        async with self._runtime.decoders.open(file, options, allowance) as (shape, decoder):
            if not decoder.has_decoded:
                # Options that cannot apply are refused before the work of decoding.
                imported_image(staged_image(shape, options), options, "")
                await decoder.decode()
            self.codec_ms += (time.perf_counter() - started) * 1000
            with decoder.texels(size := shape.sent_bytes) as texels:
                if isinstance(texels, int):
                    await self.client.upload_file(memory, size, texels)
                else:
                    await self.client.upload(memory, size, texels)
        return shape

    async def run(self, plan: Plan, output: Output | Bundle | None = None) -> Outcome:
        if self._caller.key:
            receipt = self._caller.receipt(self._stored_reply(plan, output))
            plan.batch.records = replace(plan.batch.records, receipt=receipt)
        outcome = await self._send(self.client.run, await self._finished(plan))
        self._runtime.last_seen.update(outcome.contents)
        self._caller.add_times(outcome.queue_ms, outcome.device_ms, self.codec_ms, outcome.build_ms)
        return outcome

    async def submit(self, plan: Plan, output: Output | Bundle | None) -> Handle:
        """Start the plan as a job, whose handle this gives."""
        job = Job(self._device.id, self._stored_reply(plan, output), self._caller.keep_seconds)
        handle = self._caller.handle(job, label=None, ttl=None)
        plan.batch.records = Records(receipt=self._caller.receipt(Reply()), job=handle)
        await self._send(self.client.submit, await self._finished(plan, as_job=True))
        return handle

    async def create(
        self,
        plan: Plan,
        size: int,
        durability: Durability,
        *handles: Handle,
        planes: PlaneStates = (),
        segment_bytes: int = 0,
    ) -> Handle:
        """Run the plan on new memory; its handles and its contents are committed together."""
        handle = handles[0]
        id = handle.descriptor.memory
        assert id is not None
        # A segment cannot follow its memory to another host.
        pinned = self._pins or segment_bytes > 0
        new = NewAllocation(id, handle.tenant, size, durability, pinned, planes, segment_bytes)
        plan.batch.creates.append(new)
        plan.batch.records = Records(handles)
        version = (await self.run(plan)).contents[id].version
        allocation = Allocation(id, size, durability, self._device, version)
        return replace(handle, allocation=allocation)

    async def fetch_answer(self, plan: Plan, output: Output | Bundle) -> Download:
        """For an output that only the client reads. A streamed one's size is known without it."""
        if not self._caller.wants_body and isinstance(output, Output) and is_streamed(output):
            plan.batch.forgo_output()
        return await self.fetch(plan, output)

    async def fetch(self, plan: Plan, output: Output | Bundle) -> Download:
        """Run the plan. Files that are not compressed then stream from the device."""
        if isinstance(output, Bundle):
            return await self._fetch_bundle(plan, output)
        if not is_streamed(output):
            return await self._fetch_picture(plan, output)
        outcome = await self.run(plan, output)
        head = await to_thread(file_header, output) if output.image else file_header(output)
        pieces = self.client.download()
        # Until the first piece is here, a failure can still be answered as one.
        chunks = chained(head + await anext(pieces, b""), pieces)
        media_type, size = WRITERS[output.container].media_type, len(head) + output.size
        return Download(output, media_type, size, chunks, outcome, self.codec_ms)

    async def _fetch_picture(self, plan: Plan, output: Output) -> Download:
        self._runtime.settings.check("max_decoded_bytes", output.size, "the picture's bytes")
        outcome = await self._run_counting(plan, output, output.size)
        with await self._take_encoder(output.size) as held:
            file = await encode_in_thread(await self.client.whole_output(), output, held)
        self._caller.in_flight.remove(max(0, output.size - file.size))
        self.codec_ms += file.codec_ms
        media_type = WRITERS[output.container].media_type
        return Download(output, media_type, file.size, file.chunks, outcome, self.codec_ms)

    async def _fetch_bundle(self, plan: Plan, bundle: Bundle) -> Download:
        outcome = await self._run_counting(plan, bundle, bundle.table_bytes + bundle.picture_bytes)
        answer = BundleAnswer(bundle, self.client.download())
        await answer.prepare(self._take_encoder, self._runtime.settings.max_decodes)
        self._caller.in_flight.remove(max(0, bundle.picture_bytes - answer.pictures.size))
        self.codec_ms += answer.pictures.codec_ms
        media_type = answer.form.media_type
        return Download(bundle, media_type, answer.size, answer.chunks(), outcome, self.codec_ms)

    async def _run_counting(self, plan: Plan, output: Output | Bundle, size: int) -> Outcome:
        """`size` is what the answer will take here. It is refused before the batch takes effect."""
        self._caller.in_flight.add(size)
        try:
            return await self.run(plan, output)
        except BlitError:
            # A twin's answer may take its place.
            self._caller.in_flight.remove(size)
            raise

    async def _take_encoder(self, size: int) -> ExitStack:
        """A batch may wait long, so what other tenants need too is taken only after it."""
        runtime, tenant = self._runtime, self._caller.tenant
        with await runtime.encoders.take(1, tenant) as held:
            held.enter_context(await runtime.encoding.take(size, tenant))
            return held.pop_all()

    async def _send(self, send: Callable[[Batch], Awaitable[T]], batch: Batch) -> T:
        """First bring here what other devices have, and again if one has taken it meanwhile."""
        must_gather = any(
            it.allocation and it.allocation.device.id != self._device.id for it in self._known
        )
        for attempt in range(_GATHERINGS):
            with suppress(Elsewhere):
                if must_gather or attempt:
                    await self._gather(batch.allocations)
                return await send(batch)
            await asyncio.sleep(random.uniform(0, 0.005 * attempt))
        raise elsewhere()

    async def _gather(self, ids: Collection[str]) -> None:
        """Asking our own device waits out a move from it that has been asked for already."""
        owners = await to_thread(self._runtime.devices.owners, list(ids))
        for owner, its in owners.items():
            async with self._runtime.transport.connect(owner, self._caller.allowance) as client:
                await client.hand_over(its, self._device.id)

    def _stored_reply(self, plan: Plan, output: Output | Bundle | None) -> Reply:
        if output is None:
            return Reply(plan.commands)
        store_output(plan, output, memory := new_memory_id(), self._caller.tenant)
        return Reply(plan.commands, output, memory)

    async def _finished(self, plan: Plan, *, as_job: bool = False) -> Batch:
        """Stage the plan's constants, and tell the batch what it needs to know of its memory."""
        used = {region.memory for _, region in plan.batch.uses}
        existing = [
            it.allocation for it in self._known if it.allocation and it.allocation.id in used
        ]
        plan.batch.allocations = {allocation.id: allocation.size for allocation in existing}
        plan.batch.wholes = {whole for handle in self._known for whole in handle.wholes}
        plan_undo(plan, {it.id for it in existing if it.durability is Durability.SCRATCH})
        for count, (name, array) in enumerate(plan.constants.items(), 1):
            is_last = not as_job and count == len(plan.constants)
            await self.client.stage(name, array.data.cast("B"), is_last=is_last)
        return plan.batch
