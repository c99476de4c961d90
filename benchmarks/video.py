"""1080p NV12 frames through shared memory, converted, scaled to 640×360 and read back."""

import json
import multiprocessing
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import Line, Row
from tests.support.client import acquired, blit, frame

FLAGS = "--api-processes", 4
SECONDS = 4


def produce(url, surface, start):
    """Write a frame and wait for its result, over and over. Gives how many were done in time."""
    mapped = np.memmap(Path("/dev/shm", surface["shm_name"]), "u1", "r+")
    frames = np.random.default_rng(1).integers(16, 236, (2, surface["size"]), np.uint8)
    batch = {
        "temps": {"out": {"format": "rgb_unorm8", "width": 640, "height": 360}},
        "commands": acquired(surface["id"], blit(frame(surface["id"]), "$out")),
        "result": {"image": "$out"},
    }
    line, body, done = Line(url.port), json.dumps(batch), 0
    while (now := time.time()) < start + SECONDS:
        mapped[:] = frames[done % 2]
        assert len(line("POST", "/v1/blits", body)) == 640 * 360 * 3
        done += now > start
    return done


def measure(service):
    api = service.api
    surfaces = [api.shared_surface("NV12", 1920, 1080, shared_memory=True) for _ in range(8)]
    try:
        produce(api.base_url, surfaces[0], time.time() - SECONDS + 0.1)
        for in_flight in (1, 8):
            start = time.time() + 1
            with multiprocessing.Pool(in_flight) as producers:
                jobs = [(api.base_url, surface, start) for surface in surfaces[:in_flight]]
                rate = sum(producers.starmap(produce, jobs)) / SECONDS
            target = "500 a second" if in_flight > 1 else ""
            yield Row(
                f"1080p NV12 to 640×360 RGB, {in_flight} in flight",
                f"{rate:.0f} a second",
                "",
                target,
            )
    finally:
        for surface in surfaces:
            api.delete(f"/v1/shared-surfaces/{surface['id']}?planes=true")
