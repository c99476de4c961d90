from tests.support.service import wait_until

LARGE = 6 << 20
"""More than the piece that an API process gathers before it calls the worker."""


def upload_with_a_pause(api, buffer, meanwhile):
    """Upload LARGE zeros, and call `meanwhile` while the worker holds the first of them."""
    used = api.device()["memory_used"]

    def body():
        yield bytes(LARGE - 1)
        wait_until(lambda: api.device()["memory_used"] != used)
        meanwhile()
        yield b"\0"

    return api.put(api.data_url(buffer), content=body())
