"""Linux's system calls by name, since neither Python nor glibc has functions for some of them."""

import ctypes
import errno
import os
import platform
import sys
from typing import NamedTuple


class Architecture(NamedTuple):
    audit_code: int
    """How seccomp names it."""
    column: int


_ARCHITECTURES = {"x86_64": Architecture(0xC000003E, 0), "aarch64": Architecture(0xC00000B7, 1)}

_NUMBERS = {
    "brk": (12, 214),
    "capset": (126, 91),
    "clock_getres": (229, 114),
    "clock_gettime": (228, 113),
    "clock_nanosleep": (230, 115),
    "clone": (56, 220),
    "clone3": (435, 435),
    "close": (3, 57),
    "exit": (60, 93),
    "exit_group": (231, 94),
    "futex": (202, 98),
    "getpid": (39, 172),
    "getrandom": (318, 278),
    "gettid": (186, 178),
    "gettimeofday": (96, 169),
    "landlock_create_ruleset": (444, 444),
    "landlock_restrict_self": (446, 446),
    "madvise": (28, 233),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "mremap": (25, 216),
    "munmap": (11, 215),
    "nanosleep": (35, 101),
    "prctl": (157, 167),
    "recvfrom": (45, 207),
    "restart_syscall": (219, 128),
    "rseq": (334, 293),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sched_getaffinity": (204, 123),
    "sched_getparam": (143, 121),
    "sched_getscheduler": (145, 120),
    "sched_yield": (24, 124),
    "seccomp": (317, 277),
    "sendto": (44, 206),
    "set_robust_list": (273, 99),
    "sigaltstack": (131, 132),
    "sysinfo": (99, 179),
    "tgkill": (234, 131),
    "write": (1, 64),
    "writev": (20, 66),
}

_syscall = ctypes.CDLL(None, use_errno=True).syscall


def architecture() -> Architecture:
    machine = platform.machine()
    if machine not in _ARCHITECTURES or sys.maxsize < 2**32:
        raise OSError(errno.ENOSYS, f"blitd knows only 64-bit {' and '.join(_ARCHITECTURES)}")
    return _ARCHITECTURES[machine]


def number_of(name: str) -> int:
    return _NUMBERS[name][architecture().column]


def system_call(name: str, *arguments: int | bytes) -> int:
    """Bytes are passed by their address."""
    words = (ctypes.c_long(it) if isinstance(it, int) else it for it in arguments)
    result: int = _syscall(ctypes.c_long(number_of(name)), *words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
