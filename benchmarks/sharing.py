"""One tenant's small blit, as its client sees it, while another tenant floods the device."""

import json
import multiprocessing
import time
from contextlib import contextmanager

import numpy as np

from benchmarks.measure import Line, Row, wall_ms
from tests.support.client import Client, blit, fill, warp

SAMPLES = 1000


def send_forever(url, key, batch):
    api = Client(url, key)
    while True:
        api.run(*batch)


@contextmanager
def flood(api, batch, clients):
    arguments = str(api.base_url), api.key, batch
    senders = [multiprocessing.Process(target=send_forever, args=arguments) for _ in range(clients)]
    for sender in senders:
        sender.start()
    time.sleep(1)
    try:
        yield
        assert all(sender.is_alive() for sender in senders)
    finally:
        for sender in senders:
            sender.kill()
            sender.join()
        # It comes after whatever is left of the flood.
        api.run(*batch[:1])


def measure(service):
    api, flooder = service.tenant(), service.tenant()
    on_gpu = api.device()["type"] == "gpu"
    side = 16384 if on_gpu else 4096
    large, smaller = (flooder.image("rgba_unorm8", it, it) for it in (side, side * 3 // 4))
    sampler = {"filter": "linear", "mip_filter": "linear", "max_anisotropy": 16}
    texture = flooder.texture(flooder.image("rgba_unorm8", 1024, 1024, levels="all"), sampler)
    tiny = flooder.image("rgba_unorm8", 8, 8)
    lanczos = blit(large, smaller, filter="lanczos3")
    floods = {
        "alone": ([], 0),
        f"beside 8 clients with batches of 10 `lanczos3` blits of {side}²": ([lanczos] * 10, 8),
        "beside 2 clients with one huge `warp` each": (
            [warp(texture, large, matrix=[[50, 0, 0], [0, 3, 0]])],
            2,
        ),
        "beside 2 clients with batches of 1000 small fills": ([fill(tiny, "#123456")] * 1000, 2),
    }

    small = blit(api.image("rgba_unorm8", 256, 256), api.image("rgba_unorm8", 128, 128))
    line, body = Line(api.base_url.port, api.key), json.dumps({"commands": [small]})
    api.run(small)
    for name, (batch, clients) in floods.items():
        flooder.run(*batch[:1])
        with flood(flooder, batch, clients):
            times = [wall_ms(lambda: line("POST", "/v1/blits", body)) for _ in range(SAMPLES)]
        median, p99 = np.percentile(times, [50, 99])
        target = "20 ms" if on_gpu else "250 ms"
        yield Row(f"a small blit {name}", f"p99 {p99:.1f} ms", f"median {median:.1f} ms", target)
