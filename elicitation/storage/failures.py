"""What went wrong in a database, and what to do about it, in plain words.

An expert may read these, so none quotes the database, whose own words name hosts and users.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

import sqlalchemy as sa

from elicitation.errors import StoreError

_SOON = "Try again in a moment."


class Failure(Enum):
    """Each is a cause, a remedy, and the setting that the remedy would change."""

    LOCKED = "The database is locked by something else, so nothing was changed.", _SOON
    BUSY = "The database is too busy, so nothing was changed.", _SOON
    CONFLICT = (
        "This clashes with another change to the database, so nothing was changed.",
        "Reload the page, and try again.",
    )
    FULL = (
        "The database is full, so nothing was changed.",
        "Whoever runs this server must free some space on its disk. Then try again.",
    )
    DISK = (
        "The database's disk is full or failing, so this may not have been saved.",
        "Whoever runs this server must free some space on it, or move the database.",
    )
    DAMAGED = (
        "The database is damaged or cut short, and some of what it held may be lost.",
        "Whoever runs this server must keep a copy of it, and restore a backup.",
    )
    FOREIGN = (
        "The database is a file of some other kind, or its beginning is damaged.",
        "Restore a backup, or choose another file.",
        "db",
    )
    OTHER_TABLES = (
        "The database lacks a table or a column that whichmetric needs.",
        "Restore a backup, or choose another database.",
        "db",
    )
    CANNOT_OPEN = (
        "The database's file cannot be opened.",
        "Choose a file that this user may read and write.",
        "db",
    )
    READ_ONLY = (
        "The database cannot be written to, so nothing was changed.",
        "Whoever runs this server must make it writable, and a file's folder too.",
    )
    NO_PERMISSION = (
        "The database's user lacks a permission, so nothing was changed.",
        "Whoever runs this server must let that user connect, create tables in its schema, and "
        "read and change them.",
    )
    NO_SCHEMA = (
        "The database has no schema of that name that its user may use.",
        "Create the schema and grant its usage, or correct search_path in the address.",
        "db",
    )
    POOLER = (
        "The pooler in front of the database refuses the options in its address.",
        "Take them out, and set them with ALTER ROLE.",
        "db",
    )
    PASSWORD = ("The database refused the password.", "Correct it in the address.", "db")
    UNKNOWN_NAME = (
        "The database or its user does not exist.",
        "Create it, or correct the address.",
        "db",
    )
    UNREACHABLE = (
        "The database cannot be reached, so this may not have been saved.",
        "Try again in a moment, or tell whoever runs this server.",
    )
    OTHER = (
        "The database refused this, so nothing was changed.",
        "Try again, or tell whoever runs this server.",
    )

    def error(self) -> StoreError:
        return StoreError(*self.value)


# https://sqlite.org/rescode.html
_SQLITE_CODES = {
    sqlite3.SQLITE_BUSY: Failure.LOCKED,
    sqlite3.SQLITE_LOCKED: Failure.LOCKED,
    sqlite3.SQLITE_CONSTRAINT: Failure.CONFLICT,
    sqlite3.SQLITE_FULL: Failure.FULL,
    sqlite3.SQLITE_IOERR: Failure.DISK,  # Also what a quota or a limit on a file's size gives.
    sqlite3.SQLITE_CORRUPT: Failure.DAMAGED,
    sqlite3.SQLITE_NOTADB: Failure.FOREIGN,
    sqlite3.SQLITE_ERROR: Failure.OTHER_TABLES,
    sqlite3.SQLITE_CANTOPEN: Failure.CANNOT_OPEN,
    sqlite3.SQLITE_PERM: Failure.READ_ONLY,
    sqlite3.SQLITE_READONLY: Failure.READ_ONLY,
}
# https://www.postgresql.org/docs/current/errcodes-appendix.html, by whole code or by its class.
_POSTGRESQL_CODES = {
    "08": Failure.UNREACHABLE,
    "23": Failure.CONFLICT,
    "25006": Failure.READ_ONLY,
    "3F000": Failure.NO_SCHEMA,
    "40": Failure.CONFLICT,
    "42501": Failure.NO_PERMISSION,
    "42703": Failure.OTHER_TABLES,
    "42P01": Failure.OTHER_TABLES,
    "53": Failure.BUSY,
    "53100": Failure.FULL,
    "55P03": Failure.LOCKED,
    "57": Failure.UNREACHABLE,
    "57014": Failure.BUSY,
    "58": Failure.DISK,
    "XX001": Failure.DAMAGED,
    "XX002": Failure.DAMAGED,
}
# libpq passes on no code for a connection that is refused, only the server's sentence.
_REFUSED_CONNECTIONS = {
    "password": Failure.PASSWORD,
    "does not exist": Failure.UNKNOWN_NAME,
    "permission denied": Failure.NO_PERMISSION,
    "not permitted": Failure.NO_PERMISSION,
    "pg_hba.conf": Failure.NO_PERMISSION,
    "unsupported startup parameter": Failure.POOLER,
    "too many": Failure.BUSY,
}


@contextmanager
def plain_failures() -> Iterator[None]:
    """Turn the failures of either database into a `StoreError`."""
    try:
        yield
    except sa.exc.TimeoutError as error:  # No connection came free.
        raise Failure.BUSY.error() from error
    except sa.exc.DBAPIError as error:
        explain = _of_sqlite if isinstance(error.orig, sqlite3.Error) else _of_postgresql
        raise explain(error.orig).error() from error


def _of_sqlite(error: BaseException | None) -> Failure:
    if extended_code := getattr(error, "sqlite_errorcode", None):
        return _SQLITE_CODES.get(extended_code & 0xFF, Failure.OTHER)
    # Python raises this one itself, with no code, for stored text that is no longer UTF-8.
    return Failure.DAMAGED if isinstance(error, sqlite3.OperationalError) else Failure.OTHER


def _of_postgresql(error: BaseException | None) -> Failure:
    if code := getattr(error, "sqlstate", None):
        return _POSTGRESQL_CODES.get(code) or _POSTGRESQL_CODES.get(code[:2], Failure.OTHER)
    named = (failure for words, failure in _REFUSED_CONNECTIONS.items() if words in str(error))
    return next(named, Failure.UNREACHABLE)
