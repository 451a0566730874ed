"""What several experts said: where they differ, and two ways to settle it."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np
from scipy.optimize import linprog
from scipy.special import chdtrc

from elicitation.errors import InputError
from elicitation.lazy import lazy
from elicitation.search.interview import Elicited, RelativeCost
from elicitation.study.kinds.task import Task, per_task
from elicitation.study.panel.members import (
    Member,
    Spread,
    finished_by_round,
    members_of,
    most_disputed,
    spreads_of,
)
from elicitation.study.record import OpenLink, Settling, Study
from elicitation.study.rules.rules import Rule
from elicitation.study.wording import Vocabulary
from metrics.decisions.limits import NO_LIMITS, Constraints
from metrics.decisions.regret import Metric, regret, regret_unit
from metrics.decisions.tally import Tally

Regrets = Callable[[np.ndarray], np.ndarray]
"""Gives each expert's regret under the rule for some cost ratios, or infinity if it has none."""

_ALL_PAIRS_UP_TO, _ENDS_COMPARED, _MOST_KEPT = 12, 4, 2048
_STEPS, _MOST_MIXTURES, _CLOSE_ENOUGH = 60, 40, 1e-4


@dataclass(frozen=True, eq=False)
class Settlement:
    """Some costs and their best rule within `constraints`: a panel's, or one expert's alone.

    `tally` is what the rule does on the tuning rows, and `expected` what their probabilities
    predict. Regrets use the latter, so that luck has no part in them. If the experts' limits could
    not be kept as they were asked for, `obstacle` says why.
    """

    relative_costs: tuple[RelativeCost, ...]
    metric: Metric
    constraints: Constraints
    rule: Rule
    tally: Tally
    expected: Tally
    obstacle: InputError | None = None


def settle(
    task: Task,
    relative_costs: Sequence[RelativeCost],
    constraints: Constraints,
    metric: Metric | None = None,
) -> Settlement:
    """Raise `InputError` if no rule keeps to the constraints."""
    metric = metric or task.metric_of({cost.harm: cost.price for cost in relative_costs})
    rule = task.best_rule(metric, constraints)
    tallies = task.tally(rule), task.expected(rule)
    return Settlement(tuple(relative_costs), metric, constraints, rule, *tallies)


def settle_as_far_as_possible(
    task: Task,
    relative_costs: Sequence[RelativeCost],
    limits: Constraints,
    metric: Metric | None = None,
) -> Settlement:
    """Keep to experts' limits with the study's confidence, or else on average, or else not at all.

    The owner's own limits never give way, and neither does their confidence.
    """
    wanted = task.held_to(limits)
    try:
        return settle(task, relative_costs, wanted, metric)
    except InputError as error:
        obstacle = error
    if wanted.confidence and not task.constraints:
        try:
            on_average = settle(task, relative_costs, replace(wanted, confidence=None), metric)
            return replace(on_average, obstacle=obstacle)
        except InputError as error:
            obstacle = error
    return replace(settle(task, relative_costs, task.held_to(NO_LIMITS), metric), obstacle=obstacle)


def by_steps(median: np.ndarray, ratios: np.ndarray, regrets: Regrets) -> np.ndarray:
    """Try ratios on the way from the median to the lowest and highest experts, and return the best.

    `ratios` is indexed by [expert, cost]. With one cost, this covers the experts' whole range.
    """
    ends = sorted({*ratios.argmin(axis=0).tolist(), *ratios.argmax(axis=0).tolist()})
    lengths = np.linspace(0, 1, _STEPS // len(ends) + 1)[1:]
    steps = (median * (ratios[end] / median) ** length for length in lengths for end in ends)
    return min([median, *steps], key=lambda step: regrets(step).max())


def by_mixtures(
    median: np.ndarray, ratios: np.ndarray, least_costs: np.ndarray, regrets: Regrets
) -> np.ndarray:
    """The best of the weighted means of the experts' costs, found by column generation.

    A regret is a cost over the least cost, less one, so it is linear in what a rule does. By the
    minimax theorem, the least worst regret is reached by the best rule for some mean of the costs.
    The weights tried next are those under which all the rules so far do worst.
    """
    tried, found = [median], [regrets(median)]
    weights = np.full(len(ratios), 1 / len(ratios))
    for _ in range(_MOST_MIXTURES):
        mixture = np.average(ratios, axis=0, weights=weights / least_costs)
        theirs = regrets(mixture)
        if not np.isfinite(theirs).all():
            break
        if len(found) > 1 and weights @ theirs > min(np.array(found) @ weights) - _CLOSE_ENOUGH:
            break
        tried.append(mixture)
        found.append(theirs)
        weights = _hardest_weights(np.array(found))
    return tried[int(np.max(found, axis=1).argmin())]


def _hardest_weights(regrets: np.ndarray) -> np.ndarray:
    """The weights on the experts at which the least mean regret of any row is greatest."""
    rules, experts = regrets.shape
    # The unknowns are the weights, and then that least mean regret.
    solved = linprog(
        c=[0] * experts + [-1],
        A_ub=np.column_stack([-regrets, np.ones(rules)]),
        b_ub=np.zeros(rules),
        A_eq=[[1] * experts + [0]],
        b_eq=[1],
    )
    return np.maximum(solved.x[:experts], 0)


@dataclass(frozen=True, eq=False)
class Panel:
    """Each figure is worked out when it is first asked for, since few pages need them all."""

    study: Study
    task: Task
    members: tuple[Member, ...]

    @lazy
    def vocabulary(self) -> Vocabulary:
        return self.task.vocabulary(self.study.wording)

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
            best = by_steps(median, self._ratios, self._regrets_at)
        else:
            units = [regret_unit(own.metric, own.expected) for own in map(self.alone, self.counted)]
            best = by_mixtures(median, self._ratios, np.array(units), self._regrets_at)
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
