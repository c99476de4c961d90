"""Round trips and transfers as the client sees them, beside a bare FastAPI route."""

import json
import multiprocessing
import time
from functools import partial

import numpy as np

from benchmarks.bare import bare_server
from benchmarks.measure import Line, Row, interleaved, median_of, wall_ms
from tests.support.client import blit, copy, side
from tests.support.service import Service

SIZE = 64_000_000
SECONDS = 3
CROPS = 256


def measure(service):
    api, data = service.api, np.random.default_rng(1).bytes(SIZE)
    src, dst = (api.image("rgba_unorm8", it, it) for it in (256, 128))
    url = api.data_url(api.image("rgba_unorm8", 4000, 4000))
    with bare_server() as port:
        ours, bare = Line(api.base_url.port), Line(port)
        yield from small_blits(api, ours, bare, src)
        yield crops(api, ours, blit(src, dst))
        yield from rects(api, ours, src)

        copies = [
            copy(
                side(src, origin=[n % 200, n // 5], extent=[4, 4]),
                side(dst, origin=[n % 32 * 4, n // 32 * 4]),
            )
            for n in range(1000)
        ]
        ms = ours.ms("POST", "/v1/blits", json.dumps({"commands": copies}))
        yield Row("1000 small copies in one batch", f"{ms:.1f} µs each", "", "40 µs")

        into = bytearray(SIZE)
        for work, ours_ms, bare_ms in [
            (
                "upload",
                lambda: ours.ms("PUT", url, data, runs=3),
                lambda: bare.ms("PUT", "/data", data, runs=3),
            ),
            (
                "download",
                lambda: ours.ms("GET", url, into=into, runs=3),
                lambda: bare.ms("GET", "/data", into=into, runs=3),
            ),
        ]:
            ms, peer = interleaved(ours_ms, bare_ms, rounds=3)
            compared = f"{peer / ms:.0%} of the bare {SIZE / peer / 1e6:.2f} GB/s"
            yield Row(f"{work} of 64 MB", f"{SIZE / ms / 1e6:.2f} GB/s", compared, "80%")

    one = together(service)
    with Service(service.data_dir / "four", "--api-processes", 4, log=service.log) as four:
        for (method, rate), single in zip(together(four).items(), one.values(), strict=True):
            work = f"8 clients' {'uploads' if method == 'PUT' else 'downloads'}, four API processes"
            yield Row(work, f"{rate:.2f} GB/s", f"{rate / single:.1f} × one process", "3 ×")


def small_blits(api, ours, bare, src):
    """Only the first has a target: the second waits for the disk, and is what a default gets."""
    for durability, target in [("scratch", "4 ×"), ("durable", "")]:
        dst = api.image("rgba_unorm8", 128, 128, durability=durability)
        body = json.dumps({"commands": [blit(src, dst)]})
        ms, peer = interleaved(
            partial(ours.ms, "POST", "/v1/blits", body, runs=200),
            partial(bare.ms, "POST", "/echo", body, runs=200),
        )
        compared = f"{ms / peer:.1f} × the bare {peer:.2f} ms"
        yield Row(f"one small blit, {durability}", f"{ms:.2f} ms", compared, target)


def crops(api, ours, small_blit):
    rng = np.random.default_rng(1)
    frame = api.image_of("rgb_unorm8", rng.integers(0, 256, (1080, 1920, 3), np.uint8))
    layers = api.image("rgb_unorm8", 112, 112, layers=CROPS)
    small = json.dumps({"commands": [small_blit]})

    def batch_ms():
        """Each has sizes of its own, as a detector's boxes do, so that no plan can be reused."""
        extents = rng.integers(32, 640, (CROPS, 2))
        origins = rng.integers(0, (1920, 1080) - extents)
        commands = [
            blit(
                side(frame, origin=origins[n].tolist(), extent=extents[n].tolist()),
                side(layers, origin=[0, 0, n], extent=[112, 112, 1]),
                filter="linear",
            )
            for n in range(CROPS)
        ]
        return wall_ms(partial(ours, "POST", "/v1/blits", json.dumps({"commands": commands})))

    ms, small_ms = interleaved(
        partial(median_of, batch_ms, 5, 1), partial(ours.ms, "POST", "/v1/blits", small, runs=50)
    )
    compared = f"{ms / (10 * small_ms):.2f} × 10 small blits' {10 * small_ms:.1f} ms"
    return Row(
        f"{CROPS} `linear` crops of new sizes into 112² layers", f"{ms:.1f} ms", compared, "1 ×"
    )


def rects(api, ours, small_src):
    """Both sides write scratch memory, so that neither waits for the disk."""
    rng = np.random.default_rng(1)
    frame = api.image_of("rgb_unorm8", rng.integers(0, 256, (1080, 1920, 3), np.uint8))
    layers = api.image("rgb_unorm8", 112, 112, layers=CROPS, durability="scratch")
    small_dst = api.image("rgba_unorm8", 128, 128, durability="scratch")
    small = json.dumps({"commands": [blit(small_src, small_dst)]})

    def batch_ms(options):
        """A detector's boxes are fractional and new each time, and some reach outside."""
        sizes = rng.uniform(32, 640, (CROPS, 2))
        origins = rng.uniform(-16, (1936, 1096) - sizes)
        boxes = np.c_[origins, sizes].round(2).tolist()
        body = json.dumps({"commands": [blit(frame, layers, rects=boxes, **options)]})
        return wall_ms(partial(ours, "POST", "/v1/blits", body))

    for how, options in [
        ("`linear`", {"filter": "linear"}),
        ("`triangle`", {}),
        ("`triangle`, letterboxed", {"fit": "contain", "pad": "#727272"}),
    ]:
        ms, small_ms = interleaved(
            partial(median_of, partial(batch_ms, options), 30),
            partial(ours.ms, "POST", "/v1/blits", small, runs=30),
        )
        compared = f"{ms / small_ms:.2f} × a small blit's {small_ms:.2f} ms"
        yield Row(f"{CROPS} `rects` into 112² layers, {how}", f"{ms:.2f} ms", compared, "2 ×")


def together(service):
    api = service.api
    urls = [
        api.data_url(api.image("rgba_unorm8", 4000, 4000, durability="scratch")) for _ in range(8)
    ]
    rates = {}
    with multiprocessing.Pool(len(urls)) as clients:
        for method in ("PUT", "GET"):
            start = time.time() + 1
            jobs = [(api.base_url.port, method, url, start) for url in urls]
            rates[method] = sum(clients.starmap(transfer, jobs)) * SIZE / 1e9
    return rates


def transfer(port, method, url, start):
    """Transfers a second. Each has a new connection, so that they spread over the processes."""
    data, ends = bytearray(SIZE), []
    options = {"body": data} if method == "PUT" else {"into": data}
    while len(ends) < 2 or time.time() < start + SECONDS:
        Line(port)(method, url, **options)
        ends += [now] if (now := time.time()) > start else []
    return (len(ends) - 1) / (ends[-1] - ends[0])
