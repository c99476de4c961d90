"""A folder of photos becomes one normalised NCHW tensor, as an ImageNet model takes it.

python examples/photos_to_tensor.py FOLDER tensor.npy
"""

import sys
from pathlib import Path

import numpy as np

from blitd_client import Batch, Client

SIDE = 224
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".avif", ".tif", ".tiff"}
PHOTOS_PER_REQUEST = 64


def tensor_of(client: Client, photos: list[Path]) -> np.ndarray:
    """One request decodes, turns upright, crops, scales and normalises them all."""
    batch = Batch()
    tensor = batch.temp("rgb_float32", SIDE, SIDE, layers=len(photos))
    for index, photo in enumerate(photos):
        layer = tensor.layer(index)
        batch.blit(batch.file(photo), layer, fit="cover", scale=1 / STD, bias=-MEAN / STD)
    return client.run(batch.result(tensor, channels_first=True)).array()


def main(folder: str, output: str) -> None:
    # A Mac leaves files such as ._photo.jpg beside the photos on a memory card.
    photos = sorted(it for it in Path(folder).glob("[!.]*") if it.suffix.lower() in SUFFIXES)
    if not photos:
        sys.exit(f"{folder} has no photos")
    starts = range(0, len(photos), PHOTOS_PER_REQUEST)
    with Client() as client:
        parts = [tensor_of(client, photos[at : at + PHOTOS_PER_REQUEST]) for at in starts]
    np.save(output, tensor := np.concatenate(parts))
    print(f"{output}: {tensor.shape} {tensor.dtype}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
