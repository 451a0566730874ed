"""The server's fits wait their turn, so that its memory is bounded however many are started."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress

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
    """One table on its way to being scored. It goes on whether or not a page is watching."""

    def __init__(self, line: Line, work: Work, cells: int) -> None:
        self.cells, self.progress = cells, (0.0, "Waiting")
        self._line, self._ended = line, threading.Event()
        self._cancelled = False
        self._outcome: ScoredTable | Exception
        threading.Thread(target=self._run, args=(work,), name="fit", daemon=True).start()

    @property
    def place(self) -> int:
        """1 for the next to begin, 2 for the one after it, and 0 once it has begun."""
        return self._line.place_of(self)

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it has ended, after waiting for that up to so long."""
        return self._ended.wait(seconds)

    def result(self) -> ScoredTable:
        """Waits for the end. Raises what the fit raised, or `Cancelled`."""
        self.wait()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def cancel(self) -> None:
        """A large fit stops at once, and a small one when its present fold is done."""
        self._cancelled = True
        self._line.give_up(self)

    def _run(self, work: Work) -> None:
        try:
            self._line.wait_for_turn(self)
            self._report(0.0, "Starting")
            self._outcome = work(self._report)
        except Exception as error:
            self._outcome = error
        finally:
            self._line.leave(self)
            self._ended.set()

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

    def wait_for_turn(self, fit: Fit) -> None:
        with self._moved:
            self._moved.wait_for(lambda: not self.place_of(fit))

    def give_up(self, fit: Fit) -> None:
        """One that has begun keeps its turn until it has let go of its memory."""
        with self._moved:
            if self.place_of(fit):
                self.leave(fit)

    def leave(self, fit: Fit) -> None:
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
