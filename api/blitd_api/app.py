"""The application."""

import asyncio
import gc
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from blitd.executor import ThreadsPerTenant
from blitd.runtime.runtime import Runtime
from blitd.settings import Settings
from blitd_api.head import head_routes
from blitd_api.metrics import API_STARTS
from blitd_api.middleware.access_log import AccessLog
from blitd_api.middleware.authentication import Authentication
from blitd_api.middleware.plain_bodies import PlainBodies
from blitd_api.middleware.server_timing import ServerTiming
from blitd_api.middleware.timeouts import Timeouts
from blitd_api.middleware.uncached_errors import UncachedErrors
from blitd_api.openapi import complete_document
from blitd_api.problems import install_handlers
from blitd_api.routes import (
    blits,
    buffers,
    dashboard,
    events,
    formats,
    handles,
    iiif,
    images,
    jobs,
    renders,
    samplers,
    service,
    shared_surfaces,
    sources,
    stores,
    surfaces,
    texture_refs,
    textures,
)

_THREADS_BESIDE_ENCODERS = 8


def create_app(settings: Settings, is_stopping: Callable[[], bool]) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        threads = ThreadsPerTenant(settings.max_decodes + _THREADS_BESIDE_ENCODERS)
        asyncio.get_running_loop().set_default_executor(threads)
        app.state.runtime = runtime = Runtime(settings, is_stopping)
        await runtime.decoders.warm_up()
        API_STARTS.inc()
        # The routes stay for good too; see heap.py.
        gc.freeze()
        yield
        # Requests that were cut short get a moment to say so.
        await asyncio.sleep(0.1)

    # Otherwise /docs would run a CDN's script on the origin where the dashboard keeps its key.
    app = FastAPIOffline(
        title="blitd",
        summary="A GPU image runtime behind HTTP",
        version=version("blitd"),
        lifespan=lifespan,
        redoc_url=None,
        static_url="/docs/files",
        # Its spans would hold paths, and a path can hold a link's token.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    install_handlers(app)
    # From the innermost to the outermost.
    app.add_middleware(ServerTiming)
    app.add_middleware(Timeouts, settings)
    app.add_middleware(PlainBodies)
    app.add_middleware(Authentication, settings.cors_origins)
    app.add_middleware(AccessLog, settings.log_requests)
    app.add_middleware(UncachedErrors)
    for resource in (
        blits,
        jobs,
        images,
        sources,
        renders,
        iiif,
        dashboard,
        buffers,
        samplers,
        textures,
        texture_refs,
        surfaces,
        shared_surfaces,
        stores,
        handles,
        events,
        formats,
        service,
    ):
        # An included router would build its routes again, and match each request twice.
        app.router.routes += resource.router.routes
    # Routes are tried in turn, and batches must be the quickest.
    app.router.routes.sort(key=lambda route: route not in blits.router.routes)
    app.router.routes += head_routes(app.routes)
    app.openapi = cache(partial(complete_document, app.openapi, app.routes))  # type: ignore[method-assign]
    return app
