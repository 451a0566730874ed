"""The people on a panel, with their interviews round by round, and how their answers spread."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from elicitation.lazy import lazy
from elicitation.search.interview import Elicited, InterviewLog, RelativeCost
from elicitation.search.questions import Choice
from elicitation.study.record import Expert, Study, persons
from elicitation.study.wording import Vocabulary

_TOO_FAST_SECONDS, _ONE_SIDED_AFTER = 2.0, 8


@dataclass(frozen=True, eq=False)
class Member:
    """One interview, at its `place` in the study.

    `person` is the place of the same expert's first interview, and nobody else has their `name`.
    An interview is `superseded` once they have finished that of a later round.
    """

    place: int
    person: int
    name: str
    expert: Expert
    superseded: bool = False

    @property
    def finished(self) -> InterviewLog | None:
        """Their log as it stood when they last finished it, even if they have gone on."""
        return self.expert.log.last_finished

    @property
    def standing(self) -> InterviewLog:
        """The answers that speak for them: the finished ones, if there are any."""
        return self.finished or self.expert.log

    @property
    def elicited(self) -> Elicited:
        """Their stored conclusion. Only someone who has finished has one."""
        return self.standing.elicited

    @property
    def confirmed(self) -> bool | None:
        """Whether they signed what their answers lead to, or None if they were not asked."""
        return self.finished.confirmed if self.finished else None

    @property
    def counts(self) -> bool:
        return self.finished is not None and not self.expert.left_out and not self.superseded

    @lazy
    def flags(self) -> tuple[str, ...]:
        """Reasons to look twice at these answers."""
        log, pace = self.standing, self.expert.pace
        pairs = [reply for reply in log.replies() if reply.turn.is_pair]
        failed = len(log.failed_checks)
        choices = {reply.choice for reply in pairs} if len(pairs) >= _ONE_SIDED_AFTER else set()
        signs = {
            "missed the practice question": log.missed_practice,
            f"failed {failed} check{'s' * (failed > 1)}": failed,
            "always picked one side": len(choices & {Choice.FIRST, Choice.SECOND}) == 1,
            "always said “about the same”": choices == {Choice.EQUAL},
            "answered too fast to have read": pace is not None and pace < _TOO_FAST_SECONDS,
            "seemed to tire: the last answers do not hang together": log.tired,
            "would not sign the result": self.confirmed is False,
        }
        return tuple(sign for sign, seen in signs.items() if seen)


def members_of(study: Study) -> tuple[Member, ...]:
    """Everyone who was invited, and the owner if they have answered."""
    experts = study.experts
    whose = persons([expert.follows for expert in experts])
    present = [place for place, each in enumerate(experts) if each.log.steps or not each.own]
    last_finished = {whose[place]: place for place in present if experts[place].log.last_finished}
    people = list(dict.fromkeys(whose[place] for place in present))
    names = dict(zip(people, told_apart([experts[person].name for person in people]), strict=True))
    superseded = {place for place in present if place < last_finished.get(whose[place], place)}
    return tuple(Member(i, whose[i], names[whose[i]], experts[i], i in superseded) for i in present)


def told_apart(names: Sequence[str]) -> list[str]:
    """Names that would look alike get a number, in the order in which they came.

    >>> told_apart(["Radiology", "Ward 3", "radiology", "Radiology (2)"])
    ['Radiology (1)', 'Ward 3', 'radiology (3)', 'Radiology (2)']
    """

    def look(name: str) -> str:
        return " ".join(name.casefold().split())

    bearers, numbers, distinct = Counter(map(look, names)), Counter[str](), []
    for name in names:
        shown = name
        while bearers[look(name)] > 1 and look(shown) in bearers:
            numbers[look(name)] += 1
            shown = f"{name} ({numbers[look(name)]})"
        distinct.append(shown)
    return distinct


_Z_90 = 1.645


@dataclass(frozen=True)
class PanelCost(RelativeCost):
    """A cost that a panel settles on, with the costs of its lowest and highest experts."""

    lowest: RelativeCost = field(kw_only=True)
    highest: RelativeCost = field(kw_only=True)

    def turned(self) -> PanelCost:
        lowest, highest = self.highest.turned(), self.lowest.turned()
        return PanelCost(**vars(super().turned()), lowest=lowest, highest=highest)


def in_money(cost: RelativeCost, unit: float) -> RelativeCost:
    """Return a cost in money, given the cost of the harm that it was weighed against."""
    low, high = cost.interval
    if isinstance(cost, PanelCost):
        lowest, highest = in_money(cost.lowest, unit), in_money(cost.highest, unit)
        cost = replace(cost, lowest=lowest, highest=highest)
    return replace(cost, ratio=unit * cost.ratio, interval=(unit * low, unit * high))


@dataclass(frozen=True)
class Spread:
    """The cost that each of some experts puts on one harm."""

    relative_costs: tuple[RelativeCost, ...]

    @lazy
    def ordered(self) -> tuple[RelativeCost, ...]:
        """The costs from the lowest up. Guesses count only if no expert was asked."""
        asked = [relative for relative in self.relative_costs if relative.asked]
        return tuple(sorted(asked or self.relative_costs, key=lambda relative: relative.ratio))

    @property
    def asked(self) -> int:
        return sum(relative.asked for relative in self.relative_costs)

    @lazy
    def median(self) -> RelativeCost:
        """For an even number of experts, it is the geometric mean of the middle two."""
        ordered = self.ordered
        low, high = ordered[(len(ordered) - 1) // 2].ratio, ordered[len(ordered) // 2].ratio
        return self.at(low if low == high else (low * high) ** 0.5)

    def at(self, ratio: float) -> RelativeCost:
        """A ratio to settle on. Its interval runs from the lowest expert to the highest."""
        nearest = min(self.ordered, key=lambda relative: abs(np.log(relative.ratio / ratio)))
        low, high = nearest.interval
        if nearest.bound and low <= ratio <= high:  # What rests on a bound is a bound itself.
            return replace(nearest, ratio=ratio)
        each = [ratio, *(relative.known for relative in self.ordered)]
        settled = replace(nearest, ratio=ratio, interval=(min(each), max(each)), bound=None)
        return PanelCost(**vars(settled), lowest=self.ordered[0], highest=self.ordered[-1])

    @lazy
    def width(self) -> float:
        """The standard deviation of the log ratios that were asked about."""
        return float(np.log([cost.ratio for cost in self.ordered]).std()) if self.asked else 0.0

    @lazy
    def heterogeneity(self) -> float:
        """Cochran's Q of the log ratios, with their intervals as standard errors."""
        if self.asked < 2:
            return 0.0
        logs = np.log([relative.ratio for relative in self.ordered])
        widths = np.ptp(np.log([relative.interval for relative in self.ordered]), axis=1)
        weights = (2 * _Z_90 / np.maximum(widths, 1e-3)) ** 2
        return float(weights @ (logs - np.average(logs, weights=weights)) ** 2)


