"""The application."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from blitd.runtime.runtime import Runtime
from blitd.settings import Settings
from blitd_api.draining import AnswerWhenCutShort
from blitd_api.loopback import LoopbackOnly
from blitd_api.problems import documented, install_handlers
from blitd_api.routes import (
    blits,
    buffers,
    dashboard,
    formats,
    handles,
    iiif,
    images,
    jobs,
    renders,
    samplers,
    service,
    surfaces,
    texture_refs,
    textures,
)


def create_app(settings: Settings, is_stopping: Callable[[], bool]) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.runtime = runtime = Runtime(settings, is_stopping)
        await runtime.decoders.warm_up()
        yield
        # Requests that were cut short get a moment to say so.
        await asyncio.sleep(0.1)

    app = FastAPI(
        title="blitd",
        summary="A GPU image runtime behind HTTP",
        version=version("blitd"),
        lifespan=lifespan,
        redoc_url=None,
        responses=documented(403, 422, 503),
        generate_unique_id_function=lambda route: route.name,
    )
    install_handlers(app)
    app.add_middleware(AnswerWhenCutShort)
    app.add_middleware(LoopbackOnly)
    for resource in (
        blits,
        jobs,
        images,
        renders,
        iiif,
        dashboard,
        buffers,
        samplers,
        textures,
        texture_refs,
        surfaces,
        handles,
        formats,
        service,
    ):
        app.include_router(resource.router)
    return app
