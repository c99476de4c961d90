import numpy as np
from numpy.testing import assert_allclose
from scipy import ndimage

from blitd_client import Batch


def test_filters_take_arrays_and_tuples(client, rng):
    volume, kernel, line = rng.random((3, 9, 11), "f4"), rng.random((3, 5)), np.array([1, 2, 1])
    plane, batch = volume[0], Batch()
    src, out = batch.file(plane), batch.temp("r_float32", 11, 9, layers=5)
    batch.convolve(src, out.layer(0), kernel=kernel, edge="repeat")
    batch.convolve(src, out.layer(1), separable=[line, (1,)], scale=0.25)
    batch.convolve(src, out.layer(2), sigma=np.float32(1))
    batch.rank(src, out.layer(3), "median", (3, 5), edge="mirrored_101")
    batch.project(batch.file(volume, geometry="3d"), out.layer(4), "max")
    expected = [
        ndimage.correlate(plane, kernel, mode="wrap"),
        ndimage.correlate1d(plane, line / 4, mode="nearest"),
        ndimage.gaussian_filter(plane, 1, mode="nearest"),
        ndimage.median_filter(plane, (5, 3), mode="mirror"),
        volume.max(0),
    ]
    assert_allclose(client.run(batch.result(out)).array()[..., 0], expected, atol=1e-5)
