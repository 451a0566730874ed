"""A cost on each harm: the action of least expected cost, and the metric."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics.constraints import Harm
from metrics.harms import checked_amounts, checked_costs, listed
from metrics.labels import is_positive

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


def given_amounts(rows: int, **arguments: ArrayLike | None) -> dict[Harm, np.ndarray]:
    """The amounts that a caller gave by argument, checked, under the names of their harms."""
    return {
        harm: checked_amounts(values, name, rows)
        for harm, name in AMOUNT_ARGUMENTS.items()
        if (values := arguments.get(name)) is not None
    }


@dataclass(frozen=True)
class CostMetric:
    """Minus the mean cost of a case, where each harm has its cost.

    Parameters
    ----------
    costs : mapping of harm to float
        The harms are among "miss", "missed_amount", "false_alarm", "false_alarm_amount", "review"
        and "review_amount", or else they are all the (true, chosen) pairs of different classes.

    Examples
    --------
    >>> metric = CostMetric({"missed_amount": 0.5, "false_alarm": 10, "review": 2})
    >>> metric([1, 0, 1, 0], ["pass", "flag", "review", "pass"], amount=[40, 70, 90, 20])
    -8.0
    """

    costs: Mapping[Harm, float]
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

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes in sorted order, or none if the harms are those of flagging."""
        if not all(isinstance(harm, tuple) and len(harm) == 2 for harm in self.costs):
            return ()
        labels = {label for pair in self.costs for label in pair}
        return tuple(sorted(x.item() if isinstance(x, np.generic) else x for x in labels))

    def score(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
        amount: ArrayLike | None = None,
        false_alarm_amount: ArrayLike | None = None,
        review_amount: ArrayLike | None = None,
    ) -> float:
        """`y_pred` holds labels or, where cases are flagged, "pass", "flag" and "review"."""
        true, chosen = np.asarray(y_true), np.asarray(y_pred)
        if true.ndim != 1 or true.shape != chosen.shape or not len(true):
            raise ValueError(
                f"The outcomes have shape {true.shape}, and the decisions {chosen.shape}. "
                "Give one of each for every case."
            )
        if self.classes:
            each = cost_matrix(self.costs, self.classes)[self._codes(true), self._codes(chosen)]
        else:
            amounts = given_amounts(
                len(true),
                amount=amount,
                false_alarm_amount=false_alarm_amount,
                review_amount=review_amount,
            )
            positive, actions = is_positive(true, pos_label), self._actions(chosen, pos_label)
            price = action_prices(self.costs, amounts)
            each = np.choose(
                actions, [price[PASS] * positive, price[FLAG] * ~positive, price[REVIEW]]
            )
        if sample_weight is not None:
            sample_weight = checked_amounts(sample_weight, "sample_weight", len(true))
        return 0 - float(np.average(each, weights=sample_weight))

    __call__ = score

    def _codes(self, labels: np.ndarray) -> np.ndarray:
        index = {label: code for code, label in enumerate(self.classes)}
        if unknown := [label for label in dict.fromkeys(labels.tolist()) if label not in index]:
            raise ValueError(
                f"The costs are for {listed(self.classes)}, not for {listed(unknown)}."
            )
        return np.array([index[label] for label in labels.tolist()])

    def _actions(self, chosen: np.ndarray, pos_label: Any) -> np.ndarray:
        seen = set(chosen.tolist())
        if pos_label in seen - {"flag"} or not seen <= set(FLAG_ACTIONS):
            return is_positive(chosen, pos_label).astype(int)
        if "review" in seen and not self.has_reviews:
            raise ValueError('Some cases are reviewed. Give the metric a cost for "review".')
        return np.select([chosen == "flag", chosen == "review"], [FLAG, REVIEW], PASS)

    @property
    def has_reviews(self) -> bool:
        return "review" in self.costs or "review_amount" in self.costs

    def to_dict(self) -> dict[str, Any]:
        """Named harms are keys. Pairs are a list of {"true", "chosen", "cost"}."""
        if not self.classes:
            return {"name": self.name, "costs": dict(self.costs)}
        cells = [
            {"true": pair[0], "chosen": pair[1], "cost": cost} for pair, cost in self.costs.items()
        ]
        return {"name": self.name, "costs": cells}

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> CostMetric:
        """The reverse of `to_dict`. It also takes the whole of an exported `metric.json`."""
        try:
            costs = data.get("metric", data)["costs"]
            if not isinstance(costs, Mapping):
                costs = {(cell["true"], cell["chosen"]): cell["cost"] for cell in costs}
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError('This is not a metric of costs: it needs "costs".') from error
        return cls(costs)

    @classmethod
    def from_json(cls, text: str | bytes) -> CostMetric:
        return cls.from_dict(json.loads(text))
