"""Which blocks of memory are on the device, and who may touch them."""

import threading
from abc import ABC, abstractmethod
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from blitd.device.engine import Engine, Memory
from blitd.model.errors import BlitError, Cancelled, Code
from blitd.worker.watch import UNWATCHED, Watch


class Block(ABC):
    """Something that takes device memory while it is in use, and can be moved out."""

    def __init__(self, id: str, size: int) -> None:
        self.id = id
        self.size = size
        self.memory: Memory | None = None

    @property
    def on_device(self) -> Memory:
        assert self.memory is not None, "the block was not claimed"
        return self.memory

    def allocate(self, engine: Engine) -> Memory:
        return engine.allocate(self.size)

    def free(self, engine: Engine) -> None:
        self.on_device.release()

    @abstractmethod
    def load(self) -> None:
        """Bring the contents into `memory`, which is zeroed."""

    @abstractmethod
    def save(self) -> None:
        """Make sure that `load` can bring the contents back."""


class Share(NamedTuple):
    """The part of a claim that counts against a cap for its tenant."""

    tenant: str
    size: int
    cap: int


_NO_SHARE = Share("", 0, 0)


@dataclass(eq=False)
class _Ticket:
    ids: set[str]
    size: int
    share: Share
    overtakers: set["_Ticket"] = field(default_factory=set)
    """Those that came later, and have their memory while this one waits."""


