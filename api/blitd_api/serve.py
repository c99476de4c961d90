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
from blitd.model.devices import DeviceState
from blitd.model.errors import StartupError
from blitd.pool.supervisor import Supervised
from blitd.settings import Settings
from blitd_api.addresses import is_loopback

_MEMORY = Path("/dev/shm")
"""Metrics are written at each request, so they stay off the disk."""
_ROOM_TO_START = 2 << 20


def serve(settings: Settings) -> None:
    # Either signal unwinds the stack and so stops what has started. A shell's background job
    # begins with SIGINT ignored, so that one is set too.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as stack:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        listener = stack.enter_context(socket.socket(family))
        # API processes load while all else starts, but must stop before the workers.
        beneath = stack.enter_context(ExitStack())
        metrics = beneath.enter_context(
            TemporaryDirectory(prefix=_metrics_prefix(settings), dir=_MEMORY)
        )
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        open_doors = stack.enter_context(_api_processes(settings, listener))
        _start_beneath(beneath, settings, listener)
        # The folder is ours by now, so any others are what a kill left behind.
        for old in set(_MEMORY.glob(f"{_metrics_prefix(settings)}*")) - {Path(metrics)}:
            shutil.rmtree(old, ignore_errors=True)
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


def _start_beneath(stack: ExitStack, settings: Settings, listener: socket.socket) -> None:
    # These take most of a second to import, which the API processes can use.
    from blitd.pool.workers import controlled_cluster, running_workers
    from blitd.store.access import AccessTable
    from blitd.store.devices import DeviceTable
    from blitd.store.folder import open_data_folder

    database = stack.enter_context(open_data_folder(settings))
    _listen(listener, settings, has_keys=not AccessTable(database).keyless())
    table = DeviceTable(database)
    # The stack unwinds in reverse, so this place is reached once the workers have stopped.
    after_workers = stack.enter_context(ExitStack())
    if settings.ray_address:
        stack.enter_context(controlled_cluster(settings))
    else:
        database.make_room_to_start()
        with _naming_a_full_temporary_folder():
            stack.enter_context(running_workers(settings, table))

    @after_workers.callback
    def check_all_is_saved() -> None:
        # A cluster's workers that are still ready work on for its other servers.
        stopped = [
            device.id
            for device in table.in_service()
            if not (settings.ray_address and device.state is DeviceState.READY)
        ]
        if size := table.unsaved_bytes(stopped):
            raise StartupError(
                f"{size} bytes of scratch memory could not be saved, and are lost; "
                "the workers' log says why"
            )


@contextmanager
def _naming_a_full_temporary_folder() -> Iterator[None]:
    """A driver that cannot write its files seldom says so."""
    try:
        yield
    except (StartupError, OSError) as error:
        folder = Path(os.environ.get("TMPDIR") or "/tmp")
        if folder.is_dir() and shutil.disk_usage(folder).free < _ROOM_TO_START:
            detail = f"the disk that holds {folder} is full, and workers need room there"
            raise StartupError(f"{detail}. That led to this: {error}") from error
        raise


def _listen(listener: socket.socket, settings: Settings, *, has_keys: bool) -> None:
    host, port = settings.host, settings.port
    if not is_loopback(host) and not has_keys:
        raise StartupError(
            f"--host {host} is refused: without keys, only loopback is served. Make one with "
            f"`blitd keys create default --role admin --data-dir {quote(str(settings.data_dir))}`"
            + (" and the same --database-url" if settings.database_url else "")
        )
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        listener.listen(2048)
    except OSError as error:
        raise StartupError(f"cannot listen on {host} port {port}: {error.strerror}") from error


def _metrics_prefix(settings: Settings) -> str:
    """Servers of a cluster may share a host and a data folder, but not also an address."""
    whose = (
        bytes(settings.data_dir),
        settings.ray_address and (settings.host, settings.port or os.getpid()),
    )
    return f"blitd-metrics-{hashlib.sha256(repr(whose).encode()).hexdigest()[:16]}-"


@contextmanager
def _api_processes(settings: Settings, listener: socket.socket) -> Iterator[Callable[[], None]]:
    """Start API processes, which accept nothing until the yielded function is called."""
    arguments = {"settings": settings.model_dump(mode="json"), "listener": listener.fileno()}
    held_back: list[Child] = []
    is_open = threading.Event()

    def spawn() -> Child:
        child = Child("blitd_api.api_process", arguments, [listener.fileno()], reads_stores=True)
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
