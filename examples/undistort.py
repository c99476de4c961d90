"""Removes a lens's distortion from camera frames. The map goes to the device once.

python examples/undistort.py camera.json OUTPUT_FOLDER FRAME...

camera.json holds OpenCV's calibration, for frames of `width` × `height`:
{"width": 640, "height": 480, "matrix": [[fx, 0, cx], [0, fy, cy], [0, 0, 1]],
 "distortion": [k1, k2, p1, p2, k3]}
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from blitd_client import Batch, Client


def distortion_map(camera: dict[str, Any]) -> np.ndarray:
    """For each pixel of the corrected frame, where the lens put it."""
    (fx, _, cx), (_, fy, cy), _ = camera["matrix"]
    k1, k2, p1, p2, k3 = np.ravel(camera["distortion"])
    rows, columns = np.mgrid[: camera["height"], : camera["width"]]
    x, y = (columns - cx) / fx, (rows - cy) / fy
    r2 = x * x + y * y
    radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
    u = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
    v = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
    # OpenCV has pixel centres at whole numbers, and blitd at halves.
    return np.dstack([fx * u + cx, fy * v + cy]).astype(np.float32) + 0.5


def main(calibration: str, folder: str, *frames: str) -> None:
    camera = json.loads(Path(calibration).read_bytes())
    Path(folder).mkdir(parents=True, exist_ok=True)
    with (
        Client() as client,
        client.images.upload(distortion_map(camera), durability="scratch") as lens,
        client.images.create("rgb_unorm8", lens.width, lens.height, durability="scratch") as frame,
        client.textures.create(
            frame, {"filter": "linear", "address": "clamp_to_border"}
        ) as texture,
    ):
        for path in map(Path, frames):
            batch = Batch()
            corrected = batch.temp("rgb_unorm8", lens.width, lens.height)
            batch.blit(batch.file(path), frame).warp(texture, corrected, map=lens)
            client.run(batch.result(corrected, "png")).save(Path(folder, f"{path.stem}.png"))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
