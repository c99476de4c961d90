"""Gathers a crowd of short calls on one core.

They are mostly Python, so their threads only take turns at the interpreter's lock. Spread over many
cores, each turn must wake a core and refill its caches, which halves the calls in a second.
"""

import ctypes
import os
import threading
import time
from collections.abc import Callable

from blitd.pool.messages import AnyMessage, Run

SHORT_PAYLOAD_BYTES = 16 << 10
_SHORT_WORK = 1 << 24
_CROWD_SECONDS = 0.25
"""On one core calls overlap only now and then, so a crowd outlasts its last overlap."""

_current_core = ctypes.CDLL(None).sched_getcpu


def is_short(message: AnyMessage) -> bool:
    """Long waits for the device need cores of their own, and new threads would inherit the one."""
    return (
        isinstance(message, Run)
        and not message.batch.creates
        and sum(it.work for it in message.batch.operations) <= _SHORT_WORK
    )


class _Thread(threading.local):
    core: int | None = None


class HomeCore:
    """As a context, it holds one short call. A thread stays where its last call left it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._thread = _Thread()
        self._calling: set[int] = set()
        self._core = 0
        self._crowded_until = 0.0

    def __enter__(self) -> None:
        now = self._clock()
        if self._calling:
            if now >= self._crowded_until:
                # The system has just found this core fit, so two workers seldom take the same.
                self._core = _current_core()
            self._crowded_until = now + _CROWD_SECONDS
        self._move(self._core if now < self._crowded_until else None)
        self._calling.add(threading.get_ident())

    def __exit__(self, *_: object) -> None:
        self._calling.remove(threading.get_ident())

    def leave(self) -> None:
        """Let this thread run on any core again."""
        self._move(None)

    def _move(self, core: int | None) -> None:
        if core != self._thread.core:
            # The main thread is never moved, so it has the cores that the operator allows now.
            allowed = os.sched_getaffinity(os.getpid())
            os.sched_setaffinity(0, {core} if core in allowed else allowed)
            self._thread.core = core
