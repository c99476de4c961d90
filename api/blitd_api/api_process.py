"""The program of an API process, which serves a listening socket that it inherits."""

import socket
from math import ceil

import uvicorn

from blitd.child import Parent
from blitd.settings import Settings
from blitd_api.app import create_app


def main() -> None:
    parent = Parent()
    arguments = parent.receive()
    settings = Settings(**arguments["settings"])
    config = uvicorn.Config(
        create_app(settings),
        loop="uvloop",
        http="httptools",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=ceil(settings.drain_seconds),
    )
    parent.send("ready")
    # The first message says that the workers are up.
    if parent.receive() is not None:
        parent.end_together()
        uvicorn.Server(config).run([socket.socket(fileno=arguments["listener"])])


if __name__ == "__main__":
    main()
