"""A database of the first release is upgraded whole or not at all, on SQLite and PostgreSQL."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from elicitation.storage.store import Store
from tests.test_releases import check_and_finish, expected_of

RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0-panel"

# It dies at once, with no clean-up, just before the last thing that an upgrade does.
KILLED = """
import os, sys
import sqlalchemy as sa
from elicitation.storage.store import Store

@sa.event.listens_for(sa.Engine, "before_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement.startswith("UPDATE whichmetric"):
        os._exit(9)

Store(sys.argv[1])
"""


def engine_of(location):
    url = location.replace("postgresql:", "postgresql+psycopg:")
    return sa.create_engine(url if "://" in url else f"sqlite:///{url}", poolclass=sa.NullPool)


@pytest.fixture
def old(location, tmp_path):
    """The release's own tables and rows, in a database of each kind."""
    (copy := tmp_path / "release.db").write_bytes((RELEASE / "studies.db").read_bytes())
    with closing(sqlite3.connect(copy)) as file:
        file.execute("PRAGMA journal_mode=DELETE")
    tables = sa.MetaData()
    with engine_of(str(copy)).connect() as source, engine_of(location).begin() as target:
        tables.reflect(source)
        for column in (column for table in tables.sorted_tables for column in table.c):
            column.type = column.type.as_generic()
        tables.create_all(target)
        for table in tables.sorted_tables:
            target.execute(table.insert(), source.execute(table.select()).mappings().all())
    return location


def contents(location):
    tables = sa.MetaData()
    with engine_of(location).connect() as connection:
        tables.reflect(connection)
        return {
            t.name: (t.c.keys(), set(connection.execute(t.select()))) for t in tables.sorted_tables
        }


def test_an_upgrade_that_is_killed_changes_nothing_and_the_next_one_works(old, quick_clicks):
    before = contents(old)
    assert subprocess.run([sys.executable, "-c", KILLED, old]).returncode == 9
    assert contents(old) == before

    expected, store = expected_of(RELEASE), Store(old)
    check_and_finish(store, store.owner(expected["links"]["study"]), expected)


def shape(location):
    inspector = sa.inspect(engine_of(location))
    return {
        table: (
            {(c["name"], str(c["type"]), c["nullable"]) for c in inspector.get_columns(table)},
            inspector.get_pk_constraint(table)["constrained_columns"],
            {
                (key["referred_table"], str(key["options"]))
                for key in inspector.get_foreign_keys(table)
            },
        )
        for table in inspector.get_table_names()
    }


def test_an_upgraded_database_has_the_tables_of_a_new_one(old, request, tmp_path):
    on_postgres = "://" in old
    new = (
        request.getfixturevalue("postgres").new_database() if on_postgres else f"{tmp_path}/new.db"
    )
    for location in (old, new):
        Store(location).database.close()
    assert shape(old) == shape(new)
