"""NPP's and PyTorch's device times in ms, by work. A peer that is not installed has none."""

import importlib.util
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.measure import median_of


def npp_times(side):
    if not shutil.which("nvcc"):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("npp.cu"), Path(folder, "npp")
        libraries = ["-lnppig", "-lnppicc", "-lnppc"]
        if subprocess.run(["nvcc", "-O2", source, "-o", program, *libraries]).returncode:
            return {}
        lines = subprocess.check_output([program, str(side)], text=True).splitlines()
    return {work: float(ms) for work, ms in map(str.split, lines)}


def pytorch_times(side):
    """From bytes to bytes, as blitd's are. PyTorch filters only floats on a GPU."""
    if not importlib.util.find_spec("torch"):
        return {}
    import torch
    from torch.nn.functional import avg_pool2d, interpolate

    if not torch.cuda.is_available():
        return {}
    image = torch.randint(256, (1, side, side, 4), dtype=torch.uint8, device="cuda")
    image = image.permute(0, 3, 1, 2)

    def scale(factor, mode, antialias):
        scaled = interpolate(image.float(), scale_factor=factor, mode=mode, antialias=antialias)
        scaled.round_().clamp_(0, 255).byte()

    def mip_chain():
        level = image.float()
        while level.shape[-1] > 1:
            level = avg_pool2d(level, 2)
            level.round().byte()

    def device_ms(action):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in "ab")
        start.record()
        action()
        end.record()
        end.synchronize()
        return start.elapsed_time(end)

    return {
        "linear": median_of(lambda: device_ms(lambda: scale(0.75, "bilinear", False))),
        "cubic": median_of(lambda: device_ms(lambda: scale(0.125, "bicubic", True))),
        "mips": median_of(lambda: device_ms(mip_chain)),
    }
