"""What several experts said: where they differ, and two ways to settle it."""

import operator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from elicitation.errors import InputError
from elicitation.lazy import lazy
from elicitation.search.interview import Elicited
from elicitation.study.kinds.task import Task
from elicitation.study.panel import settling
from elicitation.study.panel.members import Member, members_of
from elicitation.study.panel.settling import Settlement, settle, settle_as_far_as_possible
from elicitation.study.panel.spread import Spread, finished_by_round, most_disputed, spreads_of
from elicitation.study.record import OpenLink, Settling, Study
from elicitation.study.remembered import per_task
from elicitation.study.wording import Vocabulary
from metrics.decisions.limits import NO_LIMITS, Constraints
from metrics.decisions.regret import regret, regret_unit

_ALL_PAIRS_UP_TO, _ENDS_COMPARED, _MOST_KEPT = 12, 4, 2048


@dataclass(frozen=True, eq=False)
class Panel:
    """Each figure is worked out when it is first asked for, since few pages need them all."""

    study: Study
    task: Task
    members: tuple[Member, ...]

    @lazy
    def vocabulary(self) -> Vocabulary:
        return self.task.vocabulary(self.study.wording)

    @property
    def harms(self) -> Vocabulary:
        return self.vocabulary  # Until storage/rounds.py passes the vocabulary.

    # Who is on it

    @lazy
    def counted(self) -> list[Member]:
        return [member for member in self.members if member.counts]

    @lazy
    def people(self) -> dict[int, list[Member]]:
        """Each person's interviews, from their first round to their last."""
        people: dict[int, list[Member]] = {}
        for member in self.members:
            people.setdefault(member.person, []).append(member)
        return people

    @property
    def left_out(self) -> list[Member]:
        """One interview for each person."""
        return [first for first, *_ in self.people.values() if first.expert.left_out]

    @lazy
    def rounds(self) -> dict[int, list[Member]]:
        """The interviews that were finished in each round, but for those left out."""
        return finished_by_round(each for each in self.members if not each.expert.left_out)

    def cohort(self, link: OpenLink | None) -> list[Member]:
        """The interviews that go through rounds together, but for those left out.

        They are an open link's or, with no link, the owner's and those of the named experts.
        """
        link_at = {place: each for each in self.study.open_links for place in each.places}
        return [m for m in self.members if link_at.get(m.place) == link and not m.expert.left_out]

    # Where they differ

    @lazy
    def spreads(self) -> tuple[Spread, ...]:
        return spreads_of([member.elicited for member in self.counted])

    @lazy
    def disagree(self) -> bool:
        """Whether they differ by more than their own ranges explain.

        One expert's costs go together, so each is tested by itself, at 5% shared out among them.
        """
        tested = [spread for spread in self.spreads if spread.asked > 1]
        return any(chdtrc(s.asked - 1, s.heterogeneity) < 0.05 / len(tested) for s in tested)

    @lazy
    def changed(self) -> float:
        """The share of cases that the two who are farthest apart would decide differently."""
        rules = dict.fromkeys(self.alone(member).rule for member in self._far_apart())
        return max((self.task.changed(*pair) for pair in combinations(rules, 2)), default=0.0)

    def alone(self, member: Member) -> Settlement:
        """What one expert would choose, within their own limits if any rule keeps to those."""
        return _alone(self.task, member.elicited)

    def _far_apart(self) -> list[Member]:
        """Everyone or, of a large panel, those with the most extreme costs or strictest limits."""
        if len(self.counted) <= _ALL_PAIRS_UP_TO:
            return self.counted
        ratios = self._ratios[:, most_disputed(self.spreads)[:_ENDS_COMPARED]]
        ends = [self.counted[end] for end in (*ratios.argmin(axis=0), *ratios.argmax(axis=0))]
        return ends + [holders[0] for holders in self.strictest.values()]

    # Their limits

    @lazy
    def limits(self) -> Constraints:
        """Every counted expert's limits together."""
        return reduce(operator.and_, (m.elicited.constraints for m in self.counted), NO_LIMITS)

    @lazy
    def strictest(self) -> dict[Constraints, list[Member]]:
        """Each of those limits by itself, with the experts who set it."""
        return {
            self.limits.with_bounds({name: bound}): [
                m for m in self.counted if m.elicited.constraints.bounds.get(name) == bound
            ]
            for name, bound in self.limits.bounds.items()
        }

    @property
    def conflict(self) -> InputError | None:
        """Why the experts' limits cannot be kept with the study's confidence, if that is so."""
        return self.median.obstacle if self.median else None

    @property
    def constraints(self) -> Constraints:
        """The limits that both settlements keep to."""
        return self.median.constraints if self.median else self.task.constraints

    # How it is settled

    @property
    def how(self) -> Settling:
        return "least_regret" if self.study.adopted == "least_regret" else "median"

    @lazy
    def median(self) -> Settlement | None:
        if len(self.counted) < 2:
            return self.alone(self.counted[0]) if self.counted else None
        medians = [spread.median for spread in self.spreads]
        return settle_as_far_as_possible(self.task, medians, self.limits)

    @lazy
    def least_regret(self) -> Settlement | None:
        if len(self.counted) < 2:
            return self.median
        median = np.array([spread.median.ratio for spread in self.spreads])
        if len(median) == 1:
            best = settling.by_steps(median, self._ratios, self._regrets_at)
        else:
            units = [regret_unit(own.metric, own.expected) for own in map(self.alone, self.counted)]
            best = settling.by_mixtures(median, self._ratios, np.array(units), self._regrets_at)
        costs = list(map(Spread.at, self.spreads, best.tolist()))
        return settle(self.task, costs, self.constraints)

    def regrets(self, settlement: Settlement) -> np.ndarray:
        """For each counted expert, how much more its errors cost than their own rule's would."""
        own = [self.alone(member) for member in self.counted]
        alike = {each: regret(each.metric, settlement.expected, each.expected) for each in set(own)}
        return np.array([alike[each] for each in own])

    @lazy
    def _ratios(self) -> np.ndarray:
        """Indexed by [counted expert, cost]."""
        return np.array([[c.ratio for c in m.elicited.relative_costs] for m in self.counted])

    def _regrets_at(self, ratios: np.ndarray) -> np.ndarray:
        costs = [replace(s.median, ratio=r) for s, r in zip(self.spreads, ratios, strict=True)]
        try:
            regrets = self.regrets(settle(self.task, costs, self.constraints))
        except InputError:
            return np.full(len(self.counted), np.inf)
        return np.nan_to_num(regrets, nan=np.inf, posinf=np.inf)


@per_task(2)
def panel_of(study: Study, task: Task) -> Panel:
    return Panel(study, task, members_of(study))


@per_task(_MOST_KEPT)
def _alone(task: Task, held: Elicited) -> Settlement:
    return settle_as_far_as_possible(task, held.relative_costs, held.constraints, held.metric)
