"""JPEG files in, beside Pillow and libvips on the same cores, and nvJPEG on the same GPU."""

import importlib.util
import io
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import numpy as np
import pyvips
from PIL import Image, ImageOps

from benchmarks.measure import Line, Row, interleaved, median_of, wall_ms
from benchmarks.pictures import Tolerance, compare, decoded
from tests.support.client import as_file, blit, side

COUNT, SIDE = 64, 224
# Pillow rounds to bytes after each pass, and at the crop's edges it takes texels from outside.
TENSOR = Tolerance(0.5, "mean")
NVJPEG = Tolerance(1.5, "mean", "nvJPEG has its own inverse DCT and chroma upsampling")
REDUCED = Tolerance(2.5, "mean", "nvJPEG decodes at the full size")
# Each side's JPEG is about two codes from its picture. A shift by one pixel gives more than five.
THUMBNAIL = Tolerance(4, "mean", "libvips shrinks as it decodes, and ends with Lanczos")


def photo(seed):
    """1920×1080, with detail at several scales, so that it compresses as a photograph does."""
    rng = np.random.default_rng(seed)
    total = np.zeros((1080, 1920, 3))
    for cell, strength in [(120, 0.7), (12, 0.2), (2, 0.1)]:
        noise = Image.fromarray(rng.integers(0, 256, (1080 // cell, 1920 // cell, 3), np.uint8))
        total += strength * np.asarray(noise.resize((1920, 1080), Image.Resampling.BICUBIC))
    return as_file(total.astype(np.uint8), "JPEG", quality=85)


def with_pillow(file, *, drafts=False):
    picture = Image.open(io.BytesIO(file))
    if drafts:
        picture.draft(None, (SIDE, SIDE))
    square = ImageOps.fit(picture, (SIDE, SIDE), Image.Resampling.BILINEAR)
    return np.asarray(square, np.float32).transpose(2, 0, 1) / 255


def with_nvjpeg(files):
    """The milliseconds until the tensor is on the GPU and until it is an array, and the array."""
    if not all(map(importlib.util.find_spec, ["torch", "torchvision"])):
        return None
    import torch
    from torch.nn.functional import interpolate
    from torchvision.io import decode_jpeg

    if not torch.cuda.is_available():
        return None
    data = [torch.frombuffer(bytearray(file), dtype=torch.uint8) for file in files]

    def tensor():
        pictures = torch.stack(decode_jpeg(data, device="cuda"))
        height, width = pictures.shape[-2:]
        squares = pictures[..., (width - height) // 2 : (width + height) // 2].float()
        made = interpolate(squares, (SIDE, SIDE), mode="bilinear", antialias=True) / 255
        torch.cuda.synchronize()
        return made

    try:
        array = tensor().cpu().numpy()
    except (RuntimeError, TypeError) as error:
        # It may be built without nvJPEG, or be older than 0.19, which first took a list.
        print(f"nvJPEG is left out: {error}", file=sys.stderr)
        return None
    on_gpu = median_of(lambda: wall_ms(tensor))
    return on_gpu, median_of(lambda: wall_ms(lambda: tensor().cpu().numpy())), array


class WithBlitd:
    def __init__(self, line, files, *, batch_first=True, **options):
        parts = [(f"f{n}", file) for n, file in enumerate(files)]
        layers = (side("$out", origin=[0, 0, n], extent=[SIDE, SIDE, 1]) for n in range(COUNT))
        out = {"format": "rgb_float32", "width": SIDE, "height": SIDE, "layers": COUNT}
        batch = {
            "temps": {"out": out},
            "inputs": {name: options for name, _ in parts if options},
            "commands": [blit(f"$f{n}", layer, fit="cover") for n, layer in enumerate(layers)],
            "result": {"image": "$out", "as": "npy", "channels_first": True},
        }
        parts.insert(0 if batch_first else COUNT, ("batch", json.dumps(batch).encode()))
        form = httpx.Request("POST", "http://localhost", files=parts)
        self._send = partial(line, "POST", "/v1/blits", form.read(), form.headers["content-type"])
        answer = self._send()
        self._size, self.tensor = len(answer), np.load(io.BytesIO(answer))

    def __call__(self):
        """Into a new array, where Pillow's result is too."""
        self._send(into=np.empty(self._size, np.uint8))


def measure(service):
    line, files = Line(service.api.base_url.port), [photo(seed) for seed in range(8)] * (COUNT // 8)
    yield from tensors(line, files)
    yield thumbnail(line, files[0])


def tensors(line, files):
    def same(ours, theirs, tolerance=TENSOR):
        return compare(255 * ours.tensor, 255 * theirs, tolerance)

    def beside(ours, peer, name):
        return f"{ms[ours] / ms[peer]:.2f} × {name} {ms[peer]:.0f} ms"

    whole, whole_late, reduced, reduced_late = (
        WithBlitd(line, files, batch_first=batch_first, **options)
        for options in ({}, {"at_least": [SIDE, SIDE]})
        for batch_first in (True, False)
    )
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:

        def pillow():
            return np.stack(list(threads.map(with_pillow, files)))

        def draft():
            return np.stack(list(threads.map(partial(with_pillow, drafts=True), files)))

        sides = whole, whole_late, pillow, reduced, reduced_late, draft
        samples = [partial(median_of, partial(wall_ms, it), 3, 1) for it in sides]
        ms = dict(zip(sides, interleaved(*samples), strict=True))
        full, drafted = pillow(), draft()

    first = f"{COUNT} JPEGs of 2 megapixels to a {SIDE}² NCHW tensor"
    for work, ours, target, theirs in [
        (first, whole, "under 1 ×", full),
        ("the same, with the part `batch` last", whole_late, "", full),
        ("the same with `at_least`", reduced, "0.75 × Pillow's", drafted),
        ("with `at_least` and the part `batch` last", reduced_late, "", drafted),
    ]:
        compared = beside(ours, pillow, "Pillow's")
        if theirs is drafted:
            compared += f"; {beside(ours, draft, 'its `draft`,')}"
        yield Row(work, f"{ms[ours]:.0f} ms", compared, target, same(ours, theirs))

    if made := with_nvjpeg(files):
        ms["on the GPU"], ms["in an array"], theirs = made
        for work, ours, tolerance in [("", whole, NVJPEG), (" with `at_least`", reduced, REDUCED)]:
            compared = [f"{beside(ours, it, 'its')} {it}" for it in ("on the GPU", "in an array")]
            yield Row(
                f"the same{work}, beside nvJPEG through torchvision",
                f"{ms[ours]:.0f} ms",
                "; ".join(compared),
                match=same(ours, theirs, tolerance),
            )


def thumbnail(line, file):
    def with_libvips():
        return pyvips.Image.thumbnail_buffer(file, 320).jpegsave_buffer(Q=85)

    request = "POST", "/v1/render.jpg?width=320", file, "image/jpeg"
    pyvips.cache_set_max(0)
    ms, peer = interleaved(
        lambda: line.ms(*request),
        lambda: median_of(lambda: wall_ms(with_libvips)),
    )
    return Row(
        "one of them to a thumbnail 320 wide",
        f"{ms:.1f} ms",
        f"{ms / peer:.2f} × libvips's {peer:.1f} ms",
        match=compare(decoded(line(*request)), decoded(with_libvips()), THUMBNAIL),
    )
