"""Names for what an image looks like, under which its pictures can be cached for good."""

import hashlib
from importlib.metadata import version

from blitd.model.images.image import Image

_RELEASE = version("blitd")


def revision_of(image: Image, contents: int | str) -> str:
    """`contents` is the version of its memory or its file, which never returns for other pixels.

    Mips need no mention: only a write builds them or outdates them.
    """
    # Another release may draw the same pixels differently.
    inputs = _RELEASE, image, contents
    return hashlib.blake2b(repr(inputs).encode(), digest_size=12).hexdigest()
