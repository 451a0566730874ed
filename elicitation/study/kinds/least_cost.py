"""A task whose rule gives each case the action of least expected cost, for any decision."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import ClassVar

import numpy as np

from elicitation.errors import InputError
from elicitation.lazy import lazy
from elicitation.study.data.weights import thinned
from elicitation.study.kinds.task import Task
from elicitation.study.models.scored import ScoredTable
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import LeastCostRule, Probabilities, Rule, least_cost_rule
from metrics import Constraints, DecisionProblem
from metrics.decisions.confidence import Sample
from metrics.decisions.decision import Harm
from metrics.decisions.solver import OutOfReach
from metrics.decisions.tally import Tally


class LeastCostTask(Task):
    """Rules are chosen on a sample of the tuning rows, which keeps every page quick."""

    MOST_ROWS_A_CLASS: ClassVar[int]

    def __init__(self, table: ScoredTable) -> None:
        super().__init__(table)
        self._actions = lru_cache(64)(lambda rule: rule.decide(self.sample))

    @property
    @abstractmethod
    def probabilities(self) -> Probabilities:
        """How each of its rules finds a case's probabilities."""

    @lazy
    def sample(self) -> KnownRows:
        """At the stated prevalence, if there is one."""
        prevalence = self.summary.settings.prevalence
        return self.rows(self.table.scored.at_prevalence(self._thinned, prevalence))

    @lazy
    def evidence(self) -> Sample:  # type: ignore[override]
        return self._evidence(self._thinned, self.summary.settings.prevalence)

    @lazy
    def _thinned(self) -> np.ndarray:
        return thinned(self.table.scored.y, self.table.scored.tuning, self.MOST_ROWS_A_CLASS)

    @lazy
    def problem(self) -> DecisionProblem:
        """The decision on the sample, with the classes numbered from 0."""
        return self.sample.problem(self.probabilities(self.sample))

    def rule_for(self, costs: Mapping[Harm, float], constraints: Constraints) -> LeastCostRule:
        """The rule for these costs, once they are raised so far that it keeps to the limits."""
        prices = {harm: costs.get(harm, 0.0) for harm in self.decision.harms}
        if constraints:
            try:
                prices = self.problem.within({h: max(c, 0) for h, c in prices.items()}, constraints)
            except OutOfReach as error:
                remedy = "Loosen one, or get a better model."
                raise InputError("No rule can keep to all these limits.", remedy) from error
        amounts = tuple(self.summary.settings.amounts.items())
        return least_cost_rule(self.decision, tuple(prices.items()), amounts, self.probabilities)

    def tally(self, rule: Rule) -> Tally:
        return self._on_all_cases(self.problem.tally(self._actions(rule)))

    def expected(self, rule: Rule) -> Tally:
        return self._on_all_cases(self.problem.tally(self._actions(rule), expected=True))

    def changed(self, one: Rule, other: Rule) -> float:
        differ = self._actions(one) != self._actions(other)
        return float(np.average(differ, weights=self.sample.weights))

    def _on_all_cases(self, tally: Tally) -> Tally:
        """A problem counts its heaviest row as one case."""
        return replace(tally, sums=tally.sums * self.sample.weights.max())
