"""Sets PoCL up, before it is loaded. Other drivers ignore all of this."""

import atexit
import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from blitd.model.errors import BlitError, Code

_PREFIX = "blitd-pocl-"
_PLATFORM = "Portable Computing Language"


@cache
def configure_pocl() -> None:
    # A binary holds each kernel's general machine code. At a launch PoCL would make a special one,
    # for seconds, under a lock that every other launch of the process waits for.
    os.environ["POCL_WORK_GROUP_SPECIALIZATION"] = "0"
    # PoCL never prunes its cache. Without one, it removes a program's files along with the program,
    # and so no other process may use the same folder.
    os.environ["POCL_KERNEL_CACHE"] = "0"
    for parent in (
        os.environ.get("POCL_CACHE_DIR"),
        tempfile.gettempdir(),
        user_cache_path("blitd"),
    ):
        with suppress(OSError):
            if parent and _can_hold_libraries(Path(parent)):
                _remove_abandoned(Path(parent))
                os.environ["POCL_CACHE_DIR"] = str(_own_folder(Path(parent)))
                return


def check_room(platform: str, size: int) -> None:
    """PoCL runs a program from files, and aborts at its launch if it could not write them."""
    folder = os.environ.get("POCL_CACHE_DIR")
    if platform == _PLATFORM and folder and shutil.disk_usage(folder).free < size + (64 << 10):
        raise BlitError(Code.DISK_FULL, "the disk where the driver unpacks its programs is full")


def _can_hold_libraries(folder: Path) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    return not os.statvfs(folder).f_flag & os.ST_NOEXEC


def _own_folder(parent: Path) -> Path:
    """It is locked for as long as this process lives, and has its name only once it is."""
    new = Path(tempfile.mkdtemp(dir=parent))
    fcntl.flock(os.open(new, os.O_RDONLY), fcntl.LOCK_EX)
    folder = new.rename(parent / f"{_PREFIX}{new.name}")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)
            finally:
                os.close(descriptor)
