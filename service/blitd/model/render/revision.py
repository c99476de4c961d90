"""Names for what an image looks like, under which its pictures can be cached for good."""

import hashlib
from importlib.metadata import version
from typing import Annotated

from pydantic import Field

from blitd.model.fields import Request
from blitd.model.images.image import Image
from blitd.model.render.requests import RenderQuery

_RELEASE = version("blitd")


class RevisionQuery(Request):
    revision: Annotated[str, Field(max_length=256)] | None = None
    """If this is the image's `revision`, a browser may keep the picture without asking again."""


class CachedRenderQuery(RevisionQuery, RenderQuery):
    pass


def revision_of(image: Image, contents: int | str) -> str:
    """`contents` is the version of its memory or its file, which never returns for other pixels.

    Mips need no mention: only a write builds them or outdates them.
    """
    # Another release may draw the same pixels differently.
    inputs = _RELEASE, image, contents
    return hashlib.blake2b(repr(inputs).encode(), digest_size=12).hexdigest()
