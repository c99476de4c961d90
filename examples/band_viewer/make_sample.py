"""Writes an OME-TIFF of made-up cells in four channels, for those who have no slide at hand.

python examples/band_viewer/make_sample.py cells.ome.tif [WIDTH HEIGHT]
"""

import sys

import numpy as np
import tifffile

CHANNELS = ["Nuclei", "Membranes", "Mitochondria", "Marker"]
CELL = 56
LEVELS = 4


def cells(width: int, height: int) -> np.ndarray:
    """Each pixel belongs to the nearest of some centres, which lie on a shaken grid."""
    rng = np.random.default_rng(1)
    grid = height // CELL + 3, width // CELL + 3
    rows, columns = np.indices(grid) - 1
    centres = (
        columns + rng.uniform(0.1, 0.9, grid) + 1j * (rows + rng.uniform(0.1, 0.9, grid))
    ) * CELL
    waves = np.sin(centres.real / 310 + 2 * np.sin(centres.imag / 370)) + np.sin(centres.imag / 230)
    traits = np.stack(
        [rng.uniform(0.4, 1, grid), waves > -0.9, waves > 0.3, rng.random(grid) < 0.1]
    )

    channels = np.empty((len(CHANNELS), height, width), np.uint16)
    x = np.arange(width)
    for top in range(0, height, CELL):
        y = np.arange(top, min(top + CELL, height))[:, None]
        down, across = np.indices((3, 3)).reshape(2, 9, 1, 1)
        distances = abs(centres[top // CELL + down, x // CELL + across] - (x + 1j * y))
        nearest, second = np.sort(distances, axis=0)[:2]
        own = distances.argmin(axis=0)
        size, is_tissue, is_busy, is_marked = traits[:, top // CELL + own // 3, x // CELL + own % 3]
        nucleus = 1 / (1 + np.exp(nearest - 6 - 8 * size))
        membrane = np.exp(-(((second - nearest) / 4) ** 2))
        body = (1 - nucleus) * (1 - membrane)
        grains = (np.sin(x / 1.7 + nearest) * np.sin(y / 1.9 + second)).clip(0) ** 2
        light = [
            nucleus * size,
            membrane,
            body * grains * (0.15 + is_busy),
            body * is_marked * size,
        ]
        channels[:, top : top + CELL] = 100 + 16 * rng.poisson(
            2 + 250 * is_tissue * np.array(light)
        )
    return channels


def main(path: str, width: int = 3600, height: int = 2800) -> None:
    level = cells(width, height)
    metadata = {"axes": "CYX", "Channel": {"Name": CHANNELS}}
    with tifffile.TiffWriter(path, ome=True) as tiff:
        for index in range(LEVELS):
            tiff.write(
                level,
                tile=(256, 256),
                compression="zstd",
                photometric="minisblack",
                subifds=None if index else LEVELS - 1,
                subfiletype=1 if index else 0,
                metadata=None if index else metadata,
            )
            count, rows, columns = level.shape
            even = level[:, : rows // 2 * 2, : columns // 2 * 2]
            level = (
                even.reshape(count, rows // 2, 2, columns // 2, 2).mean((2, 4)).astype(np.uint16)
            )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 4):
        sys.exit(__doc__)
    main(sys.argv[1], *map(int, sys.argv[2:]))
