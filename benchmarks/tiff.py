"""A large tiled TIFF in, beside tifffile alone on one core."""

import io
import json
import time

import numpy as np
import tifffile

from benchmarks.growth import peak_mib
from benchmarks.measure import Line, Row, wall_ms
from tests.support.client import url_of
from tests.support.picture_files import as_tiff

WIDTH, HEIGHT = 16384, 8192
COMPRESSIONS = {"Deflate": "zlib", "LZW": "lzw", "zstd": "zstd"}


def terrain():
    """256 MiB of 16-bit hills with noise, which compress to about half."""
    rng = np.random.default_rng(1)
    hills = np.outer(np.sin(np.arange(HEIGHT) / 99), np.cos(np.arange(WIDTH) / 70, dtype="f4"))
    return (hills * 900 + 2000).astype("u2") + rng.integers(0, 32, hills.shape, "u2")


def cpu_ms(service):
    return 1000 * sum(sum(process.cpu_times()[:2]) for process in service.processes())


def measure(service):
    line, heights = Line(service.api.base_url.port), terrain()

    def imported(file):
        peak_mib(service)
        cpu, started = cpu_ms(service), time.perf_counter()
        image = json.loads(line("POST", "/v1/images/import?durability=scratch", file, "image/tiff"))
        figures = 1000 * (time.perf_counter() - started), cpu_ms(service) - cpu, peak_mib(service)
        assert service.api.read(image["id"]) == heights.tobytes()
        line("DELETE", url_of(image["id"]))
        return figures

    def alone(file):
        return wall_ms(lambda: tifffile.imread(io.BytesIO(file), maxworkers=1))

    for name, compression in COMPRESSIONS.items():
        file = as_tiff(heights, tile=(256, 256), compression=compression, predictor=True)
        ms, cpu, mib = np.median([imported(file) for _ in range(3)], axis=0)
        yield Row(
            f"import of 256 MiB in tiles, {name} ({len(file) >> 20} MiB)",
            f"{ms:.0f} ms, {cpu:.0f} ms of CPU, {mib:.0f} MiB at the peak",
            f"tifffile alone {alone(file):.0f} ms",
        )
