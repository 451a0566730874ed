"""What the kinds with several costs share: they ask by `CostSearch`, on a sample of the rows."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import ClassVar

import numpy as np

from elicitation.errors import InputError
from elicitation.lazy import lazy
from elicitation.search.interview import CostPlan, Plan
from elicitation.study.data.weights import thinned
from elicitation.study.kinds.task import PlanName, Task
from elicitation.study.models.scored import ScoredTable
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import Rule
from metrics import Constraints, DecisionProblem
from metrics.decisions.limits import Harm
from metrics.decisions.solver import OutOfReach
from metrics.decisions.tally import Tally


class CostedTask(Task):
    MOST_ROWS_A_CLASS: ClassVar[int]

    def __init__(self, table: ScoredTable) -> None:
        super().__init__(table)
        self._decisions = lru_cache(64)(self._decide)

    @lazy
    def sample(self) -> KnownRows:
        """The tuning rows, or as many as keep every page quick, at the stated prevalence."""
        weights = thinned(self.table.scored.y, self.table.scored.tuning, self.MOST_ROWS_A_CLASS)
        return self.rows(self.table.scored.at_prevalence(weights, self.summary.settings.prevalence))

    @lazy
    def problem(self) -> DecisionProblem:
        return self._problem()

    @abstractmethod
    def _problem(self) -> DecisionProblem:
        """The decision on the sample, with the classes numbered from 0."""

    def plan(self, name: PlanName, seed: int) -> Plan:
        return CostPlan(self.problem, seed, name == "thorough", self.constraints)

    def prices(self, costs: Mapping[Harm, float], constraints: Constraints) -> dict[Harm, float]:
        """The costs, raised just so far that their rule keeps to the constraints."""
        try:
            return self.problem.within(costs, constraints)
        except OutOfReach as error:
            raise InputError(
                "No rule can keep to all these limits.", "Loosen one, or get a better model."
            ) from error

    def tally(self, rule: Rule) -> Tally:
        rows = self.sample
        return Tally.of(rows.y, self._decisions(rule), rows.shape, rows.weights, rows.amounts)

    def expected(self, rule: Rule) -> Tally:
        rows, actions = self.sample, self._decisions(rule)
        as_each_class = [
            Tally.of(
                np.full_like(rows.y, true), actions, rows.shape, rows.weights * p, rows.amounts
            )
            for true, p in enumerate(self.problem.chances.T)
        ]
        return Tally.stack(as_each_class).summed(0)

    def changed(self, one: Rule, other: Rule) -> float:
        differ = self._decisions(one) != self._decisions(other)
        return float(np.average(differ, weights=self.sample.weights))

    def _decide(self, rule: Rule) -> np.ndarray:
        return rule.decide(self.sample)
