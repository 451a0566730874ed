"""What one person's link reaches: their own interview, and nothing else."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import sqlalchemy as sa

from elicitation.errors import AccessError, InputError
from elicitation.search.interview import Interview, Reply, Request, Step
from elicitation.search.questions import Choice
from elicitation.study.models.scored import DataSummary
from elicitation.study.results.record import Sitting, interview_of, leg_wordings
from elicitation.study.storage import documents
from elicitation.study.storage.database import Database, count
from elicitation.study.storage.schema import sittings, steps, studies
from elicitation.study.wording import LONGEST_TEXT, Wording, checked

MAX_STEPS = 400
DOUBLE_CLICK_SECONDS = 0.4
"""A step that follows the last one this closely is the second half of a double click."""

NO_SUCH_LINK = (
    "This link does not work. It may have been cut short or withdrawn. Ask for a new one."
)


@dataclass(frozen=True)
class Screen:
    """All that a seat is shown. `wordings` has one for each boundary."""

    wordings: tuple[Wording, ...]
    sitting: Sitting
    interview: Interview

    @property
    def position(self) -> int:
        return len(self.sitting.steps)


class ExpertAccess:
    """Every read and write checks the link again, so a withdrawn one stops at once."""

    def __init__(self, database: Database, token: str) -> None:
        self._database, self._token = database, token

    def screen(self) -> Screen:
        log = sa.select(steps).filter_by(sitting=self._token).order_by(steps.c.position)
        with self._database.reading() as connection:
            row = self._row(connection, lock=False)
            sitting = sitting_of(row, connection.execute(log).all())
        scoring, wording = scoring_of(row.scoring), documents.load(Wording, row.wording)
        interview = interview_of(scoring, sitting.seed, sitting.steps)
        return Screen(leg_wordings(wording, scoring), sitting, interview)

    def take(self, position: int, step: Choice | Request) -> bool:
        """Save a step for the screen at `position`, and say whether it was saved.

        It is not if the interview has moved on since, as it has after an answer in another tab.
        """
        screen = self.screen()  # Working out the question need not hold the database's lock.
        interview, times = screen.interview, screen.sitting.times
        if position != screen.position or (
            times and 0 <= time.time() - times[-1] < DOUBLE_CLICK_SECONDS
        ):
            return False
        if position >= MAX_STEPS:
            raise InputError(f"An interview holds at most {MAX_STEPS} steps. Ask for a new link.")
        if isinstance(step, Choice) and interview.turn:
            entry = documents.dump(Step, Reply(interview.turn, step))
        elif isinstance(step, Request) and interview.allows(step):
            entry = documents.dump(Step, step)
        else:
            return False
        with self._database.writing() as connection:
            self._row(connection, lock=True)
            if count(connection, steps, sitting=self._token) != position:
                return False
            values = {"sitting": self._token, "position": position, "step": entry}
            connection.execute(steps.insert().values(**values, time=time.time()))
        return True

    def comment(self, text: str) -> None:
        text = checked(text, "The comment", LONGEST_TEXT)
        with self._database.writing() as connection:
            self._row(connection, lock=True)
            connection.execute(sittings.update().filter_by(token=self._token).values(comment=text))

    def _row(self, connection: sa.Connection, lock: bool) -> sa.Row:
        query = (
            sa.select(sittings, studies.c.wording, studies.c.scoring)
            .join_from(sittings, studies)
            .where(sittings.c.token == self._token, ~sittings.c.revoked)
        )
        row = connection.execute(query.with_for_update(of=sittings) if lock else query).first()
        if row is None:
            raise AccessError(NO_SUCH_LINK)
        return row


def sitting_of(row: sa.Row, log: Sequence[sa.Row]) -> Sitting:
    taken = tuple(_step_of(entry.step) for entry in log)
    times = tuple(entry.time for entry in log)
    return Sitting(
        row.name, row.seed, taken, times, row.comment, row.own, row.left_out, row.revoked
    )


@lru_cache(16)
def scoring_of(text: str) -> DataSummary:
    return documents.load(DataSummary, text)


@lru_cache(2048)
def _step_of(text: str) -> Step:
    return documents.load(Step, text)
