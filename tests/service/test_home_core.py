import os
from concurrent.futures import ThreadPoolExecutor

from blitd.kernels.blits.copy import Fill
from blitd.model.batches.batch import Batch
from blitd.model.images.regions import Region
from blitd.pool.home_core import HomeCore, is_short
from blitd.pool.messages import Run, Submit

ALL = os.sched_getaffinity(0)


def test_calls_share_a_core_only_while_they_crowd():
    now = [100.0]
    home = HomeCore(lambda: now[0])

    def cores_of_a_call():
        with home:
            return os.sched_getaffinity(0)

    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        assert first.submit(cores_of_a_call).result() == ALL

        first.submit(home.__enter__).result()
        [core] = second.submit(cores_of_a_call).result()
        first.submit(home.__exit__).result()
        assert first.submit(cores_of_a_call).result() == {core}

        first.submit(home.leave).result()
        assert first.submit(os.sched_getaffinity, 0).result() == ALL

        now[0] += 1
        assert second.submit(cores_of_a_call).result() == ALL
    assert os.sched_getaffinity(0) == ALL


def test_only_a_small_batch_is_short():
    small, large = (Batch([Fill(Region("a", 0, size), b"\0", b"\xff")]) for size in (256, 1 << 30))
    assert is_short(Run(small, 256))
    assert not is_short(Run(large, 256))
    assert not is_short(Submit(small))
