"""Which images can be cubes."""

from blitd.model.errors import invalid
from blitd.model.images.geometry import CUBE_FACES, Geometry
from blitd.model.images.image import Image


def check_cube_geometry(geometry: Geometry) -> None:
    if geometry.layer_axis != 2:
        raise invalid("cube", f"a cube is a 2d_array, but this image is {geometry}")


def check_cube(image: Image) -> None:
    check_cube_geometry(image.geometry)
    width, height, layers = image.extent
    if width != height:
        raise invalid("cube", f"a cube's faces are square, but these are {width}×{height}")
    if layers % CUBE_FACES:
        raise invalid("cube", f"cubes have {CUBE_FACES} layers each, but this image has {layers}")
