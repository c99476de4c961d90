"""`convolve`, `rank` and `project` on noise, beside NPP on a GPU and OpenCV on a CPU."""

import importlib.util
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from benchmarks.driver import driver_copy_ms, opencl_device
from benchmarks.measure import Row, device_ms, median_of, wall_ms
from benchmarks.pictures import Tolerance, compare
from benchmarks.sources import FORMATS
from tests.support.client import blit, side, url_of

SIGMA = 1.75
GAUSSIAN = np.exp(-0.5 * (np.arange(-7, 8) / SIGMA) ** 2)
GAUSSIAN /= GAUSSIAN.sum()
KERNEL = np.random.default_rng(1).dirichlet(np.ones(25)).reshape(5, 5)
SLICES = 8
# Pictures are compared here, out of reach of the edges, which some of NPP's ways do not know.
CORNER, WINDOW = np.s_[:256, :256], np.s_[8:248, 8:248]


class Work(NamedTuple):
    name: str
    command: dict
    most: float
    """Of NPP's time."""
    reference: object


WORKS = {
    "gaussian": Work(
        "15-tap Gaussian",
        {"op": "convolve", "sigma": SIGMA},
        0.6,
        partial(ndimage.correlate, weights=np.outer(GAUSSIAN, GAUSSIAN)[..., None]),
    ),
    "kernel": Work(
        "5×5 `kernel`",
        {"op": "convolve", "kernel": KERNEL.tolist()},
        1.25,
        partial(ndimage.correlate, weights=KERNEL[..., None]),
    ),
    "max": Work(
        "5×5 `max`",
        {"op": "rank", "mode": "max", "size": 5},
        1.25,
        partial(ndimage.maximum_filter, size=(5, 5, 1)),
    ),
    "median": Work(
        "3×3 `median`",
        {"op": "rank", "mode": "median", "size": 3},
        1.25,
        partial(ndimage.median_filter, size=(3, 3, 1)),
    ),
}


class Way(NamedTuple):
    """How a peer did a work."""

    name: str
    ms: float
    picture: np.ndarray | None
    """None if it is not meant to be the same."""


def noise(size, dtype, channels):
    rng, shape = np.random.default_rng(1), (size, size, channels)
    if dtype.startswith("f"):
        return rng.random(shape, np.float32).astype(dtype)
    return rng.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def rounding(dtype):
    """Either side may round between its passes, or truncate at the end."""
    return Tolerance({"f2": 2**-10, "f4": 1e-5}.get(dtype.str[1:], 2))


def built_npp(folder):
    source = Path(__file__).with_name("npp_filters.cu")
    command = ["nvcc", "-O2", source, "-o", folder / "npp", "-lnppif", "-lnppim", "-lnppc"]
    return shutil.which("nvcc") and not subprocess.run(command).returncode


def with_npp(folder, layout, texels):
    """Every way that it has to do each work."""
    texels.tofile(folder / "texels")
    # NPP convolves, and so takes the kernel backwards.
    np.concatenate([GAUSSIAN, KERNEL.ravel()[::-1]]).astype("f4").tofile(folder / "weights")
    command = [folder / "npp", layout, str(len(texels))]
    lines = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True).stdout
    ways = {}
    for work, way, ms in map(str.split, lines.splitlines()):
        picture = np.fromfile(folder / f"{work}-{way}", texels.dtype).reshape(-1, *texels.shape[1:])
        has_own_sigma = way.startswith("FilterGauss") and "Advanced" not in way
        # Positive halves sort as their bits do, but do not add up so.
        adds_bits = work == "gaussian" and texels.dtype == "f2"
        made = Way(f"NPP's {way}", float(ms), None if has_own_sigma or adds_bits else picture)
        ways.setdefault(work, []).append(made)
    return ways


def with_opencv(texels, threads):
    """It filters no half floats, so it is given them as float32."""
    import cv2

    cv2.setNumThreads(threads)
    name, edge = "OpenCV", {"borderType": cv2.BORDER_REPLICATE}
    if texels.dtype == "f2":
        name, texels = "OpenCV in float32", texels.astype("f4")
    out = np.empty_like(texels)
    actions = {
        "gaussian": lambda: cv2.GaussianBlur(texels, (15, 15), SIGMA, out, **edge),
        "kernel": lambda: cv2.filter2D(texels, -1, KERNEL.astype("f4"), out, **edge),
        "max": lambda: cv2.dilate(texels, np.ones((5, 5), "u1"), out, **edge),
        "median": lambda: cv2.medianBlur(texels, 3, out),
    }
    return {
        work: [
            Way(name, median_of(partial(wall_ms, it), 7, 1), it().reshape(out.shape)[CORNER].copy())
        ]
        for work, it in actions.items()
    }


