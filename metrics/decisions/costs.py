"""A cost on each harm: the action of least expected cost, and the metric."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from metrics.decisions.harms import checked_amounts, checked_chances, checked_costs, listed, plain
from metrics.decisions.limits import Harm
from metrics.estimators.cost_scorer import CostScorer
from metrics.labels import checked_pair, class_indexes, is_positive, positive_and_flagged
from metrics.metric import Metric, checked_classes, named_classes

FLAG_ACTIONS = ("pass", "flag", "review")
PASS, FLAG, REVIEW = range(3)

FLAG_CELLS: dict[Harm, tuple[tuple[int, int], ...]] = {
    "miss": ((1, PASS),),
    "missed_amount": ((1, PASS),),
    "false_alarm": ((0, FLAG),),
    "false_alarm_amount": ((0, FLAG),),
    "review": ((0, REVIEW), (1, REVIEW)),
    "review_amount": ((0, REVIEW), (1, REVIEW)),
}
"""The (true class, action) cells in which each harm is done. A review gets the case right."""

COUNTED_BY: dict[Harm, Harm] = {
    "missed_amount": "miss",
    "false_alarm_amount": "false_alarm",
    "review_amount": "review",
}
"""The harms that are amounts, each with the harm that counts the same cases."""

AMOUNT_ARGUMENTS: dict[Harm, str] = {
    "missed_amount": "amount",
    "false_alarm_amount": "false_alarm_amount",
    "review_amount": "review_amount",
}

TIE = 1e-12
"""Expected costs that differ by less than this share are equal, but for floating point."""


def least_cost_actions(
    chance: ArrayLike,
    costs: Mapping[Harm, float],
    amounts: Mapping[Harm, Any],
    review: bool,
) -> np.ndarray:
    """Each case's action: 0 to pass, 1 to flag, 2 to review. A harm with no cost given is free.

    A tie goes to flag over pass, and a case is reviewed only where that is strictly better. Where
    only a false alarm costs anything, even a certain case passes, so that some prices flag nobody.

    >>> costs = {"miss": 4, "false_alarm": 1, "review": 0.5}
    >>> least_cost_actions([0.1, 0.3, 0.5], costs, {}, review=True).tolist()
    [0, 2, 1]
    """
    chance = np.asarray(chance, dtype=float)
    price = action_prices(costs, amounts)
    passing, flagging = chance * price[PASS], (1 - chance) * price[FLAG]
    flagged = flagging - passing <= TIE * (price[PASS] + price[FLAG])
    flagged &= price[PASS] >= TIE * price[FLAG]
    actions = flagged.astype(int)
    if not review:
        return actions
    reviewed = price[REVIEW] < np.where(flagged, flagging, passing) * (1 - TIE)
    return np.where(reviewed, REVIEW, actions)


def action_prices(costs: Mapping[Harm, float], amounts: Mapping[Harm, Any]) -> list[Any]:
    """What a wrong pass, a wrong flag and a review cost: one number, or one for each case."""
    prices: list[Any] = [0.0, 0.0, 0.0]
    for harm, cost in costs.items():
        if not cost:
            continue
        if harm in COUNTED_BY and harm not in amounts:
            raise ValueError(f"The cost of {harm!r} needs each case's {AMOUNT_ARGUMENTS[harm]}.")
        size = np.asarray(amounts[harm], dtype=float) if harm in COUNTED_BY else 1.0
        _, action = FLAG_CELLS[harm][0]
        prices[action] = prices[action] + cost * size
    return prices


def least_cost_classes(probabilities: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Each case's class of least expected cost, by costs `[true, chosen]`. The first wins a tie."""
    expected = matrix.T @ probabilities.T
    return np.argmax(expected <= expected.min(axis=0) * (1 + TIE), axis=0)


def class_harms(classes: Sequence[Any]) -> tuple[Harm, ...]:
    """Each class taken for each other, row by row of the matrix."""
    return tuple((true, chosen) for true in classes for chosen in classes if true != chosen)


def cost_matrix(costs: Mapping[Harm, float], classes: Sequence[Any]) -> np.ndarray:
    """The costs by `[true, chosen]`."""
    return np.array([[costs.get((true, chosen), 0.0) for chosen in classes] for true in classes])


def given_amounts(rows: int, *arguments: ArrayLike | None) -> dict[Harm, np.ndarray]:
    """The three arguments for amounts: those that are given, checked, under their harms' names."""
    return {
        harm: checked_amounts(values, name, rows)
        for (harm, name), values in zip(AMOUNT_ARGUMENTS.items(), arguments, strict=True)
        if values is not None
    }


