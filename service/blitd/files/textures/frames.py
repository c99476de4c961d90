"""`frames=first` for an array of textures."""

from blitd.files.reader import OpenedFile
from blitd.model.files.file_shape import flat_geometry
from blitd.model.images.geometry import CUBE_FACES, Geometry, with_axis
from blitd.model.images.requests import ImportOptions


def chosen_frames(opened: OpenedFile, options: ImportOptions) -> OpenedFile:
    """A cube's faces are one frame."""
    whole = opened.shape
    if options.frames != "first" or not (axis := whole.geometry.layer_axis):
        return opened
    layers = CUBE_FACES if whole.cube else 1
    frames = whole.extent[axis] // layers
    first = {
        "geometry": Geometry.D1 if axis == 1 else flat_geometry(layers),
        "extent": with_axis(whole.extent, axis, layers),
        "unpacked_bytes": whole.decoded_bytes,
    }
    return OpenedFile(
        whole.model_copy(update=first),
        lambda: [level.reshape(frames, -1)[0] for level in opened.decode()],
    )
