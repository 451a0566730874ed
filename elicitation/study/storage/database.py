"""Transactions on SQLite or PostgreSQL that fail with a plain message."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs
import sqlalchemy as sa

from elicitation.errors import StoreError
from elicitation.study.storage.schema import prepare

PATIENCE_SECONDS = 5


def count(connection: sa.Connection, table: sa.Table, **where: Any) -> int:
    query = sa.select(sa.func.count()).select_from(table).filter_by(**where)
    return connection.execute(query).scalar_one()


def default_location() -> str:
    return str(platformdirs.user_data_path("whichmetric", appauthor=False) / "studies.db")


class Database:
    """A file's path or a PostgreSQL URL. What is not there yet is created."""

    def __init__(self, location: str) -> None:
        self._engine = _engine(location)
        self._sqlite = self._engine.dialect.name == "sqlite"
        with self.writing() as connection:
            if not self._sqlite:  # Two processes may start on an empty database together.
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(0x77686963)))
            self.key = prepare(connection)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with _plain_failures(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction, on disk once the block ends.

        SQLite lets in one writer at a time. On PostgreSQL, lock the row that a change depends on
        by selecting it `with_for_update`.
        """
        with _plain_failures(), self._engine.begin() as connection:
            if self._sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def scrub(self) -> None:
        """Make SQLite's log forget what was deleted."""
        if self._sqlite:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()


def _engine(location: str) -> sa.Engine:
    pool = {"pool_size": 10, "max_overflow": 30, "hide_parameters": True}
    if location.startswith(("postgres://", "postgresql://", "postgresql+")):
        patience = f"-c lock_timeout={PATIENCE_SECONDS}s"
        try:
            return sa.create_engine(
                sa.make_url(location).set(drivername="postgresql+psycopg"),
                pool_pre_ping=True,
                connect_args={"connect_timeout": PATIENCE_SECONDS, "options": patience},
                **pool,
            )
        except ImportError as error:
            raise StoreError("PostgreSQL needs a driver. Install whichmetric[postgres].") from error
        except (ValueError, sa.exc.ArgumentError) as error:
            raise StoreError("Write the database as postgresql://user@host:port/name.") from error
    path = Path(location.removeprefix("sqlite:///")).expanduser()
    if "://" in location.removeprefix("sqlite:///"):
        raise StoreError("The database must be a file's path or a postgresql:// URL (--db).")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # It holds the owners' data, and their keys.
    except OSError as error:
        raise StoreError(f"The database {path} cannot be made: {error.strerror} (--db).") from error
    url = sa.URL.create("sqlite", database=str(path))
    engine = sa.create_engine(url, connect_args={"timeout": PATIENCE_SECONDS}, **pool)
    sa.event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    for setting in ("foreign_keys=ON", "synchronous=FULL", "secure_delete=ON"):
        connection.execute(f"PRAGMA {setting}")
    # The mode stays with the file. If another process is setting it just now, that will do.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode=WAL")


_CAUSES = {
    "lock": "is locked by something else",
    "full": "is full",
    "no space": "is full",
    "readonly": "cannot be written to",
    "read-only": "cannot be written to",
    "not a database": "is a file of some other kind",
    "already exists": "holds another program's tables",
    "password": "refused the password",
    "does not exist": "or its user does not exist",
}


@contextmanager
def _plain_failures() -> Iterator[None]:
    try:
        yield
    except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        said = str(getattr(error, "orig", "")).lower()
        cause = next((c for word, c in _CAUSES.items() if word in said), "cannot be reached")
        raise StoreError(
            f"The database {cause}, so nothing was changed. All that came before is safe. "
            "Try again in a moment, or tell whoever runs this server."
        ) from error
