"""How a long-lived process keeps freed memory for its next request, and no more than that."""

import ctypes
import gc
import threading
import time

MALLOC_SETTINGS = {
    # Otherwise glibc maps each piece of pixels anew, and its page faults cost more than the copy.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    # `malloc_trim` leaves the end of every further heap alone, so each would stay at its peak.
    "MALLOC_ARENA_MAX": "1",
}
_TIDY_SECONDS = 3


def keep_heap_tidy() -> None:
    # What has been imported stays for good, and a collection that went through it is a long pause.
    gc.freeze()
    threading.Thread(target=_tidy_forever, daemon=True).start()


def _tidy_forever() -> None:
    """By itself glibc gives back only a heap's end, so mixed sizes leave ever more holes."""
    trim = ctypes.CDLL(None).malloc_trim
    taken = 0.0
    while True:
        # Beside a huge batch a collection is slow, and all other threads stand still for it.
        time.sleep(max(_TIDY_SECONDS, 100 * taken))
        started = time.thread_time()
        gc.collect()
        taken = time.thread_time() - started
        trim(0)
