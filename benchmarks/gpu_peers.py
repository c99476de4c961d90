"""What NPP and PyTorch make of each work, and their device times. An absent peer makes nothing."""

import importlib.util
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import Made, median_of


def with_npp(texels, frame):
    if not shutil.which("nvcc"):
        return {}
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), Path(__file__).with_name("npp.cu")
        libraries = ["-lnppig", "-lnppicc", "-lnppc"]
        if subprocess.run(["nvcc", "-O2", source, "-o", folder / "npp", *libraries]).returncode:
            return {}
        texels.tofile(folder / "texels")
        frame.tofile(folder / "frame")
        command = [folder / "npp", str(len(texels))]
        lines = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True).stdout
        return {
            work: Made(float(ms), np.fromfile(folder / work, "u1").reshape(*map(int, shape)))
            for work, ms, *shape in map(str.split, lines.splitlines())
        }


def pytorch_ms(action):
    import torch

    start, end = (torch.cuda.Event(enable_timing=True) for _ in "ab")
    start.record()
    action()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


def with_pytorch(texels):
    """On a GPU it filters only floats, so bytes are converted before and after."""
    if not importlib.util.find_spec("torch"):
        return {}
    import torch
    from torch.nn.functional import avg_pool2d, interpolate

    if not torch.cuda.is_available():
        return {}
    image = torch.from_numpy(texels).cuda()[None].permute(0, 3, 1, 2)

    def scale(factor, mode, antialias, floats):
        size = int(len(texels) * factor)
        return [interpolate(floats, size=(size, size), mode=mode, antialias=antialias)]

    def mip_chain(floats):
        levels = [floats]
        while levels[-1].shape[-1] > 1:
            levels.append(avg_pool2d(levels[-1], 2))
        return levels[1:]

    def to_bytes(levels):
        rounded = (level.round_().clamp_(0, 255) for level in levels)
        return [it.to(torch.uint8, memory_format=torch.channels_last) for it in rounded]

    def in_layout(filter, layout):
        to_floats = partial(image.to, torch.float32, memory_format=layout)
        floats = to_floats()
        levels = filter(floats)
        steps = to_floats, partial(filter, floats), partial(to_bytes, levels)
        before, filter_ms, after = (median_of(partial(pytorch_ms, step)) for step in steps)
        made = [it[0].permute(1, 2, 0).cpu().numpy() for it in to_bytes(levels)]
        picture = made[0] if len(made) == 1 else np.concatenate(made, axis=None)
        return Made(before + filter_ms + after, picture, filter_ms)

    def at_its_best(filter):
        """The layout that suits the filter may not be the one that is quickest in all."""
        both = [in_layout(filter, it) for it in (torch.channels_last, torch.contiguous_format)]
        quickest = min(both, key=lambda it: it.ms)
        return quickest._replace(filter_ms=min(it.filter_ms for it in both))

    return {
        "linear": at_its_best(partial(scale, 3 / 4, "bilinear", False)),
        "cubic": at_its_best(partial(scale, 1 / 8, "bicubic", True)),
        "mips": at_its_best(mip_chain),
    }
