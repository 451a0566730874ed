"""Fits wait their turn, can be cancelled, and leave no process behind."""

import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest

from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.models import fits
from elicitation.study.models.worker import score_apart
from elicitation.tables import read_table
from tests.studies import csv, fitted, patients

SETTINGS = Settings("ill", ignore=("risk",), model="logistic")


class Held:
    """Work that reports its progress until it is let go."""

    def __init__(self):
        self.begun, self.let_go = threading.Event(), threading.Event()

    def __call__(self, progress):
        self.begun.set()
        while not self.let_go.wait(0.005):
            progress(0.5, "Working")
        return self


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def workers(parent=None):
    children = psutil.Process(parent).children()
    return [c for c in children if is_alive(c) and "models.worker" in " ".join(c.cmdline())]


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


def test_cancelling_one_large_fit_leaves_another_to_give_the_usual_scores():
    table, line = read_table(csv(patients())), fits.Line(at_a_time=2)
    one, other = (line.join(lambda p: score_apart(table, SETTINGS, "", p), 1) for _ in range(2))
    until(lambda: len(workers()) == 2)
    one.cancel()
    assert np.array_equal(other.result().scored.values, fitted().table.scored.values)
    with pytest.raises(fits.Cancelled):
        one.result()
    assert workers() == []


def test_a_worker_that_is_killed_is_told_of(monkeypatch):
    monkeypatch.setattr(fits, "LARGE_CELLS", 0)
    fit = fits.start_fit(read_table(csv(patients())), SETTINGS)
    until(workers)[0].kill()
    with pytest.raises(InputError, match="ran out of memory"):
        fit.result()


SERVER = """
from elicitation.study.data.settings import Settings
from elicitation.study.models.worker import score_apart
from elicitation.tables import read_table
from tests.studies import csv, patients

table = read_table(csv(patients(5000).assign(ill=lambda rows: rows.index % 20)))
score_apart(table, Settings("ill", model="boosting"), "", lambda share, _: print(share, flush=True))
"""


def test_a_worker_ends_when_its_server_is_killed(tmp_path):
    """It does so from within a fit, and not by failing to report the end of one."""
    with (
        (tmp_path / "errors").open("w+") as errors,
        subprocess.Popen(
            [sys.executable, "-c", SERVER], stdout=subprocess.PIPE, stderr=errors
        ) as server,
    ):
        until(lambda: server.stdout.readline() == b"0\n")  # the worker's own first report
        (worker,) = workers(server.pid)
        server.kill()
        until(lambda: not is_alive(worker))
    assert (tmp_path / "errors").read_text() == ""


THREADS = """
import sklearn.ensemble, threadpoolctl

def counts():
    return [(pool["filepath"], pool["num_threads"]) for pool in threadpoolctl.threadpool_info()]

threadpoolctl.threadpool_limits(3)
before = counts()
from tests.studies import fitted
assert counts() == before
fitted()
assert counts() == before
"""


def test_neither_importing_nor_fitting_changes_a_thread_count():
    assert subprocess.run([sys.executable, "-c", THREADS], check=False).returncode == 0
