"""The server's fits wait their turn, so that its memory is bounded however many are started."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent import futures
from functools import partial

from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.models.choice import Progress
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import score_table
from elicitation.study.models.worker import score_apart
from elicitation.tables import Table

LARGE_CELLS = 500_000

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
        """A large fit stops at once, and a small one when its present fold is done."""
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
