"""Several results in one batch's output, which begins with a table of its contents.

The table lies there, and not in a job's row, so that a tenant's quota counts it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import BaseModel

from blitd.model.files.file_types import WRITERS
from blitd.model.files.output import Output

_ALIGNMENT = 256


@dataclass(frozen=True)
class Bundle:
    size: int
    table_bytes: int
    picture_bytes: int
    """Of the results that must be encoded."""
    boundary: str
    """Between the parts of the answer, which is therefore the same each time."""


class TableOfContents(BaseModel):
    report: str
    """As JSON."""
    outputs: dict[str, Output]

    def laid_out(self, start: int) -> Iterator[tuple[str, Output, int]]:
        """Each with its offset. Pictures come first, as the answer's length waits for them."""
        for name, output in sorted(self.outputs.items(), key=lambda it: is_streamed(it[1])):
            start += -start % _ALIGNMENT
            yield name, output, start
            start += output.size


def is_streamed(output: Output) -> bool:
    return WRITERS[output.container].is_streamed and not output.zstd
