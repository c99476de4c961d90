"""Requests about sources."""

from pydantic import ConfigDict

from blitd.model.fields import Index
from blitd.model.handles.requests import HandleRequest


class SourceRequest(HandleRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"store": "slides", "path": "2031/kidney.ome.tif"}]}
    )

    store: str
    """A name from `/v1/stores`."""
    path: str
    """In the store, of a TIFF or of an OME-Zarr's folder."""
    series: Index = 0
    """Which of the file's images, if it has several."""
