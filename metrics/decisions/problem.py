"""Cases with their chances, the actions that can be taken, and the harms that those do."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics.decisions.costs import (
    COUNTED_BY,
    FLAG_ACTIONS,
    FLAG_CELLS,
    class_harms,
    cost_matrix,
    given_amounts,
    least_cost_actions,
    least_cost_classes,
)
from metrics.decisions.harms import checked_amounts, checked_chances, checked_costs, plain
from metrics.decisions.limits import Constraints, Harm
from metrics.decisions.solver import prices_within
from metrics.labels import is_positive

Costs = Mapping[Any, float]


@dataclass(frozen=True, eq=False, repr=False)
class DecisionProblem(ABC):
    """Each case gets the action of least expected cost. Make one by `of_flags` or `of_classes`.

    Parameters
    ----------
    harms : tuple
        Names such as "miss", or (true, chosen) pairs of classes.
    actions : tuple
        "pass", "flag" and perhaps "review", or the classes.
    outcomes : ndarray of shape (cases,)
        Each case's true class, as a column of `chances`.
    chances : ndarray of shape (cases, classes)
    weights : ndarray of shape (cases,)
        They add up to 1.
    amounts : mapping of harm to ndarray of shape (cases,)
        What is at stake in each case, for the harms that are amounts.

    Examples
    --------
    >>> problem = DecisionProblem.of_flags([0, 0, 1, 1], [0.1, 0.1, 0.3, 0.9], [10, 900, 50, 50])
    >>> costs = {"miss": 0, "missed_amount": 0.02, "false_alarm": 1}
    >>> problem.decide(costs).tolist()
    ['pass', 'flag', 'pass', 'flag']
    >>> problem.totals(costs)
    {'miss': 0.25, 'missed_amount': 12.5, 'false_alarm': 0.25}
    """

    harms: tuple[Harm, ...]
    actions: tuple[Any, ...]
    outcomes: np.ndarray
    chances: np.ndarray
    weights: np.ndarray
    amounts: Mapping[Harm, np.ndarray]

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
        labels = np.asarray(y)
        if labels.ndim != 1:
            raise ValueError(f"The outcomes must be one column, but their shape is {labels.shape}.")
        actions, outcomes = _sorted_classes(labels, classes)
        chances = checked_chances(probabilities, "probabilities", (len(labels), len(actions)))
        weights = _shares(sample_weight, len(labels))
        return ClassProblem(class_harms(actions), actions, outcomes, chances, weights, {})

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
            The calibrated chance that the case is positive.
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
        positive = checked_chances(chance, "chance", (rows,))
        if review_amount is not None and not review:
            raise ValueError("review_amount is given, but there are no reviews. Set review=True.")
        amounts = given_amounts(rows, amount, false_alarm_amount, review_amount)
        applies = {"miss", "false_alarm", *amounts, *(["review"] if review else [])}
        harms = tuple(harm for harm in FLAG_CELLS if harm in applies)
        actions = FLAG_ACTIONS if review else FLAG_ACTIONS[:2]
        chances = np.column_stack([1 - positive, positive])
        return FlagProblem(harms, actions, outcomes, chances, _shares(sample_weight, rows), amounts)

    def __repr__(self) -> str:
        return f"<DecisionProblem of {len(self.outcomes):,} cases, with actions {self.actions}>"

    def decide(self, costs: Costs) -> np.ndarray:
        """Each case's action, by its name or its class. `costs` maps each harm to a number."""
        return np.array(self.actions)[self.action_codes(costs)]

    def totals(self, costs: Costs, *, expected: bool = False) -> dict[Harm, float]:
        """How much of each harm the rule for these costs does for each case.

        That is by the true outcomes or, if `expected`, by the chances.
        """
        return self.harms_of(self.action_codes(costs), expected=expected)

    def regret(self, costs: Costs, true_costs: Costs, *, expected: bool = True) -> float:
        """How much more, as a share, the rule for `costs` truly costs than the best rule.

        By the chances it is never negative. By the outcomes (`expected=False`), luck has a part.
        """
        truth = checked_costs(true_costs, self.harms)

        def true_cost(rule: Costs) -> float:
            totals = self.totals(rule, expected=expected)
            return sum(truth[harm] * totals[harm] for harm in self.harms)

        chosen, best = true_cost(costs), true_cost(truth)
        if best == 0:
            return math.inf if chosen else 0.0
        return chosen / best - 1

    def within(self, costs: Costs, constraints: Constraints) -> dict[Harm, float]:
        """These costs, with prices raised just so far that the rule keeps to the constraints.

        A cap on a harm raises its own price, a floor on recall that of a miss, and a limit on the
        share flagged or on precision that of a false alarm. A reviewed case counts as caught, and
        not as flagged. Raises ValueError if no prices will do.
        """
        return prices_within(self, checked_costs(costs, self.harms), constraints)

    def tally(self, codes: np.ndarray) -> np.ndarray:
        """The share of the cases in each `[true class, action]` cell, given their actions."""
        return self._table(codes, self.weights, expected=False)

    def harms_of(self, codes: np.ndarray, *, expected: bool = False) -> dict[Harm, float]:
        """How much of each harm these actions do for each case."""
        # Equal weights become ones, so that 200 of 2,000 cases is 0.1 to the last bit.
        weights = self.weights / self.weights.max()
        counts, cases = self._table(codes, weights, expected), weights.sum()
        tables = {h: self._table(codes, weights * a, expected) for h, a in self.amounts.items()}
        return {
            harm: float(sum(tables.get(harm, counts)[cell] for cell in cells) / cases)
            for harm, cells in self.cells.items()
        }

    def _table(self, codes: np.ndarray, weights: np.ndarray, expected: bool) -> np.ndarray:
        classes, actions = self.chances.shape[1], len(self.actions)
        if expected:
            return np.array([np.bincount(codes, weights * p, actions) for p in self.chances.T])
        cells = self.outcomes * actions + codes
        return np.bincount(cells, weights, classes * actions).reshape(classes, actions)

    def exposure(self) -> np.ndarray:
        """How much of each harm to expect if a case gets that harm's action, by `[case, harm]`."""
        columns = [
            sum(self.chances[:, true] for true, _ in cells) * self.amounts.get(harm, 1.0)
            for harm, cells in self.cells.items()
        ]
        return np.column_stack(columns)

    def typical_size(self, harm: Harm) -> float:
        """How much of a harm one case does: 1 or, for an amount, the mean amount."""
        if harm not in COUNTED_BY:
            return 1.0
        return float(self.weights @ self.amounts[harm]) or 1.0

    def subset(self, rows: np.ndarray, weights: np.ndarray) -> DecisionProblem:
        """The same problem on some of the cases, which are given new weights."""
        return replace(
            self,
            outcomes=self.outcomes[rows],
            chances=self.chances[rows],
            weights=weights / weights.sum(),
            amounts={harm: amount[rows] for harm, amount in self.amounts.items()},
        )

    @property
    @abstractmethod
    def cells(self) -> dict[Harm, tuple[tuple[int, int], ...]]:
        """The (true class, action) cells in which each harm is done. They share one action."""

    @abstractmethod
    def action_codes(self, costs: Costs) -> np.ndarray:
        """Each case's action, as its place in `actions`."""


