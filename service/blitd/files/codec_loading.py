"""Loads codecs of imagecodecs, which would wait until their first use, in a confined decoder."""

import imagecodecs


def load_codecs(*names: str) -> None:
    """Call this at the top of a reader's module, with names such as `JPEG2K`."""
    for name in names:
        if not getattr(imagecodecs, name).available:
            raise ImportError(f"this build of imagecodecs lacks {name}")
