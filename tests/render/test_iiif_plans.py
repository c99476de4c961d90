"""The IIIF paths that the planner refuses. test_iiif.py follows some through the route."""

import pytest

from blitd.model.errors import BlitError
from blitd.model.limits import Limits
from blitd.model.render.look import Look
from blitd.plan.render.iiif import iiif_spec
from tests.support.plans import planned_image


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("300,0,9,9/max/0/default.jpg", "region"),
        ("-1,0,9,9/max/0/default.jpg", "region"),
        ("pct:0,0,1e1,9/max/0/default.jpg", "region"),
        ("full/301,/0/default.jpg", "size"),
        ("full/300,201/0/default.jpg", "size"),
        ("full/pct:100.01/0/default.jpg", "size"),
        ("full/pct:0.01/0/default.jpg", "size"),
        ("full/0,/0/default.jpg", "size"),
        ("full/!0,5/0/default.jpg", "size"),
        ("full/^16000,/0/default.jpg", "size"),
        ("full/max/450/default.jpg", "rotation"),
        ("full/max/0/default.jp2", "format"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_paths(path, field):
    image = planned_image("rgb_unorm8", 300, 200)
    with pytest.raises(BlitError) as caught:
        iiif_spec(image, Look(), Limits(), *path.split("/"))
    assert caught.value.field == field
