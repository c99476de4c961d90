"""What the commands share: their options, and how they fail."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from blitd.model.errors import BlitError, StartupError

if TYPE_CHECKING:
    from blitd.settings import Settings
    from blitd.store.database import Database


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


@contextmanager
def opened_table(
    data_dir: Path | None, database_url: str | None
) -> Iterator[tuple["Settings", "Database"]]:
    from blitd.settings import Settings
    from blitd.store.folder import open_table

    with exit_on_refusal():
        settings = Settings(**given(data_dir=data_dir, database_url=database_url))
        with closing(open_table(settings)) as database:
            yield settings, database


def print_table(rows: list[tuple[object, ...]]) -> None:
    cells = [["-" if value is None else str(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
