"""The work around a detector: its letterboxed input, and a crop of each box that it finds.

python examples/detect.py PHOTO crops.npy

`detect` stands in for a model. It finds strongly red things, and gives boxes as a model would.
"""

import sys

import numpy as np

from blitd_client import Batch, Client, Image, Sync
from blitd_client.types import Placement

INPUT, CROP, GREY = 640, 128, "#727272"


def letterboxed(client: Client, photo: Image[Sync]) -> tuple[np.ndarray, Placement]:
    """As YOLO's own code makes it with OpenCV."""
    batch = Batch()
    tensor = batch.temp("rgb_float32", INPUT, INPUT)
    batch.blit(photo, tensor, fit="contain", filter="linear", pad=GREY)
    answer = client.run(batch.result(tensor, name="input", channels_first=True))
    [placement] = answer.report["placements"]
    return answer["input"].array(), placement


def detect(planes: np.ndarray) -> np.ndarray:
    """Rows of x, y, width and height, for red things that lie side by side."""
    is_red = planes[0] - planes[1:].max(axis=0) > 0.5
    edges = np.flatnonzero(np.diff(is_red.any(axis=0), prepend=False, append=False))
    boxes = []
    for left, right in edges.reshape(-1, 2):
        rows = np.flatnonzero(is_red[:, left:right].any(axis=1))
        boxes.append([left, rows[0], right - left, rows[-1] + 1 - rows[0]])
    return np.array(boxes, float).reshape(-1, 4)


def in_the_photo(boxes: np.ndarray, placement: Placement) -> np.ndarray:
    src, dst = np.array(placement["src"]), np.array(placement["dst"])
    scale = src[2:] / dst[2:]
    return np.hstack([(boxes[:, :2] - dst[:2]) * scale + src[:2], boxes[:, 2:] * scale])


def crops_of(client: Client, photo: Image[Sync], boxes: np.ndarray) -> np.ndarray:
    """One command cuts them all from the photo at its full size."""
    batch = Batch()
    crops = batch.temp("rgb_unorm8", CROP, CROP, layers=max(len(boxes), 1))
    batch.blit(photo, crops, rects=boxes, fit="contain", pad=GREY)
    return client.run(batch.result(crops)).array()[: len(boxes)]


def main(file: str, output: str) -> None:
    with (
        Client() as client,
        client.images.upload(file, transfer="data", durability="scratch") as photo,
    ):
        planes, placement = letterboxed(client, photo)
        boxes = in_the_photo(detect(planes), placement)
        np.save(output, crops_of(client, photo, boxes))
    for box in boxes:
        print(*box.round(1))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
