"""An API process's reading of sources, in the test's own process, where its caches can be seen."""

import io
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import tifffile

from blitd.model.errors import BlitError
from blitd.runtime.call import Call
from blitd.runtime.runtime import Runtime
from blitd.runtime.sources.reader import open_source, source_reader
from blitd.settings import Settings
from tests.support.service import database_of


class Readers:
    """It has the service's table, and so its stores."""

    def __init__(self, service, runner, decoders, **settings):
        self.run, folder = runner.run, service.data_dir
        settings = Settings(data_dir=folder, database_url=database_of(folder), **settings)
        self.runtime = Runtime(settings, lambda: False)
        self.runtime.decoders = decoders
        self.caches = self.runtime.source_caches
        self._grant = self.runtime.access.keyless()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.runtime.database.close()

    def call(self, tenant="default"):
        return Call(
            self.runtime, replace(self._grant, tenant=replace(self._grant.tenant, name=tenant))
        )

    def source(self, store, file=None, series=0, path="a.tif"):
        if file is not None:
            store.put(path, file)
        return self.run(open_source(self.call(), store.name, path, series))

    async def reading(self, source, level=0, layers=None, box=None, tenant="default"):
        """Shaped layers, rows, columns and channels."""
        shape = source.shape
        layers = range(shape.layers) if layers is None else layers
        box = box or (0, 0, shape.levels[level].width, shape.levels[level].height)
        texels = await (await source_reader(self.call(tenant), source)).read(level, layers, box)
        assert texels.flags.c_contiguous
        assert texels.shape == (len(layers), box[3], box[2] * shape.format.element_size)
        return texels.view(shape.format.type.dtype).reshape(len(layers), box[3], box[2], -1)

    def read(self, *what, **where):
        return np.squeeze(self.run(self.reading(*what, **where)))


@contextmanager
def refusal(code, *words):
    with pytest.raises(BlitError) as caught:
        yield
    assert caught.value.code == code, caught.value.detail
    assert all(word in caught.value.detail for word in words), caught.value.detail


def tiff_of(*pages, **file_options):
    """Each page is an array and the options with which tifffile writes it."""
    file = io.BytesIO()
    with tifffile.TiffWriter(file, **file_options) as writer:
        for array, options in pages:
            writer.write(array, **{"metadata": None} | options)
    return file.getvalue()


def sizes(source):
    return [(level.width, level.height) for level in source.shape.levels]
