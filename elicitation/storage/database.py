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
        self._backend = _PostgreSQL(location) if is_url else _SQLite(location)
        try:
            with self.writing() as connection:
                self._backend.before_preparing(connection)
                self.key = prepare(connection)
            self._backend.once_accepted()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with plain_failures(), self._backend.readers.connect() as connection:
            self._backend.begin(connection, writing=False)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction, on disk once the block ends.

        SQLite lets in one writer at a time. On PostgreSQL, lock the row that a change depends on by
        selecting it `with_for_update`.
        """
        with plain_failures(), self._backend.writers.begin() as connection:
            self._backend.begin(connection, writing=True)
            yield connection

    def scrub(self) -> None:
        """Make SQLite's log forget what was deleted."""
        with plain_failures():
            self._backend.scrub()

    def close(self) -> None:
        self._backend.readers.dispose()
        self._backend.writers.dispose()


class _SQLite:
    def __init__(self, location: str) -> None:
        self._path = _file_at(location)
        self.readers = self._engine(**_POOL)
        # Writers queue for one connection. SQLite's own waiting is to sleep and try again, which
        # lets a busy writer starve the rest.
        self.writers = self._engine(pool_size=1, max_overflow=0, pool_timeout=QUEUE_SECONDS)

    def _engine(self, **pool: float) -> sa.Engine:
        url, patience = sa.URL.create("sqlite", database=str(self._path)), PATIENCE_SECONDS
        engine = sa.create_engine(
            url, connect_args={"timeout": patience}, hide_parameters=True, **pool
        )
        sa.event.listen(engine, "connect", self._configure)
        return engine

    @staticmethod
    def _configure(connection: sqlite3.Connection, _: Any) -> None:
        for setting in ("foreign_keys=ON", "synchronous=FULL", "secure_delete=ON"):
            connection.execute(f"PRAGMA {setting}")

    def begin(self, connection: sa.Connection, writing: bool) -> None:
        if writing:
            connection.exec_driver_sql("BEGIN IMMEDIATE")

    def before_preparing(self, connection: sa.Connection) -> None:
        """Refuse a file that ends within a page, whose rest SQLite would read as zeros."""
        log = Path(f"{self._path}-wal")
        if log.exists() and log.stat().st_size:  # The page may be on its way from the log.
            return
        if self._path.stat().st_size % connection.exec_driver_sql("PRAGMA page_size").scalar_one():
            raise Failure.DAMAGED.error()

    def once_accepted(self) -> None:
        """Let readers work beside the writer. This changes the file, so it comes last."""
        # It fails while another process is starting on the file, and then that one sets the mode.
        with suppress(sa.exc.OperationalError), self.writers.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def scrub(self) -> None:
        with self.writers.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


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


class _PostgreSQL:
    """Nothing is set on a connection beyond one transaction, so a pooler can stand in between."""

    def __init__(self, location: str) -> None:
        try:
            url = sa.make_url(location).set(drivername="postgresql+psycopg")
            patience = {"connect_timeout": str(PATIENCE_SECONDS)}
            self.readers = self.writers = sa.create_engine(
                url.set(query={**patience, **url.query}),
                pool_pre_ping=True,
                hide_parameters=True,
                connect_args={"prepare_threshold": None},
                **_POOL,
            )
        except ImportError as error:
            remedy = "Install whichmetric[postgres]."
            raise StoreError("PostgreSQL needs a driver.", remedy) from error
        except (ValueError, sa.exc.ArgumentError) as error:
            remedy = "Write it as postgresql://user@host:port/name."
            raise StoreError("The database's address cannot be read.", remedy, "db") from error

    def begin(self, connection: sa.Connection, writing: bool) -> None:
        """Limit the wait for a lock, unless the address or the server has set a limit."""
        connection.exec_driver_sql(
            f"SELECT set_config('lock_timeout', '{PATIENCE_SECONDS}s', true) "
            "WHERE current_setting('lock_timeout') = '0'"
        )

    def before_preparing(self, connection: sa.Connection) -> None:
        """Two processes may start on an empty database together."""
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_START_LOCK)))

    def once_accepted(self) -> None:
        """The server's settings are its administrator's."""

    def scrub(self) -> None:
        """The server recycles its own log."""
