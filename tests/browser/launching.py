"""Starts the browser that BLITD_TEST_BROWSER names, such that it reaches nothing but loopback."""

import os
import socket
from contextlib import contextmanager

from tests.support.needs import need_program

OFF_THE_NETWORK = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium(playwright):
    yield playwright.chromium.launch(executable_path=need_program("chromium"), args=OFF_THE_NETWORK)


@contextmanager
def firefox(playwright):
    """A stock Firefox. All but loopback goes to a proxy, which is a port that nobody listens on."""
    with socket.socket() as nowhere:
        nowhere.bind(("127.0.0.1", 0))
        host, port = nowhere.getsockname()
        preferences = {
            "network.proxy.type": 1,
            "network.proxy.http": host,
            "network.proxy.http_port": port,
            "network.proxy.ssl": host,
            "network.proxy.ssl_port": port,
            "network.proxy.allow_bypass": False,
            "network.proxy.failover_direct": False,
            "network.dns.disabled": True,
            "network.trr.mode": 5,
        }
        yield playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=need_program("firefox", "firefox-esr"),
            firefox_user_prefs=preferences,
        )


def launched(playwright):
    name = os.environ.get("BLITD_TEST_BROWSER", "chromium")
    return {"chromium": chromium, "firefox": firefox}[name](playwright)
