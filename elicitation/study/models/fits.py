"""The server's fits wait their turn, so that its memory is bounded however many are started.

A large fit has a process of its own, at low priority, so that experts are not kept waiting. The two
talk in pickles over its standard streams. Only what this program made is unpickled.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.models.choice import Progress
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import FIRST_STEP, Scoring, score_table
from elicitation.tables import Table

LARGE_CELLS = 500_000
_BROKEN_PIPE = OSError, EOFError, pickle.UnpicklingError
# Each thread's and each library's own pool would keep memory that the next step could have used.
# Only the server and its workers import this module, so other programs keep their own pool.
_FRUGAL = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(2**18),  # A tree's many histograms stay just under this.
    "MALLOC_TRIM_THRESHOLD_": str(2**23),
}
pa.set_memory_pool(pa.system_memory_pool())

Work = Callable[[Progress], ScoredTable]


class Cancelled(InputError):
    """The owner stopped the fit."""


class Line:
    """Fits begin in the order in which they joined, with so many running at a time."""

    def __init__(self, at_a_time: int, most_waiting_cells: int = 100_000_000) -> None:
        self._at_a_time, self._most_waiting_cells = at_a_time, most_waiting_cells
        self.fits: list[Fit] = []
        self.moved = threading.Condition()

    @property
    def waiting(self) -> list[Fit]:
        return self.fits[self._at_a_time :]

    def join(self, work: Work, cells: int) -> Fit:
        with self.moved:
            waiting = sum(fit.cells for fit in self.waiting)
            if waiting and waiting + cells > self._most_waiting_cells:
                cause = "The server has as many tables waiting as it can hold."
                raise InputError(cause, "Try again in a few minutes.")
            self.fits.append(fit := Fit(self, work, cells))
        return fit


class Fit:
    """One table on its way to being scored. It goes on whether or not a page is watching.

    Its thread is a daemon, since an executor's would keep a stopping server waiting for the fit.
    """

    def __init__(self, line: Line, work: Work, cells: int) -> None:
        self.cells, self.progress = cells, (0.0, "Waiting")
        self._line, self._cancelled = line, False
        self._outcome: futures.Future[ScoredTable] = futures.Future()
        threading.Thread(target=self._run, args=(work,), name="fit", daemon=True).start()

    @property
    def place(self) -> int:
        """1 for the next to begin, 2 for the one after it, and 0 once it has begun."""
        waiting = self._line.waiting
        return waiting.index(self) + 1 if self in waiting else 0

    def wait(self, seconds: float | None = None) -> bool:
        """Wait at most so long for the end, and return whether it has come."""
        return bool(futures.wait([self._outcome], seconds).done)

    def result(self) -> ScoredTable:
        """Wait for the end. Raises what the fit raised, or `Cancelled`."""
        return self._outcome.result()

    def cancel(self) -> None:
        """A large fit stops in a moment, and a small one when its present fold is done."""
        with self._line.moved:
            self._cancelled = True
            self._line.moved.notify_all()

    def _run(self, work: Work) -> None:
        line = self._line
        with line.moved:
            line.moved.wait_for(lambda: self._cancelled or not self.place)
        try:
            self._report(0.0, "Starting")
            finish = partial(self._outcome.set_result, work(self._report))
        except Exception as error:
            finish = partial(self._outcome.set_exception, error)
        with line.moved:
            line.fits.remove(self)
            line.moved.notify_all()
        finish()

    def _report(self, share: float, doing: str) -> None:
        if self._cancelled:
            raise Cancelled("The fit was cancelled.", "Nothing was saved.")
        self.progress = share, doing


_SMALL, _LARGE = Line(at_a_time=2), Line(at_a_time=1)


def start_fit(table: Table, settings: Settings, file_name: str = "") -> Fit:
    """Queue a table for scoring. Small ones have their own line, and never wait for a large one."""
    cells = table.cells.size
    large = cells >= LARGE_CELLS
    score = score_apart if large and not settings.scores else score_table
    line = _LARGE if large else _SMALL
    return line.join(lambda progress: score(table, settings, file_name, progress), cells)


def score_apart(table: Table, settings: Settings, name: str, progress: Progress) -> ScoredTable:
    """As `score_table`. `progress` is called several times a second, and stops it by raising."""
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    outcome: Any = InputError(
        "The fit stopped, most likely because the server ran out of memory.",
        "Use fewer rows or columns, or bring your own scores.",
    )
    worker: Any = subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=_FRUGAL | os.environ | path
    )
    with suppress(*_BROKEN_PIPE), worker:
        try:
            cells = pa.table(table.cells)  # Pickling a frame would copy it.
            _send(worker.stdin, (replace(table, cells=cells), settings, name))
            while report := pickle.load(worker.stdout):
                progress(*report)
            outcome = pickle.load(worker.stdout)
        finally:
            worker.kill()
            worker.wait()
    if isinstance(outcome, Exception):
        raise outcome
    return ScoredTable(outcome[0], lambda: outcome[1], lambda: table.cells)


def _send(stream: Any, message: Any) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


def _received() -> Scoring:
    table, settings, name = pickle.load(sys.stdin.buffer)
    return Scoring(replace(table, cells=table.cells.to_pandas()), settings, name)


def _score_received(progress: Progress) -> Any:
    progress(0, FIRST_STEP)
    return _received().finish(progress)


def _work() -> None:
    """Send reports, then None, then the outcome. A report fails if the server has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the server's to answer.
    if hasattr(os, "nice"):
        os.nice(10)
    server, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(MemoryError, *_BROKEN_PIPE):
        fit = _LARGE.join(_score_received, cells=0)
        _send(server, fit.progress)
        while not fit.wait(0.2):
            _send(server, fit.progress)
        _send(server, None)
        try:
            outcome: Any = fit.result()
        except InputError as error:
            outcome = error
        except (MemoryError, *_BROKEN_PIPE):
            raise
        except Exception:
            outcome = RuntimeError(traceback.format_exc())
        _send(server, outcome)
    os._exit(0)


if __name__ == "__main__":
    _work()
