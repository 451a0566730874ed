"""What one person's link reaches: their own interview, and no more. Answers are stored here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import sqlalchemy as sa

from elicitation.errors import AccessError, InputError
from elicitation.search.interviews import Interview, InterviewLog, Reply, Request, Response, Step
from elicitation.study.results.record import Expert, Options
from elicitation.study.storage.database import Database, count
from elicitation.study.storage.formats.documents import OPTIONS, WORDING
from elicitation.study.storage.formats.steps import dump_step, load_step
from elicitation.study.storage.formats.study import MAX_EXPERTS, MAX_STEPS
from elicitation.study.storage.loaded import NO_SUCH_LINK, Loaded
from elicitation.study.storage.schema import experts, new_token, steps, studies
from elicitation.study.wording import LONGEST_TEXT, Noun, Wording, checked
from metrics.constraints import Harm

DOUBLE_CLICK_SECONDS = 0.4
"""A step that follows the last one this closely is the second half of a double click."""

_COLUMNS = (
    *("name", "seed", "plan", "comment", "own", "left_out", "revoked"),
    *("round", "follows", "consent", "consented"),
)
_step_of = lru_cache(16_384)(load_step)


@dataclass(frozen=True)
class Screen:
    """All that an expert is shown. `kind` is the task's name."""

    kind: str
    wording: Wording
    classes: tuple[str, ...]
    harms: dict[Harm, Noun]
    options: Options
    expert: Expert
    interview: Interview

    @property
    def position(self) -> int:
        return len(self.expert.log.steps)

    @property
    def consent(self) -> str:
        """The text that this person must still agree to before they answer, if there is one."""
        agreed = self.expert.own or self.expert.consented is not None
        return "" if agreed else self.options.consent


class ExpertAccess:
    """Every read and write checks the link again, so a withdrawn one stops at once."""

    def __init__(self, database: Database, loaded: Loaded, token: str) -> None:
        self._database, self._loaded, self._token = database, loaded, token

    def screen(self) -> Screen:
        log = sa.select(steps).filter_by(sitting=self._token).order_by(steps.c.position)
        with self._database.reading() as connection:
            row = self._row(connection, lock=False)
            expert = expert_of(row, connection.execute(log).all())
        wording, options = WORDING.load(row.wording), OPTIONS.load(row.options)
        task = self._loaded.task(row.study, options.cut)
        classes, harms = wording.class_names(task.summary.classes), task.harms(wording)
        return Screen(task.name, wording, classes, harms, options, expert, expert.interview(task))

    def take(self, position: int, said: Response | Request) -> bool:
        """Save a step for the screen at `position`, and say whether it was saved.

        It is not if the interview has moved on since, as it has after an answer in another tab.
        """
        screen = self.screen()  # Working out the question need not hold the database's lock.
        interview, times = screen.interview, screen.expert.times
        too_soon = bool(times) and 0 <= time.time() - times[-1] < DOUBLE_CLICK_SECONDS
        if position != screen.position or too_soon:
            return False
        if screen.consent and not isinstance(said, Request):
            raise InputError("This study asks for your consent first.")
        if position >= MAX_STEPS:
            raise InputError(
                f"An interview holds at most {MAX_STEPS} steps.", "Ask for a new link."
            )
        step: Step | None
        if isinstance(said, Request):
            step = said if interview.allows(said) else None
        else:
            step = (
                Reply(interview.turn, said) if interview.turn and interview.accepts(said) else None
            )
        if step is None:
            return False
        with self._database.writing() as connection:
            self._row(connection, lock=True)
            if count(connection, steps, sitting=self._token) != position:
                return False
            entry = {"sitting": self._token, "position": position, "step": dump_step(step)}
            connection.execute(steps.insert().values(**entry, time=time.time()))
        return True

    def agree(self, text: str) -> None:
        """Record that this text was read and agreed to. A first agreement is never replaced."""
        self._change(self._update().filter_by(consented=None).values(consent=text, consented=time.time()))

    def comment(self, text: str) -> None:
        self._change(self._update().values(comment=checked(text, "The comment", LONGEST_TEXT)))

    def _update(self) -> sa.Update:
        return experts.update().filter_by(token=self._token)

    def _change(self, update: sa.Update) -> None:
        with self._database.writing() as connection:
            self._row(connection, lock=True)
            connection.execute(update)

    def _row(self, connection: sa.Connection, lock: bool) -> sa.Row:
        query = (
            sa.select(experts, studies.c.wording, studies.c.options)
            .join_from(experts, studies)
            .where(experts.c.token == self._token, ~experts.c.revoked)
        )
        row = connection.execute(query.with_for_update(of=experts) if lock else query).first()
        if row is None:
            raise AccessError(NO_SUCH_LINK)
        return row


def expert_of(row: sa.Row, log: Sequence[sa.Row]) -> Expert:
    return Expert(
        log=InterviewLog(tuple(_step_of(entry.step) for entry in log)),
        times=tuple(entry.time for entry in log),
        **{name: getattr(row, name) for name in _COLUMNS},
    )


def add_expert(
    connection: sa.Connection, study: str, expert: Expert, open_link: str | None = None
) -> str:
    """Add an expert with their steps, and give their token. The caller holds the study's lock."""
    token, place = new_token(), count(connection, experts, study=study)
    if place >= MAX_EXPERTS:
        raise InputError(f"A study holds at most {MAX_EXPERTS:,} interviews.", "Make a new study.")
    row = {"token": token, "study": study, "open_link": open_link, "place": place}
    connection.execute(experts.insert().values(row | {c: getattr(expert, c) for c in _COLUMNS}))
    taken = enumerate(zip(expert.log.steps, expert.times, strict=True))
    if log := [
        {"sitting": token, "position": position, "step": dump_step(step), "time": when}
        for position, (step, when) in taken
    ]:
        connection.execute(steps.insert(), log)
    return token
