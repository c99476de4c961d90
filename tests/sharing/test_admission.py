"""Who gets room on a device of 100 bytes, and in which order."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from blitd.model.errors import Cancelled
from blitd.worker.admission import REQUESTS_AT_ONCE, Admission, Claim, Share
from blitd.worker.cancel_token import CancelToken
from blitd.worker.locks import Locks


class Device(Admission):
    def __init__(self):
        super().__init__(100)

    def asks(self, tenant, size, *, job=False, temps=0, upload=False):
        self.enqueue(claim := Claim(size, Share(tenant, temps, 10, job, upload)))
        return claim, self.try_admit(claim)

    def admits(self, tenant, size, **options):
        return self.asks(tenant, size, **options)[1]


def test_a_tenant_runs_one_job_and_a_few_requests():
    device = Device()
    assert [device.admits("a", 1, job=True) for _ in "12"] == [True, False]
    admitted = [device.admits("a", 1) for _ in range(REQUESTS_AT_ONCE + 1)]
    assert admitted == [True] * REQUESTS_AT_ONCE + [False]
    assert device.admits("b", 90, job=True)


def test_a_tenants_further_batches_leave_room_for_others():
    device = Device()
    assert device.admits("a", 1, job=True)
    assert [device.admits("a", 46) for _ in "12"] == [True, False]
    assert device.admits("b", 53)


def test_temps_wait_for_their_tenants_cap_and_hold_up_no_one():
    device = Device()
    assert [device.admits("a", 6, temps=6) for _ in "12"] == [True, False]
    assert device.admits("a", 6)
    assert device.admits("b", 88, temps=10)


def test_a_batch_that_waits_for_its_own_job_keeps_no_room():
    device = Device()
    assert device.admits("a", 50, job=True)
    assert not device.admits("a", 95)
    assert device.admits("b", 50, job=True)


def test_an_upload_that_waits_for_its_own_job_keeps_no_room():
    device = Device()
    assert device.admits("a", 10, job=True)
    assert not device.admits("a", 95, upload=True)
    assert device.admits("b", 50, job=True)


def test_uploads_do_not_count_among_a_tenants_batches():
    device = Device()
    assert device.admits("a", 45, upload=True)
    assert all(device.admits("a", 1) for _ in range(REQUESTS_AT_ONCE))
    assert device.admits("a", 45, upload=True)


def test_room_is_kept_for_a_large_batch_only_once_that_helps():
    device = Device()
    job, _ = device.asks("a", 50, job=True)
    large, is_admitted = device.asks("b", 95)
    assert not is_admitted
    overtaker, is_admitted = device.asks("c", 10)
    assert is_admitted
    assert not device.admits("d", 10, job=True)
    device.remove(job)
    assert not device.try_admit(large)
    assert not device.admits("c", 10)
    device.remove(overtaker)
    assert device.try_admit(large)


def test_racing_batches_never_share_a_block_or_overfill_the_device():
    locks, guard, running = Locks(100), threading.Lock(), []

    def client(seed):
        draw, finished = random.Random(seed), 0
        for _ in range(150):
            tenant, token = draw.choice("ab"), CancelToken()
            ids = {f"{tenant}{draw.randrange(6)}" for _ in range(draw.randrange(3))}
            size, share = draw.choice([0, 5, 40, 100]), Share(tenant, 0, 0, draw.random() < 0.2)
            if draw.random() < 0.1:
                threading.Thread(target=lambda it=token: (it.cancel(), locks.wake())).start()
            with suppress(Cancelled), locks.lock(ids, size, token, share if size else None):
                with guard:
                    assert all(ids.isdisjoint(theirs) for theirs, _ in running)
                    running.append((ids, size))
                    assert sum(it for _, it in running) <= 100
                with locks.lock_idle([f"{tenant}{draw.randrange(6)}"]) as idle, guard:
                    assert all(idle.isdisjoint(theirs) for theirs, _ in running)
                threading.Event().wait(0.0001)
                with guard:
                    running.remove((ids, size))
                finished += 1
        return finished

    with ThreadPoolExecutor(12) as threads:
        try:
            assert min(threads.map(client, range(12), timeout=60)) > 100
        finally:
            locks.close()
