"""What an expert's link reaches in a later round: the spread without names, and a new interview."""

from dataclasses import replace

import sqlalchemy as sa

from elicitation.errors import AccessError, InputError
from elicitation.storage.expert import Screen, add_expert
from elicitation.storage.links import new_expert
from elicitation.storage.loaded import NO_SUCH_LINK
from elicitation.storage.schema import experts
from elicitation.storage.store import Store
from elicitation.study.panel.panel import panel_of
from elicitation.study.panel.rounds import Answers, before_round


class NextRound:
    """The round after the interview that `token` leads to. Each call checks the link again."""

    def __init__(self, store: Store, token: str) -> None:
        self._store, self._token, self._access = store, token, store.expert(token)

    def begun(self) -> str | None:
        """The token of the interview that follows this one, if there is one."""
        with self._store.database.reading() as connection:
            return _following(connection, self._row(connection))

    def offer(self) -> Answers:
        """What the panel said before the present round."""
        screen = self._invited()
        with self._store.database.reading() as connection:
            row = self._row(connection)
        owner = self._store.owner(row.study)
        panel = panel_of(owner.study(), owner.task())
        viewer = next(member for member in panel.members if member.place == row.place)
        return before_round(panel, screen.options.round, viewer)

    def begin(self) -> str:
        """The token of the present round's interview, which is started if it was not yet."""
        screen = self._invited()
        with self._store.database.reading() as connection:
            study = self._row(connection).study
        with self._store.owner(study).writing() as connection:
            row = self._row(connection)
            carried = {name: getattr(row, name) for name in ("left_out", "consent", "consented")}
            again = replace(new_expert(row.name, screen.options), follows=row.place, **carried)
            return _following(connection, row) or add_expert(connection, study, again)

    def _invited(self) -> Screen:
        screen = self._access.screen()
        if screen.options.round <= screen.expert.round or screen.expert.own:
            raise InputError("No new round has been opened.")
        if not screen.interview.last_finished:
            raise InputError("The others' answers are shown once yours are finished.")
        return screen

    def _row(self, connection: sa.Connection) -> sa.Row:
        query = sa.select(experts).filter_by(token=self._token, revoked=False)
        if (row := connection.execute(query).first()) is None:
            raise AccessError(NO_SUCH_LINK)
        return row


def _following(connection: sa.Connection, row: sa.Row) -> str | None:
    query = sa.select(experts.c.token).filter_by(study=row.study, follows=row.place)
    return connection.scalar(query)
