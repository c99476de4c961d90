"""For tests of `blitd.plan`, which is pure and so needs no service."""

from contextlib import contextmanager

import pytest

from blitd.model.errors import BlitError
from blitd.model.images.requests import ImageShape
from blitd.plan.images.descriptors import plan_image


def planned_image(format, width, height=None, **fields):
    return plan_image(ImageShape(format=format, width=width, height=height, **fields), "memory")


@contextmanager
def plan_refused(code, field, words=""):
    with pytest.raises(BlitError) as caught:
        yield
    assert (caught.value.code, caught.value.field) == (code, field), caught.value.detail
    assert words in caught.value.detail
