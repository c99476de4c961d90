"""Shares a few compiler processes between tenants, who take turns."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from blitd.device.binary_cache import BinaryCache
from blitd.device.compiler import BuildError, Compiler, CompilerDied
from blitd.model.errors import BlitError, Code

_COMPILERS = 2
# A compiler holds a context, which takes hundreds of MiB of a GPU, and drivers' compilers leak.
_IDLE_SECONDS = 30
_MOST_BUILDS = 200

Check = Callable[[], None]
"""Raises if the caller should wait no longer."""


@dataclass(eq=False)
class _Build:
    key: str
    text: str
    waiters: int = 0
    is_started: bool = False
    result: bytes | Exception | None = None


class Builder:
    """A tenant has one build under way at most, so that it never has every compiler."""

    def __init__(self, index: int, cache: BinaryCache) -> None:
        self.seconds = 120.0
        """The time limit of a build."""
        self._index = index
        self._cache = cache
        self._changed = threading.Condition()
        self._builds: dict[str, _Build] = {}
        """Those that wait or run, by key."""
        self._queues: dict[str, list[_Build]] = {}
        """What each tenant waits for. The tenant whose turn is next comes first."""
        self._building_for: set[str] = set()
        self._idle: list[Compiler] = []
        for _ in range(_COMPILERS):
            threading.Thread(target=self._build_forever, daemon=True).start()

    def counts(self) -> tuple[int, int]:
        """Of the builds that wait, and of those under way."""
        with self._changed:
            return len(self._builds) - len(self._building_for), len(self._building_for)

    def wake(self) -> None:
        """Have those who wait call their checks."""
        with self._changed:
            self._changed.notify_all()

    def build(self, key: str, text: str, tenant: str, check: Check) -> bytes:
        """Wait for a binary. A build that has started goes on into the cache, wanted or not."""
        with self._changed:
            build = self._builds.setdefault(key, _Build(key, text))
            build.waiters += 1
            self._queues.setdefault(tenant, []).append(build)
            self._changed.notify_all()
            try:
                while build.result is None:
                    check()
                    self._changed.wait()
            finally:
                self._leave(tenant, build)
        if isinstance(build.result, TimeoutError):
            detail = f"a program took over {self.seconds:g} s to build (max_build_seconds)"
            raise BlitError(Code.TOO_LARGE, detail)
        if isinstance(build.result, Exception):
            raise BuildError(str(build.result)) from build.result
        return build.result

    def _leave(self, tenant: str, build: _Build) -> None:
        self._queues[tenant].remove(build)
        if not self._queues[tenant]:
            del self._queues[tenant]
        build.waiters -= 1
        if not build.waiters and not build.is_started:
            del self._builds[build.key]

    def _build_forever(self) -> None:
        while True:
            with self._changed:
                turn = self._changed.wait_for(self._start_next, _IDLE_SECONDS / 4)
            if turn is None:
                self._close_spent()
            else:
                self._run(*turn)

    def _start_next(self) -> tuple[str, _Build] | None:
        for tenant, queue in self._queues.items():
            if tenant not in self._building_for:
                for build in queue:
                    if not build.is_started:
                        build.is_started = True
                        self._building_for.add(tenant)
                        return tenant, build
        return None

    def _run(self, tenant: str, build: _Build) -> None:
        result: bytes | Exception
        try:
            result = self._compile(build.text)
            self._cache.write(build.key, result)
        except Exception as error:
            result = error
        with self._changed:
            build.result = result
            del self._builds[build.key]
            self._building_for.remove(tenant)
            if tenant in self._queues:
                self._queues[tenant] = self._queues.pop(tenant)
            self._changed.notify_all()

    def _compile(self, text: str) -> bytes:
        self._close_spent()
        with self._changed:
            compiler = self._idle.pop() if self._idle else None
        if compiler:
            # It may have been killed while it was idle, and been slow to end.
            with suppress(CompilerDied):
                return self._compile_with(compiler, text)
        return self._compile_with(Compiler(self._index), text)

    def _compile_with(self, compiler: Compiler, text: str) -> bytes:
        try:
            binary = compiler.compile(text, self.seconds)
        except BaseException:
            compiler.close()
            raise
        with self._changed:
            self._idle.append(compiler)
        return binary

    def _close_spent(self) -> None:
        with self._changed:
            spent = list(filter(_is_spent, self._idle))
            self._idle = [it for it in self._idle if it not in spent]
        for compiler in spent:
            compiler.close()


def _is_spent(compiler: Compiler) -> bool:
    unused_seconds = time.monotonic() - compiler.last_used
    return (
        not compiler.is_alive or unused_seconds > _IDLE_SECONDS or compiler.builds >= _MOST_BUILDS
    )
