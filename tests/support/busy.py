from contextlib import contextmanager

from tests.support.client import blit, ok, url_of
from tests.support.service import wait_until

SLOW_TEMPS = {
    "large": {"format": "rgba_float16", "width": 2048, "height": 2048},
    "small": {"format": "rgba_float16", "width": 64, "height": 64},
}


def slow_commands(count):
    return [blit("$large", "$small", filter="lanczos3")] * count


@contextmanager
def device_kept_busy(api, *commands):
    """A job that runs its commands first, and then far longer than any test. Gives its id."""
    job = api.submit(*commands, *slow_commands(9000), temps=SLOW_TEMPS)
    wait_until(lambda: api.job(job, wait=0)["progress"] > 0)
    try:
        yield job
    finally:
        ok(api.post(f"{url_of(job)}/cancel"))
