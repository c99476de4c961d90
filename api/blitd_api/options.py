"""What the commands share: their options, and how they fail."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from blitd.model.errors import BlitError, StartupError


def option(help: str, default: str | bool = False, metavar: str | None = None) -> Any:
    return typer.Option(help=help, show_default=default, metavar=metavar)


DataDir = Annotated[
    Path | None, option("Where handles and pixels are kept.", "~/.local/share/blitd")
]
DatabaseUrl = Annotated[str | None, option("The handle table.", "SQLite in the data folder", "URL")]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@contextmanager
def exit_on_refusal() -> Iterator[None]:
    from pydantic import ValidationError

    try:
        yield
    except ValidationError as error:
        failure = error.errors()[0]
        sys.exit(f"blitd: {failure['loc'][0]} is {failure['input']!r}: {failure['msg']}")
    except (StartupError, BlitError) as error:
        sys.exit(f"blitd: {error}")
