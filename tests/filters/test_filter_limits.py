"""What a whole batch of filters may hold."""

import numpy as np
import pytest

from blitd.model.filters.requests import ConvolveCommand
from blitd.model.limits import Limits
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.commands import plan_commands
from blitd.plan.batches.scope import Scope
from tests.filters.boxes import command
from tests.support.client import refused
from tests.support.plans import plan_refused, planned_image


@pytest.mark.parametrize(
    ("form", "weights"),
    [
        ({"kernel": [[1] * 5] * 3}, 15),
        ({"separable": [[1] * 3, [1] * 5, [1] * 7]}, 15),
        ({"sigma": [1, 2, 128]}, 9 + 17 + 1025),
    ],
)
def test_the_weights_of_all_commands_count_together(form, weights):
    scope = Scope({"volume": planned_image("r_unorm8", 4, 4, depth=4)})
    commands = [ConvolveCommand(**command("convolve", "volume", "volume", **form))] * 2
    enough, too_few = Limits(max_weights=2 * weights), Limits(max_weights=2 * weights - 1)
    plan_commands(Plan(enough), scope, commands, enough)
    with plan_refused("too_large", None):
        plan_commands(Plan(too_few), scope, commands, too_few)


def test_a_short_request_cannot_stand_for_millions_of_weights(api):
    temps = {"volume": {"format": "r_unorm8", "width": 1, "height": 1, "depth": 2}}
    blurs = [command("convolve", "$volume", "$volume", sigma=128)] * 1000
    refused(api.try_run(*blurs, temps=temps), 413, "too_large", None, "max_weights")


def test_weights_too_small_for_float32_are_zeros(api):
    ones = api.image_of("r_float32", np.ones((3, 3, 1), "f4"))
    api.run(command("convolve", ones, ones, kernel=[[1e-50] * 3]))
    assert not api.array(ones).any()
