import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from tests.reference.packed_floats import half_step


def assert_nearest(format, texels, colors, marker=np.nan, error=2e-6):
    """The nearest stored values, but for float32's `error` as a share of the format's range."""
    wanted = colors[..., ["rgba".index(it) for it in format.channels]]
    if format.is_packed_float:
        wanted = np.maximum(wanted, 0)
        tolerance = error + half_step(format.type, wanted)
    elif format.number == "float":
        tolerance = error + (2**-11 * abs(wanted) if format.type == "float16" else 0)
    else:
        if not format.is_integer:
            wanted = wanted.clip(-1, 1) * format.greatest
        wanted, tolerance = (
            wanted.clip(format.least, format.greatest),
            0.5 + error * format.greatest,
        )
        tolerance = np.maximum(tolerance, 0.501)
    codes, is_missing = format.codes(texels), np.isnan(wanted)
    assert_array_equal(codes[is_missing], marker)
    assert_allclose(np.where(is_missing, 0, (codes - wanted) / tolerance), 0, rtol=0, atol=1)
