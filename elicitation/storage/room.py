"""What an open link reaches on a projector: counts and, once revealed, answers without names."""

from dataclasses import dataclass

import sqlalchemy as sa

from elicitation.storage.schema import open_links
from elicitation.storage.store import Store
from elicitation.study.panel.panel import panel_of
from elicitation.study.panel.rounds import Answers, by_round


@dataclass(frozen=True)
class Room:
    """`finished` of the link's `visitors` have finished this `round`.

    `answers` hold the rounds before it, and this one too once it is `revealed`.
    """

    title: str
    round: int
    visitors: int
    finished: int
    revealed: bool
    answers: Answers


def room_of(store: Store, token: str) -> Room:
    """Anyone who has the open link may look. Only the study's owner can reveal."""
    title = store.invitation(token)[0].title  # It refuses a link that does not work.
    with store.database.reading() as connection:
        owner = store.owner(connection.scalar(sa.select(open_links.c.study).filter_by(token=token)))
    study = owner.study()
    panel, through = panel_of(study, owner.task()), owner.links().through
    now, revealed = study.options.round, study.options.revealed
    visitors = [m for m in panel.members if through[m.place] == token and not m.expert.left_out]
    return Room(
        title,
        now,
        visitors=len({member.person for member in visitors}),
        finished=sum(bool(member.finished) for member in visitors if member.expert.round == now),
        revealed=revealed,
        answers=by_round(panel, (m for m in visitors if revealed or m.expert.round < now)),
    )