@dataclass(frozen=True)
class CostMetric(Metric):
    """Minus the mean cost of a case, where each harm has its cost.

    Parameters
    ----------
    costs : mapping of harm to float
        The harms are among "miss", "missed_amount", "false_alarm", "false_alarm_amount", "review"
        and "review_amount", or else they are all the (true, chosen) pairs of different classes.
    outcomes : (negative, positive), default=None
        Where cases are flagged, the classes' names, which a `metric.json` gives. They tell which
        label is the positive one.

    Examples
    --------
    >>> metric = CostMetric({"missed_amount": 0.5, "false_alarm": 10, "review": 2})
    >>> metric([1, 0, 1, 0], ["pass", "flag", "review", "pass"], amount=[40, 70, 90, 20])
    -8.0
    """

    costs: Mapping[Harm, float]
    outcomes: tuple[str, ...] | None = field(default=None, compare=False)
    name = ""
    is_linear = True

    def __post_init__(self) -> None:
        if not isinstance(self.costs, Mapping) or not self.costs:
            raise ValueError('Give a cost for each harm, as in {"miss": 5, "false_alarm": 1}.')
        if self.classes:
            harms = class_harms(self.classes)
        elif unknown := [harm for harm in self.costs if harm not in FLAG_CELLS]:
            raise ValueError(
                f"There is no harm {listed(unknown)}. Use {listed(list(FLAG_CELLS))}, "
                "or else (true, chosen) pairs of classes."
            )
        else:
            harms = tuple(harm for harm in FLAG_CELLS if harm in self.costs)
        object.__setattr__(self, "costs", checked_costs(self.costs, harms))
        object.__setattr__(
            self, "outcomes", None if self.classes else checked_classes(self.outcomes)
        )

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes in sorted order, or none if the harms are those of flagging."""
        if not all(isinstance(harm, tuple) and len(harm) == 2 for harm in self.costs):
            return ()
        labels = {label for pair in self.costs for label in pair}
        return tuple(sorted(map(plain, labels)))

    def score(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        pos_label: Any = None,
        amount: ArrayLike | None = None,
        false_alarm_amount: ArrayLike | None = None,
        review_amount: ArrayLike | None = None,
    ) -> float:
        """`y_pred` holds labels or, where cases are flagged, "pass", "flag" and "review"."""
        true, chosen = checked_pair(y_true, y_pred)
        if classes := self.classes:
            cells = class_indexes(true, classes), class_indexes(chosen, classes)
            each = cost_matrix(self.costs, classes)[cells]
        else:
            amounts = given_amounts(len(true), amount, false_alarm_amount, review_amount)
            miss, false_alarm, review = action_prices(self.costs, amounts)
            positive, actions = self._positive_and_actions(true, chosen, pos_label)
            each = np.choose(actions, [miss * positive, false_alarm * ~positive, review])
        if sample_weight is not None:
            sample_weight = checked_amounts(sample_weight, "sample_weight", len(true))
        return 0 - float(np.average(each, weights=sample_weight))

    __call__ = score

    def decide(
        self,
        probabilities: ArrayLike,
        labels: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        pos_label: Any = None,
        amount: ArrayLike | None = None,
        false_alarm_amount: ArrayLike | None = None,
        review_amount: ArrayLike | None = None,
    ) -> np.ndarray:
        """Each row's label of least expected cost or, with reviews, its action by name."""
        labels, chances = np.asarray(labels), np.asarray(probabilities, dtype=float)
        if chances.ndim == 1:  # The chance of the second label alone.
            chances = np.column_stack([1 - chances, chances])
        rows = len(chances)
        chances = checked_chances(chances, "probabilities", (rows, len(labels)))
        if self.classes:
            codes = class_indexes(labels, self.classes)
            matrix = cost_matrix(self.costs, self.classes)[np.ix_(codes, codes)]
            return labels[least_cost_classes(chances, matrix)]
        positive = is_positive(labels, pos_label, self.outcomes)
        if sorted(positive) != [False, True]:
            raise ValueError(
                f"These costs are for two classes, one of them positive: {listed(labels.tolist())}."
            )
        amounts = given_amounts(rows, amount, false_alarm_amount, review_amount)
        actions = least_cost_actions(chances @ positive, self.costs, amounts, self.has_reviews)
        return (np.array(FLAG_ACTIONS) if self.has_reviews else labels[positive.argsort()])[actions]

    def scorer(self, *, cut: bool = False, **options: Any) -> Any:
        """A scikit-learn scorer. With `cut`, it decides from `predict_proba` at these costs.

        An amount is a column of X, as in `amount="loan"`, or comes by metadata routing.
        """
        columns = {name: options.pop(name) for name in AMOUNT_ARGUMENTS.values() if name in options}
        if cut or columns:
            return CostScorer(self, options, columns, cut)
        return super().scorer(**options)

    def _positive_and_actions(
        self, true: np.ndarray, chosen: np.ndarray, pos_label: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """A class that is itself called "pass" is read as the class, where nothing else tells."""
        positive, seen = is_positive(true, pos_label, self.outcomes), set(chosen.tolist())
        if not seen <= set(FLAG_ACTIONS) or seen <= {pos_label, *true.tolist()}:
            _, flagged = positive_and_flagged(true, chosen, pos_label, self.outcomes)
            return positive, flagged.astype(int)
        if "review" in seen and not self.has_reviews:
            raise ValueError('Some cases are reviewed. Give the metric a cost for "review".')
        return positive, np.select([chosen == "flag", chosen == "review"], [FLAG, REVIEW], PASS)

    @property
    def has_reviews(self) -> bool:
        return "review" in self.costs or "review_amount" in self.costs

    def to_dict(self) -> dict[str, Any]:
        """Named harms are keys. Pairs are a list of {"true", "chosen", "cost"}."""
        if not self.classes:
            return {"name": self.name, "costs": dict(self.costs)} | named_classes(self.outcomes)
        cells = [
            {"true": pair[0], "chosen": pair[1], "cost": cost} for pair, cost in self.costs.items()
        ]
        return {"name": self.name, "costs": cells}

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        try:
            costs = fields["costs"]
            if not isinstance(costs, Mapping):
                costs = {(cell["true"], cell["chosen"]): cell["cost"] for cell in costs}
        except (KeyError, TypeError) as error:
            raise ValueError('This is not a metric of costs: it needs "costs".') from error
        return cls(costs, fields.get("classes"))
