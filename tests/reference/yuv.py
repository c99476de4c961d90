"""YUV by the formulas of ITU-R BT.601, BT.709 and BT.2020, in float64."""

import numpy as np

# The weights of R, G and B in luma, and the divisors of the two colour differences.
STANDARDS = {
    "bt601": ((0.299, 0.587, 0.114), 1.772, 1.402),
    "bt709": ((0.2126, 0.7152, 0.0722), 1.8556, 1.5748),
    "bt2020": ((0.2627, 0.6780, 0.0593), 1.8814, 1.4746),
}


class Yuv:
    def __init__(self, format, matrix="bt709", range="limited"):
        self.format = format
        self.weights, self.blue_divisor, self.red_divisor = STANDARDS[matrix]
        step = 4 if format == "P010" else 1
        self.greatest, self.grey = 256 * step - 1, 128 * step
        self.black, self.luma_span, self.chroma_span = (
            (0, self.greatest, self.greatest)
            if range == "full"
            else (16 * step, 219 * step, 224 * step)
        )
        self.block_rows = 1 if format == "YUY2" else 2

    def random(self, rng, width, height):
        chroma = -(-height // self.block_rows), -(-width // 2)
        return [rng.integers(0, self.greatest + 1, it) for it in ((height, width), chroma, chroma)]

    def pack(self, y, u, v):
        if self.format == "YUY2":
            y = np.pad(y, ((0, 0), (0, y.shape[1] % 2)))
            planes = [np.stack([y[:, ::2], u, y[:, 1::2], v], -1)]
        else:
            planes = {"I420": [y, u, v], "YV12": [y, v, u]}.get(
                self.format, [y, np.stack([u, v], -1)]
            )
        samples = np.concatenate([plane.ravel() for plane in planes])
        return (
            (samples << 6).astype("<u2") if self.format == "P010" else samples.astype("u1")
        ).tobytes()

    def codes(self, data):
        if self.format != "P010":
            return np.frombuffer(data, "u1").astype(int)
        assert not (np.frombuffer(data, "<u2") % 64).any()
        return np.frombuffer(data, "<u2").astype(int) // 64

    def to_rgb(self, y, u, v):
        height, width = y.shape
        luma = (y - self.black) / self.luma_span
        u, v = (
            (self._upsampled(it, width, height) - self.grey) / self.chroma_span for it in (u, v)
        )
        red, blue = luma + self.red_divisor * v, luma + self.blue_divisor * u
        green = (luma - self.weights[0] * red - self.weights[2] * blue) / self.weights[1]
        return np.stack([red, green, blue], -1).clip(0, 1)

    def from_rgb(self, rgb):
        luma = rgb @ self.weights
        u, v = (rgb[..., 2] - luma) / self.blue_divisor, (rgb[..., 0] - luma) / self.red_divisor
        chroma = [self._downsampled(it) * self.chroma_span + self.grey for it in (u, v)]
        planes = luma * self.luma_span + self.black, *chroma
        return [np.rint(plane).clip(0, self.greatest).astype(int) for plane in planes]

    def _upsampled(self, plane, width, height):
        rows, columns = plane.shape
        wide = np.array([np.interp(np.arange(width), 2 * np.arange(columns), row) for row in plane])
        sites = self.block_rows * np.arange(rows) + (self.block_rows - 1) / 2
        return np.array([np.interp(np.arange(height), sites, column) for column in wide.T]).T

    def _downsampled(self, plane):
        height, width = plane.shape
        padded = np.pad(plane, ((0, height % self.block_rows), (1, 1)), "edge")
        smooth = (padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:])[:, :width:2] / 4
        return smooth.reshape(-1, self.block_rows, smooth.shape[1]).mean(1)
