"""Block compression of photographs, beside ispc_texcomp on all cores."""

import json
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import photos, pictures
from benchmarks.measure import Row, wall_ms
from tests.encoders.blocks import EFFORTS, decoded, image_for_blocks, image_of
from tests.encoders.peer import peer_encoded
from tests.encoders.pictures import GREATEST_BITS, psnr
from tests.support.client import encode, url_of

OPTIONS = "size", "runs", "json"
"""Those of the command line that `measure` takes."""
CORES = len(os.sched_getaffinity(0))
BANDS = 4 * CORES
ENOUGH_MS = 5000
PROFILES = {
    "bc1": [None],
    "bc3": [None],
    "bc4": [None],
    "bc5": [None],
    "bc6h": ["veryfast", "fast", "basic", "slow"],
    "bc7": ["ultrafast", "veryfast", "fast", "basic", "slow"],
}
RIVALS = {"fast": "veryfast", "normal": "fast", "best": "slow"}
"""The peer's profile that each effort is compared with, where it has several."""
KODAK = "kodim03", "kodim23"
KODAK_TARGETS = {
    ("bc1", "normal"): "38.6; 38.4 dB",
    ("bc1", "best"): "39.0; 38.8 dB",
    ("bc4", "normal"): "46.5; 46.3 dB",
    ("bc4", "best"): "47.3; 47.0 dB",
    ("bc7", "normal"): "47.8; 46.8 dB",
    ("bc7", "best"): "48.3; 47.2 dB",
}
TARGETS = {
    ("gpu", "bc6h", "normal"): "20 times faster, −0.3 dB",
    ("gpu", "bc6h", "best"): "20 times faster, −0.1 dB",
    ("gpu", "bc7", "normal"): "20 times faster",
    ("gpu", "bc7", "best"): "20 times faster",
    ("cpu", "bc6h", "normal"): "−0.3 dB",
    ("cpu", "bc6h", "best"): "−0.1 dB",
    ("cpu", "bc7", "normal"): "5 ×",
}


class Point(NamedTuple):
    ms: float
    decibels: float

    def __str__(self):
        return f"{self.decibels:.2f} dB in {self.ms:,.{2 if self.ms < 100 else 0}f} ms"


def kodak_photos():
    if not (folder := os.environ.get("BLITD_TEST_FILES")):
        return []
    return [pictures.decoded(Path(folder, f"kodak/{it}.png").read_bytes()) for it in KODAK]


def tiled(picture, side):
    height, width, _ = picture.shape
    return np.tile(picture, (-(-side // height), -(-side // width), 1))[:side, :side]


def texels_for(compression, photo):
    """BC3's alpha is the green of another place. For BC6H the light varies by 12 stops."""
    if compression in ("bc4", "bc5"):
        return photo[..., : 1 if compression == "bc4" else 2]
    if compression == "bc6h":
        y, x = np.ogrid[: photo.shape[0], : photo.shape[1]]
        light = np.exp2(2 + 3 * np.sin(x / 90) + 3 * np.sin(y / 70), dtype="f4")[..., None]
        linear = (np.arange(1, 257, dtype="f4") / 256) ** 2.2
        return np.dstack([(linear[photo] * light).astype("f2"), np.ones_like(light, "f2")])
    alpha = photo[::-1, ::-1, 1] if compression == "bc3" else np.full_like(photo[..., 0], 255)
    return np.dstack([photo, alpha])


def quality(blocks, compression, texels):
    made = decoded(blocks, compression, *texels.shape[:2])
    if compression == "bc6h":
        return psnr(made.view("u2"), texels[..., :3].view("u2"), GREATEST_BITS)
    held = np.s_[...] if compression == "bc3" else np.s_[..., :3]
    return psnr(made[held], texels[held])


def median_ms(sample, runs):
    """A run of seconds needs no repeating."""
    times = []
    while len(times) < runs and sum(times) < ENOUGH_MS:
        times.append(sample())
    return statistics.median(times)


def with_blitd(api, compression, texels, runs):
    src, dst = image_of(api, texels), image_for_blocks(api, compression, *texels.shape[:2])

    def device_ms(effort):
        return api.run(encode(src, dst, compression, effort=effort)).json()["device_ms"]

    # The worker learns the kernel's pace from this, and sizes its time slices by that.
    device_ms("fast")
    points = {
        effort: Point(
            median_ms(partial(device_ms, effort), runs), quality(api.read(dst), compression, texels)
        )
        for effort in EFFORTS
    }
    api.delete(url_of(src))
    api.delete(url_of(dst))
    return points


def with_peer(threads, compression, texels, runs):
    """The binding lets go of the GIL, so threads share out the bands."""
    rows = 4 * -(-len(texels) // (4 * BANDS))
    bands = np.split(np.ascontiguousarray(texels), range(rows, len(texels), rows))

    def timed(profile):
        blocks = []

        def compress():
            blocks[:] = threads.map(lambda band: peer_encoded(band, compression, profile), bands)

        ms = median_ms(partial(wall_ms, compress), runs)
        return Point(ms, quality(b"".join(blocks), compression, texels))

    return {profile or "": timed(profile) for profile in PROFILES[compression]}


def rival_of(effort, theirs):
    """Its name, and its result."""
    profile = RIVALS[effort] if len(theirs) > 1 else ""
    return f"ISPC `{profile}`" if profile else "ISPC", theirs[profile]


def timed_rows(type, compression, ours, theirs):
    for effort, point in ours.items():
        name, rival = rival_of(effort, theirs)
        ratio = point.ms / rival.ms
        speed = f"{1 / ratio:.1f} times faster" if type == "gpu" else f"{ratio:.2f} ×"
        compared = f"{name} {rival}: {speed}, {point.decibels - rival.decibels:+.2f} dB"
        target = TARGETS.get((type, compression, effort), "")
        yield Row(f"{compression.upper()} `{effort}`", str(point), compared, target)


def kodak_rows(api, threads, compression, kodak):
    sources = [texels_for(compression, photo) for photo in kodak]
    ours = [with_blitd(api, compression, texels, 1) for texels in sources]
    theirs = [with_peer(threads, compression, texels, 1) for texels in sources]
    for effort in "normal", "best":
        names, rivals = zip(*(rival_of(effort, it) for it in theirs), strict=True)
        yield Row(
            f"{compression.upper()} `{effort}` of {'; '.join(KODAK)}",
            "; ".join(f"{it[effort].decibels:.2f}" for it in ours) + " dB",
            f"{names[0]} " + "; ".join(f"{it.decibels:.2f}" for it in rivals) + " dB",
            KODAK_TARGETS[compression, effort],
        )


def measure(service, size, runs, json_path):
    api, about, kodak = service.api, service.api.device(), kodak_photos()
    type, side = "gpu" if about["type"] == "gpu" else "cpu", (size or 4096) // 4 * 4
    photo = tiled(np.hstack(kodak or [pictures.decoded(photos.photo(1))]), side)
    run = {"device": about["name"], "type": type, "side": side, "cores": CORES, "compressions": {}}
    with ThreadPoolExecutor(CORES) as threads:
        for compression in PROFILES:
            texels = texels_for(compression, photo)
            ours = with_blitd(api, compression, texels, runs)
            theirs = with_peer(threads, compression, texels, runs)
            yield from timed_rows(type, compression, ours, theirs)
            run["compressions"][compression] = {"blitd": ours, "ISPC": theirs}
            if json_path:
                json_path.write_text(json.dumps(run), "utf-8")
        if kodak:
            for compression in dict.fromkeys(it for it, _ in KODAK_TARGETS):
                yield from kodak_rows(api, threads, compression, kodak)
