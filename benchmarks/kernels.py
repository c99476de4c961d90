"""Device time on square images of random bytes, beside other libraries on the same hardware."""

import numpy as np

from benchmarks.cpu_peers import opencv_times, pillow_times
from benchmarks.driver import driver_copy_ms, opencl_device
from benchmarks.gpu_peers import npp_times, pytorch_times
from benchmarks.measure import Row, device_ms
from tests.support.client import acquired, blit, copy, fill, frame, mipmaps, side

# Under the name that the peers have for it: the filter, the factor, and how that is written.
SCALINGS = {
    "linear": ("linear", 3 / 4, "×0.75"),
    "triangle": ("triangle", 3 / 4, "×0.75"),
    "lanczos3": ("lanczos3", 3 / 4, "×0.75"),
    "half": ("box", 1 / 2, "÷2"),
    "eighth": ("box", 1 / 8, "÷8"),
    "cubic": ("cubic", 1 / 8, "÷8"),
}
# The work, its peer, and the most of that peer's time that it should take.
GPU_TARGETS = [
    ("linear", "NPP", 0.8),
    ("linear", "PyTorch", None),
    ("lanczos3", "NPP", 1),
    ("half", "NPP", 0.6),
    ("eighth", "NPP", 1),
    ("cubic", "PyTorch", 1 / 20),
    ("mips", "PyTorch", 1 / 20),
]
CPU_TARGETS = [
    ("linear", "OpenCV", 2),
    ("half", "OpenCV", 2),
    ("nv12", "OpenCV", 2),
    ("lanczos3", "Pillow", 1),
    ("triangle", "Pillow", 1),
]
NAMES = {
    "rgba_unorm8": "RGBA8",
    "bgra_unorm8": "BGRA8",
    "rgb_unorm8": "RGB8",
    "rgba_float32": "float32",
    "rgb_float32": "float32",
}
TEXEL_BYTES = dict(zip(NAMES, (4, 4, 3, 16, 12), strict=True))


class Works:
    """Each method gives the name of a work, and blitd's time for it."""

    def __init__(self, api, size, data):
        self.api, self.size, self.data = api, size, data
        self.sources = {}
        for format in ("rgba_unorm8", "rgb_unorm8"):
            self.sources[format] = api.image(format, size, size, levels="all", alpha="data")
            api.write(self.sources[format], data[: TEXEL_BYTES[format] * size * size])

    def timed(self, commands, format, size, **meaning):
        dst = self.api.image(format, size, size, **{"alpha": "data"} | meaning)
        ms = device_ms(self.api, *commands(dst))
        self.api.delete(f"/v1/images/{dst}")
        return ms

    def move(self, command, source, target, in_boxes):
        def box(image, left):
            odd = {"origin": [left, 1], "extent": [self.size - 7, self.size - 1]}
            return side(image, **odd if in_boxes else {})

        def commands(dst):
            if command is fill:
                return [fill(box(dst, 3), "#10203040")]
            return [command(box(self.sources[source], 1), box(dst, 3))]

        name = f"`{command.__name__}` {NAMES[source or target]}"
        name += f" to {NAMES[target]}" * (command is blit) + ", unaligned boxes" * in_boxes
        return name, self.timed(commands, target, self.size)

    def run(self, work, format, as_photo=False):
        api, src, meaning = self.api, self.sources[format], {}
        if as_photo:
            format, meaning = f"s{format}", {"alpha": "straight"}
            src = api.view(src, format=format, **meaning)
        if work == "mips":
            return "mip chain", device_ms(api, mipmaps(src))
        if work == "nv12":
            samples = self.data[: self.size**2 * 3 // 2]
            id = api.shared_surface("NV12", self.size, self.size, samples)["id"]
            dst, loan = api.image(format, self.size, self.size), frame(id)
            acquire, convert, release = acquired(id, blit(loan, dst))
            api.run(acquire)
            ms = device_ms(api, convert)
            api.run(release)
            return "NV12 to", ms
        filter, factor, written = SCALINGS[work]
        size = int(self.size * factor)
        ms = self.timed(lambda dst: [blit(src, dst, filter=filter)], format, size, **meaning)
        return f"`{filter}` {written}", ms


def measure(service):
    about = service.api.device()
    device, on_gpu = opencl_device(about["name"]), about["type"] == "gpu"
    size = 16384 if on_gpu else 4096
    data = np.random.default_rng(1).bytes(4 * size * size)
    works = Works(service.api, size, data)
    yield from beside_the_driver(works, driver_copy_ms(device, data), on_gpu)
    yield from beside_gpu_peers(works) if on_gpu else beside_cpu_peers(works, device)


def beside_the_driver(works, driver_ms, on_gpu):
    bandwidth = 2 * len(works.data) / driver_ms
    name = f"the driver's copy of {works.size}² RGBA8"
    yield Row(name, f"{driver_ms:.3f} ms", f"{bandwidth / 1e6:.0f} GB/s")
    for command, source, target in [
        (copy, "rgba_unorm8", "rgba_unorm8"),
        (copy, "rgb_unorm8", "rgb_unorm8"),
        (fill, None, "rgba_unorm8"),
        (fill, None, "rgb_unorm8"),
        (blit, "rgba_unorm8", "bgra_unorm8"),
        (blit, "rgba_unorm8", "rgb_unorm8"),
        (blit, "rgb_unorm8", "rgba_unorm8"),
        (blit, "rgba_unorm8", "rgba_float32"),
        (blit, "rgb_unorm8", "rgb_float32"),
    ]:
        traffic = (TEXEL_BYTES.get(source, 0) + TEXEL_BYTES[target]) * works.size**2
        for in_boxes in (False, True):
            name, ms = works.move(command, source, target, in_boxes)
            is_aligned = not in_boxes and "rgb_unorm8" not in (source, target)
            goal = "80%" if not on_gpu else "90%" if is_aligned else "70%"
            share = traffic / ms / bandwidth
            yield Row(name, f"{ms:.3f} ms", f"{share:.0%} of its bandwidth", goal)


def beside_gpu_peers(works):
    peers = {"NPP": npp_times(works.size), "PyTorch": pytorch_times(works.size)}
    ours = {}
    for work, peer, most in GPU_TARGETS:
        name, ours[work] = works.run(work, "rgba_unorm8")
        yield beside(name, ours[work], peer, peers[peer].get(work), most)
    name, ms = works.run("nv12", "rgb_unorm8")
    yield beside(f"{name} RGB8", ms, "NPP", peers["NPP"].get("nv12"), 1)
    for work, data_ms in ours.items():
        name, ms = works.run(work, "rgba_unorm8", as_photo=True)
        yield beside(f"{name}, sRGB with straight alpha", ms, "`data`", data_ms, 1.5)


def beside_cpu_peers(works, device):
    size, threads = works.size, device.max_compute_units
    for format in works.sources:
        shape = size, size, TEXEL_BYTES[format]
        texels = np.frombuffer(works.data, np.uint8, np.prod(shape)).reshape(shape)
        peers = {"OpenCV": opencv_times(texels, threads), "Pillow": pillow_times(texels, threads)}
        for work, peer, most in CPU_TARGETS:
            name, ms = works.run(work, format)
            yield beside(f"{name} {NAMES[format]}", ms, peer, peers[peer].get(work), most)


def beside(name, ms, peer, peer_ms, most):
    compared = f"{ms / peer_ms:.3g} × {peer}'s {peer_ms:.3f} ms" if peer_ms else None
    target = f"{most:g} ×" if most else ""
    return Row(name, f"{ms:.3f} ms", compared or f"{peer} is not installed", target)
