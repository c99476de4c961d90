"""A seccomp filter that lets a process compute, start threads, and use one socket and its log.

Any other call fails and does not kill, since libraries try some that they can do without.
"""

import ctypes
import errno
import mmap
import os
import struct

from blitd.files.sandbox.system_calls import architecture, number_of, system_call

_MEMORY = ("brk", "madvise", "mprotect", "mremap", "munmap", "sysinfo")
_THREADS = ("futex", "gettid", "rseq", "set_robust_list")
_SCHEDULING = ("sched_getaffinity", "sched_getparam", "sched_getscheduler", "sched_yield")
_TIME = ("clock_getres", "clock_gettime", "clock_nanosleep", "gettimeofday", "nanosleep")
_SIGNALS = ("restart_syscall", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack")
_OTHERS = ("close", "exit", "exit_group", "getpid", "getrandom", "write", "writev")

_CLONE_THREAD = 0x10000
_SET_FILTER, _ON_ALL_THREADS = 1, 1

# Classic BPF, which runs on a `struct seccomp_data`.
_INSTRUCTION = struct.Struct("HBBI")
_LOAD, _EQUALS, _HAS_BITS, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _FAIL, _KILL = 0x7FFF0000, 0x00050000, 0x80000000

Code = list[bytes]


def enter_seccomp(channel: int) -> None:
    code = _filter(channel)
    instructions = ctypes.create_string_buffer(b"".join(code))
    program = struct.pack("HP", len(code), ctypes.addressof(instructions))
    if system_call("seccomp", _SET_FILTER, _ON_ALL_THREADS, program):
        raise OSError(errno.EBUSY, "a thread has a filter of its own")


def _filter(channel: int) -> Code:
    allowed = (*_MEMORY, *_THREADS, *_SCHEDULING, *_TIME, *_SIGNALS, *_OTHERS)
    verdicts = dict.fromkeys(allowed, _end(_ALLOW)) | {
        # The log may be a terminal or a file that is open for reading too.
        "recvfrom": _allow_if(0, _EQUALS, channel),
        "sendto": _allow_if(0, _EQUALS, channel),
        "mmap": _allow_if(3, _HAS_BITS, mmap.MAP_ANONYMOUS),
        # This is how `abort` ends a process.
        "tgkill": _allow_if(0, _EQUALS, os.getpid()),
        "clone": _allow_if(0, _HAS_BITS, _CLONE_THREAD),
        # Its flags lie where a filter cannot look. At this error glibc turns to `clone`.
        "clone3": _end(_FAIL | errno.ENOSYS),
    }
    calls = [_load(_NUMBER_AT)]
    for name, verdict in verdicts.items():
        calls += _when(_EQUALS, number_of(name), verdict)
    # Another architecture's calls, such as 32-bit ones, have other numbers.
    is_foreign = _INSTRUCTION.pack(_EQUALS, 1, 0, architecture().audit_code)
    return [_load(_ARCHITECTURE_AT), is_foreign, *_end(_KILL), *calls, *_end(_FAIL | errno.EPERM)]


def _allow_if(argument: int, test: int, value: int) -> Code:
    """Looks at the argument's lower half, which is all that counts in these calls."""
    allowing = _when(test, value, _end(_ALLOW))
    return [_load(_ARGUMENTS_AT + 8 * argument), *allowing, *_end(_FAIL | errno.EPERM)]


def _when(test: int, value: int, then: Code) -> Code:
    return [_INSTRUCTION.pack(test, 0, len(then), value), *then]


def _load(offset: int) -> bytes:
    return _INSTRUCTION.pack(_LOAD, 0, 0, offset)


def _end(action: int) -> Code:
    return [_INSTRUCTION.pack(_RETURN, 0, 0, action)]
