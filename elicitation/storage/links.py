"""An owner's dealings with experts: their links, whose answers count, and the next round."""

import secrets
import time
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from elicitation.errors import InputError
from elicitation.storage.access import StudyAccess
from elicitation.storage.answers import add_expert
from elicitation.storage.database import count
from elicitation.storage.formats.study import OPTIONS
from elicitation.storage.schema import experts, new_token, open_links, steps
from elicitation.study.record import Expert, OpenLink, Options, persons
from elicitation.study.wording import checked

MAX_OPEN_LINKS = 20


@dataclass(frozen=True)
class Links:
    """The tokens of a study's `experts` and `open_links`, in the same order as those."""

    experts: tuple[str, ...]
    open: tuple[str, ...]


class Inviter(StudyAccess):
    """A change to one of a person's interviews applies to their interviews of every round."""

    def links(self) -> Links:
        with self.reading() as connection:
            interviews, links = self._experts(connection), self._open_links(connection)
        return Links(tuple(row.token for row in interviews), tuple(row.token for row in links))

    def invite(self, name: str) -> str:
        """Make a link for one expert, and return its token."""
        name = checked(name, "The expert's name", required=True)
        self._require_questions()
        with self.writing() as connection:
            options = self._read(connection, OPTIONS)
            return add_expert(connection, self.token, new_expert(name, options, options.round))

    def open_link(self) -> str:
        """Make a link that gives each visitor an interview, and return its token."""
        self._require_questions()
        with self.writing() as connection:
            if count(connection, open_links, study=self.token, revoked=False) >= MAX_OPEN_LINKS:
                raise InputError(f"A study has at most {MAX_OPEN_LINKS} open links.", "Revoke one.")
            return add_open_link(connection, self.token, OpenLink())

    def revoke(self, token: str) -> None:
        """Withdraw a link, and the links of all its visitors. Their answers stay."""
        with self.writing() as connection:
            theirs = experts.update().where(self._reached_by(connection, token), ~experts.c.own)
            connection.execute(self._open_link(token).values(revoked=True))
            connection.execute(theirs.values(revoked=True))

    def renew(self, token: str) -> str:
        """Replace an expert's revoked link, and return the new token. Their answers go with it."""
        with self.writing() as connection:
            rows = self._experts(connection, self._reached_by(connection, token))
            if token not in (row.token for row in rows if row.revoked) or not rows[-1].revoked:
                raise InputError("This expert already has a link that works.", "Send them that.")
            return _change_token(connection, rows[-1], revoked=False)

    def change_tokens(self, token: str) -> None:
        """Give all of one person's interviews new links, so that the old ones lead nowhere."""
        with self.writing() as connection:
            for row in self._experts(connection, self._reached_by(connection, token)):
                _change_token(connection, row)

    def leave_out(self, token: str, left_out: bool = True) -> None:
        with self.writing() as connection:
            theirs = experts.update().where(self._reached_by(connection, token))
            connection.execute(theirs.values(left_out=left_out))

    def reveal(self, link: str, revealed: bool = True) -> None:
        """Show the answers of an open link's present round on its projector, or hide them."""
        with self.writing() as connection:
            connection.execute(self._open_link(link).values(revealed=revealed))

    def open_round(self, number: int, link: str | None = None) -> None:
        """Start this round, if it is the next one, for the visitors of an open link.

        With no link, start it for the experts who were invited by name.
        """
        with self.writing() as connection:
            if link:
                due = self._open_link(link).filter_by(round=number - 1)
                connection.execute(due.values(round=number, revealed=False))
            elif (options := self._read(connection, OPTIONS)).round == number - 1:
                self._write(connection, OPTIONS, replace(options, round=number))

    def _experts(self, connection: sa.Connection, *where: sa.ColumnElement[bool]) -> list[sa.Row]:
        query = sa.select(experts).filter_by(study=self.token).where(*where)
        return list(connection.execute(query.order_by(experts.c.place)))

    def _open_links(self, connection: sa.Connection) -> list[sa.Row]:
        query = sa.select(open_links).filter_by(study=self.token)
        return list(connection.execute(query.order_by(open_links.c.created, open_links.c.token)))

    def _open_link(self, token: str) -> sa.Update:
        return open_links.update().filter_by(study=self.token, token=token)

    def _reached_by(self, connection: sa.Connection, token: str) -> sa.ColumnElement[bool]:
        """Select every interview of the person with this link, or of this open link's visitors."""
        rows = self._experts(connection)
        whose = list(zip(rows, persons([row.follows for row in rows]), strict=True))
        reached = {person for row, person in whose if token in (row.token, row.open_link)}
        return experts.c.token.in_([row.token for row, person in whose if person in reached])

    def _require_questions(self) -> None:
        if not (task := self.task()).can_ask:
            reason = "Every cost is known" if task.has_signal else "These scores carry no signal"
            raise InputError(f"{reason}, so there is nothing to ask an expert.")


def new_expert(name: str, options: Options, round: int) -> Expert:
    return Expert(name, secrets.randbelow(2**30), options.plan, round=round)


def add_open_link(connection: sa.Connection, study: str, link: OpenLink) -> str:
    state = {"round": link.round, "revealed": link.revealed, "revoked": link.revoked}
    row = {"token": (token := new_token()), "study": study, "created": time.time()}
    connection.execute(open_links.insert().values(row | state))
    return token


def _change_token(connection: sa.Connection, expert: sa.Row, **changes: Any) -> str:
    token = new_token()
    connection.execute(experts.insert().values(expert._asdict() | changes | {"token": token}))
    connection.execute(steps.update().filter_by(sitting=expert.token).values(sitting=token))
    connection.execute(experts.delete().filter_by(token=expert.token))
    return token
