"""A task whose rule gives each case the action of least expected cost, for any decision."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import ClassVar

import numpy as np

from elicitation.errors import InputError, refusals
from elicitation.lazy import lazy
from elicitation.search.cost_pairs import total_for
from elicitation.study.data.cautions import above_chance
from elicitation.study.data.weights import thinned
from elicitation.study.kinds.task import Step, Task
from elicitation.study.models.scored import ScoredTable
from elicitation.study.rules.rows import KnownRows, Probabilities
from elicitation.study.rules.rules import GroupPrices, LeastCostRule, Rule, SameForAll
from elicitation.tables import names_listed, quoted
from metrics import Constraints, CostMetric, DecisionProblem
from metrics.binary.boundary import Sweep
from metrics.checks import ByHarm
from metrics.decisions.confidence import Sample
from metrics.decisions.decision import GAP, Decision, Harm
from metrics.decisions.enforce_limits import OutOfReach
from metrics.decisions.limits import GroupsInRule
from metrics.decisions.problem import plug_in_costs
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally

_FRONTIER_STEPS, _NEARLY_LEVEL = 12, 0.99
_SOLVED_STEPS, _BLENDS = 2, 8
"""Where a gap has a price: how many steps of the frontier are solved, and the parts of each."""
_NAMES: dict[Harm, str] = {
    "flagged": "the cap on flags",
    "recall": "the floor on recall",
    "precision": "the floor on precision",
    "impact_ratio": "the floor on the impact ratio",
    "recall_gap": "the cap on the gap in recall",
}


class LeastCostTask(Task):
    """Rules are chosen on a sample of the tuning rows, which keeps every page quick."""

    MOST_ROWS_A_CLASS: ClassVar[int]

    def __init__(self, table: ScoredTable) -> None:
        super().__init__(table)
        self._actions = lru_cache(64)(lambda rule: rule.decide(self.sample))
        self._frontiers = lru_cache(32)(self._frontier)
        self._narrowings = lru_cache(32)(self._frontier_rules)

    @property
    @abstractmethod
    def probabilities(self) -> Probabilities:
        """How each of its rules finds a case's probabilities."""

    def _with_groups(self, decision: Decision) -> Decision:
        summary = self.summary
        if not summary.groups:
            return decision
        decision = replace(decision, groups=summary.groups, favourable=summary.favourable)
        is_priced = decision.classes == 2 and not self.constraints.is_between_groups
        return decision.with_gap() if is_priced else decision

    @lazy
    def decision(self) -> Decision:
        return self._with_groups(self.summary.settings.decision)

    @lazy
    def sample(self) -> KnownRows:
        """At the stated prevalence, if there is one."""
        prevalence = self.summary.settings.prevalence
        return self.rows(self.table.scored.at_prevalence(self._thinned, prevalence))

    @lazy
    def tuning_sample(self) -> Sample:
        return self._evidence(self._thinned, self.summary.settings.prevalence)

    @lazy
    def _thinned(self) -> np.ndarray:
        return thinned(self.table.scored.y, self.table.scored.tuning, self.MOST_ROWS_A_CLASS)

    @lazy
    def problem(self) -> DecisionProblem:
        """The decision on the sample, with the classes numbered from 0."""
        return self.sample.problem(*self.probabilities.with_amounts(self.sample, self.decision))

    @property
    def feasible(self) -> DecisionProblem:
        return self.problem

    @lazy
    def total(self) -> int:
        return total_for(self.problem)

    def metric_of(self, ratios: Mapping[Harm, float]) -> Metric:
        reference = self.decision.reference(self.known)
        unit = 1.0 if reference is None else self.known[reference]
        asked = {harm: unit * ratios.get(harm, 1.0) for harm in self.decision.harms}
        return CostMetric(asked | self.known, decision=self.decision)

    def own_metric(self, metric: Metric) -> Metric:
        """Costs for this decision's harms. Those that are left out are as known, or else free."""
        try:
            costs = metric.harm_costs()
            CostMetric(costs, decision=self.decision)
        except ValueError:
            costs = {}
        if not costs or not set(costs) <= set(self.decision.harms):
            names = names_listed(map(str, self.decision.harms), 12)
            cause = "This metric does not fit the study's actions and amounts."
            raise InputError(cause, f"Give a cost for each of {names}.", "metric")
        suited = CostMetric(self.known | costs, decision=self.decision)
        for action in set(self.decision.actions) - set(suited.decision.actions):
            raise InputError(f"Nothing says what a {action} costs.", "Give its cost.", action)
        return suited

    def rule_within(self, metric: Metric, aims: Constraints) -> LeastCostRule:
        with refusals("metric"):
            return self.rule_for(plug_in_costs(self.own_metric(metric), self.problem), aims)

    def _same_for_all(self) -> dict[str, Rule]:
        names = self.summary.settings.actions_for(self.summary.classes)
        each = self.decision.by_probability
        return {f"{quoted(names[i])} for all": SameForAll(self.decision, i) for i in each}

    def _ranks_well(self, is_positive: np.ndarray, scores: np.ndarray) -> bool:
        rows = self.sample
        auc = Sweep.from_scores(is_positive, scores, rows.weights).auc()
        cases = np.bincount(is_positive, rows.weights if rows.counts else None)
        return above_chance(auc, *cases.tolist()) > 0

    def rule_for(self, costs: Mapping[Harm, float], aims: Constraints) -> LeastCostRule:
        """The rule for these costs, once they are raised so far that it meets the bounds."""
        if costs.get(GAP):
            return self._with_gap_priced(costs, aims)
        prices, groups = {harm: costs.get(harm, 0.0) for harm in self.decision.harms}, None
        settings, usable = self.summary.settings, {h: max(c, 0) for h, c in prices.items()}
        try:
            if aims.is_between_groups:
                prices, shifts = self.problem.within_groups(usable, aims)
                if shifts is not None:
                    how = aims.groups_in_rule if len(shifts) > 1 else "never"
                    groups = GroupPrices(how, str(settings.fair_by), _table(shifts))
            elif aims:
                prices = self.problem.within(usable, aims)
        except OutOfReach as error:
            names = " and ".join(
                dict.fromkeys(_NAMES.get(x.name, f"the cap on {x.name}") for x in error.limits)
            )
            remedy = "Loosen a limit, or get a better model."
            raise InputError(f"No rule can keep to {names}.", remedy) from error
        amounts = tuple(settings.amounts.items())
        return LeastCostRule(
            self.decision, tuple(prices.items()), amounts, self.probabilities, groups
        )

    def frontier(self, metric: Metric, constraints: Constraints, how: GroupsInRule) -> list[Step]:
        costs = plug_in_costs(self.own_metric(metric), self.problem)
        others = replace(constraints, impact_ratio_at_least=None, groups_in_rule=how)
        return self._frontiers(ByHarm(costs | {GAP: 0}), self.aims(others))

    def _frontier(
        self, costs: ByHarm, aims: Constraints, count: int = _FRONTIER_STEPS
    ) -> list[Step]:
        unlimited = self.rule_for(costs, aims)
        (measure,) = Constraints(impact_ratio_at_least=1).limits(self.decision)
        least = float(np.nan_to_num(measure.share(self.tally(unlimited)), nan=1))
        steps = [(least, unlimited, self.tally(unlimited))]
        aims = replace(aims, confidence=None)
        for ratio in np.linspace(least, max(least, _NEARLY_LEVEL), count + 1)[1:].tolist():
            try:
                rule = self.rule_for(costs, replace(aims, impact_ratio_at_least=ratio))
            except InputError:
                break
            steps.append((ratio, rule, self.tally(rule)))
        return steps

    def _with_gap_priced(self, costs: Mapping[Harm, float], aims: Constraints) -> LeastCostRule:
        """The gap is no sum over cases, so the cheapest rule is looked for along the frontier."""
        if aims.groups_in_rule == "never" and not aims.is_between_groups:
            aims = replace(aims, groups_in_rule=self.summary.settings.groups_in_rule)
        others, metric = ByHarm({**costs, GAP: 0}), CostMetric(costs, decision=self.decision)
        if aims.impact_ratio_at_least is not None:
            return self.rule_for(others, aims)
        rules = self._narrowings(others, aims)
        return max(rules, key=lambda rule: metric.of_tally(rules[rule]))

    def _frontier_rules(self, costs: ByHarm, aims: Constraints) -> dict[LeastCostRule, Tally]:
        """Rules along the frontier, each with what it is expected to do.

        Solving is slow, so most are blends of a few solved ones. A blend could break another limit,
        and cannot tell where the frontier ends short of level, so then every step is solved.
        """
        solved = [] if aims else [step[1] for step in self._frontier(costs, aims, _SOLVED_STEPS)]
        if len(solved) > _SOLVED_STEPS:
            rules = [solved[0], *(each for ends in pairwise(solved) for each in _blends(*ends))]
        else:
            rules = [rule for _, rule, _ in self._frontiers(costs, aims)]
        return {rule: self.expected(rule) for rule in rules}

    def tally(self, rule: Rule) -> Tally:
        return self._on_all_cases(self.problem.tally(self._actions(rule)))

    def expected(self, rule: Rule) -> Tally:
        return self._on_all_cases(self.problem.tally(self._actions(rule), expected=True))

    def changed(self, one: Rule, other: Rule) -> float:
        differ = self._actions(one) != self._actions(other)
        return float(np.average(differ, weights=self.sample.weights))

    def calibration_rows(self, rule: Rule, rows: KnownRows) -> tuple[np.ndarray, np.ndarray]:
        source = rule.probabilities if isinstance(rule, LeastCostRule) else self.probabilities
        return source(rows)[:, 1], rows.y

    def _on_all_cases(self, tally: Tally) -> Tally:
        """A problem counts its heaviest row as one case."""
        return replace(tally, sums=tally.sums * self.sample.weights.max())


def _blends(one: LeastCostRule, other: LeastCostRule) -> list[LeastCostRule]:
    """The rules whose shifts go in even steps from just past those of `one` to those of `other`."""
    if other.groups is None or other.shifts is None:
        return []
    start = 0 * other.shifts if one.shifts is None else one.shifts
    steps = np.linspace(start, other.shifts, _BLENDS + 1)[1:]
    return [replace(other, groups=replace(other.groups, shifts=_table(each))) for each in steps]


def _table(shifts: np.ndarray) -> tuple[tuple[tuple[float, ...], ...], ...]:
    return tuple(tuple(map(tuple, group)) for group in shifts.tolist())