def spreads_of(held: Sequence[Elicited]) -> tuple[Spread, ...]:
    """One spread for each cost, in the order in which an interview lists its costs."""
    return tuple(map(Spread, zip(*(each.relative_costs for each in held), strict=True)))


@dataclass(frozen=True)
class Answers:
    """Each round's spreads, one for each cost. `own` are the costs of the expert who is looking."""

    vocabulary: Vocabulary
    rounds: dict[int, tuple[Spread, ...]]
    own: tuple[RelativeCost, ...] = ()

    @classmethod
    def by_round(cls, vocabulary: Vocabulary, members: Iterable[Member]) -> Answers:
        rounds = finished_by_round(members).items()
        return cls(vocabulary, {n: spreads_of([m.elicited for m in said]) for n, said in rounds})

    @classmethod
    def before_round(
        cls, vocabulary: Vocabulary, members: Iterable[Member], number: int, viewer: Member
    ) -> Answers:
        """Each person's last answers before a round, so that those given in it sway nobody."""
        last = {m.person: m.elicited for m in members if m.finished and m.expert.round < number}
        rounds = {number - 1: spreads_of(list(last.values()))} if last else {}
        return cls(vocabulary, rounds, viewer.elicited.relative_costs)


def finished_by_round(members: Iterable[Member]) -> dict[int, list[Member]]:
    finished = [member for member in members if member.finished]
    numbers = sorted({member.expert.round for member in finished})
    return {n: [member for member in finished if member.expert.round == n] for n in numbers}


def most_disputed(spreads: Sequence[Spread]) -> list[int]:
    """The places of the costs that someone was asked about, from the widest spread down.

    A spread is discounted by one answer, so that two stray ones do not outrank a whole panel's.
    """
    asked = [cost for cost, spread in enumerate(spreads) if spread.asked] or range(len(spreads))
    return sorted(asked, key=lambda i: -spreads[i].width * (1 - 1 / max(spreads[i].asked, 1)))
