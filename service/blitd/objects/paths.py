"""Paths within a store."""

import posixpath

from blitd.objects.backend import Missing

_LONGEST_BYTES = 4096


def normalised(path: str) -> str:
    """Without `.`, `..` or spare slashes. The store's top is "". Nothing is percent-decoded."""
    try:
        is_text = len(path.encode()) <= _LONGEST_BYTES and "\0" not in path
    except UnicodeError:
        is_text = False
    short = posixpath.normpath(path)
    # Some servers take a backslash for a slash.
    if not is_text or path.startswith("/") or ".." in short.replace("\\", "/").split("/"):
        raise Missing
    return "" if short == "." else short
