"""An owner's dealings with experts: their links, whose answers count, and the next round."""

import secrets
import time
from dataclasses import dataclass, replace

import sqlalchemy as sa

from elicitation.errors import InputError
from elicitation.storage.access import StudyAccess
from elicitation.storage.database import count
from elicitation.storage.expert import add_expert
from elicitation.storage.formats.documents import OPTIONS
from elicitation.storage.schema import experts, new_token, open_links, steps
from elicitation.study.record import Expert, Options, persons
from elicitation.study.wording import checked

MAX_OPEN_LINKS = 20


@dataclass(frozen=True)
class Links:
    """The tokens of a study's interviews, in their order, and of its open links that still work.

    `through` holds, for each interview, the open link by which its expert came, or None.
    """

    experts: tuple[str, ...]
    open: tuple[str, ...]
    through: tuple[str | None, ...]


class Inviter(StudyAccess):
    """What is done to one of a person's interviews is done to those of all their rounds."""

    def links(self) -> Links:
        query = sa.select(open_links.c.token).filter_by(study=self.token, revoked=False)
        with self.reading() as connection:
            working = connection.scalars(query.order_by(open_links.c.created)).all()
            rows = self._experts(connection)
        through = (rows[first].open_link for first in persons([row.follows for row in rows]))
        return Links(tuple(row.token for row in rows), tuple(working), tuple(through))

    def invite(self, name: str) -> str:
        """A link's token for one expert."""
        name = checked(name, "The expert's name", required=True)
        self._require_questions()
        with self.writing() as connection:
            return add_expert(connection, self.token, new_expert(name, self._options(connection)))

    def open_link(self) -> str:
        """A link's token that gives each visitor an interview. Its room starts unrevealed."""
        self._require_questions()
        with self.writing() as connection:
            if count(connection, open_links, study=self.token, revoked=False) >= MAX_OPEN_LINKS:
                raise InputError(f"A study has at most {MAX_OPEN_LINKS} open links.", "Revoke one.")
            token, hidden = new_token(), replace(self._options(connection), revealed=False)
            link = {"token": token, "study": self.token, "revoked": False, "created": time.time()}
            connection.execute(open_links.insert().values(link))
            connection.execute(self._update(OPTIONS, hidden))
        return token

    def revoke(self, token: str) -> None:
        """Withdraw a link, and every interview's that came from it. Their answers stay."""
        link = open_links.update().filter_by(study=self.token, token=token)
        with self.writing() as connection:
            theirs = experts.update().where(self._reached_by(connection, token), ~experts.c.own)
            connection.execute(link.values(revoked=True))
            connection.execute(theirs.values(revoked=True))

    def renew(self, token: str) -> str:
        """A new link's token in place of an expert's revoked one. Their answers go with it."""
        with self.writing() as connection:
            theirs = sa.select(experts).where(self._reached_by(connection, token))
            rows = connection.execute(theirs.order_by(experts.c.place)).all()
            if token not in (row.token for row in rows if row.revoked) or not rows[-1].revoked:
                raise InputError("This expert already has a link that works.", "Send them that.")
            old, new = rows[-1].token, new_token()
            renewed = rows[-1]._asdict() | {"token": new, "revoked": False}
            connection.execute(experts.insert().values(renewed))
            connection.execute(steps.update().filter_by(sitting=old).values(sitting=new))
            connection.execute(experts.delete().filter_by(token=old))
        return new

    def leave_out(self, token: str, left_out: bool = True) -> None:
        with self.writing() as connection:
            theirs = experts.update().where(self._reached_by(connection, token))
            connection.execute(theirs.values(left_out=left_out))

    def open_round(self, number: int) -> None:
        """Let those who have finished see the spread and answer again, if this round is next."""
        with self.writing() as connection:
            options = self._options(connection)
            if number == options.round + 1:
                opened = replace(options, round=number, revealed=False)
                connection.execute(self._update(OPTIONS, opened))

    def _reached_by(self, connection: sa.Connection, token: str) -> sa.ColumnElement[bool]:
        """All the interviews of the person with this link, or of this open link's visitors."""
        rows = self._experts(connection)
        whose = list(zip(rows, persons([row.follows for row in rows]), strict=True))
        reached = {person for row, person in whose if token in (row.token, row.open_link)}
        return experts.c.token.in_([row.token for row, person in whose if person in reached])

    def _options(self, connection: sa.Connection) -> Options:
        return OPTIONS.load(self._row(connection).options)

    def _require_questions(self) -> None:
        if not self.task().can_ask:
            raise InputError("These scores carry no signal, so there is nothing to ask an expert.")


def new_expert(name: str, options: Options) -> Expert:
    return Expert(name, secrets.randbelow(2**30), options.plan, round=options.round)
