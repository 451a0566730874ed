"""Transactions on SQLite or PostgreSQL that fail with a plain message."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs
import sqlalchemy as sa

from elicitation.errors import StoreError
from elicitation.storage.failures import Failure, plain_failures
from elicitation.storage.schema import prepare

PATIENCE_SECONDS = 5
"""How long to wait for a server, or for a lock that another process holds."""
QUEUE_SECONDS = 30
"""How long to wait behind this process's own work."""

_POOL = {"pool_size": 10, "max_overflow": 30}
_START_LOCK = 0x77686963  # "whic"


def count(connection: sa.Connection, table: sa.Table, *where: Any, **equal: Any) -> int:
    query = sa.select(sa.func.count()).select_from(table).where(*where).filter_by(**equal)
    return connection.execute(query).scalar_one()


def default_location() -> str:
    return str(platformdirs.user_data_path("whichmetric", appauthor=False) / "studies.db")


class Database:
    """A file's path or a PostgreSQL URL. What is not there yet is created."""

    def __init__(self, location: str) -> None:
        is_url = location.startswith(("postgres://", "postgresql://", "postgresql+"))
        self._file = None if is_url else _file_at(location)
        if self._file:
            self._readers = _sqlite(self._file, **_POOL)
            # Writers queue for one connection. SQLite's own waiting is to sleep and try again,
            # which lets a busy writer starve the rest.
            only_one = {"pool_size": 1, "max_overflow": 0, "pool_timeout": QUEUE_SECONDS}
            self._writers = _sqlite(self._file, **only_one)
        else:
            self._readers = self._writers = _postgresql(location)
        try:
            self.key = self._prepare()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with plain_failures(), self._readers.connect() as connection:
            if not self._file:
                _limit_waiting(connection)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction, on disk once the block ends.

        SQLite lets in one writer at a time. On PostgreSQL, lock the row that a change depends on by
        selecting it `with_for_update`.
        """
        with plain_failures(), self._writers.begin() as connection:
            if self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                _limit_waiting(connection)
            yield connection

    def scrub(self) -> None:
        """Make SQLite's log forget what was deleted. PostgreSQL recycles its own."""
        with plain_failures():
            self._pragma("wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._readers.dispose()
        self._writers.dispose()

    def _prepare(self) -> str:
        with self.writing() as connection:
            if self._file:
                _require_whole_pages(self._file, connection)
            else:  # Two processes may start on an empty database together.
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_START_LOCK)))
            key = prepare(connection)
        # A log lets readers work beside the writer. It changes the file, so it comes last. It fails
        # while another process is starting on the file, and then that one sets the mode.
        with suppress(sa.exc.OperationalError):
            self._pragma("journal_mode=WAL")
        return key

    def _pragma(self, pragma: str) -> None:
        if self._file:
            with self._writers.connect() as connection:
                connection.exec_driver_sql(f"PRAGMA {pragma}")


def _sqlite(file: Path, **pool: float) -> sa.Engine:
    url, patience = sa.URL.create("sqlite", database=str(file)), {"timeout": PATIENCE_SECONDS}
    engine = sa.create_engine(url, connect_args=patience, hide_parameters=True, **pool)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        for setting in ("foreign_keys=ON", "synchronous=FULL", "secure_delete=ON"):
            connection.execute(f"PRAGMA {setting}")

    return engine


def _require_whole_pages(file: Path, connection: sa.Connection) -> None:
    """Refuse a file that ends within a page, whose rest SQLite would read as zeros."""
    log = Path(f"{file}-wal")
    if log.exists() and log.stat().st_size:  # The page may be on its way from the log.
        return
    if file.stat().st_size % connection.exec_driver_sql("PRAGMA page_size").scalar_one():
        raise Failure.DAMAGED.error()


def _file_at(location: str) -> Path:
    """The file that a location names, made empty if it is not there."""
    name = re.sub(r"^sqlite://(/|$)", "", location)
    if not name or re.search(r"^(file:)?:memory:|[?&]mode=memory", name):
        raise StoreError(
            "A database in memory would lose every answer when the server stops.",
            "Give a file's path, and delete the file when you are done.",
            "db",
        )
    if "://" in name:
        raise StoreError("The database must be a file's path or a postgresql:// URL.", setting="db")
    path = Path(name).expanduser()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # It holds the owners' data, and their keys.
    except OSError as error:
        cause = f"The database {path} cannot be made: {error.strerror}."
        raise StoreError(cause, "Choose another place.", "db") from error
    return path.resolve()


def _postgresql(location: str) -> sa.Engine:
    """Nothing is set on a connection beyond one transaction, so a pooler can stand in between."""
    try:
        url = sa.make_url(location).set(drivername="postgresql+psycopg")
        return sa.create_engine(
            url.set(query={"connect_timeout": str(PATIENCE_SECONDS), **url.query}),
            pool_pre_ping=True,
            hide_parameters=True,
            connect_args={"prepare_threshold": None},
            **_POOL,
        )
    except ImportError as error:
        raise StoreError("PostgreSQL needs a driver.", "Install whichmetric[postgres].") from error
    except (ValueError, sa.exc.ArgumentError) as error:
        remedy = "Write it as postgresql://user@host:port/name."
        raise StoreError("The database's address cannot be read.", remedy, "db") from error


def _limit_waiting(connection: sa.Connection) -> None:
    """Limit the wait for a PostgreSQL lock, unless the address or the server has set a limit."""
    connection.exec_driver_sql(
        f"SELECT set_config('lock_timeout', '{PATIENCE_SECONDS}s', true) "
        "WHERE current_setting('lock_timeout') = '0'"
    )
