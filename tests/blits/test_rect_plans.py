"""What a blit with `rects` or a `fit` is planned as."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from blitd.model.batches.operation import Use
from blitd.model.errors import Code
from blitd.model.images.requests import ImageShape
from blitd.model.limits import Limits
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.commands import plan_commands
from blitd.plan.batches.request import BlitsRequest
from blitd.plan.batches.scope import Scope
from blitd.plan.images.descriptors import plan_image
from tests.blits.test_rects import AWKWARD, FITS
from tests.reference.rects import placement
from tests.support.client import blit, fill, side
from tests.support.plans import plan_refused

IMAGES = {
    name: plan_image(ImageShape(format="rgb_unorm8", **shape), name)
    for name, shape in {
        "frame": {"width": 1920, "height": 1080, "layers": 3},
        "crops": {"width": 112, "height": 112, "layers": 256},
        "lines": {"width": 8, "layers": 8},
        "long": {"width": 70_000, "geometry": "1d_buffer"},
    }.items()
}
TURNS = list(itertools.product(["", "x", "y", "xy"], range(0, 360, 90)))


def planned(*commands, **limits):
    plan = Plan(Limits(**limits))
    plan_commands(plan, Scope(IMAGES), BlitsRequest(commands=commands).commands, plan.limits)
    return plan


@pytest.mark.parametrize("filter", ["nearest", "linear", "triangle", "lanczos3"])
def test_a_detectors_rects_are_one_launch(rng, filter):
    rects = np.c_[rng.uniform(-50, 1000, (256, 2)), rng.uniform(32, 640, (256, 2))].tolist()
    assert len(planned(blit("frame", "crops", rects=rects, filter=filter)).batch.operations) == 1


@pytest.mark.parametrize("extent", [[112, 112], [1, 1]], ids=str)
@pytest.mark.parametrize("filter", ["box", "max"])
def test_work_is_near_the_texels_read_however_unequal_the_rects(rng, filter, extent):
    sizes = np.r_[[[1900, 1000], [1900, 1], [1, 1000]], rng.integers(1, 40, (253, 2))]
    rects = np.c_[np.zeros((256, 2)), sizes].tolist()
    batch = planned(blit("frame", side("crops", extent=extent), rects=rects, filter=filter)).batch
    least = np.maximum(sizes, extent).prod(1).sum()
    assert least <= sum(it.work for it in batch.operations) <= 32 * least
    assert len(batch.operations) < 16


@pytest.mark.parametrize("rect", [[-9000, 0, 8000, 1000], [-1e6, -1e6, 2e6, 2e6]], ids=str)
def test_work_leaves_out_the_taps_that_are_beyond_the_box(rect):
    """A kernel that seemed quicker than it is would get too long a time slice next."""
    batch = planned(blit("frame", "crops", rects=[rect], filter="box")).batch
    inside = 1080 * (1920 if rect[1] else 112)
    assert inside / 2 <= sum(it.work for it in batch.operations) <= 4 * inside


def test_the_limits_count_a_batchs_rects_and_a_commands_work():
    command = blit("frame", "crops", rects=[[0, 0, 200, 200]] * 6)
    assert planned(command, command, max_rects=12).commands == 2
    with plan_refused(Code.TOO_LARGE, "rects"):
        planned(command, command, max_rects=11)
    with plan_refused(Code.TOO_LARGE, None):
        planned(command, max_command_work=6 * 200**2)


@pytest.mark.parametrize(
    ("src", "dst", "code", "field"),
    [
        ("lines", "crops", Code.INVALID_VALUE, "src.image"),
        ("frame", "lines", Code.INVALID_VALUE, "dst.image"),
        ("long", "crops", Code.SIZE_UNSUPPORTED, "src.extent"),
    ],
)
def test_sides_that_cannot_have_rects(src, dst, code, field):
    with plan_refused(code, field):
        planned(blit(src, dst, rects=[[0, 0, 1, 1]]))


@pytest.mark.parametrize(
    ("options", "use"),
    [
        ({}, Use.OVERWRITE),
        ({"fit": "contain", "pad": "#000000"}, Use.OVERWRITE),
        ({"fit": "contain"}, Use.UPDATE),
        ({"fit": "none", "pad": "#000000"}, Use.UPDATE),
        ({"blend": "add"}, Use.UPDATE),
    ],
    ids=str,
)
def test_layers_count_as_overwritten_only_if_nothing_of_them_stays(options, use):
    batch = planned(blit("frame", "crops", rects=[[-5, 0, 50, 20]] * 2, rotate=90, **options)).batch
    written = IMAGES["crops"].texels().band(2, 0, 2).region
    assert [it for it in batch.uses if it[0].writes] == [(use, written)]


@pytest.mark.parametrize("fit", FITS)
def test_placements_count_from_the_boxes_origins(fit):
    dst = side("crops", origin=[5, 6], extent=[13, 10])
    box = side("frame", origin=[7, 8, 1], extent=[31, 8, 1])
    for flip, rotate in TURNS:
        options = {"fit": fit, "flip": flip or None, "rotate": rotate}
        plan = planned(
            fill("crops", "#000000"),
            blit(side("frame", origin=[9, 9]), dst, rects=AWKWARD, pad="#000000", **options),
            blit(box, dst | {"extent": [13, 10, 1]}, **options),
        )
        rects = [*AWKWARD, [0, 0, 31, 8]]
        wanted = np.array([placement(it, (13, 10), fit, flip, rotate) for it in rects], float)
        assert [it.command for it in plan.placements] == [1] * len(AWKWARD) + [2]
        assert_allclose([it[1:] for it in plan.placements], wanted, rtol=0, atol=1e-12)


def test_a_letterbox_and_a_centre_crop_are_placed_where_they_show():
    src, dst = side("frame", extent=[1920, 1080, 1]), side("crops", extent=[112, 112, 1])
    plan = planned(blit(src, dst, fit="contain"), blit(src, dst), blit(src, dst, fit="cover"))
    assert plan.placements == [
        (0, (0, 0, 1920, 1080), (0, 24, 112, 63)),
        (2, (420, 0, 1080, 1080), (0, 0, 112, 112)),
    ]
