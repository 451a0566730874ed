"""The tables, and transactions on SQLite or PostgreSQL that fail with a plain message."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs
import sqlalchemy as sa

from elicitation.errors import StoreError

SCHEMA_VERSION = 1
PATIENCE_SECONDS = 5

metadata = sa.MetaData()


def _token() -> sa.Column:
    return sa.Column("token", sa.String(64), primary_key=True)


def _belongs_to(table: str, name: str, **options: Any) -> sa.Column:
    return sa.Column(name, sa.ForeignKey(f"{table}.token", ondelete="CASCADE"), **options)


def _required(name: str, kind: Any) -> sa.Column:
    return sa.Column(name, kind, nullable=False)


about = sa.Table(
    "whichmetric",
    metadata,
    _required("schema_version", sa.Integer),
    _required("key", sa.Text),
)
studies = sa.Table(
    "studies",
    metadata,
    _token(),
    _required("created", sa.Double),
    _required("wording", sa.Text),
    _required("scoring", sa.Text),
    _required("scenarios", sa.Text),
    _required("adopted", sa.Text),
)
files = sa.Table(
    "files",
    metadata,
    _belongs_to("studies", "study", primary_key=True),
    sa.Column("name", sa.String(16), primary_key=True),
    _required("content", sa.LargeBinary),
)
open_links = sa.Table(
    "open_links",
    metadata,
    _token(),
    _belongs_to("studies", "study", nullable=False, index=True),
    _required("created", sa.Double),
    _required("revoked", sa.Boolean),
)
sittings = sa.Table(
    "sittings",
    metadata,
    _token(),
    _belongs_to("studies", "study", nullable=False, index=True),
    _belongs_to("open_links", "open_link", index=True),
    _required("place", sa.Integer),
    _required("name", sa.Text),
    _required("seed", sa.Integer),
    _required("comment", sa.Text),
    _required("own", sa.Boolean),
    _required("left_out", sa.Boolean),
    _required("revoked", sa.Boolean),
)
# Rows are only ever added. The key is what makes a second answer to one question impossible.
steps = sa.Table(
    "steps",
    metadata,
    _belongs_to("sittings", "sitting", primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    _required("step", sa.Text),
    _required("time", sa.Double),
)


def new_token() -> str:
    return secrets.token_urlsafe(24)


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
            if not sa.inspect(connection).has_table(about.name):
                metadata.create_all(connection, checkfirst=False)
                connection.execute(
                    about.insert().values(schema_version=SCHEMA_VERSION, key=new_token())
                )
            if (version := connection.scalar(sa.select(about.c.schema_version))) > SCHEMA_VERSION:
                raise StoreError(
                    f"The database has version {version}, from a newer whichmetric. This one reads "
                    f"up to version {SCHEMA_VERSION}. Upgrade it, or use another database (--db)."
                )
            self.key: str = connection.execute(sa.select(about.c.key)).scalar_one()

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
