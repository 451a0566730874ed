"""Each way in which a real database fails is called by its name, and changes nothing."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from benchmarks.postgres import run
from elicitation.errors import StoreError
from elicitation.storage import database, schema
from elicitation.storage.database import Database
from tests.storage.processes import running

PAGE = 4096


@pytest.fixture
def file(tmp_path):
    """A closed SQLite database, which ends in a table of 100 long notes."""
    path = tmp_path / "studies.db"
    with closing(Database(str(path))) as opened, opened.writing() as connection:
        connection.exec_driver_sql("CREATE TABLE notes (note TEXT)")
        connection.exec_driver_sql("INSERT INTO notes VALUES (?)", [("note " * 600,)] * 100)
    return path


def refusal(location):
    with pytest.raises(StoreError) as caught:
        Database(str(location))
    return caught.value


def ask(opened, query):
    with opened.reading() as connection:
        return connection.exec_driver_sql(query).scalars().all()


def tell(opened, statement):
    with opened.writing() as connection:
        connection.exec_driver_sql(statement)


@pytest.mark.parametrize("kept", [1, 50, 100, PAGE, 10 * PAGE + 7, -PAGE, -1000, -1])
def test_a_file_that_is_cut_short(file, kept):
    file.write_bytes(left := file.read_bytes()[:kept])
    error = refusal(file)
    assert "damaged" in error.cause
    assert "backup" in error.remedy
    assert "safe" not in str(error)
    assert file.read_bytes() == left


@pytest.mark.parametrize("length", [PAGE, 10], ids=["a page", "some letters"])
def test_damage_that_is_met_later(file, length):
    file.write_bytes(file.read_bytes()[:-length] + b"\xff" * length)
    with closing(Database(str(file))) as opened, pytest.raises(StoreError, match="is damaged"):
        ask(opened, "SELECT note FROM notes")


def test_a_file_of_another_kind_is_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("Some notes. " * 100)
    assert "some other kind" in refusal(path).cause
    assert path.read_text() == "Some notes. " * 100


def test_a_folder(tmp_path):
    assert "cannot be opened" in refusal(tmp_path).cause


WRITER_WITH_A_QUOTA = """
import resource
from elicitation.errors import StoreError
from elicitation.storage.database import Database
opened = Database(location)
resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
try:
    with opened.writing() as connection:
        connection.exec_driver_sql("INSERT INTO notes VALUES (zeroblob(2000000))")
except StoreError as error:
    pipe.send(str(error))
"""


def test_a_disk_that_takes_no_more(file):
    pytest.importorskip("resource")
    with running(WRITER_WITH_A_QUOTA, location=str(file)) as (_, pipe):
        said = pipe.recv()
    assert "is full" in said
    assert "free some space" in said
    with closing(Database(str(file))) as opened:
        assert ask(opened, "SELECT count(*) FROM notes") == [100]


@pytest.mark.parametrize(
    "location",
    [":memory:", "sqlite://", "sqlite:///:memory:", "file::memory:", "file:a?mode=memory"],
)
def test_memory_is_refused(location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    error = refusal(location)
    assert ("in memory" in error.cause, error.setting) == (True, "db")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_a_newer_file_is_left_as_it_is(file, mode):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute("UPDATE whichmetric SET schema_version = 99")
        connection.execute(f"PRAGMA journal_mode={mode}")
    before = file.read_bytes()
    assert "newer whichmetric" in refusal(file).cause
    assert file.read_bytes() == before
    assert list(file.parent.iterdir()) == [file]


def test_a_file_that_is_accepted_gets_a_log(file):
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_tables_that_are_not_ours(location):
    with closing(Database(location)) as opened:
        tell(opened, "DROP TABLE whichmetric")
        with pytest.raises(StoreError, match="lacks a table"):
            ask(opened, "SELECT * FROM whichmetric")
    assert "another program's tables" in refusal(location).cause


def test_writers_queue_in_this_process_and_not_in_sqlite(file, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE_SECONDS", 0)  # To wait in SQLite would be to fail.
    with closing(Database(str(file))) as opened, ThreadPoolExecutor(60) as threads:
        tell(opened, "CREATE TABLE arrivals (who INTEGER)")
        with opened.writing():
            for who in range(60):
                threads.submit(tell, opened, f"INSERT INTO arrivals VALUES ({who})")
            assert ask(opened, "SELECT who FROM arrivals") == []  # Readers do not wait.
        threads.shutdown()
        assert ask(opened, "SELECT who FROM arrivals ORDER BY who") == list(range(60))


def test_a_writer_that_gives_up_does_not_hold_up_the_rest(file, monkeypatch):
    monkeypatch.setattr(database, "QUEUE_SECONDS", 0.05)
    with closing(Database(str(file))) as opened:
        with opened.writing(), pytest.raises(StoreError, match="too busy"):
            tell(opened, "DELETE FROM notes")
        tell(opened, "DELETE FROM notes WHERE rowid > 3")
        assert ask(opened, "SELECT count(*) FROM notes") == [3]


def test_the_address_keeps_its_options(postgres):
    run(url := postgres.new_database(), "CREATE SCHEMA ours; CREATE TABLE studies (theirs int)")
    options = "?options=-csearch_path%3Dours%20-clock_timeout%3D7s"
    with closing(Database(url + options)) as opened:
        assert ask(opened, "SHOW lock_timeout") == ["7s"]
        ours = ask(opened, "SELECT tablename FROM pg_tables WHERE schemaname = 'ours'")
    assert set(ours) == set(schema.metadata.tables)


def test_nothing_outlasts_a_transaction_as_a_pooler_needs(postgres):
    with closing(Database(postgres.new_database())) as opened, opened.writing() as connection:
        for _ in range(10):
            connection.execute(sa.select(schema.about))
        assert connection.scalar(sa.text("SELECT count(*) FROM pg_prepared_statements")) == 0
        assert connection.scalar(sa.text("SHOW lock_timeout")) == "5s"
        driver = connection.connection.driver_connection
        assert driver.info.options == ""
        driver.commit()
        assert driver.execute("SHOW lock_timeout").fetchone() == ("0",)


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("?options=-csearch_path%3Dabsent", "no schema of that name"),
        ("?options=-cdefault_transaction_read_only%3Don", "cannot be written to"),
        ("_absent", "does not exist"),
    ],
)
def test_an_address_that_leads_to_the_wrong_place(postgres, ending, said):
    assert said in refusal(postgres.new_database() + ending).cause


@pytest.mark.parametrize("lacks", ["create", "read", "connect"])
def test_a_user_who_lacks_a_permission(postgres, lacks):
    url = postgres.new_database()
    name = Path(url).name
    run(url, f"CREATE ROLE {name} LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    if lacks == "read":
        Database(url).close()
    if lacks == "connect":
        run(url, f"REVOKE CONNECT ON DATABASE {name} FROM PUBLIC")
    assert "lacks a permission" in refusal(url.replace("postgres@", f"{name}@")).cause
