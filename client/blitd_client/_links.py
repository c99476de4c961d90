"""URLs that show one image without a key."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Unpack
from urllib.parse import urlencode

from blitd_client._bodies import query_of
from blitd_client._handles import segment
from blitd_client.types import ImageRenderOptions, TileOptions


class Link:
    """Its URLs work from any web page, until it expires or its key is revoked."""

    def __init__(self, url: str, path: str, answer: Mapping[str, Any]) -> None:
        self._url, self._path = url, path
        self.token: str = answer["token"]
        self.expires_at = datetime.fromisoformat(answer["expires_at"])

    def render_url(self, extension: str = "png", **options: Unpack[ImageRenderOptions]) -> str:
        return self._with_token(f"{self._path}/render.{segment(extension)}", options)

    def tile_template(self, extension: str = "png", **options: Unpack[TileOptions]) -> str:
        """For Leaflet and its kin, which fill in `{z}`, `{x}` and `{y}`."""
        return self._with_token(
            f"{self._path}/tiles/{{z}}/{{x}}/{{y}}.{segment(extension)}", options
        )

    def tiles_url(self, extension: str = "png", **options: Unpack[TileOptions]) -> str:
        """Of `tiles.json`, which has that template, the zoom levels and the image's size."""
        return self._with_token(f"{self._path}/tiles.json", {"format": extension, **options})

    @property
    def events_url(self) -> str:
        """For an `EventSource`, which then hears of each write to the image."""
        return self._with_token("/v1/events", {})

    @property
    def iiif_url(self) -> str:
        """The tile source for OpenSeadragon and its kin."""
        return f"{self._url}/iiif/3/{self.token}/info.json"

    def _with_token(self, path: str, options: Mapping[str, Any]) -> str:
        query = urlencode(query_of({**options, "token": self.token}), doseq=True)
        return f"{self._url}{path}?{query}"
