"""What a link shows of other people's answers: on the projector, and before the next round.

Neither holds a name. An open link's visitors see only each other's answers, and so do the experts
who were invited by name.
"""

import hmac
from dataclasses import dataclass, replace

import sqlalchemy as sa

from elicitation.errors import InputError
from elicitation.storage.access import linked_row
from elicitation.storage.answers import Screen, add_expert
from elicitation.storage.links import new_expert
from elicitation.storage.owner import Owner
from elicitation.storage.schema import experts, open_links
from elicitation.storage.store import Store
from elicitation.study.panel.members import Answers
from elicitation.study.panel.panel import panel_of


@dataclass(frozen=True)
class Room:
    """An open link on the projector. `finished` of its `visitors` have finished this `round`.

    `answers` hold the earlier rounds, and this one too once it is `revealed`. `owner` is set only
    for a viewer who has shown the room's key.
    """

    title: str
    round: int
    visitors: int
    finished: int
    revealed: bool
    answers: Answers
    owner: Owner | None


def room_key(owner: Owner, link: str) -> str:
    """Return the key to the projector's buttons. The study's link cannot be derived from it."""
    return hmac.new(owner.token.encode(), link.encode(), "sha256").hexdigest()


def room_of(store: Store, token: str, key: str = "") -> Room:
    owner = store.owner(store.link_row(token).study)
    study = owner.study()
    panel = panel_of(study, owner.task())
    link = study.open_links[owner.links().open.index(token)]
    members = panel.cohort(link)
    shown = [member for member in members if link.revealed or member.expert.round < link.round]
    return Room(
        study.wording.title,
        link.round,
        visitors=len({member.person for member in members}),
        finished=sum(bool(each.finished) for each in members if each.expert.round == link.round),
        revealed=link.revealed,
        answers=Answers.by_round(panel.vocabulary, shown),
        owner=owner if hmac.compare_digest(key.encode(), room_key(owner, token).encode()) else None,
    )


class NextRound:
    """The round after the interview that `token` leads to. Each call checks the link again."""

    def __init__(self, store: Store, token: str) -> None:
        self._store, self._access = store, store.expert(token)
        self._query = (
            sa.select(experts, open_links.c.round.label("link_round"))
            .outerjoin_from(experts, open_links)
            .where(experts.c.token == token, ~experts.c.revoked)
        )

    def number(self, screen: Screen) -> int | None:
        """The round that this expert is invited to, or None if no later one has been opened."""
        present = self._row().link_round or screen.options.round
        return present if present > screen.expert.round and not screen.expert.own else None

    def begun(self) -> str | None:
        """The token of the interview that follows this one, if there is one."""
        with self._store.database.reading() as connection:
            return _following(connection, linked_row(connection, self._query))

    def offer(self) -> Answers:
        """Return the answers that the expert's cohort gave before the present round."""
        _, number = self._invited()
        row = self._row()
        owner = self._store.owner(row.study)
        panel = panel_of(owner.study(), owner.task())
        link = next((each for each in panel.study.open_links if row.place in each.places), None)
        viewer = next(member for member in panel.members if member.place == row.place)
        return Answers.before_round(panel.vocabulary, panel.cohort(link), number, viewer)

    def begin(self) -> str:
        """Start the present round's interview unless it has been started, and return its token."""
        screen, number = self._invited()
        with self._store.owner(self._row().study).writing() as connection:
            row = linked_row(connection, self._query)
            kept = {name: getattr(row, name) for name in ("left_out", "consent", "consented")}
            again = replace(new_expert(row.name, screen.options, number), follows=row.place, **kept)
            begun = _following(connection, row)
            return begun or add_expert(connection, row.study, again, row.open_link)

    def _invited(self) -> tuple[Screen, int]:
        screen = self._access.screen()
        if not (number := self.number(screen)):
            raise InputError("No new round has been opened.")
        if not screen.expert.log.last_finished:
            raise InputError("The others' answers are shown once yours are finished.")
        return screen, number

    def _row(self) -> sa.Row:
        return linked_row(self._store.database, self._query)


def _following(connection: sa.Connection, row: sa.Row) -> str | None:
    query = sa.select(experts.c.token).filter_by(study=row.study, follows=row.place)
    return connection.scalar(query)
