"""Fits wait their turn, can be cancelled, and leave no process behind."""

import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.models import fits
from elicitation.tables import read_table
from tests.studies import csv, fitted, patients

SETTINGS = Settings("ill", ignore=("risk",), model="logistic")
FIRST_REPORT = 0, "Checking the columns"


class Held:
    """Work that reports its progress until it is let go."""

    def __init__(self):
        self.begun, self.let_go = threading.Event(), threading.Event()

    def __call__(self, progress):
        self.begun.set()
        while not self.let_go.wait(0.005):
            progress(0.5, "Working")
        return self


class EndlessSettings:
    """A fit never gets past its first look at them, so only a stop can end it."""

    def spelled_as_in(self, table):
        threading.Event().wait()


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def workers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.NoSuchProcess):  # It may end while it is looked at.
            if fits.__name__ in child.cmdline():
                found.append(child)
    return found


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_fits_begin_in_order_and_one_at_a_time():
    line, works = fits.Line(at_a_time=1), [Held() for _ in range(4)]
    started = [line.join(work, cells=1) for work in works]
    for turn, work in enumerate(works):
        assert work.begun.wait(60)
        assert [fit.place for fit in started[turn:]] == list(range(4 - turn))
        assert not any(later.begun.is_set() for later in works[turn + 1 :])
        work.let_go.set()
        assert started[turn].result() is work


@pytest.mark.parametrize("cancelled", [0, 1], ids=["running", "waiting"])
def test_a_cancelled_fit_makes_way(cancelled):
    line, works = fits.Line(at_a_time=1), [Held() for _ in range(3)]
    started = [line.join(work, cells=1) for work in works]
    assert works[0].begun.wait(60)
    (gone := started.pop(cancelled)).cancel()
    with pytest.raises(fits.Cancelled):
        gone.result()
    assert works[cancelled].begun.is_set() == (cancelled == 0)
    assert [fit.place for fit in started] == [0, 1]
    for work in works:
        work.let_go.set()
    assert started[-1].result() is works[-1]


def test_the_line_holds_only_so_many_cells():
    line, work = fits.Line(at_a_time=1, most_waiting_cells=10), Held()
    started = [line.join(work, cells) for cells in (100, 6, 4)]
    with pytest.raises(InputError, match="Try again"):
        line.join(work, cells=1)
    work.let_go.set()
    assert all(fit.result() is work for fit in started)


def test_a_refusal_reaches_the_owner_and_frees_the_turn():
    table = read_table(csv(patients(10)))
    for fit in [fits.start_fit(table, SETTINGS) for _ in range(3)]:
        with pytest.raises(InputError, match="too few rows"):
            fit.result()


def endless(progress):
    return fits.score_apart(read_table(b"ill\n1\n"), EndlessSettings(), "", progress)


def test_cancelling_one_large_fit_leaves_another_to_give_the_usual_scores():
    table, line = read_table(csv(patients())), fits.Line(at_a_time=2)
    one = line.join(endless, cells=1)
    until(lambda: one.progress == FIRST_REPORT)

    def cancel_the_first(*_):  # It is called only while its own worker is there.
        one.cancel()
        one.wait()

    other = line.join(lambda _: fits.score_apart(table, SETTINGS, "", cancel_the_first), cells=1)
    assert np.array_equal(other.result().scored.values, fitted().table.scored.values)
    with pytest.raises(fits.Cancelled):
        one.result()
    assert workers() == []


def test_a_table_of_many_cells_is_fitted_by_a_worker(monkeypatch):
    table = read_table(csv(patients()))
    monkeypatch.setattr(fits, "score_apart", lambda *_: "apart")
    monkeypatch.setattr(fits, "score_table", lambda *_: "here")
    for large, where in [(table.cells.size, "apart"), (table.cells.size + 1, "here")]:
        monkeypatch.setattr(fits, "LARGE_CELLS", large)
        assert fits.start_fit(table, SETTINGS).result() == where


def test_a_refusal_in_a_worker_reaches_the_owner():
    with pytest.raises(InputError, match="too few rows"):
        fits.score_apart(read_table(csv(patients(10))), SETTINGS, "", lambda *_: None)
    assert workers() == []


def test_a_worker_that_is_killed_is_told_of():
    fit = fits.Line(at_a_time=1).join(endless, cells=1)
    until(lambda: fit.progress == FIRST_REPORT)
    (process,) = workers()
    process.kill()
    with pytest.raises(InputError, match="ran out of memory"):
        fit.result()


# Starting Python is slow, so this server also shows that it has left the thread counts alone.
SERVER = """
import sklearn.ensemble, threadpoolctl

def counts():
    return [(pool["filepath"], pool["num_threads"]) for pool in threadpoolctl.threadpool_info()]

threadpoolctl.threadpool_limits(3)
before = counts()
from tests.study.models.test_fits import FIRST_REPORT, endless, fitted
assert counts() == before
fitted()
assert counts() == before

endless(lambda *report: report == FIRST_REPORT and print("fitting", flush=True))
"""


def test_a_server_changes_no_thread_count_and_its_worker_ends_when_it_is_killed(capfd):
    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline() == b"fitting\n"
            (orphan,) = workers(server.pid)
        finally:
            server.kill()
    try:
        until(lambda: not is_alive(orphan))
    finally:
        with suppress(psutil.NoSuchProcess):
            orphan.kill()
    assert capfd.readouterr().err == ""
