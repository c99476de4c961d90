import numpy as np
from numpy.testing import assert_allclose

from tests.support.client import ok, opened, query, url_of


def parameters(look):
    """Each band is a parameter of its own."""
    return query(look) | {name: it for name, it in look.items() if name == "band"}


def try_render(api, id, extension="png", **look):
    return api.get(f"{url_of(id)}/render.{extension}", params=parameters(look))


def codes_of(response):
    return np.asarray(opened(response).convert("RGBA")).astype(int)


def shown(api, id, **look):
    return codes_of(try_render(api, id, **look))


def close(codes, expected, slack=0.02):
    assert_allclose(codes, 255 * np.clip(expected, 0, 1), rtol=0, atol=0.5 + slack)


def window_of(response):
    return tuple(map(float, ok(response).headers["render-window"].split(",")))


def stack_of(api, format, values, names, labels=None, geometry="layers", **fields):
    """An image of an array that has an axis for each of the `names`, and then y and x."""
    axes = [
        {"name": name, "size": size, "labels": labels if name == "c" else None}
        for name, size in zip(names, values.shape, strict=False)
    ]
    layers = values.reshape(-1, *values.shape[-2:], 1)
    return api.image_of(format, layers, axes=axes or None, **{geometry: len(layers)}, **fields)
