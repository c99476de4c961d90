"""64 clients of 8 tenants for five minutes: their answers, and the service's memory."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.measure import Row
from tests.support.client import Client, as_file, blit, mipmaps, url_of

CLIENTS, MINUTES = 64, 5


def work_until(end, api, seed):
    """A whole life of an image, over and over. Every answer's status is counted."""
    statuses, rng = Counter(), np.random.default_rng(seed)
    api.event_hooks["response"] = [lambda answer: statuses.update([answer.status_code])]
    photo = as_file(rng.integers(0, 256, (240, 320, 3), np.uint8), "JPEG")
    while time.monotonic() < end:
        durability, width = rng.choice(["scratch", "durable"]), int(rng.integers(16, 400))
        image = api.imported(photo, levels="all", durability=durability)["id"]
        api.write(image, rng.bytes(48), extent=[4, 4])
        api.job(job := api.submit(mipmaps(image), result={"image": image, "level": 2}))
        api.run(blit(image, image, flip="x"))
        api.blitted(image, "rgb_float16", width, 64, filter="cubic")
        api.render(image, "jpg", width=width)
        api.sample(texture := api.texture(image), rng.random((20, 2)))
        api.read(image)
        for id in (job, texture, image):
            api.delete(url_of(id))
    return statuses


def measure(service):
    def resident_mib():
        return sum(process.memory_info().rss for process in service.processes()) / 2**20

    keys = [service.tenant(quota=2**30).key for _ in range(8)]
    # Kernels are built and decoders started before the clock runs.
    work_until(time.monotonic() + 1, Client(service.url, keys[0]), 0)
    end, sizes = time.monotonic() + 60 * MINUTES, []
    with ThreadPoolExecutor(CLIENTS) as threads:
        clients = [
            threads.submit(work_until, end, Client(service.url, keys[number % 8]), number)
            for number in range(CLIENTS)
        ]
        while time.monotonic() < end:
            time.sleep(1)
            sizes.append(resident_mib())
    statuses = sum((client.result() for client in clients), Counter())
    failures = sum(count for status, count in statuses.items() if status >= 500)
    yield Row(
        f"{CLIENTS} clients, {MINUTES} minutes",
        f"{failures} 5xx",
        f"of {statuses.total()} answers",
        "0",
    )
    minutes = ", ".join(f"{np.median(part):.0f}" for part in np.array_split(sizes, MINUTES))
    yield Row("all processes' resident memory, by minute", f"{minutes} MiB", "", "flat")
