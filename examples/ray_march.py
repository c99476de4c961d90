"""Renders a volume as a glowing cloud, from a few angles. The volume goes to the device once.

python examples/ray_march.py volume.npy OUTPUT_FOLDER [SIDE]

The array is shaped depth, height, width, and its texels are taken for cubes.
"""

import math
import sys
from pathlib import Path

import numpy as np

from blitd_client import Batch, Client
from blitd_client.language import Value, cos, exp, length, mix, sin, uv, vec

VIEWS, STEPS = 6, 256
THIN, DENSE = (0.1, 0.3, 1.0), (1.0, 0.8, 0.4)


def march(volume: Value, angle: float, opacity: float = 12) -> Value:
    """Runs on the device. Parallel rays cross the sphere around the volume, front to back."""
    forward, right = vec(sin(angle), 0, cos(angle)), vec(cos(angle), 0, -sin(angle))
    middle = right * (uv.x - 0.5) + vec(0, uv.y - 0.5, 0)
    diagonal = length(volume.size)
    light, clear = vec(0, 0, 0), 1.0
    for i in range(STEPS):
        point = middle + forward * ((i + 0.5) / STEPS - 0.5)
        density = volume.sample(point * diagonal / volume.size + 0.5).r
        alpha = 1 - exp(-density * opacity / STEPS)
        light += clear * alpha * mix(THIN, DENSE, density)
        clear *= 1 - alpha
        if clear < 0.001:
            break
    return light


def main(file: str, folder: str, side: str = "512") -> None:
    values = np.load(file).astype(np.float32)
    low, high = np.nanmin(values), np.nanmax(values)
    densities = np.nan_to_num((values - low) / ((high - low) or 1))
    Path(folder).mkdir(parents=True, exist_ok=True)
    with Client() as client, client.images.upload(densities[..., None], durability="scratch") as it:
        for view in range(VIEWS):
            batch = Batch()
            picture = batch.temp("srgb_unorm8", int(side), int(side))
            volume = batch.texture(it, {"filter": "linear", "address": "clamp_to_border"})
            batch.compute(march, picture, volume=volume, angle=view * math.pi / VIEWS)
            client.run(batch.result(picture, "png")).save(Path(folder, f"{view}.png"))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
