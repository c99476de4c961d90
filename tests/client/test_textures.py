import numpy as np
import pytest

from blitd_client import errors


def test_sampling_keeps_the_shape_of_its_points(client):
    image = client.images.upload(np.float32([[0, 10], [20, 30]]))
    sampler = client.samplers.create(filter="linear", address="repeat")
    texture = client.textures.create(image, sampler)
    assert texture.sampler["filter"] == sampler.filter == "linear"
    assert texture.sample([0.5, 0.5]).tolist() == [15, 0, 0, 1]
    grid = np.dstack(np.meshgrid([0.25, 1.75], [0.25, 0.5, 0.75]))
    assert texture.sample(grid)[..., 0].tolist() == [[0, 10], [10, 20], [20, 30]]
    assert texture.sample([[1, 0], [5, 5]], mode="fetch")[:, 0].tolist() == [10, 0]
    assert sorted(texture.sample([0.5, 0.5], mode="gather", component=0)) == [0, 10, 20, 30]


def test_levels_of_detail_once_or_for_each_point(client):
    image = client.images.create("r_float32", 4, 4, levels="all")
    for level in range(3):
        image.write(np.full((4 >> level, 4 >> level), level), level=level)
    texture = client.textures.create(image, {"mip_filter": "linear"})
    points = [[0.5, 0.5]] * 2

    def levels(**options):
        return texture.sample(points, **options)[:, 0]

    assert levels(lod=1.5) == pytest.approx([1.5, 1.5])
    assert levels(lod=[0.25, 2]) == pytest.approx([0.25, 2])
    assert levels(ddx=[0.5, 0], ddy=[0, 0.5]) == pytest.approx([1, 1], abs=1e-3)
    assert levels(ddx=[[0.5, 0], [1, 0]], ddy=[0, 0.25]) == pytest.approx([1, 2], abs=1e-3)
    assert client.textures.create(image, view={"level": 2}).sample([0, 0])[0] == 2


@pytest.mark.parametrize("name", ["plain", "a b?c#d%é", ".."])
def test_references_are_bound_and_bound_again(client, name):
    buffer = client.buffers.create(16)
    buffer.write(np.float32([1, 2, 3, 4]))
    pitched = client.textures.create(buffer, format="r_float32", width=2, height=2, label="x")
    assert pitched.sample([0.75, 0.75])[0] == 4
    with client.texture_refs.put(name, format="r_float32") as ref:
        ref.bind(buffer, offset=4)
        assert ref.sample([[ref.alignment_offset // 4]])[0, 0] == 2
        ref.configure({"filter": "linear"})
        ref.bind(client.images.upload(np.float32([[0, 8]])))
        assert client.texture_refs.get(name).sample([0.5, 0.5])[0] == 4
        ref.unbind()
        assert ref.binding is None
        with pytest.raises(errors.NotBound):
            ref.sample([0, 0])
    assert ref not in client.texture_refs.list()


def test_surfaces(client):
    with client.surfaces.create({"format": "rg_sint16", "width": 3, "height": 2}) as surface:
        surface.write_texels(np.array([[2, 1]]), np.array([[-5, 7]]))
        texels = surface.read_texels([[8, 1], [0, 0]], x_in_bytes=True)
        assert (texels.dtype, texels.tolist()) == (np.int16, [[-5, 7], [0, 0]])
        assert surface.read()[1, 2].tolist() == [-5, 7]
        with pytest.raises(errors.OutOfBounds):
            surface.read_texels([[3, 0]])
    image = client.images.create("r_float32", 4, 4, levels=2)
    with client.surfaces.create(image, level=1, boundary="clamp") as surface:
        surface.write(np.ones((2, 2)))
        surface.write_texels([[9, 9]], [[np.nan]])
        np.testing.assert_array_equal(surface.read_texels([[0, 0], [1, 1]]), [[1], [np.nan]])