class Residency:
    """Locks and memory are taken together or not at all, so nothing can deadlock."""

    def __init__(self, engine: Engine, capacity: int) -> None:
        self.used = 0
        self.evictions = 0
        self._engine = engine
        self._capacity = capacity
        self._changed = threading.Condition()
        self._resident: OrderedDict[str, Block] = OrderedDict()  # least recently used first
        self._locked: set[str] = set()
        self._claimed_bytes = 0
        self._shares: Counter[str] = Counter()
        self._waiting: list[_Ticket] = []
        self._closed = False

    def check_fits(self, size: int) -> None:
        if size > self._capacity:
            detail = (
                f"this request needs {size} bytes at once, with its temps and a copy of what it "
                f"uploads or downloads; the device has {self._capacity}"
            )
            raise BlitError(Code.OUT_OF_MEMORY, detail)

    @contextmanager
    def claim(
        self, wanted: Sequence[Block], watch: Watch = UNWATCHED, share: Share = _NO_SHARE
    ) -> Iterator[dict[str, Block]]:
        """Lock blocks and have them on the device. One that is there already stands in."""
        self.check_fits(size := sum(block.size for block in wanted))
        with self.lock((block.id for block in wanted), size, watch, share):
            yield {block.id: self._make_resident(block) for block in wanted}

    def wake(self) -> None:
        """Let those who wait see that they have been cancelled."""
        with self._changed:
            self._changed.notify_all()

    @contextmanager
    def lock(
        self, ids: Iterable[str], size: int = 0, watch: Watch = UNWATCHED, share: Share = _NO_SHARE
    ) -> Iterator[None]:
        ticket = _Ticket(set(ids), size, share)
        with self._changed:
            self._waiting.append(ticket)
            watch.queued()
            self._changed.wait_for(
                lambda: self._closed or watch.is_cancelled or self._may_enter(ticket)
            )
            overtaken = self._waiting[: self._waiting.index(ticket)]
            self._waiting.remove(ticket)
            self._changed.notify_all()
            if watch.is_cancelled:
                raise Cancelled
            self.check_open()
            self._locked |= ticket.ids
            self._claimed_bytes += size
            self._shares[share.tenant] += share.size
            for earlier in overtaken:
                earlier.overtakers.add(ticket)
        try:
            yield
        finally:
            with self._changed:
                for earlier in overtaken:
                    earlier.overtakers.discard(ticket)
            self._unlock(ticket.ids, size, share)

    @contextmanager
    def lock_idle(self, ids: Iterable[str]) -> Iterator[set[str]]:
        """Lock, without waiting, those of the ids that no request holds or waits for."""
        with self._changed:
            idle = set(ids).difference(self._locked, *(ticket.ids for ticket in self._waiting))
            self._locked |= idle
        try:
            yield idle
        finally:
            self._unlock(idle)

    def drop(self, id: str) -> None:
        """Free a locked block's device memory, without saving it."""
        with self._changed:
            block = self._resident.pop(id, None)
        if block is not None:
            self._free(block)

    def block(self, id: str) -> Block | None:
        return self._resident.get(id)

    def blocks(self) -> dict[str, Block]:
        """Those on the device, by id."""
        with self._changed:
            return dict(self._resident)

    def close(self) -> None:
        """Admit no one else."""
        self._closed = True
        self.wake()

    def check_open(self) -> None:
        if self._closed:
            raise BlitError(Code.DEVICE_UNAVAILABLE, "the device's worker is stopping")

    def wait_until_idle(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._locked)

    def _may_enter(self, ticket: _Ticket) -> bool:
        """No one overtakes an earlier ticket for the same block, or takes room that one needs."""
        room = self._capacity - self._claimed_bytes
        if ticket.size > room or ticket.ids & self._locked or not self._is_within_cap(ticket):
            return False
        for earlier in takewhile(lambda it: it is not ticket, self._waiting):
            if earlier.ids & ticket.ids:
                return False
            # A tenant that waits for its own cap holds up only its own temps.
            if not self._is_within_cap(earlier):
                if ticket.share.size and ticket.share.tenant == earlier.share.tenant:
                    return False
            elif ticket.size and earlier.size > room and not self._fits_beside(ticket, earlier):
                return False
        return True

    def _fits_beside(self, ticket: _Ticket, earlier: _Ticket) -> bool:
        """Whether `earlier` still gets in as soon as those ahead of it are done."""
        later = ticket.size + sum(it.size for it in earlier.overtakers)
        return earlier.size + later <= self._capacity

    def _is_within_cap(self, ticket: _Ticket) -> bool:
        tenant, size, cap = ticket.share
        return not size or self._shares[tenant] + size <= cap

    def _unlock(self, ids: set[str], size: int = 0, share: Share = _NO_SHARE) -> None:
        with self._changed:
            self._locked -= ids
            self._claimed_bytes -= size
            self._shares[share.tenant] -= share.size
            self._changed.notify_all()

    def _make_resident(self, block: Block) -> Block:
        with self._changed:
            if block.id in self._resident:
                self._resident.move_to_end(block.id)
                return self._resident[block.id]
        self._reserve(block.size)
        try:
            block.memory = block.allocate(self._engine)
            block.load()
        except BaseException:
            self._free(block)
            raise
        with self._changed:
            self._resident[block.id] = block
        return block

    def _reserve(self, size: int) -> None:
        """Claims never add up to more than the capacity, so others can always make room."""
        unsavable: dict[str, BlitError] = {}
        while victim := self._reserve_or_lock_victim(size, unsavable):
            try:
                victim.save()
                self.drop(victim.id)
                self.evictions += 1
            except BlitError as error:
                unsavable[victim.id] = error
            finally:
                self._unlock({victim.id})

    def _reserve_or_lock_victim(self, size: int, unsavable: dict[str, BlitError]) -> Block | None:
        with self._changed:
            while self.used + size > self._capacity:
                for id, block in self._resident.items():
                    if id not in self._locked and id not in unsavable:
                        self._locked.add(id)
                        return block
                for error in unsavable.values():
                    raise BlitError(error.code, f"device memory is full, and {error.detail}")
                self._changed.wait()
            self.used += size
            return None

    def _free(self, block: Block) -> None:
        if block.memory is not None:
            block.free(self._engine)
            block.memory = None
        with self._changed:
            self.used -= block.size
            self._changed.notify_all()
