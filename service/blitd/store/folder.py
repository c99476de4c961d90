"""The data folder, which one service at a time may use."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from blitd.model.errors import BlitError, StartupError
from blitd.settings import Settings
from blitd.store.database import Database
from blitd.store.migrate import migrate, table_format
from blitd.store.pixels import FORMAT_VERSION, sync_folder


@contextmanager
def open_data_folder(settings: Settings) -> Iterator[Database]:
    """Lock the folder, and bring what it holds up to this version."""
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings.pixel_dir.mkdir(mode=0o700, exist_ok=True)
        lock = (settings.data_dir / "lock").open("a")
    except OSError as error:
        raise StartupError(f"the data folder {settings.data_dir} is unusable: {error}") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(f"another blitd is using {settings.data_dir}") from None
        database = Database(settings.database)
        _check_pixel_format(settings.pixel_dir)
        try:
            _check_table_is_not_missing(database, settings.pixel_dir)
            migrate(database)
        except BlitError as error:
            raise StartupError(error.detail) from error
        yield database


def _check_table_is_not_missing(database: Database, folder: Path) -> None:
    """With an empty table, every pixel file would be taken for a left-over and removed."""
    with database.reading() as connection:
        if table_format(connection) is None and any(folder.glob("*.pix")):
            raise StartupError(
                f"{folder} holds pixels, but the database is empty. "
                "Name their database with --database-url, or move the folder away."
            )


def _check_pixel_format(folder: Path) -> None:
    marker = folder / "format"
    if not marker.exists():
        draft = marker.with_suffix(".new")
        with draft.open("w") as file:
            print(FORMAT_VERSION, file=file, flush=True)
            os.fsync(file.fileno())
        draft.rename(marker)
        sync_folder(folder)
        sync_folder(folder.parent)
    if (found := marker.read_text().strip()) != str(FORMAT_VERSION):
        raise StartupError(
            f"the pixel store has format {found}, from a newer blitd; "
            f"this one reads up to {FORMAT_VERSION}. Upgrade blitd to open it."
        )
