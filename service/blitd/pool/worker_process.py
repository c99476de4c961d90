"""The program of a worker process."""

import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path

from blitd.child import Parent
from blitd.device.engine import Engine
from blitd.device.selftest import self_test
from blitd.model.errors import BlitError
from blitd.model.handles import Device, DeviceState
from blitd.pool.local_server import LocalServer
from blitd.settings import Settings
from blitd.store.database import Database
from blitd.store.devices import DeviceTable
from blitd.store.ledger import Ledger
from blitd.store.pixels import PixelStore
from blitd.store.removal import delete_expired
from blitd.worker.faults import as_refusals
from blitd.worker.jobs import Jobs
from blitd.worker.stored import Backing
from blitd.worker.worker import Worker

log = logging.getLogger("blitd.worker")

_HEARTBEAT_SECONDS = 0.25
# The rest is for the driver, its programs and our tables; a CPU shares it with everything else.
_SHARE_OF_MEMORY = {"gpu": 0.9, "cpu": 0.5}


def main() -> None:
    # A worker must outlast the API's draining, so only its parent may stop it. The signals are
    # also blocked, in every thread to come, because LLVM installs handlers of its own.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGINT})
    parent = Parent()
    arguments = parent.receive()
    must_stop = threading.Event()
    parent.end_together(must_stop.set)
    settings = Settings(**arguments["settings"])
    engine = Engine(arguments["index"])
    self_test(engine)

    id, address = arguments["id"], arguments["address"]
    listener = _listen(Path(address))
    database = Database(settings.database)
    device = DeviceTable(database).take_over(_describe(engine, settings, id, address))
    pixels = PixelStore(settings.pixel_dir, device.epoch)
    ledger = Ledger(database, device)
    worker = Worker(Backing(engine, ledger, pixels), device.memory_total)
    jobs = Jobs(worker, ledger, settings.max_jobs)
    server = LocalServer(listener, worker, jobs, device.epoch)
    for task in (server.accept_forever, engine.build_ahead, worker.collect_left_overs):
        threading.Thread(target=task, daemon=True).start()
    _repeat(0.02, server.drop_abandoned)
    _repeat(0.1, worker.publish_versions, jobs.publish)
    _repeat(0.5, lambda: delete_expired(database), worker.collect)

    def beat() -> None:
        """Silence tells the supervisor that the process is frozen or the driver is stuck."""
        if engine.longest_wait() < settings.hang_seconds / 2:
            parent.send("alive")

    parent.send("ready")
    _repeat(_HEARTBEAT_SECONDS, beat)
    must_stop.wait()
    deadline = time.monotonic() + settings.drain_seconds
    while not server.is_idle and time.monotonic() < deadline:
        time.sleep(0.02)
    worker.stop()
    # A normal exit would wait for a build that is under way.
    os._exit(0)


def _listen(address: Path) -> socket.socket:
    address.unlink(missing_ok=True)
    return socket.create_server(str(address), family=socket.AF_UNIX, backlog=4096)


def _describe(engine: Engine, settings: Settings, id: str, address: str) -> Device:
    hardware = engine.hardware
    usable = int(hardware.memory * _SHARE_OF_MEMORY[hardware.type])
    return Device(
        id=id,
        name=hardware.name,
        type=hardware.type,
        node=socket.gethostname(),
        state=DeviceState.READY,
        epoch=0,
        address=address,
        worker_pid=os.getpid(),
        memory_total=min(settings.device_memory or usable, hardware.memory),
    )


def _repeat(seconds: float, *chores: Callable[[], None]) -> None:
    def loop() -> None:
        while True:
            time.sleep(seconds)
            for chore in chores:
                try:
                    with as_refusals():
                        chore()
                except BlitError as error:
                    log.warning("a chore is put off: %s", error)
                    time.sleep(1)

    threading.Thread(target=loop, daemon=True).start()


if __name__ == "__main__":
    main()
