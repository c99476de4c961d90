"""Per-texel expressions, beside the same formula in eager PyTorch on a GPU, or in NumPy."""

import importlib.util
import json
import random
from functools import partial

import numpy as np

from benchmarks.driver import driver_copy_ms, opencl_device
from benchmarks.gpu_peers import pytorch_ms
from benchmarks.measure import Line, Made, Row, device_ms, median_of, wall_ms
from benchmarks.pictures import Tolerance, compare
from benchmarks.sources import FORMATS
from tests.support.client import blit, compute

# Each is Python too, so the peers run the same text. None leaves the range from 0 to 1.
FORMULAS = {"a * a * gain + 0.1": "a", "a * b": "ab", "(a - b) / (a + b) * gain + 0.5": "ab"}
GAIN = 0.45
# Both sides round once, and a peer that computes in halves does so at each step.
TOLERANCES = {"u1": Tolerance(1), "u2": Tolerance(1), "f4": Tolerance(1e-6), "f2": Tolerance(2e-3)}


def measure(service):
    api = service.api
    on_gpu = api.device()["type"] == "gpu"
    for name in FORMATS:
        yield from expressions(api, name, 8192 if on_gpu else 4096, on_gpu)
    yield from first_and_later_runs(api)


def random_texels(rng, dtype, shape):
    if dtype[0] == "u":
        return rng.integers(1, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return (rng.random(shape, "f4") * 0.99 + 0.01).astype(dtype)


def expressions(api, name, side, on_gpu):
    (format, dtype, channels), rng = FORMATS[name], np.random.default_rng(1)
    arrays = {it: random_texels(rng, dtype, (side, side, channels)) for it in "ab"}
    images = {it: api.image_of(format, arrays[it], alpha="data") for it in "ab"}
    dst = api.image(format, side, side, alpha="data")
    copy_ms = driver_copy_ms(opencl_device(api.device()["name"]), arrays["a"].tobytes())
    peer, run_peer = ("PyTorch", with_pytorch) if on_gpu else ("NumPy", with_numpy)
    for code, inputs in FORMULAS.items():
        ms = device_ms(api, compute(code, dst, {it: images[it] for it in inputs} | {"gain": GAIN}))
        compared = f"{copy_ms / 2 * (len(inputs) + 1) / ms:.0%} of the copy's bandwidth"
        target = f"{60 if name == 'R8' else 80}%; 1 ×" if on_gpu else "1 ×"
        match = None
        if theirs := run_peer(code, {it: arrays[it] for it in inputs}):
            compared += f"; {ms / theirs.ms:.3g} × {peer}'s {theirs.ms:.3f} ms"
            ours = np.frombuffer(api.read(dst), dtype).reshape(theirs.picture.shape)
            match = compare(ours, theirs.picture, TOLERANCES[dtype])
        yield Row(f"`{code}`, {side}² {name}", f"{ms:.3f} ms", compared, target, match)
    for image in (*images.values(), dst):
        api.delete(f"/v1/images/{image}")


def with_numpy(code, arrays):
    """NumPy has no arithmetic on halves, so it too is quicker in float32."""
    dtype = arrays["a"].dtype
    unit = np.float32(np.iinfo(dtype).max) if dtype.kind == "u" else None

    def run():
        given = {name: it / unit if unit else np.asarray(it, "f4") for name, it in arrays.items()}
        result = eval(code, given | {"gain": GAIN})
        return np.asarray(np.rint(result * unit) if unit else result, dtype)

    return Made(median_of(partial(wall_ms, run), 5, 1), run())


def with_pytorch(code, arrays):
    if not importlib.util.find_spec("torch"):
        return None
    import torch

    if not torch.cuda.is_available():
        return None
    tensors = {name: torch.from_numpy(it).cuda() for name, it in arrays.items()}
    unit = np.iinfo(arrays["a"].dtype).max if arrays["a"].dtype.kind == "u" else None

    def run():
        given = {name: it.float().div_(unit) if unit else it for name, it in tensors.items()}
        result = eval(code, given | {"gain": GAIN})
        return result.mul_(unit).round_().to(tensors["a"].dtype) if unit else result

    return Made(median_of(partial(pytorch_ms, run)), run().cpu().numpy())


SPIN = """
def main(tex, angle, steps=8):
    total = vec(0, 0, 0, 0)
    for i in range(steps):
        a = angle * i / steps
        p = uv - {centre}
        total += tex.sample(p.x * cos(a) - p.y * sin(a) + 0.5, p.x * sin(a) + p.y * cos(a) + 0.5)
    return total / steps
"""


def first_and_later_runs(api):
    line, (src, dst) = Line(api.base_url.port), (api.image("srgba_unorm8", 64, 64) for _ in "ab")
    texture = {"texture": api.texture(src, {"filter": "linear"})}

    def ms(command):
        return wall_ms(partial(line, "POST", "/v1/blits", json.dumps({"commands": [command]})))

    def command(code, arguments, centre=0.5):
        return compute(code.format(centre=centre), dst, arguments | {"angle": random.random()})

    blit_ms = median_of(lambda: ms(blit(src, dst)), 100)
    for name, *program in [
        ("an expression", "a * angle + {centre}", {"a": src}),
        ("a loop of texture samples", SPIN, {"tex": texture}),
    ]:
        # A number that no cache has seen makes it a new program.
        first = sorted(ms(command(*program, random.random())) for _ in range(5))
        compared = f"the slowest of five took {first[-1]:.0f} ms"
        yield Row(f"{name}, new, at the client", f"{first[2]:.0f} ms", compared, "1000 ms")
        later = median_of(lambda program=program: ms(command(*program)), 100)
        compared = f"{later / blit_ms:.2g} × a small blit's {blit_ms:.2f} ms"
        yield Row(f"{name}, with new values", f"{later:.2f} ms", compared)
