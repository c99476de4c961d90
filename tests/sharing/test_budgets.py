"""The bounds on what an API process's requests hold."""

import asyncio
import threading
from types import SimpleNamespace

from blitd.files.budget import Budget
from blitd.model.limits import Limits
from blitd.plan.batches.builder import Plan
from blitd.runtime.inputs import _Staging
from blitd.runtime.threads import run_holding


async def asking(budget, size, tenant):
    task = asyncio.create_task(budget.take(size, tenant))
    await asyncio.sleep(0)
    return task


def test_small_work_passes_another_tenants_large_work():
    async def check():
        budget = Budget(own=1, shared=64)
        running, waiting = [await asking(budget, 64, "a") for _ in "12"]
        small, beyond_its_own = [await asking(budget, 1, "b") for _ in "12"]
        assert [it.done() for it in (running, waiting, small, beyond_its_own)] == [1, 0, 1, 0]
        small.result().close()
        await beyond_its_own
        running.result().close()
        await waiting

    asyncio.run(asyncio.wait_for(check(), 60))


def test_tenants_alternate_and_one_that_leaves_frees_its_place():
    async def order_of_service():
        budget, order = Budget(own=0, shared=1), []

        async def use(tenant):
            with await budget.take(1, tenant):
                order.append(tenant)

        with await budget.take(1, "first"):
            gone = await asking(budget, 1, "gone")
            users = asyncio.gather(*map(use, "aaabb"))
            await asyncio.sleep(0)
            gone.cancel()
        await users
        return "".join(order)

    assert asyncio.run(asyncio.wait_for(order_of_service(), 60)) == "ababa"


def test_a_thread_keeps_its_slot_when_its_request_is_cancelled():
    async def check():
        budget, go_on = Budget(own=1), threading.Event()
        request = asyncio.create_task(run_holding(await budget.take(1, "a"), go_on.wait, 60))
        await asyncio.sleep(0)
        request.cancel()
        await asyncio.wait([request])
        next_one = await asking(budget, 1, "a")
        assert not next_one.done()
        go_on.set()
        await next_one

    asyncio.run(asyncio.wait_for(check(), 60))


def test_a_batch_queues_no_more_files_than_can_be_decoded_at_once():
    async def files_in_the_queue():
        budget, queued = Budget(own=0), []

        async def decode_to(memory, file, options):
            queued.append(file)
            await budget.take(1, "a")

        task = SimpleNamespace(decode_to=decode_to)
        staging = _Staging(task, Plan(Limits(max_decodes=3)), {})
        for file in range(1000):
            staging.add(f"p{file}", file)
            await asyncio.sleep(0)
        await staging.stop()
        return queued

    assert asyncio.run(files_in_the_queue()) == [0, 1, 2]
