"""Refusals, work and builds, which need no device."""

from dataclasses import replace
from math import prod

import numpy as np
import pytest
from pydantic import TypeAdapter

from blitd.model.batches.launch import WorkShape
from blitd.model.filters.requests import ConvolveCommand, ProjectCommand, RankCommand
from blitd.model.limits import Limits
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.commands import plan_commands
from blitd.plan.batches.scope import Scope
from tests.filters.boxes import command
from tests.support.client import refused
from tests.support.plans import plan_refused, planned_image

SHAPES = {"cpu": WorkShape(True, 1, 1024), "gpu": WorkShape(False, 128, 4)}
COMMAND = TypeAdapter(ConvolveCommand | RankCommand | ProjectCommand)
PLANE = {"format": "r_unorm8", "width": 8, "height": 6}
TEMPS = {
    "plane": PLANE,
    "other": PLANE | {"height": 5},
    "labels": PLANE | {"format": "r_uint8"},
    "array": PLANE | {"layers": 3},
    "volume": PLANE | {"depth": 3},
    "lines": {"format": "r_unorm8", "width": 8, "layers": 6},
}


def planned(op, src, dst=None, **options):
    plan, scope = Plan(), Scope({"src": src, "dst": replace(dst or src, memory="other")})
    commands = [COMMAND.validate_python(command(op, "src", "dst", **options))]
    plan_commands(plan, scope, commands, Limits())
    return plan.batch


@pytest.mark.parametrize(
    ("op", "image", "options", "field", "words"),
    [
        ("convolve", "plane", {}, "sigma", "exactly one"),
        ("convolve", "plane", {"sigma": 1, "kernel": [[1]]}, "sigma", "kernel and sigma"),
        ("convolve", "plane", {"kernel": [[1, 1]]}, "kernel.0", "odd"),
        ("convolve", "plane", {"kernel": [[1], [1]]}, "kernel", "odd"),
        ("convolve", "plane", {"kernel": [[1], [1, 1, 1], [1]]}, "kernel", "equally long"),
        ("convolve", "plane", {"kernel": [[1] * 33]}, "kernel.0", "31"),
        ("convolve", "plane", {"kernel": []}, "kernel", "at least 1"),
        ("convolve", "plane", {"kernel": [[float("nan")]]}, "kernel.0.0", "finite"),
        ("convolve", "plane", {"kernel": [[1e39]]}, "kernel.0", "float32"),
        ("convolve", "plane", {"kernel": [[True]]}, "kernel.0.0", "number"),
        ("convolve", "lines", {"kernel": [[1]] * 3}, "kernel", "one row"),
        ("convolve", "plane", {"separable": [[1] * 1027, [1]]}, "separable.0", "1025"),
        ("convolve", "plane", {"separable": [[1, 2, 1]]}, "separable", "each axis"),
        ("convolve", "array", {"separable": [[1], [1], [1, 2, 1]]}, "separable", "never mixed"),
        ("convolve", "plane", {"sigma": -1}, "sigma", "0"),
        ("convolve", "plane", {"sigma": [1, 128.1]}, "sigma.1", "128"),
        ("convolve", "volume", {"sigma": [1, 1]}, "sigma", "needs 3"),
        ("convolve", "plane", {"sigma": 1, "edge": "wrap"}, "edge", "mirrored_101"),
        ("rank", "plane", {"mode": "max", "size": 4}, "size", "odd"),
        ("rank", "plane", {"mode": "max", "size": 257}, "size", "255"),
        ("rank", "plane", {"mode": "median", "size": [3, 9]}, "size", "at most 7"),
        ("rank", "lines", {"mode": "min", "size": [3, 3]}, "size", "never mixed"),
        ("rank", "plane", {"mode": "mean", "size": 3}, "mode", "median"),
        ("project", "volume", {"mode": "max"}, "dst.extent", "[8, 6, 1]"),
        ("project", "volume", {"mode": "max", "axis": "x"}, "dst.extent", "[6, 3, 1]"),
        ("project", "volume", {"mode": "max", "axis": "w"}, "axis", "'z'"),
    ],
)
def test_a_refusal_names_its_cause(api, op, image, options, field, words):
    answer = api.try_run(command(op, f"${image}", f"${image}", **options), temps=TEMPS)
    assert refused(answer, 422, "invalid_value", field, words)["command"] == 0


def test_the_sides_must_suit_each_other(api):
    answer = api.try_run(command("convolve", "$plane", "$other", sigma=1), temps=TEMPS)
    refused(answer, 422, "invalid_value", "dst.extent", "[8, 5, 1]", "[8, 6, 1]")
    answer = api.try_run(command("rank", "$plane", "$labels", mode="max", size=3), temps=TEMPS)
    refused(answer, 422, "format_mismatch", "scale", "needs a scale")


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize(
    ("op", "options", "taps"),
    [
        ("convolve", {"separable": [[1] * 1025] * 3}, 3 * 1025),
        ("convolve", {"kernel": [[1] * 31] * 31}, 31 * 31),
        ("rank", {"mode": "max", "size": 255}, 3 * 255),
        # A large median goes through its taps again for each bit.
        ("rank", {"mode": "median", "size": 7}, 16 * 7**3),
    ],
)
def test_work_counts_every_tap_and_can_be_cut_fine(op, options, taps, shape):
    batch = planned(op, planned_image("rgba_float32", 512, 512, depth=64), **options)
    least = 512 * 512 * 64 * taps
    assert least <= sum(it.work for it in batch.operations) < 2 * least
    assert sum(batch.temps.values()) <= 64 << 20
    for operation in batch.operations:
        groups = prod(operation.launch(shape).grid) / shape.group
        assert operation.work / groups < 2**24


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_no_work_item_takes_a_long_axis_whole(shape):
    image = planned_image("r_unorm8", 2**32 - 1, geometry="1d_buffer")
    batch = planned("project", image, planned_image("r_unorm8", 1), mode="mean", axis="x")
    assert sum(it.work for it in batch.operations) >= 2**32 - 1
    assert all(it.work / prod(it.launch(shape).grid) < 2**14 for it in batch.operations)


@pytest.mark.parametrize("options", [{"sigma": 128}, {"kernel": [[1] * 31] * 31}])
def test_too_much_work_is_refused(options):
    with plan_refused("too_large", None):
        planned("convolve", planned_image("r_unorm8", 65536, 65536), **options)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_new_weights_need_no_new_program(rng, shape):
    image = planned_image("srgba_unorm8", 1000, 1000, alpha="straight")

    def programs(**options):
        launches = (it.launch(shape) for it in planned("convolve", image, **options).operations)
        return {(it.source, it.kernel) for it in launches}

    kernels = rng.random((5, 5)), rng.normal(size=(5, 5)), np.eye(5), np.zeros((5, 5))
    for first, *others in [
        [{"kernel": it.tolist()} for it in kernels],
        [{"separable": it[:2].tolist()} for it in kernels],
        [{"sigma": it} for it in (1.1, 1.5, 2)],
        [{"sigma": it} for it in (2.1, 10, 128)],
    ]:
        for options in others:
            assert programs(**options, edge="repeat") == programs(**first)
