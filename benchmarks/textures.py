"""Sampling a volume as the client sees it."""

import numpy as np

from benchmarks.measure import Line, Row, median_of, wall_ms
from tests.support.client import as_npy


def measure(service):
    api, rng = service.api, np.random.default_rng(1)
    volume = api.image_of("r_float32", rng.random((512, 512, 512, 1), np.float32))
    url = f"/v1/textures/{api.texture(volume, {'filter': 'linear'})}/sample.npy"
    points = as_npy(rng.random((1_000_000, 3), np.float32))
    line = Line(api.base_url.port)

    def sample():
        assert len(line("POST", url, points)) > 16_000_000

    ms = median_of(lambda: wall_ms(sample))
    yield Row(
        "a million trilinear `.npy` samples of 512³ float32, at the client",
        f"{ms:.1f} ms",
        "",
        "60 ms",
    )
