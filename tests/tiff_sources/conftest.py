import asyncio
from contextlib import ExitStack

import pytest

from blitd.files.decoders import Decoders
from blitd.model.limits import Limits
from blitd.objects.objects import Objects
from tests.support.minio import CREDENTIALS
from tests.tiff_sources.readers import Readers


@pytest.fixture(scope="package")
def decoding():
    """An event loop and its decoders, which take long to start."""
    with asyncio.Runner() as runner:
        decoders = Decoders(Limits(max_decodes=2))
        yield runner, decoders

        async def end():
            for idle in decoders._idle.values():
                while idle:
                    idle.pop().kill()

        runner.run(end())


@pytest.fixture
def readers_with(service, decoding, monkeypatch):
    for name, value in CREDENTIALS.items():
        monkeypatch.setenv(name, value)
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Readers(service, *decoding, **settings))


@pytest.fixture
def readers(readers_with):
    return readers_with()


@pytest.fixture
def reads(monkeypatch):
    """The spans of each read that has gone to a store."""
    noted, read = [], Objects._read

    def noting(objects, path, spans):
        noted.append(spans)
        return read(objects, path, spans)

    monkeypatch.setattr(Objects, "_read", noting)
    return noted
