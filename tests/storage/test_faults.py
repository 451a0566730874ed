"""No acknowledged answer is lost or doubled, whatever happens to the process or the database."""

from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from threading import Barrier

import pytest
import sqlalchemy as sa

from elicitation import Choice
from elicitation.errors import StoreError
from elicitation.search.interview import Request
from elicitation.storage import database, schema
from elicitation.storage.store import Store
from elicitation.study.wording import Wording
from tests.simulation import expert
from tests.storage.processes import running, until_it_ends
from tests.studies import answer, fitted

# It answers and undoes by turns, and sends the position of each step that it is told is saved.
WRITER = """
from elicitation import Choice
from elicitation.search.interview import Request
from elicitation.storage import answers as access
from elicitation.storage import store
access.DOUBLE_CLICK_SECONDS = 0
place = store.Store(location).expert(token)
pipe.send("ready")
pipe.recv()
while (position := place.screen().position) < 60:
    if place.take(position, Request.UNDO if position % 2 else Choice.FIRST):
        pipe.send(position)
"""


@pytest.fixture
def token(store):
    return store.create(Wording(), fitted().table).invite("A simulated expert")


def test_two_processes_write_and_one_is_killed(store, location, token):
    with (
        running(WRITER, location=location, token=token) as (victim, to_victim),
        running(WRITER, location=location, token=token) as (other, to_other),
    ):
        assert to_victim.recv() == to_other.recv() == "ready"
        to_victim.send("go")
        acknowledged = [to_victim.recv() for _ in range(3)]
        to_other.send("go")
        acknowledged += islice(until_it_ends(to_victim), 10)
        victim.kill()
        acknowledged += [*until_it_ends(to_victim), *until_it_ends(to_other)]
        other.join()
    assert other.exitcode == 0
    assert store.expert(token).screen().position == 60
    assert len(acknowledged) == len(set(acknowledged))
    assert len(acknowledged) >= 59  # The kill may fall between a commit and its acknowledgement.


def test_of_many_tabs_at_one_question_one_is_counted(store, token):
    together = Barrier(8)

    def click(position):
        together.wait()
        return store.expert(token).take(position, Choice.FIRST)

    with ThreadPoolExecutor(8) as tabs:
        assert [sum(tabs.map(click, [position] * 8)) for position in range(6)] == [1] * 6
    assert store.expert(token).screen().position == 6


def test_processes_that_start_together_share_one_key(location):
    with ThreadPoolExecutor(4) as pool:
        assert len({store.database.key for store in pool.map(Store, [location] * 4)}) == 1


def test_a_locked_database(store, location, token, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE_SECONDS", 0.1)
    link = Store(location).expert(token)
    with store.database.writing() as connection:
        connection.execute(sa.select(schema.experts).with_for_update())
        with pytest.raises(StoreError, match="is locked"):
            link.take(0, Choice.FIRST)
    assert link.take(0, Choice.FIRST)


def test_a_full_database(store, location, token):
    with store.database.writing() as connection:
        if "://" in location:  # The error that PostgreSQL raises for a full disk.
            connection.exec_driver_sql(
                "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE "
                "'could not extend file: No space left on device' USING ERRCODE = 'disk_full'; "
                "END $$; CREATE TRIGGER no_room BEFORE INSERT ON steps FOR EACH ROW "
                "WHEN (NEW.position = 4) EXECUTE FUNCTION no_room()"
            )
        else:  # The file may not grow. One connection serves this whole test.
            connection.exec_driver_sql("PRAGMA max_page_count = 1")
    link, saved = store.expert(token), 0
    with pytest.raises(StoreError, match="is full"):
        while saved < 100:
            saved += link.take(saved, Request.UNDO if saved % 2 else Choice.FIRST)
    assert link.screen().position == saved > 0


def test_a_database_that_goes_down_and_comes_back(postgres, quick_clicks):
    store = Store(postgres.new_database())
    link = store.create(Wording(), fitted().table).own_interview()
    answer(link, expert(7), 3)
    postgres.crash()
    try:
        with pytest.raises(StoreError, match="cannot be reached"):
            link.take(3, Choice.FIRST)
    finally:
        postgres.start()
    assert link.take(3, Choice.FIRST)
