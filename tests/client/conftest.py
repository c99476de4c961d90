import pytest

from blitd_client import Client

KINDS = (
    "jobs",
    "texture_refs",
    "textures",
    "surfaces",
    "samplers",
    "images",
    "sources",
    "buffers",
    "shared_surfaces",
)


@pytest.fixture
def client(service):
    """It leaves the service as it found it."""
    with Client(service.url) as client:

        def handles():
            return [it for kind in KINDS for it in getattr(client, kind).list()]

        before = set(handles())
        yield client
        for handle in handles():
            if handle not in before:
                handle.delete()
