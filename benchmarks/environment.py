"""A panorama with a sun in it, baked into cubes."""

import numpy as np

from benchmarks.measure import Row, median_of
from tests.reference.cubes import cube_directions
from tests.reference.environment import ggx
from tests.support.client import environment

WIDTH, SIDE = 2048, 512
CUBES = [("none", SIDE, "all"), ("ggx", SIDE, "all"), ("irradiance", 32, 1)]


def worst_error(api, cube, sky, level, roughness):
    """Of 16 texels, which are evenly spaced in the order of their brightness."""
    texels = api.array(cube, level=level)
    normals, texels = cube_directions(texels.shape[1]).reshape(-1, 3), texels.reshape(-1, 4)
    chosen = texels[:, 0].argsort()[np.linspace(0, len(texels) - 1, 16).astype(int)]
    return max(abs(texels[it] / ggx(sky, normals[[it]], roughness) - 1).max() for it in chosen)


def measure(service):
    api = service.api
    sky = np.random.default_rng(1).uniform(0.5, 1.5, (WIDTH // 2, WIDTH, 4)).astype(np.float16)
    sky[300, 700:702, :3] = 50_000
    panorama = api.image_of("rgba_float16", sky)
    for prefilter, side, levels in CUBES:
        cube = api.image("rgba_float16", side, cube=True, levels=levels)
        command = environment(panorama, cube, prefilter=prefilter)
        ms = median_of(lambda it=command: api.run(it).json()["device_ms"], runs=3, warm_up=1)
        rough = {"ggx": (1, 1 / (side.bit_length() - 1)), "irradiance": (0, 1)}.get(prefilter)
        error = f"{worst_error(api, cube, sky, *rough):.2%} from the integral" if rough else ""
        work = f"{WIDTH}×{WIDTH // 2} into {side}², {prefilter}"
        yield Row(work, f"{ms:.0f} ms", error, "2%" if rough else "")
