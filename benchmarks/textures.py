"""Sampling a volume as the client sees it, and building a mip chain."""

import http.client

import numpy as np

from benchmarks.measure import Row, device_ms, median_of, wall_ms
from tests.support.client import as_npy, copy, mipmaps


def measure(service):
    api, rng = service.api, np.random.default_rng(1)
    volume = api.image_of("r_float32", rng.random((512, 512, 512, 1), np.float32))
    url = f"/v1/textures/{api.texture(volume, {'filter': 'linear'})}/sample.npy"
    points = as_npy(rng.random((1_000_000, 3), np.float32))
    connection = http.client.HTTPConnection(api.base_url.host, api.base_url.port)

    def sample():
        connection.request("POST", url, points)
        assert len(connection.getresponse().read()) > 16_000_000

    ms = median_of(lambda: wall_ms(sample))
    yield Row(
        "a million trilinear `.npy` samples of 512³ float32, at the client",
        f"{ms:.1f} ms",
        "",
        "60 ms",
    )

    side = 16384 if api.device()["type"] == "gpu" else 4096
    image, other = (api.image("rgba_unorm8", side, side, levels="all") for _ in "ab")
    api.write(image, rng.bytes(4 * side * side))
    one_copy = device_ms(api, copy(image, other))
    yield Row(f"`copy` of {side}² RGBA8", f"{one_copy:.3f} ms", "")
    photo = api.view(image, format="srgba_unorm8", alpha="straight")
    for work, id, target in [
        ("its mip chain", image, "2 ×"),
        ("the same in sRGB with straight alpha", photo, ""),
    ]:
        ms = device_ms(api, mipmaps(id))
        yield Row(work, f"{ms:.3f} ms", f"{ms / one_copy:.2f} × the copy's time", target)