def neighbourhoods(api, layout, texels, src, peer, on_gpu):
    dst = api.image(FORMATS[layout][0], *texels.shape[:2], alpha="data")
    for key, work in WORKS.items():
        ms = device_ms(api, work.command | {"src": side(src), "dst": side(dst)})
        name, target = f"{work.name} {layout}", f"{work.most if on_gpu else 3:g} ×"
        if not (ways := peer.get(key)):
            yield Row(name, f"{ms:.3f} ms", "the peer is not installed, or failed", target)
            continue
        quickest = min(ways, key=lambda way: way.ms)
        compared = f"{ms / quickest.ms:.2f} × the {quickest.ms:.3f} ms of {quickest.name}"
        ours = api.array(dst, extent=[256, 256]).reshape(texels[CORNER].shape)
        theirs, tolerance = quickest.picture, rounding(texels.dtype)
        if theirs is None:
            theirs = work.reference(texels[CORNER].astype(float))
            tolerance = tolerance._replace(remark="with SciPy, as the peer's sums are others")
        match = compare(ours[WINDOW].astype(float), theirs[WINDOW], tolerance)
        yield Row(name, f"{ms:.3f} ms", compared, target, match)
    api.delete(url_of(dst))


def projections(api, layout, texels, src, bandwidth, on_gpu):
    """The slices are the picture's eight turns and flips."""
    format, size = FORMATS[layout][0], len(texels)
    volume = api.image(format, size, size, depth=SLICES, alpha="data")
    for z in range(SLICES):
        slice = side(volume, origin=[0, 0, z], extent=[size, size, 1])
        api.run(blit(src, slice, rotate=90 * z, flip="x" if z >= 4 else None))
    for index, axis in enumerate("xyz"):
        height = size if axis == "z" else SLICES
        plane = api.image(format, size, height, alpha="data")
        traffic = texels.nbytes * (SLICES + height / size)
        extent = [size if other == axis != "z" else SLICES for other in "xyz"]
        part = api.array(volume, extent=extent).reshape(*extent[::-1], -1).astype(float)
        for mode in "max", "mean":
            sides = {"src": side(volume), "dst": side(plane)}
            ms = device_ms(api, {"op": "project", "mode": mode, "axis": axis} | sides)
            ours = api.array(plane, extent=[SLICES, SLICES]).reshape(SLICES, SLICES, -1)
            theirs = getattr(part, mode)(2 - index)
            yield Row(
                f"`project` `{mode}` along {axis}, {layout}",
                f"{ms:.3f} ms",
                f"{traffic / ms / bandwidth:.0%} of its bandwidth",
                "70%" if on_gpu else "",
                compare(
                    ours.astype(float), theirs, rounding(texels.dtype)._replace(remark="with NumPy")
                ),
            )
        api.delete(url_of(plane))
    api.delete(url_of(volume))


def measure(service):
    api, described = service.api, service.api.device()
    device, on_gpu = opencl_device(described["name"]), described["type"] == "gpu"
    size = 8192 if on_gpu else 4096
    data = noise(size, "u1", 4).tobytes()
    copy_ms = driver_copy_ms(device, data)
    bandwidth = 2 * len(data) / copy_ms
    yield Row(
        f"the driver's copy of {size}² RGBA8", f"{copy_ms:.3f} ms", f"{bandwidth / 1e6:.0f} GB/s"
    )
    with tempfile.TemporaryDirectory() as name:
        has_npp = on_gpu and built_npp(Path(name))
        for layout, (format, dtype, channels) in FORMATS.items():
            texels, peer = noise(size, dtype, channels), {}
            if has_npp:
                peer = with_npp(Path(name), layout, texels)
            elif not on_gpu and importlib.util.find_spec("cv2"):
                peer = with_opencv(texels, device.max_compute_units)
            src = api.image_of(format, texels, alpha="data")
            yield from neighbourhoods(api, layout, texels, src, peer, on_gpu)
            yield from projections(api, layout, texels, src, bandwidth, on_gpu)
            api.delete(url_of(src))
