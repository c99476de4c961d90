import numpy as np

SHAPES = {
    "1d": {"width": 13},
    "2d": {"width": 12, "height": 7},
    "3d": {"width": 9, "height": 6, "depth": 5},
    "1d_array": {"width": 13, "layers": 3},
    "2d_array": {"width": 12, "height": 7, "layers": 3},
}


def x_first(array):
    return array.transpose(*range(array.ndim - 2, -1, -1), -1)


def random_mipmapped(api, rng, geometry):
    """An image whose levels are unrelated noise, and those levels indexed x first."""
    shape = SHAPES[geometry]
    image = api.image("rgba_float32", levels="all", **shape)
    levels = []
    for level in range(api.info(image)["levels"]):
        extent = [n if axis == "layers" else max(1, n >> level) for axis, n in shape.items()]
        texels = rng.random((*extent[::-1], 4), np.float32)
        api.write(image, texels.tobytes(), level=level)
        levels.append(x_first(texels))
    return image, levels


def random_points(rng, geometry, count=60):
    points = rng.uniform(-1.5, 2.5, (count, len(SHAPES[geometry])))
    points[::2] %= 1
    return points.astype(np.float32).astype(float)
