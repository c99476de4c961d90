"""What an image's arrays mean: their axes, their channels' names, and how they shrink."""

from blitd.files.zarr.axes import plain_dimensions, roles_of
from blitd.files.zarr.documents import Dataset, Dimension, invalid_zarr
from blitd.files.zarr.hierarchy import FoundImage
from blitd.model.sources.zarr import Array, Level, Pyramid


def pyramid_of(image: FoundImage) -> Pyramid:
    first, multiscale = image.arrays[0], image.multiscale
    rank = len(first.shape)
    if multiscale is None:
        roles = roles_of(plain_dimensions(first.shape, image.node.dimension_names))
        return Pyramid(roles=roles, levels=(Level(array=first, factors=(1,) * rank),))
    dimensions = multiscale.axes or [Dimension()] * rank
    for array in image.arrays:
        _check_alike(array, first, len(dimensions))
    roles, unit = roles_of(dimensions), _scale(multiscale.datasets[0], rank)
    levels: list[Level] = []
    for array, dataset in zip(image.arrays, multiscale.datasets, strict=True):
        if not levels or _is_reduced(roles, array, levels[-1].array):
            factors = map(_factor, first.shape, array.shape, unit, _scale(dataset, rank))
            levels.append(Level(array=array, factors=tuple(factors)))
    return Pyramid(roles=roles, levels=tuple(levels), labels=_labels(image))


def _check_alike(array: Array, first: Array, axes: int) -> None:
    if (rank := len(array.shape)) != axes:
        raise invalid_zarr("multiscales", f"it has {axes} axes, and a level has {rank}")
    if (dtype := array.chunk.dtype[1:]) != (first_dtype := first.chunk.dtype[1:]):
        raise invalid_zarr("multiscales", f"its levels have the types {first_dtype} and {dtype}")
    if any(size > most for size, most in zip(array.shape, first.shape, strict=True)):
        cause = f"a level of {array.shape} follows one of {first.shape}; the largest comes first"
        raise invalid_zarr("multiscales", cause)


def _is_reduced(roles: str, array: Array, last: Array) -> bool:
    """A level is of no use if its planes are no smaller, or if it has merged the channels."""
    sizes, before = (dict(zip(roles, it.shape, strict=True)) for it in (array, last))
    growths = [sizes[role] - before[role] for role in "yx"]
    return min(growths) < 0 and max(growths) <= 0 and sizes.get("c") == before.get("c")


def _scale(dataset: Dataset, rank: int) -> list[float]:
    scales = (it.scale for it in dataset.transformations if it.scale and len(it.scale) == rank)
    return next(scales, [1.0] * rank)


def _factor(full: int, size: int, unit: float, scale: float) -> float:
    """The sizes are rounded, so the scales know better, unless their writer got them wrong."""
    stated = scale / unit if unit else 0
    return (
        stated
        if size < full and 1 < stated < 2 * full and abs(full / stated - size) < 1
        else full / size
    )


def _labels(image: FoundImage) -> tuple[str, ...]:
    omero = image.node.attributes.omero
    labels = ["" if it.label is None else str(it.label) for it in omero.channels] if omero else []
    return tuple(labels) if any(labels) else ()
