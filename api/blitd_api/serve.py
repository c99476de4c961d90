"""The process that `blitd serve` becomes: it starts the others and keeps them running."""

import hashlib
import os
import shutil
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from shlex import quote
from tempfile import TemporaryDirectory

from blitd.child import Child
from blitd.model.errors import StartupError
from blitd.pool.supervisor import Supervised
from blitd.pool.workers import kept_cluster, running_workers
from blitd.settings import Settings
from blitd.store.access import AccessTable
from blitd.store.devices import DeviceTable
from blitd.store.folder import open_data_folder
from blitd_api.addresses import is_loopback

_MEMORY = Path("/dev/shm")


def serve(settings: Settings) -> None:
    # Either signal unwinds the stack and so stops what has started. A shell's background job
    # begins with SIGINT ignored, so that one is set too.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as stack:
        database = stack.enter_context(open_data_folder(settings))
        listener = stack.enter_context(_listen(settings, AccessTable(database)))
        stack.enter_context(_metrics_folder(settings))
        # API processes load while the workers test their devices, but must stop before them.
        workers = stack.enter_context(ExitStack())
        open_doors = stack.enter_context(_api_processes(settings, listener))
        if settings.ray_address:
            workers.enter_context(kept_cluster(settings))
        else:
            workers.enter_context(running_workers(settings, DeviceTable(database)))
        open_doors()
        host, port = listener.getsockname()[:2]
        print(f"blitd is serving http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
        try:
            threading.Event().wait()
        except KeyboardInterrupt:
            # A repeated signal must not cut short the saving of scratch memory.
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, signal.SIG_IGN)
            listener.close()


def _listen(settings: Settings, access: AccessTable) -> socket.socket:
    host, port = settings.host, settings.port
    if not is_loopback(host) and access.keyless():
        raise StartupError(
            f"--host {host} is refused: without keys, only loopback is served. Make one with "
            f"`blitd keys create default --role admin --data-dir {quote(str(settings.data_dir))}`"
            + (" and the same --database-url" if settings.database_url else "")
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise StartupError(f"cannot listen on {host} port {port}: {error.strerror}") from error


@contextmanager
def _metrics_folder(settings: Settings) -> Iterator[None]:
    """In memory, since it is written at each request. One that a kill left behind is removed."""
    prefix = f"blitd-metrics-{hashlib.sha256(bytes(settings.data_dir)).hexdigest()[:16]}-"
    for old in _MEMORY.glob(f"{prefix}*"):
        shutil.rmtree(old, ignore_errors=True)
    with TemporaryDirectory(prefix=prefix, dir=_MEMORY) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield


@contextmanager
def _api_processes(settings: Settings, listener: socket.socket) -> Iterator[Callable[[], None]]:
    """Start API processes, which accept nothing until the yielded function is called."""
    arguments = {"settings": settings.model_dump(mode="json"), "listener": listener.fileno()}
    held_back: list[Child] = []
    is_open = threading.Event()

    def spawn() -> Child:
        child = Child("blitd_api.api_process", arguments, [listener.fileno()])
        if is_open.is_set():
            child.send("serve")
        else:
            held_back.append(child)
        return child

    def open_doors() -> None:
        is_open.set()
        for child in held_back:
            child.send("serve")
        if not all([process.await_start() for process in processes]):  # noqa: C419
            raise StartupError("an API process failed to start; its error is above")

    processes = [Supervised("an API process", spawn) for _ in range(settings.api_processes)]
    try:
        yield open_doors
    finally:
        for process in processes:
            process.ask_to_stop()
        for process in processes:
            process.await_stop(settings.drain_seconds + 5)
