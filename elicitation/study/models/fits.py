"""The server's fits wait their turn, so that its memory is bounded however many are started."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress

from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.models.choice import Progress
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import score_table
from elicitation.study.models.worker import score_apart
from elicitation.tables import Table

LARGE_CELLS = 500_000
_MOST_WAITING_CELLS = 100_000_000

Work = Callable[[Progress], ScoredTable]


class Cancelled(InputError):
    """The owner stopped the fit."""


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
        return self._line.place_of(self)

    def wait(self, seconds: float | None = None) -> bool:
        """Wait at most so long for the end, and return whether it has come."""
        return bool(futures.wait([self._outcome], seconds).done)

    def result(self) -> ScoredTable:
        """Wait for the end. Raises what the fit raised, or `Cancelled`."""
        return self._outcome.result()

    def cancel(self) -> None:
        """A large fit stops at once, and a small one when its present fold is done."""
        self._cancelled = True
        self._line.give_up(self)

    def _run(self, work: Work) -> None:
        try:
            with self._line.turn_of(self):
                self._report(0.0, "Starting")
                scored = work(self._report)
            self._outcome.set_result(scored)
        except Exception as error:
            self._outcome.set_exception(error)

    def _report(self, share: float, doing: str) -> None:
        if self._cancelled:
            raise Cancelled("The fit was cancelled.", "Nothing was saved.")
        self.progress = share, doing


class Line:
    """First come, first served, with so many at a time."""

    def __init__(self, at_a_time: int, most_waiting_cells: int = _MOST_WAITING_CELLS) -> None:
        self._at_a_time, self._most_waiting_cells = at_a_time, most_waiting_cells
        self._fits: list[Fit] = []
        self._moved = threading.Condition()

    def join(self, work: Work, cells: int) -> Fit:
        with self._moved:
            waiting = self._fits[self._at_a_time :]
            if waiting and sum(fit.cells for fit in waiting) + cells > self._most_waiting_cells:
                raise InputError(
                    "The server has as many tables waiting as it can hold.",
                    "Try again in a few minutes.",
                )
            self._fits.append(fit := Fit(self, work, cells))
        return fit

    def place_of(self, fit: Fit) -> int:
        with self._moved:
            waiting = self._fits[self._at_a_time :]
            return waiting.index(fit) + 1 if fit in waiting else 0

    @contextmanager
    def turn_of(self, fit: Fit) -> Iterator[None]:
        with self._moved:
            self._moved.wait_for(lambda: not self.place_of(fit))
        try:
            yield
        finally:
            self._leave(fit)

    def give_up(self, fit: Fit) -> None:
        """Take out a fit that is waiting. One that has begun stays until it frees its memory."""
        with self._moved:
            if self.place_of(fit):
                self._leave(fit)

    def _leave(self, fit: Fit) -> None:
        with self._moved, suppress(ValueError):
            self._fits.remove(fit)
            self._moved.notify_all()


_SMALL, _LARGE = Line(at_a_time=2), Line(at_a_time=1)


def start_fit(table: Table, settings: Settings, file_name: str = "") -> Fit:
    """Queue a table for scoring. Small ones have their own line, and never wait for a large one."""
    cells = table.cells.size
    large = cells >= LARGE_CELLS
    score = score_apart if large and not settings.scores else score_table
    line = _LARGE if large else _SMALL
    return line.join(lambda progress: score(table, settings, file_name, progress), cells)
