"""A panel's answers without names: what a class sees on the wall, and an expert between rounds."""

from collections.abc import Iterable
from dataclasses import dataclass

from elicitation.search.interview import Worth
from elicitation.study.panel.members import Member
from elicitation.study.panel.panel import Panel
from elicitation.study.panel.spread import Spread, spreads_of
from elicitation.study.wording import Noun
from metrics.decisions.limits import Harm


@dataclass(frozen=True)
class Answers:
    """Each round's spreads, one for each cost. `own` are the worths of whoever is looking."""

    harms: dict[Harm, Noun]
    rounds: dict[int, tuple[Spread, ...]]
    own: tuple[Worth, ...] = ()


def by_round(panel: Panel, among: Iterable[Member]) -> Answers:
    """What these members said in each round that any of them has finished."""
    chosen = set(among)
    held = {n: [m.elicited for m in said if m in chosen] for n, said in panel.rounds.items()}
    return Answers(panel.harms, {n: spreads_of(each) for n, each in held.items() if each})


def before_round(panel: Panel, number: int, viewer: Member) -> Answers:
    """Each person's last word before a round. What is said in it sways nobody who comes later."""
    earlier = (member for n, said in panel.rounds.items() if n < number for member in said)
    last = {member.person: member.elicited for member in earlier}
    rounds = {number - 1: spreads_of(list(last.values()))} if last else {}
    return Answers(panel.harms, rounds, viewer.elicited.worths)
