"""What operations state about themselves, and the structs that carry them to kernels."""

import itertools
from typing import Annotated

import numpy as np
import pytest

from blitd.kernels.structs import Float, Float4, Long, Struct, Uint, array_of
from blitd.model.batches.launch import WorkShape
from blitd.model.batches.operation import Use
from blitd.model.choices import Flip
from blitd.model.images.formats import FORMATS
from blitd.model.images.regions import Region, Texels
from blitd.model.images.requests import ImageShape
from blitd.model.limits import Limits
from blitd.plan.batches.builder import Plan
from blitd.plan.batches.commands import plan_commands
from blitd.plan.batches.request import BlitsRequest
from blitd.plan.batches.scope import Scope
from blitd.plan.blits.fit import oriented
from blitd.plan.images.descriptors import plan_image
from tests.support.client import blit, environment, mipmaps, side


class Inner(Struct):
    length: Uint
    offset: Long


class Outer(Struct):
    gain: Float
    color: Float4
    inner: Annotated[list[Inner], array_of(Inner, 2)]
    last: Uint


def test_a_struct_is_laid_out_as_opencl_c_aligns_it():
    data = Outer(gain=1e99, color=[1, 2], inner=[Inner(length=7, offset=-1)], last=9)
    words = np.zeros(20, "<u4")
    words.view("<f4")[[0, 4, 5]] = np.inf, 1, 2
    words[[8, 10, 11, 16]] = 7, 2**32 - 1, 2**32 - 1, 9
    assert data == words.tobytes()
    assert Outer.declarations == (
        "typedef struct { uint length; long offset; } Inner;",
        "typedef struct { float gain; float4 color; Inner inner[2]; uint last; } Outer;",
    )


@pytest.mark.parametrize("extent", [(5, 3, 2), (1, 4, 1), (4, 1, 3), (1, 1, 1)])
def test_a_footprint_is_the_same_however_texels_are_turned(extent):
    texels = Texels("memory", 24, FORMATS["rgb_unorm8"], extent, (3, 20, 100))
    for flip, degrees in itertools.product([None, *Flip], range(0, 360, 90)):
        assert oriented(texels, flip, degrees).footprint == texels.region


def test_a_region_encloses_only_boxes_of_its_own_bytes():
    def bytes_of(region):
        z, y, x = np.ogrid[: region.slices, : region.rows, : region.row_bytes]
        return set((region.offset + z * region.slice_pitch + y * region.row_pitch + x).flat)

    outer = Region("memory", 7, 3, 2, 2, 5, 17)
    for offset, *shape in itertools.product(range(40), (1, 3, 4), (1, 2, 3), (1, 2)):
        inner = Region("memory", offset, *shape, 5, 17)
        assert outer.encloses(inner) == (bytes_of(inner) <= bytes_of(outer))


def planned(command, **sizes):
    images = {
        name: plan_image(ImageShape(format="r_float32", width=size, height=size, levels=2), name)
        for name, size in sizes.items()
    }
    plan = Plan()
    plan_commands(plan, Scope(images), BlitsRequest(commands=[command]).commands, Limits())
    return plan.batch, images


def test_a_write_in_bands_counts_as_one_whole_write():
    """Only that can make lost memory good again."""
    batch, images = planned(blit("a", "b", filter="min", rotate=90), a=32000, b=100)
    assert len(batch.operations) > 2
    assert [it for it in batch.uses if it[0].writes] == [
        (Use.OVERWRITE, images["b"].texels().region)
    ]
    assert {region.memory for use, region in batch.uses if use is Use.READ} == {"a"}


def test_mipmaps_read_one_level_and_write_the_next():
    batch, images = planned(mipmaps("a"), a=8)
    first, second = (images["a"].texels(level).region for level in range(2))
    assert set(batch.uses) == {(Use.READ, first), (Use.OVERWRITE, second)}


def test_a_prefilter_may_prove_far_quicker_than_the_first_guess():
    """A read of its tree is, so its time slices would otherwise never fill."""
    cube = plan_image(ImageShape(format="r_float32", width=8, cube=True), "cube")
    request = BlitsRequest(commands=[environment("cube", "cube", prefilter="irradiance")])
    plan_commands(plan := Plan(), Scope({"cube": cube}), request.commands, Limits())
    launch = plan.batch.operations[-1].launch(WorkShape(on_cpu=False, group=128, run=4))
    assert dict(launch.source.constants)["UNEVEN"] >= 20


def test_alpha_coverage_of_an_image_with_one_level_changes_nothing(api):
    texels = np.arange(64, dtype=np.uint8).reshape(4, 4, 4)
    image = api.image_of("rgba_unorm8", texels)
    api.run(mipmaps(image, alpha_coverage=0.1))
    assert api.read(image) == texels.tobytes()


def test_small_blits_share_a_launch_unless_they_are_very_unequal():
    def operations(sides):
        shape = ImageShape(format="rgba_unorm8", width=2048, height=2048, layers=len(sides))
        commands = [
            blit(
                side("a", extent=[source, source, 1]),
                side("b", origin=[0, 0, layer], extent=[target, target, 1]),
                filter="linear",
            )
            for layer, (source, target) in enumerate(sides)
        ]
        plan, scope = Plan(), Scope({name: plan_image(shape, name) for name in "ab"})
        plan_commands(plan, scope, BlitsRequest(commands=commands).commands, Limits())
        return plan.batch.operations

    assert len(operations([(200 + n, 112) for n in range(256)])) == 1
    unequal = operations([(256, 512), (1600, 10), *[(8, 16)] * 254])
    assert len(unequal) < 16
    assert sum(it.work for it in unequal) == 4 * (512**2 + 10**2 + 254 * 16**2)