class FlagProblem(DecisionProblem):
    @property
    def cells(self) -> dict[Harm, tuple[tuple[int, int], ...]]:
        return {harm: FLAG_CELLS[harm] for harm in self.harms}

    def action_codes(self, costs: Costs) -> np.ndarray:
        prices = checked_costs(costs, self.harms)
        return least_cost_actions(self.chances[:, 1], prices, self.amounts, "review" in prices)


class ClassProblem(DecisionProblem):
    @property
    def cells(self) -> dict[Harm, tuple[tuple[int, int], ...]]:
        code = {label: place for place, label in enumerate(self.actions)}
        return {pair: ((code[pair[0]], code[pair[1]]),) for pair in self.harms}

    def action_codes(self, costs: Costs) -> np.ndarray:
        matrix = cost_matrix(checked_costs(costs, self.harms), self.actions)
        return least_cost_classes(self.chances, matrix)


def _sorted_classes(
    labels: np.ndarray, given: ArrayLike | None
) -> tuple[tuple[Any, ...], np.ndarray]:
    """The classes as plain values, and the place among them of each label."""
    try:
        seen = np.unique(labels)
    except TypeError as error:
        raise ValueError("Some outcomes are missing, or mix text with numbers.") from error
    if np.any(seen != seen):
        raise ValueError("Some outcomes are missing. Leave those rows out.")
    classes = seen if given is None else np.asarray(given)
    if np.any(classes[1:] <= classes[:-1]) or not np.isin(seen, classes).all():
        raise ValueError("classes must hold every outcome, once each and in sorted order.")
    if len(classes) < 2:
        raise ValueError("The outcomes must hold at least two classes.")
    return tuple(map(plain, classes)), np.searchsorted(classes, labels)


def _shares(sample_weight: ArrayLike | None, rows: int) -> np.ndarray:
    weights = np.ones(rows)
    if sample_weight is not None:
        weights = checked_amounts(sample_weight, "sample_weight", rows)
    if not weights.any():
        raise ValueError("There are no cases, or none with a weight above 0.")
    return weights / weights.sum()
