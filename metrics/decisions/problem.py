"""A decision on some cases, whose probabilities and outcomes are known."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics.checks import checked_amounts, checked_costs, checked_probabilities
from metrics.decisions.confidence import Sample, with_confidence
from metrics.decisions.costs import CostMetric, given_amounts
from metrics.decisions.decision import GAP, Decision, Harm
from metrics.decisions.enforce_limits import (
    Prices,
    Shifts,
    memberships,
    prices_within,
    shifted_within,
)
from metrics.decisions.limits import Constraints
from metrics.decisions.regret import Metric, regret
from metrics.decisions.tally import Tally
from metrics.labels import is_positive, numbered_classes
from metrics.multiclass.gains import GainMetric
from metrics.multiclass.named import MatrixMetric
from metrics.multiclass.reweighting import reweight

Costs = Mapping[Any, float]


@dataclass(frozen=True, eq=False, repr=False)
class DecisionProblem:
    """Each case gets the action of least expected cost. Make one by `of_flags` or `of_classes`.

    Parameters
    ----------
    decision : Decision
        The actions, and the harms that they do.
    outcomes : ndarray of shape (cases,)
        Each case's true class, as a column of `probabilities`.
    probabilities : ndarray of shape (cases, classes)
    weights : ndarray of shape (cases,)
        They add up to 1.
    amounts : mapping of harm to ndarray of shape (cases,)
        What is at stake in each case, for the harms that are amounts.
    member : ndarray of shape (cases,), default=None
        The index of each case's group, or −1, where the decision names groups.
    inferred : ndarray of shape (cases, groups), default=None
        Each case's probability of each group, given its other columns.
    realised : mapping of harm to ndarray of shape (cases,), default=None
        What the amounts turned out to be, where they are only expected when a case is decided.

    Examples
    --------
    >>> problem = DecisionProblem.of_flags([0, 0, 1, 1], [0.1, 0.1, 0.3, 0.9], [10, 900, 50, 50])
    >>> costs = {"miss": 0, "missed_amount": 0.02, "false_alarm": 1}
    >>> problem.decide(costs).tolist()
    ['pass', 'flag', 'pass', 'flag']
    >>> problem.totals(costs)
    {'miss': 0.25, 'missed_amount': 12.5, 'false_alarm': 0.25}
    """

    decision: Decision
    outcomes: np.ndarray
    probabilities: np.ndarray
    weights: np.ndarray
    amounts: Mapping[Harm, np.ndarray]
    member: np.ndarray | None = None
    inferred: np.ndarray | None = None
    realised: Mapping[Harm, np.ndarray] | None = None

    @staticmethod
    def of_classes(
        y: ArrayLike,
        probabilities: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> DecisionProblem:
        """Choose a class for each case. Taking one class for another is a harm.

        Parameters
        ----------
        y : array-like of shape (cases,)
        probabilities : array-like of shape (cases, classes)
            Calibrated, and with the columns in sorted class order.
        sample_weight : array-like of shape (cases,), default=None
        classes : array-like of shape (classes,), default=None
            All the classes, for when some do not occur in `y`.
        """
        actions, outcomes = numbered_classes(y, classes)
        p = checked_probabilities(probabilities, "probabilities", (len(outcomes), len(actions)))
        weights = _shares(sample_weight, len(outcomes))
        return DecisionProblem(Decision.of_classes(actions), outcomes, p, weights, {})

    @staticmethod
    def of_flags(
        y: ArrayLike,
        chance: ArrayLike,
        amount: ArrayLike | None = None,
        review: bool = False,
        *,
        false_alarm_amount: ArrayLike | None = None,
        review_amount: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        pos_label: Any = None,
    ) -> DecisionProblem:
        """Pass or flag each case, or have it reviewed.

        Parameters
        ----------
        y : array-like of shape (cases,)
        chance : array-like of shape (cases,)
            The calibrated probability that the case is positive.
        amount : array-like of shape (cases,), default=None
            What is lost if the case is missed. It adds the harm "missed_amount".
        review : bool, default=False
            Whether a person can take a case. They are taken to get it right.
        false_alarm_amount, review_amount : array-like of shape (cases,), default=None
            What a false alarm or a review of the case loses. Each adds the harm of its name.
        sample_weight : array-like of shape (cases,), default=None
        pos_label : default=None
            The positive outcome. Among 0 and 1 it needs no naming.
        """
        outcomes = is_positive(y, pos_label).astype(int)
        rows = len(outcomes)
        positive = checked_probabilities(chance, "chance", (rows,))
        if review_amount is not None and not review:
            raise ValueError("review_amount is given, but there are no reviews. Set review=True.")
        amounts = given_amounts(rows, amount, false_alarm_amount, review_amount)
        decision = Decision.of_flags([*amounts, *["review"] * review])
        p = np.column_stack([1 - positive, positive])
        return DecisionProblem(decision, outcomes, p, _shares(sample_weight, rows), amounts)

    @property
    def harms(self) -> tuple[Harm, ...]:
        """Names such as "miss", or (true, chosen) pairs of classes."""
        return self.decision.harms

    @property
    def actions(self) -> tuple[Any, ...]:
        """Their names, such as "pass" and "flag", or the classes."""
        return self.decision.actions

    def __repr__(self) -> str:
        return f"<DecisionProblem of {len(self.outcomes):,} cases, with actions {self.actions}>"

    def decide(self, costs: Costs) -> np.ndarray:
        """Each case's action, by its name or its class. `costs` maps each harm to a number."""
        return np.array(self.actions)[self.action_codes(costs)]

    def totals(self, costs: Costs, *, expected: bool = False) -> dict[Harm, float]:
        """How much of each harm the rule for these costs does for each case.

        That is by the true outcomes or, if `expected`, by the probabilities.
        """
        return self.harms_of(self.action_codes(costs), expected=expected)

    def regret(self, costs: Costs, true_costs: Costs, *, expected: bool = True) -> float:
        """How much more, as a share, the rule for `costs` truly costs than the best rule.

        That is by the probabilities or, with `expected=False`, by the outcomes.
        """
        chosen, best = (self.tally(self.action_codes(c), expected) for c in (costs, true_costs))
        return float(regret(CostMetric(true_costs, decision=self.decision), chosen, best))

    def within(self, costs: Costs, constraints: Constraints) -> dict[Harm, float]:
        """These costs, with prices raised just so far that the rule keeps to the constraints.

        By default each then holds on new cases with 95% confidence: see `Constraints`.

        A cap on a harm raises its own price, a floor on recall that of a miss, and a limit on the
        share flagged or on precision that of a false alarm. A reviewed case counts as caught, and
        not as flagged. Raises ValueError if no prices will do.
        """
        costs = dict(checked_costs(costs, self.harms))
        if not constraints:
            return costs

        def tally_of(prices: Costs) -> Tally:
            return self.tally(self.decision.choose(prices, self.probabilities, self.amounts))

        def solve(aims: Constraints) -> Prices:
            return prices_within(tally_of, costs, self._sizes, aims.limits(self.decision))

        return with_confidence(solve, tally_of, constraints, self.sample)[0]

    def within_groups(self, costs: Costs, aims: Constraints) -> tuple[Prices, Shifts]:
        """As `within`, where some limits are between groups. The bounds get no further margin."""
        membership = memberships(aims.groups_in_rule, self.decision, self.member, self.inferred)

        def tally_of(prices: Prices, shifts: Shifts, expected: bool = False) -> Tally:
            actions = self.decision.choose(
                prices, self.probabilities, self.amounts, shifts, membership
            )
            return self.tally(actions, expected)

        def cost_of(prices: Prices, shifts: Shifts) -> float:
            return tally_of(prices, shifts, expected=True).weighted(self.decision.prices(costs))

        return shifted_within(tally_of, cost_of, costs, self._sizes, aims)

    @cached_property
    def _sizes(self) -> dict[Harm, float]:
        return {harm: self.typical_size(harm) for harm in self.harms}

    @cached_property
    def sample(self) -> Sample:
        """How far these cases can be trusted. Each row is taken to be independent."""
        amounts = dict(self.realised or self.amounts)
        return Sample(self.decision, self.outcomes, self.weights, amounts, member=self.member)

    def action_codes(self, costs: Costs) -> np.ndarray:
        """Each case's action, as its index in `actions`."""
        return self.decision.choose(
            checked_costs(costs, self.harms), self.probabilities, self.amounts
        )

    def tally(self, codes: np.ndarray, expected: bool = False) -> Tally:
        """What these actions do, by the true outcomes or, if `expected`, by the probabilities."""
        if not expected:
            weights, amounts = self._relative_weights, self.realised or self.amounts
            return Tally.of(
                self.outcomes, codes, self.decision, weights, amounts, member=self.member
            )
        at_stake = [1.0, *(self.amounts[harm] for harm in self.decision.amounts)]
        at_stake += [self.member == group for group in range(len(self.decision.groups))]
        as_each_class = self.probabilities.T * self._relative_weights
        sums = [
            [np.bincount(codes, weights * size, len(self.actions)) for weights in as_each_class]
            for size in at_stake
        ]
        return Tally(np.array(sums), self.decision)

    @cached_property
    def _relative_weights(self) -> np.ndarray:
        """Equal weights become ones, so that 200 of 2,000 cases is 0.1 to the last bit."""
        return self.weights / self.weights.max()

    def harms_of(self, codes: np.ndarray, *, expected: bool = False) -> dict[Harm, float]:
        """How much of each harm these actions do for each case."""
        tally, cases = self.tally(codes, expected), self._relative_weights.sum()
        tables = self.decision.tables
        totals = np.tensordot(tables, tally.sums[: tables.shape[1]], 3) / cases
        done = dict(zip(self.harms, totals.tolist(), strict=True))
        return done | ({GAP: float(tally.harm(GAP) / cases)} if GAP in done else {})

    def expected_harms(self, action: int) -> np.ndarray:
        """How much of each harm an action is expected to do to each case, by `[case, harm]`."""
        harms = self.probabilities @ self.decision.tables[..., action].sum(axis=1).T
        for harm, amounts in self.amounts.items():
            harms[:, self.harms.index(harm)] *= amounts
        return harms

    def realised_costs(self, costs: Costs) -> np.ndarray:
        """What each action would have cost on each case, times its weight, by `[case, action]`."""
        certain, prices = np.eye(self.decision.classes)[self.outcomes], self.decision.prices(costs)
        each = self.decision.expected_costs(prices, certain, self.realised or self.amounts)
        return each * self.weights[:, None]

    def typical_size(self, harm: Harm) -> float:
        """How much of a harm one case does: 1 or, for an amount, the mean amount."""
        if harm not in self.amounts or harm in self.decision.labels:
            return 1.0
        return float(self.weights @ self.amounts[harm]) or 1.0

    def subset(self, rows: np.ndarray, weights: np.ndarray) -> DecisionProblem:
        """The same problem on some of the cases, which are given new weights."""
        return replace(
            self,
            outcomes=self.outcomes[rows],
            probabilities=self.probabilities[rows],
            weights=weights / weights.sum(),
            amounts={harm: amount[rows] for harm, amount in self.amounts.items()},
            realised=self.realised and {harm: each[rows] for harm, each in self.realised.items()},
            member=None if self.member is None else self.member[rows],
            inferred=None if self.inferred is None else self.inferred[rows],
        )


def plug_in_costs(metric: Metric, problem: DecisionProblem) -> dict[Harm, float]:
    """The costs whose rule is best for a metric. One that is not linear comes down to some too.

    The rule is never a random mixture, so that a case always gets the same decision.
    """
    if isinstance(metric, MatrixMetric) and not metric.is_linear:
        rows = problem.probabilities, problem.outcomes, problem.weights
        metric = GainMetric(reweight(metric, *rows, steps=100, mixture=False).gains[0])
    return dict.fromkeys(problem.harms, 0.0) | metric.harm_costs()


def _shares(sample_weight: ArrayLike | None, rows: int) -> np.ndarray:
    given = np.ones(rows) if sample_weight is None else sample_weight
    weights = checked_amounts(given, "sample_weight", rows)
    if not weights.any():
        raise ValueError("There are no cases, or none with a weight above 0.")
    return weights / weights.sum()
