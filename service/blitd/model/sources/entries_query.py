"""The query of a store's listing."""

from typing import Annotated

from pydantic import Field

from blitd.model.fields import Request


class EntriesQuery(Request):
    prefix: str = ""
    """The folder, with or without a last slash. By default it is the store's top."""
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    cursor: Annotated[str, Field(pattern=r"^[ -~]*$", max_length=4096)] | None = None
    """The `next` of the page before."""
