"""Pictures to look at."""

import hashlib
from collections.abc import Collection
from importlib.metadata import version
from typing import BinaryIO, NamedTuple, TypeVar

from blitd.model.batches.batch import Contents
from blitd.model.choices import Container
from blitd.model.images.image import Image
from blitd.model.images.requests import Decoding, ImportOptions
from blitd.model.render.requests import Coloring, FileRenderQuery, LinkRequest
from blitd.plan.batches.builder import Plan
from blitd.plan.render.channels import shown_components
from blitd.plan.render.render import check_rendered, plan_picture, plan_render
from blitd.plan.render.spec import RenderSpec
from blitd.plan.render.stats import read_window
from blitd.runtime.call import Call
from blitd.runtime.download import Download
from blitd.runtime.links import make_link
from blitd.runtime.stats import current_version, measurement_of
from blitd.runtime.task import Task

L = TypeVar("L", bound=Coloring)

_RELEASE = version("blitd")
_GUESSES = 2


class Rendered(NamedTuple):
    tag: str
    picture: Download | None
    """None if the client holds that tag already."""
    window: tuple[float, float] | None = None
    """What `auto` came to."""


class _Drawn(NamedTuple):
    picture: Download
    contents: Contents
    window: tuple[float, float] | None = None
    is_sound: bool = True
    """False if the window was that of another version."""


def with_link_defaults(call: Call, look: L) -> L:
    defaults = Coloring.model_validate(call.link.defaults) if call.link else Coloring()
    return look.model_copy(
        update={name: it for name, it in defaults if getattr(look, name) is None}
    )


async def create_link(call: Call, id: str, image: Image, request: LinkRequest) -> tuple[str, int]:
    # A channel that the image lacks is refused now, and not at each use of the link.
    shown_components(image.format, request.channel)
    defaults = request.model_dump(exclude={"ttl"}, exclude_none=True)
    return await make_link(call, id, request.ttl, defaults)


async def render(call: Call, wanted: RenderSpec, held: Collection[str]) -> Rendered:
    """One call to the worker, unless someone has written since this process last heard."""
    image, smaller = wanted.image, wanted.from_mips()

    def spec_for(contents: Contents) -> RenderSpec:
        return smaller if smaller and contents.mip_chain == image.mip_chain else wanted

    def held_tag(contents: Contents) -> str | None:
        tags = (_tag(it, contents.version) for it in (spec_for(contents), smaller, wanted) if it)
        return next((tag for tag in tags if tag in held or "*" in held), None) if held else None

    expected = _expected_contents(call, image)
    if held_tag(expected) and (version := await current_version(call, image)) is not None:
        expected = expected._replace(version=version)
        if tag := held_tag(expected):
            return Rendered(tag, None)

    task = await call.begin()
    for _ in range(_GUESSES):
        drawn = await _draw(task, spec := spec_for(expected), expected.version)
        expected = drawn.contents
        if drawn.is_sound and spec_for(expected) is spec:
            break
    else:
        # Writes keep slipping in. The first level, with a window measured anew, assumes nothing.
        drawn = await _draw(task, spec := wanted, None)
    if tag := held_tag(drawn.contents):
        return Rendered(tag, None)
    return Rendered(_tag(spec, drawn.contents.version), drawn.picture, drawn.window)


async def render_file(
    call: Call, file: BinaryIO, container: Container, query: FileRenderQuery
) -> Download:
    check_rendered(container)
    plan, task = Plan(), await call.begin()
    options = ImportOptions(**query.model_dump(include=set(Decoding.model_fields)))
    image = await task.stage_file(plan, file, options)
    return await task.fetch(plan, plan_render(plan, image, query, container, call.limits))


def _expected_contents(call: Call, image: Image) -> Contents:
    """A guess. In doubt mips count as fresh, since a needless picture from them costs little."""
    [allocation] = call.allocations
    if (seen := call.runtime.last_seen.get(image.memory)) and seen.version >= allocation.version:
        return seen
    return Contents(allocation.version, image.mip_chain if allocation.rewritten is None else None)


async def _draw(task: Task, spec: RenderSpec, version: int | None) -> _Drawn:
    """An `auto` window that is not cached for `version` is measured in the same batch."""

    async def fetch(spec: RenderSpec) -> _Drawn:
        plan = Plan()
        picture = await task.fetch(plan, plan_picture(plan, spec))
        return _Drawn(picture, picture.outcome.contents[spec.image.memory])

    if not spec.has_auto_window:
        return await fetch(spec)
    cached = measurement_of(spec.image, (spec.components, spec.band))
    async with cached.measuring:
        if not cached.holds_since(version):
            drawn = await fetch(spec)
            cached.version = drawn.contents.version
            cached.value = read_window(drawn.picture.outcome.report)
            return drawn._replace(window=cached.value)
        measured, window = cached.version, cached.value
    drawn = await fetch(spec.with_window(window))
    return drawn._replace(window=window, is_sound=drawn.contents.version == measured)


def _tag(spec: RenderSpec, version: int) -> str:
    inputs = _RELEASE, spec, version
    return hashlib.blake2b(repr(inputs).encode(), digest_size=16).hexdigest()
