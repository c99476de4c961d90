"""Zarrs as the `zarr` library writes them, and the texels of sources."""

import json
import warnings

import zarr

from tests.support.client import from_npy, side

AXIS_TYPES = {"t": "time", "c": "channel"}


def write_array(folder, values, version=3, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Numcodecs codecs|Combining a `sharding_indexed`")
        array = zarr.create_array(
            folder, shape=values.shape, dtype=values.dtype, zarr_format=version, **options
        )
        array[...] = values
    return array


def write_group(folder, ngff="0.5", **attributes):
    version = 3 if ngff == "0.5" else 2
    attributes = {"ome": attributes | {"version": ngff}} if version == 3 else attributes
    return zarr.create_group(folder, zarr_format=version, attributes=attributes, overwrite=True)


def write_image(folder, axes, *levels, ngff="0.5", scales=None, labels=None, **options):
    """An OME-Zarr. Gives its levels as the library reads them."""
    datasets = [{"path": f"s{index}"} for index in range(len(levels))]
    multiscale = {"version": ngff, "datasets": datasets}
    if ngff == "0.3":
        multiscale["axes"] = list(axes)
    elif ngff > "0.3":
        multiscale["axes"] = [{"name": it, "type": AXIS_TYPES.get(it, "space")} for it in axes]
        for dataset, scale in zip(datasets, scales or [[1] * len(axes)] * len(levels), strict=True):
            dataset["coordinateTransformations"] = [{"type": "scale", "scale": scale}]
    omero = {"omero": {"channels": [{"label": it} for it in labels]}} if labels else {}
    version = write_group(folder, ngff, multiscales=[multiscale], **omero).metadata.zarr_format
    return [
        write_array(folder / dataset["path"], level, version, **options)
        for dataset, level in zip(datasets, levels, strict=True)
    ]


def edit_json(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def try_source(api, store, path, **fields):
    return api.post("/v1/sources", json=store.at(path) | {"label": "test"} | fields)


def zarr_source(api, store, path, **fields):
    return api.create("sources", **store.at(path), label="test", **fields)


def try_texels(api, id, **box):
    return api.try_run(result=side(id, **box) | {"as": "npy"})


def texels(api, id, **box):
    """Shaped layers, rows and columns."""
    array = from_npy(try_texels(api, id, **box))
    return array.reshape(-1, *array.shape[-3:-1])
