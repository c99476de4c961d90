"""A video's frames go from ffmpeg into shared memory, and come back as small RGB arrays.

ffmpeg -i film.mp4 -f rawvideo -pix_fmt nv12 - | python examples/video_frames.py 1920 1080 out.npy
"""

import sys
from typing import Literal

import numpy as np

from blitd_client import Batch, Client

SMALL_WIDTH = 160


def main(width: int, height: int, output: str) -> None:
    # A raw frame does not say how it was made; video without tags goes by its size.
    matrix: Literal["bt709", "bt601"] = "bt709" if height >= 720 else "bt601"
    frames = []
    with (
        Client() as client,
        client.shared_surfaces.create(
            "NV12", width, height, matrix=matrix, shared_memory=True
        ) as surface,
    ):
        batch = Batch()
        small = batch.temp("rgb_unorm8", SMALL_WIDTH, round(SMALL_WIDTH * height / width))
        batch.acquire(surface).blit(surface, small).release(surface).result(small)
        frame = surface.map()
        while (size := sys.stdin.buffer.readinto(frame)) == surface.size:  # type: ignore[union-attr]
            frames.append(client.run(batch).array())
    if size or not frames:
        sys.exit(f"the input is no whole number of {width}×{height} NV12 frames")
    np.save(output, frames)
    print(f"{output}: {len(frames)} frames")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
