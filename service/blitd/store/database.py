"""Connections and transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, exc, make_url

from blitd.model.errors import BlitError, Code, StartupError

_LOCK_WAIT_SECONDS = 30


class Database:
    def __init__(self, location: str | Path) -> None:
        self._engine = create_engine(
            _sqlite_url(location),
            connect_args={"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        # SQLite's waiters sleep and retry; within a process, a lock hands over at once.
        self._writer = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Each statement sees the latest commit."""
        with _translated_errors(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that no other writer overlaps, and that is on disk when the block ends."""
        with self._writer, _translated_errors(), self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection


def _sqlite_url(location: str | Path) -> URL:
    if isinstance(location, Path):
        return URL.create("sqlite", database=str(location))
    try:
        url = make_url(location)
    except exc.ArgumentError as error:
        raise StartupError("--database-url is not a URL such as sqlite:////srv/blitd.db") from error
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise StartupError(f"--database-url must name a SQLite file, not {url}")
    return url


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # A short log fits in the room that the pixel store leaves on a full disk.
    for pragma in (
        "journal_mode = WAL",
        "wal_autocheckpoint = 256",
        "synchronous = FULL",
        "foreign_keys = ON",
    ):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except exc.IntegrityError:
        raise
    except exc.DatabaseError as error:
        if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            raise BlitError(Code.DISK_FULL, "the disk that holds the database is full") from error
        raise BlitError(Code.DEVICE_UNAVAILABLE, f"the database failed: {error.orig}") from error
