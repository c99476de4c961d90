import numpy as np
import pytest


@pytest.fixture
def texels(rng):
    return rng.integers(0, 256, (5, 7, 4), np.uint8)
