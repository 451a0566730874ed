"""A database of each release is upgraded whole or not at all, on SQLite and PostgreSQL."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from elicitation.storage.rounds import NextRound, room_of
from elicitation.storage.store import Store
from tests.storage.processes import running
from tests.test_releases import check_and_finish, expected_of, for_each

RELEASES = Path(__file__).parents[1] / "releases"
for_both_releases = for_each([RELEASES / "0.1.0-panel", RELEASES / "0.2.0-panel"])

# It stops once the tables and some of the answers are converted, and waits to be killed.
INTERRUPTED = """
import itertools
import sqlalchemy as sa
from elicitation.storage.store import Store
converted = itertools.count()

@sa.event.listens_for(sa.Engine, "after_cursor_execute")
def stop(connection, cursor, statement, *_):
    if statement.startswith("UPDATE steps") and next(converted) == 20:
        pipe.send("halfway")
        pipe.recv()

Store(location)
"""


def engine_of(location):
    url = location.replace("postgresql:", "postgresql+psycopg:")
    return sa.create_engine(url if "://" in url else f"sqlite:///{url}", poolclass=sa.NullPool)


@pytest.fixture
def old(release, location, tmp_path):
    """The release's own tables and rows, in a database of each kind."""
    (copy := tmp_path / "release.db").write_bytes((release / "studies.db").read_bytes())
    with closing(sqlite3.connect(copy)) as file:
        file.execute("PRAGMA journal_mode=DELETE")
    tables = sa.MetaData()
    with engine_of(str(copy)).connect() as source, engine_of(location).begin() as target:
        tables.reflect(source)
        for column in (column for table in tables.sorted_tables for column in table.c):
            column.type = column.type.as_generic()
        tables.create_all(target)
        for table in tables.sorted_tables:
            if rows := source.execute(table.select()).mappings().all():
                target.execute(table.insert(), rows)
    return location


def contents(location):
    tables = sa.MetaData()
    with engine_of(location).connect() as connection:
        tables.reflect(connection)
        return {
            t.name: (t.c.keys(), set(connection.execute(t.select()))) for t in tables.sorted_tables
        }


@for_both_releases
def test_an_upgrade_that_is_killed_changes_nothing_and_the_next_one_works(
    release, old, quick_clicks
):
    before = contents(old)
    with running(INTERRUPTED, location=old) as (_, pipe):
        assert pipe.recv() == "halfway"
    assert contents(old) == before

    expected, store = expected_of(release), Store(old)
    check_and_finish(store, store.owner(expected["links"]["study"]), expected)


@for_each([RELEASES / "0.2.0-panel"])
def test_an_open_link_takes_over_its_studys_round(release, old, quick_clicks):
    links, store = expected_of(release)["links"], Store(old)
    room = room_of(store, links["open"][0])
    assert (room.round, room.visitors, room.finished, list(room.answers.rounds)) == (2, 1, 0, [1])
    again = store.expert(NextRound(store, links["experts"][2]).begin()).screen()
    assert (again.expert.name, again.expert.round) == ("Simulated B", 2)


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


@for_each([RELEASES / "0.1.0-panel"])
def test_an_upgraded_database_has_the_tables_of_a_new_one(old, request, tmp_path):
    on_postgres = "://" in old
    new = (
        request.getfixturevalue("postgres").new_database() if on_postgres else f"{tmp_path}/new.db"
    )
    for location in (old, new):
        Store(location).database.close()
    assert shape(old) == shape(new)
