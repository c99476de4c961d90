"""1080p NV12 frames through shared memory, converted, scaled to 640×360 and read back."""

import json
import multiprocessing
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import Line, Row
from tests.support.client import acquired, blit, frame, side

FLAGS = "--api-processes", 4
SECONDS = 3


def produce(port, surfaces, start):
    """Write frames and wait for their result, over and over. Gives how many were done in time."""
    mapped = [np.memmap(Path("/dev/shm", it["shm_name"]), "u1", "r+") for it in surfaces]
    frames = np.random.default_rng(1).integers(16, 236, (2, surfaces[0]["size"]), np.uint8)
    commands = []
    for layer, id in enumerate(it["id"] for it in surfaces):
        commands += acquired(
            id, blit(frame(id), side("$out", origin=[0, 0, layer], extent=[640, 360, 1]))
        )
    out = {"format": "rgb_unorm8", "width": 640, "height": 360, "layers": len(surfaces)}
    body = json.dumps({"temps": {"out": out}, "commands": commands, "result": {"image": "$out"}})
    line, done = Line(port), 0
    while (now := time.time()) < start + SECONDS:
        for number, segment in enumerate(mapped, done):
            segment[:] = frames[number % 2]
        assert len(line("POST", "/v1/blits", body)) == 640 * 360 * 3 * len(surfaces)
        done += len(surfaces) * (start < now and time.time() < start + SECONDS)
    return done


def measure(service):
    api = service.api
    surfaces = [api.shared_surface("NV12", 1920, 1080, shared_memory=True) for _ in range(16)]
    try:
        produce(api.base_url.port, surfaces[:1], time.time() - SECONDS + 0.1)
        for clients, each in [(1, 1), (8, 1), (4, 4)]:
            start = time.time() + 1
            jobs = [(api.base_url.port, surfaces[n::clients][:each], start) for n in range(clients)]
            with multiprocessing.Pool(clients) as producers:
                rate = sum(producers.starmap(produce, jobs)) / SECONDS
            work = (
                f"1080p NV12 to 640×360 RGB; requests in flight: {clients}, frames in each: {each}"
            )
            yield Row(work, f"{rate:.0f} a second", "", "500 a second" if clients > 1 else "")
    finally:
        for surface in surfaces:
            api.delete(f"/v1/shared-surfaces/{surface['id']}?planes=true")
