"""Who has the device next: the tenant that has had the least of its time."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from blitd.model.errors import Cancelled
from blitd.worker.watch import Watch


@dataclass(eq=False)
class _Place:
    tenant: str
    woken: threading.Event = field(default_factory=threading.Event)
    since: float = 0
    """When it was given the device."""


class Turns:
    """A tenant's own batches run one after another, in the order that they came."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        """How long each tenant has had the device."""
        self._guard = threading.Lock()
        self._lines: dict[str, deque[_Place]] = {}
        self._holder: _Place | None = None
        # A tenant's clock counts its time too, but is brought up to the others' when it comes
        # back: time that it left unused cannot be saved up.
        self._clocks: defaultdict[str, float] = defaultdict(float)
        self._now = 0.0

    @property
    def running(self) -> int:
        """The batches that share the device now."""
        return len(self._lines)

    @contextmanager
    def take(self, tenant: str, watch: Watch) -> Iterator[Callable[[], None]]:
        """Wait for the device. The function that this gives lets others go first, if it is fair."""
        place = _Place(tenant)
        with self._guard:
            self._clocks[tenant] = max(self._clocks[tenant], self._now)
            self._lines.setdefault(tenant, deque()).append(place)
            if self._holder is None:
                self._hand_over()

        def give_way() -> None:
            with self._guard:
                self._hand_over()
            self._wait(place, watch)

        try:
            self._wait(place, watch)
            yield give_way
        finally:
            with self._guard:
                self._lines[tenant].remove(place)
                if not self._lines[tenant]:
                    del self._lines[tenant]
                if self._holder is place:
                    self._hand_over()

    def wake(self) -> None:
        """Let those who wait see that they have been cancelled."""
        with self._guard:
            for line in self._lines.values():
                for place in line:
                    place.woken.set()

    def _wait(self, place: _Place, watch: Watch) -> None:
        while True:
            place.woken.clear()
            if watch.is_cancelled:
                raise Cancelled
            if self._holder is place:
                return
            place.woken.wait()

    def _hand_over(self) -> None:
        now = time.perf_counter()
        if last := self._holder:
            self.seconds[last.tenant] += now - last.since
            self._clocks[last.tenant] += now - last.since
        self._holder = None
        if self._lines:
            tenant = min(self._lines, key=self._clocks.__getitem__)
            self._now = self._clocks[tenant]
            place = self._lines[tenant][0]
            place.since, self._holder = now, place
            place.woken.set()
