"""The programs that a worker has loaded. Others come from the disk, or else from the builder."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import pyopencl as cl

from blitd.device.binaries import binary_key, load_binary
from blitd.device.binary_cache import BinaryCache
from blitd.device.builder import Builder, Check
from blitd.device.compiler import BuildError
from blitd.device.pocl import check_room
from blitd.device.program import Kernel, Program, program_text
from blitd.model.batches.launch import WorkShape


class Programs:
    """A program that is held stays loaded, even past the bound."""

    def __init__(
        self,
        context: cl.Context,
        shape: WorkShape,
        builder: Builder,
        cache: BinaryCache,
        most_loaded: int,
    ) -> None:
        self.shape = shape
        self._context = context
        self._platform = context.devices[0].platform.name
        self._builder = builder
        self._cache = cache
        self._most_loaded = most_loaded
        self._loaded: OrderedDict[Program, Kernel] = OrderedDict()  # least recently used first
        self._guard = threading.Lock()
        self._loading = threading.Lock()
        """Loads and releases take turns, since PoCL gives two loads of a binary the same files."""

    def kernel(self, program: Program) -> Kernel:
        """Of a program that is held."""
        return self._loaded[program]

    def hold_loaded(self, program: Program) -> Kernel | None:
        with self._guard:
            if kernel := self._loaded.get(program):
                self._loaded.move_to_end(program)
                kernel.users += 1
            return kernel

    def hold(self, program: Program, tenant: str, check: Check) -> Kernel:
        """Load the program, after its build if it needs one."""
        check()
        check_room(self._platform, 0)
        text = program_text(program, self.shape)
        key = binary_key(self._context.devices[0], text)
        if binary := self._cache.read(key):
            with suppress(cl.Error):
                return self._load(program, binary)
        try:
            return self._load(program, self._builder.build(key, text, tenant, check))
        except (BuildError, cl.Error) as error:
            raise BuildError(f"{program.kernel}: {error}") from None

    def let_go(self, kernels: Iterable[Kernel]) -> None:
        with self._guard:
            for kernel in kernels:
                kernel.users -= 1
            is_over = len(self._loaded) > self._most_loaded
        if is_over:
            self._evict()

    def _load(self, program: Program, binary: bytes) -> Kernel:
        with self._loading:
            if kernel := self.hold_loaded(program):
                return kernel
            check_room(self._platform, len(binary))
            kernel = Kernel(load_binary(self._context, binary), program, self.shape)
            with self._guard:
                kernel.users += 1
                self._loaded[program] = kernel
        self._evict()
        return kernel

    def _evict(self) -> None:
        with self._loading:
            with self._guard:
                unused = (program for program, it in self._loaded.items() if not it.users)
                surplus = list(islice(unused, max(len(self._loaded) - self._most_loaded, 0)))
                evicted = list(map(self._loaded.pop, surplus))
            for kernel in evicted:
                kernel.release()
