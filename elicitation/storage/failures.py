"""What went wrong in a database, and what to do about it, in plain words.

An expert may read these, so none quotes the database, whose own words name hosts and users.
"""

import re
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


# SQLite's result codes (https://sqlite.org/rescode.html), and PostgreSQL's SQLSTATE codes or their
# classes (https://www.postgresql.org/docs/current/errcodes-appendix.html).
_CODES: dict[Failure, set[int | str]] = {
    Failure.LOCKED: {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, "55P03"},
    Failure.BUSY: {"53", "57014"},
    Failure.CONFLICT: {sqlite3.SQLITE_CONSTRAINT, "23", "40"},
    Failure.FULL: {sqlite3.SQLITE_FULL, "53100"},
    Failure.DISK: {sqlite3.SQLITE_IOERR, "58"},  # Also what a quota or a size limit gives.
    Failure.DAMAGED: {sqlite3.SQLITE_CORRUPT, "XX001", "XX002"},
    Failure.FOREIGN: {sqlite3.SQLITE_NOTADB},
    Failure.OTHER_TABLES: {sqlite3.SQLITE_ERROR, "42703", "42P01"},
    Failure.CANNOT_OPEN: {sqlite3.SQLITE_CANTOPEN},
    Failure.READ_ONLY: {sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY, "25006"},
    Failure.NO_PERMISSION: {"42501"},
    Failure.NO_SCHEMA: {"3F000"},
    Failure.UNREACHABLE: {"08", "57"},
}
_BY_CODE = {code: failure for failure, codes in _CODES.items() for code in codes}
# libpq passes on no code for a connection that is refused, only the server's sentence.
_REFUSED_CONNECTIONS = {
    "password": Failure.PASSWORD,
    "does not exist": Failure.UNKNOWN_NAME,
    "permission denied|not permitted|pg_hba.conf": Failure.NO_PERMISSION,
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
        raise _recognised(error.orig).error() from error


def _recognised(error: BaseException | None) -> Failure:
    if extended_code := getattr(error, "sqlite_errorcode", None):
        return _BY_CODE.get(extended_code & 0xFF, Failure.OTHER)
    if isinstance(error, sqlite3.Error):  # Python's own, as for text that is no longer UTF-8
        return Failure.DAMAGED if isinstance(error, sqlite3.OperationalError) else Failure.OTHER
    if code := getattr(error, "sqlstate", None):
        return _BY_CODE.get(code) or _BY_CODE.get(code[:2], Failure.OTHER)
    named = (each for words, each in _REFUSED_CONNECTIONS.items() if re.search(words, str(error)))
    return next(named, Failure.UNREACHABLE)
