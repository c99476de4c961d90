"""Device time on a square RGBA8 image of random bytes, beside the driver's copy of it."""

import numpy as np

from benchmarks.driver import driver_copy_ms
from benchmarks.measure import Row, device_ms
from tests.support.client import blit, copy, fill


def measure(service):
    api = service.api
    device = api.device()
    side = 16384 if device["type"] == "gpu" else 4096
    data = np.random.default_rng(1).bytes(4 * side * side)
    driver = driver_copy_ms(device["name"], data)
    yield Row(
        f"the driver's copy of {side}² RGBA8",
        f"{driver:.3f} ms",
        f"{2 * len(data) / driver / 1e6:.0f} GB/s",
    )

    src, dst = (api.image("rgba_unorm8", side, side) for _ in "ab")
    api.write(src, data)
    floats = api.image("rgba_float32", side, side)
    # Traffic is the bytes read and written, in units of the image's size.
    for work, command, traffic in [
        ("`copy`", copy(src, dst), 2),
        ("`fill`", fill(dst, "#10203040"), 1),
        ("RGBA8 to float32", blit(src, floats), 5),
    ]:
        ms = device_ms(api, command)
        yield Row(work, f"{ms:.3f} ms", f"{traffic / ms * driver / 2:.0%} of its bandwidth", "90%")

    smaller = api.image("rgba_unorm8", side * 3 // 4, side * 3 // 4)
    for work, command, target in [
        ("`linear` ×0.75", blit(src, smaller, filter="linear"), "2 ×"),
        ("`lanczos3` ×0.75", blit(src, smaller, filter="lanczos3"), ""),
    ]:
        ms = device_ms(api, command)
        yield Row(work, f"{ms:.3f} ms", f"{ms / driver:.2f} × its time", target)
