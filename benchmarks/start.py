"""From the command to the first answers."""

import statistics

from benchmarks.measure import Row, wall_ms
from benchmarks.photos import photo
from tests.support.client import ok
from tests.support.service import Service


def seconds(service, number, **variables):
    """Until it is ready, and from then until a photo has been scaled."""
    fresh, file = (
        Service(service.data_dir / f"start-{number}", log=service.log, **variables),
        photo(0),
    )
    try:
        ready = wall_ms(lambda: ok(fresh.start().api.get("/readyz")))
        first = wall_ms(lambda: ok(fresh.api.post("/v1/render.jpg?width=640", content=file)))
    finally:
        fresh.kill()
    return ready / 1000, first / 1000


def measure(service):
    seconds(service, 0)
    ready, first = map(
        statistics.median, zip(*(seconds(service, 0) for _ in range(3)), strict=True)
    )
    yield Row(
        "ready, from a warm start", f"{ready:.1f} s", f"a first photo {first:.1f} s later", "3 s"
    )
    cache = service.data_dir / "cache"
    ready, first = seconds(service, 1, XDG_CACHE_HOME=cache, CUDA_CACHE_PATH=cache)
    yield Row(
        "the first photo, with no kernel cached",
        f"{first:.1f} s",
        f"after {ready:.1f} s to be ready",
        "5 s",
    )
