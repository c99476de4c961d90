"""A folder of photos becomes one normalised NCHW tensor, as an ImageNet model takes it.

python examples/photos_to_tensor.py FOLDER tensor.npy

It is the tensor that torchvision's Resize(256), CenterCrop(224), ToTensor and Normalize make of the
upright photos. docs/matching.md explains the options.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from blitd_client import Batch, Client, Image, Sync

RESIZE, SIDE = 256, 224
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".avif", ".tif", ".tiff"}
PHOTOS_PER_BATCH = 64


def centre_crop(width: int, height: int) -> list[float]:
    """The part of the photo that is left after torchvision has rounded its sizes."""
    short = min(width, height)
    across, down = RESIZE * width // short, RESIZE * height // short
    x, y = round((across - SIDE) / 2), round((down - SIDE) / 2)
    return [x * width / across, y * height / down, SIDE * width / across, SIDE * height / down]


def tensor_of(client: Client, photos: list[Path]) -> np.ndarray:
    """The service decodes them side by side, and one batch crops, scales and normalises them."""
    batch = Batch()
    tensor = batch.temp("rgb_float32", SIDE, SIDE, layers=len(photos))

    def upload(photo: Path) -> Image[Sync]:
        # As data, they have no colour profile applied, and their codes are averaged as they are.
        image = client.images.upload(photo, transfer="data", alpha="data", durability="scratch")
        return uploaded.enter_context(image)

    with ExitStack() as uploaded, ThreadPoolExecutor(8) as pool:
        for index, image in enumerate(pool.map(upload, photos)):
            rects = [centre_crop(image.width, image.height or 1)]
            batch.blit(image, tensor.layer(index), rects=rects, scale=1 / STD, bias=-MEAN / STD)
        return client.run(batch.result(tensor, channels_first=True)).array()


def main(folder: str, output: str) -> None:
    # A Mac leaves files such as ._photo.jpg beside the photos on a memory card.
    photos = sorted(it for it in Path(folder).glob("[!.]*") if it.suffix.lower() in SUFFIXES)
    if not photos:
        sys.exit(f"{folder} has no photos")
    starts = range(0, len(photos), PHOTOS_PER_BATCH)
    with Client() as client:
        parts = [tensor_of(client, photos[at : at + PHOTOS_PER_BATCH]) for at in starts]
    np.save(output, tensor := np.concatenate(parts))
    print(f"{output}: {tensor.shape} {tensor.dtype}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
