"""The kinds of handle that can be looked at."""

from collections.abc import Awaitable, Callable

from blitd.model.handles.handle import Kind, kind_of
from blitd.runtime.call import Call
from blitd.runtime.sources.viewable import viewed_source
from blitd.runtime.viewable import Viewable, resident_image, resident_surface

Finder = Callable[[Call, str], Awaitable[Viewable]]

_FINDERS: dict[Kind | None, Finder] = {
    Kind.IMAGE: resident_image,
    Kind.SOURCE: viewed_source,
    Kind.SURFACE: resident_surface,
}


async def find_viewable(call: Call, id: str) -> Viewable:
    """For a route that takes any of them. Any other id is refused as no image's."""
    return await _FINDERS.get(kind_of(id), resident_image)(call, id)
