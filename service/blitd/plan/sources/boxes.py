"""The boxes of sources that a batch reads. They are noted while it is planned, and read after."""

from collections.abc import Sequence

from blitd.model.fields import BoxRequest
from blitd.model.images.geometry import resolve_box
from blitd.model.images.image import Image
from blitd.model.render.tints import Ends
from blitd.model.sources.estimate import Estimate
from blitd.model.sources.source import Source
from blitd.plan.batches.builder import Plan
from blitd.plan.render.spec import RenderSpec
from blitd.plan.render.stack import AutoWindow
from blitd.plan.sources.described import part_of, stand_in
from blitd.plan.sources.parts import Part, Rect, check_source_bytes
from blitd.plan.sources.pyramid import part_shown

SMALLER_BOX = "choose a smaller box, or a coarser level"


class SourceBoxes:
    def __init__(self, plan: Plan) -> None:
        self.wanted: dict[Source, dict[Part, str]] = {}
        """The staging memory that each part is expected in."""
        self.size = 0
        self.estimates: dict[str, Estimate | None] = {}
        """What the automatic windows of a result rest on, by its field."""
        self._plan = plan
        self._windows: dict[tuple[Source, str], dict[AutoWindow, Ends]] = {}
        self._count = 0

    def add(self, source: Source, box: BoxRequest, extent: Sequence[int] | None = None) -> Image:
        """`extent` takes the place of the box's own."""
        whole = stand_in(source.shape)
        bounds = whole.texels(box.level).extent
        (x, y, z), (width, height, layers) = resolve_box(box.origin, extent or box.extent, bounds)
        part = Part(box.level, range(z, z + layers), Rect(x, y, width, height))
        part.check_sides(SMALLER_BOX, "extent")
        return part_of(whole, self._memory_for(source, part), part.extent)

    def add_shown(self, source: Source, spec: RenderSpec) -> RenderSpec:
        """The same picture, from the part that it reads."""
        part, viewport = part_shown(source.shape, spec)
        staged = part_of(spec.image, self._memory_for(source, part), part.extent)
        return spec.with_windows(self.windows_of(source, spec)).on(staged, viewport)

    def windows_of(self, source: Source, spec: RenderSpec) -> dict[AutoWindow, Ends]:
        """They rest on more than the box, so the request adds them here before `add_shown`."""
        return self._windows.setdefault((source, repr(spec.image.nodata)), {})

    def _memory_for(self, source: Source, part: Part) -> str:
        """A part is read once, however many commands name it."""
        parts, limits = self.wanted.setdefault(source, {}), self._plan.limits
        if part not in parts:
            self._count += 1
            self.size += part.texels * source.shape.format.element_size
            limits.check("max_temps", self._count, "the batch's different boxes of sources")
            check_source_bytes(limits, self.size, SMALLER_BOX, "extent")
            parts[part] = self._plan.staging()
        return parts[part]
