"""All that decides what a render looks like."""

from dataclasses import dataclass, replace
from typing import Self

from blitd.kernels.render.shade import Tone
from blitd.model.choices import Alpha, Container, Filter, Transfer
from blitd.model.images.image import Image
from blitd.model.render.requests import RenderQuery
from blitd.plan.blits.blit import default_filter
from blitd.plan.render.bands import band_shown
from blitd.plan.render.channels import shown_components
from blitd.plan.render.viewport import Viewport

_AVERAGES = (Filter.BOX, Filter.TRIANGLE, Filter.CUBIC, Filter.LANCZOS3)


@dataclass(frozen=True)
class RenderSpec:
    image: Image
    """With the `nodata` and `opaque` that the query gives it."""
    viewport: Viewport
    query: RenderQuery
    """Its crop and its size are in `viewport`."""
    container: Container
    tone: Tone = Tone.COLOR

    @property
    def components(self) -> tuple[int, ...]:
        return shown_components(self.image.format, self.query.channel)

    @property
    def band(self) -> int | None:
        """The step of the image's `c` axis that is shown, if only one is."""
        return band_shown(self.image, self.viewport.level, self.viewport.box)

    @property
    def filter(self) -> Filter:
        """`nearest` whenever no two texels are combined."""
        if self.viewport.is_one_to_one:
            return Filter.NEAREST
        return self.query.filter or default_filter(self.image, self.image)

    @property
    def has_auto_window(self) -> bool:
        if self.query.window is not None:
            return self.query.window == "auto"
        _, bits = self.image.format.bit_field(self.components[0])
        return self.image.transfer is Transfer.DATA and bits > 8

    def with_window(self, window: tuple[float, float]) -> Self:
        return replace(self, query=self.query.model_copy(update={"window": list(window)}))

    def from_mips(self) -> Self | None:
        """Nearly the same picture from a smaller level, should the levels be up to date."""
        query, image = self.query, self.image
        # In mips, a straight alpha weighs each channel, and only whole texels are missing.
        is_weighted = image.mip_alpha is Alpha.STRAIGHT and image.format.has_alpha
        has_gaps = image.nodata is not None and image.format.components > 1
        differs = query.channel is not None and (is_weighted or has_gaps)
        if differs or "level" in query.model_fields_set or self.filter not in _AVERAGES:
            return None
        viewport = self.viewport.in_smaller_level(image)
        return viewport and replace(self, viewport=viewport)
