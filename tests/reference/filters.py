"""Scaling, as one matrix of weights for each axis."""

import numpy as np


def _cubic(x, a=-0.5):
    near = (a + 2) * x**3 - (a + 3) * x**2 + 1
    return np.where(x < 1, near, np.where(x < 2, a * (x**3 - 5 * x**2 + 8 * x - 4), 0))


KERNELS = {
    "linear": lambda x: np.maximum(1 - x, 0),
    "triangle": lambda x: np.maximum(1 - x, 0),
    "cubic": _cubic,
    "lanczos3": lambda x: np.where(x < 3, np.sinc(x) * np.sinc(x / 3), 0),
}
FILTERS = ["nearest", "box", *KERNELS, "min", "max"]


def weights(filter, source, target):
    i, j = np.arange(target)[:, None], np.arange(source)
    centre = (i + 0.5) * source / target
    if filter == "nearest":
        matrix = 1.0 * (j == np.floor(centre))
    elif filter in KERNELS:
        width = 1 if filter == "linear" else max(1, source / target)
        matrix = KERNELS[filter](np.abs(j + 0.5 - centre) / width)
    else:
        left, right = i * source / target, (i + 1) * source / target
        matrix = np.maximum(np.minimum(j + 1, right) - np.maximum(j, left), 0)
    return matrix / matrix.sum(axis=1, keepdims=True)


def weights_around(filter, source, target, address):
    """The weights on an endless image that repeats or mirrors this one."""
    copies = 25
    middle = weights(filter, copies * source, copies * target).reshape(
        copies, target, copies, source
    )[copies // 2]
    if address == "mirrored_repeat":
        middle[:, 1::2] = middle[:, 1::2, ::-1].copy()
    return middle.sum(axis=1)


def resize(values, shape, filter, address=None):
    """Scale the leading axes of an array to `shape`."""
    values = np.asarray(values, np.float64)
    for axis, size in enumerate(shape):
        sizes = values.shape[axis], size
        matrix = weights_around(filter, *sizes, address) if address else weights(filter, *sizes)
        lines = np.moveaxis(values, axis, 0)
        if filter in ("min", "max"):
            lines = np.stack([getattr(np, filter)(lines[row > 0], axis=0) for row in matrix])
        else:
            lines = np.tensordot(matrix, lines, 1)
        values = np.moveaxis(lines, 0, axis)
    return values


def premultiplied(colors):
    return np.concatenate([colors[..., :3] * colors[..., 3:], colors[..., 3:]], axis=-1)


def unpremultiplied(colors):
    alpha = colors[..., 3:]
    color = np.divide(colors[..., :3], alpha, np.zeros_like(colors[..., :3]), where=alpha > 0)
    return np.concatenate([color, alpha], axis=-1)
