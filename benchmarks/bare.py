"""The least that FastAPI can do, on the same server as blitd: what HTTP itself costs."""

import random
import socket
import subprocess
import sys
from contextlib import contextmanager

from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse

app = FastAPI()
# Not zeros, which the kernel keeps as one page that never leaves the processor's cache.
PIECES = [random.randbytes(4_000_000) for _ in range(16)]


@app.post("/echo")
async def echo(body: dict):
    return {"commands": len(body["commands"])}


@app.put("/data", status_code=204, response_class=Response)
async def swallow(request: Request):
    async for _ in request.stream():
        pass


@app.get("/data")
async def pour():
    async def pieces():
        for piece in PIECES:
            yield piece

    return StreamingResponse(pieces(), headers={"Content-Length": str(sum(map(len, PIECES)))})


@contextmanager
def bare_server():
    """Gives its port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [
            sys.executable,
            "-m",
            "uvicorn",
            f"{__name__}:app",
            "--fd",
            str(listener.fileno()),
        ]
        command += ["--loop", "uvloop", "--http", "httptools", "--log-level", "error"]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                yield listener.getsockname()[1]
            finally:
                server.terminate()
