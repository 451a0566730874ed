"""What one person's link reaches: their own interview, and no more. Answers are stored here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import sqlalchemy as sa

from elicitation.errors import InputError
from elicitation.search.interview import Interview, InterviewLog, Reply, Request, Response, Step
from elicitation.storage.access import Loaded, linked_row
from elicitation.storage.database import Database, count
from elicitation.storage.formats.study import (
    MAX_EXPERTS,
    MAX_STEPS,
    OPTIONS,
    WORDING,
    dump_step,
    load_step,
)
from elicitation.storage.schema import experts, new_token, steps, studies
from elicitation.study.interviews import interview_of
from elicitation.study.record import Expert, Options
from elicitation.study.wording import LONGEST_TEXT, Vocabulary, Wording, checked

DOUBLE_CLICK_SECONDS = 0.4
"""A step that follows the last one this closely is the second half of a double click."""

_COLUMNS = (
    *("name", "seed", "plan", "comment", "own", "left_out", "revoked"),
    *("round", "follows", "consent", "consented"),
)
_step_of = lru_cache(16_384)(load_step)

# These run on every click, and building a statement takes longer than running it.
_TOKEN: sa.BindParameter[str] = sa.bindparam("token")
_ROW = (
    sa.select(experts, studies.c.wording, studies.c.options)
    .join_from(experts, studies)
    .where(experts.c.token == _TOKEN, ~experts.c.revoked)
)
_LOCKED_ROW = _ROW.with_for_update(of=experts)
_LOG = sa.select(steps).filter_by(sitting=_TOKEN).order_by(steps.c.position)
_EARLIER_LOG = (
    sa.select(steps)
    .join(experts)
    .filter_by(study=sa.bindparam("study"), place=sa.bindparam("place"))
    .order_by(steps.c.position)
)
_STEP_AT = sa.select(steps.c.position).filter_by(sitting=_TOKEN, position=sa.bindparam("at"))
_ADD_STEP = steps.insert()


@dataclass(frozen=True)
class Screen:
    """All that an expert is shown."""

    vocabulary: Vocabulary
    options: Options
    expert: Expert
    interview: Interview

    @property
    def wording(self) -> Wording:
        return self.vocabulary.wording

    @property
    def position(self) -> int:
        return len(self.expert.log.steps)

    @property
    def consent(self) -> str:
        """The text that this person must still agree to before they answer, if there is one."""
        return _consent_due(self.expert, self.options)


class ExpertAccess:
    """Every read and write checks the link again, so a withdrawn one stops at once."""

    def __init__(self, database: Database, loaded: Loaded, token: str) -> None:
        self._database, self._loaded, self._token = database, loaded, token
        self.last_seen: Screen | None = None
        """As of the last read, or the last step that was saved."""
        self._earlier: InterviewLog | None = None
        """The same person's log of the round before, if there was one."""

    def screen(self) -> Screen:
        with self._database.reading() as connection:
            row = linked_row(connection, _ROW, token=self._token)
            log = connection.execute(_LOG, {"token": self._token}).all()
            if row.follows is not None:
                before = {"study": row.study, "place": row.follows}
                self._earlier = _log_of(connection.execute(_EARLIER_LOG, before).all())
        return self._see(row, expert_of(row, log))

    def take(self, position: int, given: Response | Request) -> bool:
        """Save a step for the screen at `position`, and return whether it was saved.

        Nothing is saved if the interview has moved on, as it has after an answer in another tab.
        """
        # A log only grows, so the screen that was shown at a position holds for as long as it is
        # the last. Working out a question need not hold the database's lock.
        screen = self.last_seen
        if screen is None or screen.position != position:
            screen = self.screen()
        times, step = screen.expert.times, _step_for(screen.interview, given)
        too_soon = bool(times) and 0 <= time.time() - times[-1] < DOUBLE_CLICK_SECONDS
        if position != screen.position or too_soon or step is None:
            return False
        if position >= MAX_STEPS:
            raise InputError(f"An interview holds at most {MAX_STEPS} steps. Ask for a new link.")
        log = screen.interview.with_step(step).log  # With the conclusion, if this is the end.
        entry = {"sitting": self._token, "position": position, "step": dump_step(log.steps[-1])}
        with self._database.writing() as connection:
            row, now = linked_row(connection, _LOCKED_ROW, token=self._token), time.time()
            if isinstance(step, Reply) and _consent_due(row, OPTIONS.load(row.options)):
                raise InputError("This study asks for your consent first.")
            if connection.execute(_STEP_AT, {"token": self._token, "at": position}).first():
                return False
            connection.execute(_ADD_STEP, entry | {"time": now})
        self._see(row, _expert(row, log, (*times, now)))
        return True

    def agree(self, text: str) -> None:
        """Record that this text was read and agreed to. A first agreement is never replaced."""
        self._update(experts.c.consented.is_(None), consent=text, consented=time.time())

    def comment(self, text: str) -> None:
        self._update(comment=checked(text, "The comment", LONGEST_TEXT))

    def _update(self, *where: sa.ColumnElement[bool], **values: object) -> None:
        update = experts.update().filter_by(token=self._token).where(*where).values(values)
        with self._database.writing() as connection:
            linked_row(connection, _LOCKED_ROW, token=self._token)
            connection.execute(update)

    def _see(self, row: sa.Row, expert: Expert) -> Screen:
        wording, options = WORDING.load(row.wording), OPTIONS.load(row.options)
        task = self._loaded.task(row.study)
        interview = interview_of(task, expert, self._earlier)
        self.last_seen = Screen(task.vocabulary(wording), options, expert, interview)
        return self.last_seen


def _step_for(interview: Interview, given: Response | Request) -> Step | None:
    if isinstance(given, Request):
        return given if interview.allows(given) else None
    return Reply(interview.turn, given) if interview.turn and interview.accepts(given) else None


def _consent_due(expert: Expert | sa.Row, options: Options) -> str:
    return "" if expert.own or expert.consented is not None else options.consent


def expert_of(row: sa.Row, log: Sequence[sa.Row]) -> Expert:
    return _expert(row, _log_of(log), tuple(entry.time for entry in log))


def _log_of(entries: Sequence[sa.Row]) -> InterviewLog:
    return InterviewLog(tuple(_step_of(entry.step) for entry in entries))


def _expert(row: sa.Row, log: InterviewLog, times: tuple[float, ...]) -> Expert:
    return Expert(log=log, times=times, **{name: getattr(row, name) for name in _COLUMNS})


def add_expert(
    connection: sa.Connection, study: str, expert: Expert, open_link: str | None = None
) -> str:
    """Add an expert with their steps, and return their token. The caller holds the study's lock."""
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
