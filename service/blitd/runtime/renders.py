"""Pictures to look at."""

import hashlib
from collections.abc import Collection
from importlib.metadata import version
from typing import BinaryIO, NamedTuple, TypeVar

from blitd.model.batches.batch import Contents
from blitd.model.choices import Container
from blitd.model.errors import BlitError, Code
from blitd.model.files.output import Output
from blitd.model.images.image import Image
from blitd.model.images.requests import Decoding, ImportOptions
from blitd.model.render.look import Look
from blitd.model.render.requests import FileRenderQuery, LinkRequest
from blitd.plan.batches.builder import Plan
from blitd.plan.render.composite import formula_code
from blitd.plan.render.render import check_rendered, plan_picture, render_spec
from blitd.plan.render.spec import RenderSpec, check_fit
from blitd.plan.render.stack import AutoWindow
from blitd.plan.render.stats import read_windows
from blitd.runtime.call import Call
from blitd.runtime.download import Download
from blitd.runtime.links import make_link
from blitd.runtime.recent import Recent
from blitd.runtime.stats import current_version, measurement_of
from blitd.runtime.task import Task

L = TypeVar("L", bound=Look)

_RELEASE = version("blitd")
_GUESSES = 2
_MOST_WINDOWS = 256
"""That are cached for one image."""


class Rendered(NamedTuple):
    tag: str
    picture: Download | None
    """None if the client holds that tag already."""
    window: tuple[float, ...] | None = None
    """If any was `auto`: the two ends of the window, or of each band's."""
    version: int = 0
    """Of the memory that the picture, or the one that the client holds, shows."""


class _Drawn(NamedTuple):
    picture: Download
    contents: Contents
    window: tuple[float, ...] | None = None
    is_sound: bool = True
    """False if the window was that of another version."""


def with_link_defaults(call: Call, look: L) -> L:
    if not call.link:
        return look
    defaults = call.link.defaults
    # A program takes a build, and whoever holds a link could ask for any number of them.
    if look.expression not in (None, defaults.get("expression")):
        detail = "through a link, only the expression that it was made with runs"
        raise BlitError(Code.FORBIDDEN, detail, "expression")
    return look.with_defaults(Look.model_validate(defaults)) if defaults else look


async def check_look(
    call: Call, image: Image, look: Look, container: Container = Container.PNG
) -> None:
    """Refuses now what each picture with this look would be refused for."""
    if look.expression is not None:
        await call.planned(look.is_long_to_plan, formula_code, look.expression, call.limits)
    check_fit(image, look, container)


async def create_link(call: Call, id: str, image: Image, request: LinkRequest) -> tuple[str, int]:
    await check_look(call, image, request)
    return await make_link(call, id, request.ttl, request.look)


async def planned_picture(call: Call, plan: Plan, spec: RenderSpec) -> Output:
    plan.limits = call.limits
    return await call.planned(spec.is_long_to_plan, plan_picture, plan, spec)


async def render(call: Call, wanted: RenderSpec, held: Collection[str]) -> Rendered:
    """One call to the worker, unless someone has written since this process last heard."""
    image, smaller = wanted.image, wanted.from_mips()

    def spec_for(contents: Contents) -> RenderSpec:
        return smaller if smaller and contents.mip_chain == image.mip_chain else wanted

    def held_tag(contents: Contents) -> str | None:
        tags = (
            picture_tag(it, contents.version) for it in (spec_for(contents), smaller, wanted) if it
        )
        return next((tag for tag in tags if tag in held or "*" in held), None) if held else None

    expected = _expected_contents(call, image)
    if held_tag(expected) and (version := await current_version(call, image)) is not None:
        expected = expected._replace(version=version)
        if tag := held_tag(expected):
            return Rendered(tag, None, version=version)

    task = await call.begin()
    for _ in range(_GUESSES):
        drawn = await _draw(call, task, spec := spec_for(expected), expected.version)
        expected = drawn.contents
        if drawn.is_sound and spec_for(expected) is spec:
            break
    else:
        # Writes keep slipping in. The first level, with a window measured anew, assumes nothing.
        drawn = await _draw(call, task, spec := wanted, None)
    version = drawn.contents.version
    if tag := held_tag(drawn.contents):
        return Rendered(tag, None, version=version)
    return Rendered(picture_tag(spec, version), drawn.picture, drawn.window, version)


async def render_file(
    call: Call, file: BinaryIO, container: Container, query: FileRenderQuery
) -> Download:
    check_rendered(container)
    plan, task = Plan(), await call.begin()
    options = ImportOptions(**query.model_dump(include=set(Decoding.model_fields)))
    image = await task.stage_file(plan, file, options)
    spec = render_spec(image, query, container, call.limits)
    return await task.fetch(plan, await planned_picture(call, plan, spec))


def _expected_contents(call: Call, image: Image) -> Contents:
    """A guess. In doubt mips count as fresh, since a needless picture from them costs little."""
    [allocation] = call.allocations
    if (seen := call.runtime.last_seen.get(image.memory)) and seen.version >= allocation.version:
        return seen
    return Contents(allocation.version, image.mip_chain if allocation.rewritten is None else None)


async def _draw(call: Call, task: Task, spec: RenderSpec, version: int | None) -> _Drawn:
    """The `auto` windows that are not cached for `version` are measured in the same batch."""

    async def fetch(spec: RenderSpec) -> _Drawn:
        plan = Plan()
        picture = await task.fetch(plan, await planned_picture(call, plan, spec))
        return _Drawn(picture, picture.outcome.contents[spec.image.memory])

    if not spec.auto_windows:
        return await fetch(spec)
    cached = measurement_of(spec.image, AutoWindow)

    def with_cached() -> tuple[RenderSpec, int | None]:
        is_current = cached.holds_since(version)
        return spec.with_windows(cached.value) if is_current else spec, cached.version

    known, measured = with_cached()
    if known.auto_windows:
        async with cached.measuring:
            known, measured = with_cached()
            if wanted := known.auto_windows:
                drawn = await fetch(known)
                found = dict(zip(wanted, read_windows(drawn.picture.outcome.report), strict=True))
                if cached.version != drawn.contents.version:
                    cached.version, cached.value = drawn.contents.version, Recent(_MOST_WINDOWS)
                cached.value.update(found)
                is_sound = wanted == spec.auto_windows or drawn.contents.version == measured
                window = known.with_windows(found).reported_window
                return drawn._replace(window=window, is_sound=is_sound)
    drawn = await fetch(known)
    return drawn._replace(window=known.reported_window, is_sound=drawn.contents.version == measured)


def picture_tag(spec: RenderSpec, version: object) -> str:
    inputs = _RELEASE, spec, version
    return hashlib.blake2b(repr(inputs).encode(), digest_size=16).hexdigest()
