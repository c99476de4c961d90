import numpy as np
import pytest
from numpy.testing import assert_allclose

from blitd_client import Batch, errors

RED = bytes([63] * 4 + [102, 240])
"""2×2 NV12, in BT.709's limited range."""


def as_rgb(client, surface):
    batch = Batch()
    rgb = batch.temp("rgb_unorm8", 1, 1)
    batch.acquire(surface).blit(surface.box((1, 1)), rgb).release(surface)
    return client.run(batch.result(rgb)).array().ravel()


def test_frames_through_http_and_through_memory(client):
    with client.shared_surfaces.create("NV12", 2, 2, shared_memory=True) as surface:
        surface.write(RED)
        assert_allclose(as_rgb(client, surface), [255, 1, 0], atol=1)
        frame = surface.map()
        assert frame.tobytes() == RED
        frame[:] = [235] * 4 + [128] * 2
        assert as_rgb(client, surface).tolist() == [255, 255, 255]
    with pytest.raises(errors.HandleNotFound):
        client.images.get(surface.planes[0]["image"])


def test_planes_are_lent(client):
    with client.shared_surfaces.create("NV12", 2, 2) as surface:
        surface.write(np.frombuffer(RED, "u1"))
        luma = surface.plane(0)
        with surface.acquired([0]):
            luma.write(luma.read() + 1)
            with pytest.raises(errors.AlreadyAcquired):
                surface.acquire()
        assert surface.read().tolist() == [64] * 4 + [102, 240]
        with pytest.raises(errors.NotAcquired):
            luma.read()
        with pytest.raises(ValueError, match="shared_memory"):
            surface.map()
