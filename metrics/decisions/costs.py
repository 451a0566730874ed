"""The metric that puts a cost on each harm."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from metrics.binary.confusion import Amount, share
from metrics.checks import checked_amounts, checked_costs, listed, plain
from metrics.decisions.decision import ACTIONS, COUNTED_BY, GAP, PASS_OR_FLAG, Decision, Harm
from metrics.decisions.tally import Tally
from metrics.estimators.scorer import CostScorer
from metrics.labels import (
    checked_pair,
    checked_weights,
    class_indexes,
    is_positive,
    positive_and_flagged,
)
from metrics.metric import Metric, checked_classes, class_probabilities, named_classes

AMOUNT_ARGUMENTS: dict[Harm, str] = {
    "missed_amount": "amount",
    "false_alarm_amount": "false_alarm_amount",
    "review_amount": "review_amount",
}
"""The argument by which each amount is given."""


def given_amounts(rows: int, *arguments: ArrayLike | None) -> dict[Harm, np.ndarray]:
    """The three arguments for amounts: those that are given, checked, under their harms' names."""
    return {
        harm: checked_amounts(values, name, rows)
        for (harm, name), values in zip(AMOUNT_ARGUMENTS.items(), arguments, strict=True)
        if values is not None
    }


def _classes_in(costs: Mapping[Harm, float]) -> tuple[Any, ...]:
    if not all(isinstance(harm, tuple) and len(harm) == 2 for harm in costs):
        return ()
    return tuple(sorted({plain(label) for pair in costs for label in pair}))


@dataclass(frozen=True)
class CostMetric(Metric):
    """Minus the mean cost of a case, where each harm has its cost.

    Parameters
    ----------
    costs : mapping of harm to float
        The harms are among "miss", "missed_amount", "false_alarm", "false_alarm_amount", "review"
        and "review_amount", or else they are all the (true, chosen) pairs of different classes.
        A study may add "gap", between its groups, which `score` and `decide` leave out.
    outcomes : (negative, positive), default=None
        Where cases are flagged, the classes' names, which a `metric.json` gives. They tell which
        label is the positive one.
    decision : Decision, default=None
        The owner's own actions, which a study or a `metric.json` gives. The harms are then theirs.

    Examples
    --------
    >>> metric = CostMetric({"missed_amount": 0.5, "false_alarm": 10, "review": 2})
    >>> metric([1, 0, 1, 0], ["pass", "flag", "review", "pass"], amount=[40, 70, 90, 20])
    -8.0
    """

    costs: Mapping[Harm, float]
    outcomes: tuple[str, ...] | None = field(default=None, compare=False)
    decision: Decision = field(default=None, repr=False)  # type: ignore[assignment]
    name = ""
    is_linear = True

    def __post_init__(self) -> None:
        if not isinstance(self.costs, Mapping) or not self.costs:
            raise ValueError('Give a cost for each harm, as in {"miss": 5, "false_alarm": 1}.')
        if self.decision and not self.decision.is_standard:
            decision = self.decision.without_groups()
        elif classes := _classes_in(self.costs):
            decision = Decision.of_classes(classes)
        else:
            decision = Decision.of_flags(self.costs)
        object.__setattr__(self, "decision", decision)
        harms = decision.harms
        if not self.classes:
            harms += (GAP,)
            if unknown := [harm for harm in self.costs if harm not in harms]:
                usual = Decision.of_flags(COUNTED_BY) if decision.is_standard else decision
                raise ValueError(
                    f"There is no harm {listed(unknown)}. Use {listed(usual.harms)}, "
                    "or else (true, chosen) pairs of classes."
                )
            harms = tuple(harm for harm in harms if harm in self.costs)
        object.__setattr__(self, "costs", checked_costs(self.costs, harms))
        object.__setattr__(
            self, "outcomes", None if self._among_classes else checked_classes(self.outcomes)
        )

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes in sorted order, or none if the harms are those of flagging."""
        return _classes_in(self.costs) if self.decision.is_standard else ()

    @property
    def _among_classes(self) -> bool:
        return "miss" not in self.decision.harms

    def harm_costs(self) -> dict[Harm, float]:
        return dict(self.costs)

    def of_tally(self, tally: Tally) -> Amount:
        return tally.mean_gain - self.shortfall(tally)

    def shortfall(self, tally: Tally) -> Amount:
        spent = sum(cost * tally.harm(harm) for harm, cost in self.costs.items() if cost)
        return share(spent, tally.total)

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
        self._require_arguments_suffice()
        true, chosen = checked_pair(y_true, y_pred)
        if classes := self.classes:
            outcomes, actions = class_indexes(true, classes), class_indexes(chosen, classes)
        else:
            outcomes, actions = self._outcomes_and_actions(true, chosen, pos_label)
        amounts = self._amounts(len(true), amount, false_alarm_amount, review_amount)
        weights = checked_weights(sample_weight, len(true))
        tally = Tally.of(outcomes, actions, self.decision, weights, amounts)
        return float(0 - tally.weighted(self.decision.net_prices(self.costs)) / tally.total)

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
        self._require_arguments_suffice()
        labels = np.asarray(labels)
        p, _ = class_probabilities(probabilities, len(labels), None)
        if self.classes:
            codes = class_indexes(labels, self.classes)
            among = Decision.of_classes([self.classes[code] for code in codes])
            return labels[among.choose(self.costs, p)]
        positive = is_positive(labels, pos_label, self.outcomes)
        if sorted(positive) != [False, True]:
            raise ValueError(
                f"These costs are for two classes, one of them positive: {listed(labels.tolist())}."
            )
        amounts = self._amounts(len(p), amount, false_alarm_amount, review_amount)
        order, names = positive.argsort(), self.decision.actions
        actions = self.decision.choose(self.costs, p[:, order], amounts)
        return (labels[order] if names == PASS_OR_FLAG.actions else np.array(names))[actions]

    def scorer(self, *, cut: bool = False, **options: Any) -> Any:
        """A scikit-learn scorer. With `cut`, it decides from `predict_proba` at these costs.

        An amount is a column of X, as in `amount="loan"`, or comes by metadata routing.
        """
        columns = {name: options.pop(name) for name in AMOUNT_ARGUMENTS.values() if name in options}
        if cut or columns:
            return CostScorer(self, options, columns, cut)
        return super().scorer(**options)

    def _require_arguments_suffice(self) -> None:
        is_table = self._among_classes and not self.classes
        if is_table or set(self.decision.amounts) - set(AMOUNT_ARGUMENTS):
            raise ValueError("These costs need a whole table. Use the rule's predict and check.")

    def _amounts(self, rows: int, *arguments: ArrayLike | None) -> dict[Harm, np.ndarray]:
        amounts = given_amounts(rows, *arguments)
        for harm in self.decision.amounts:
            if self.costs.get(harm) and harm not in amounts:
                argument = AMOUNT_ARGUMENTS[harm]
                raise ValueError(f"The cost of {harm!r} needs each case's {argument}.")
        return amounts

    def _outcomes_and_actions(
        self, true: np.ndarray, chosen: np.ndarray, pos_label: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """A class that is itself called "pass" is read as the class, where nothing else tells."""
        outcomes, seen = is_positive(true, pos_label, self.outcomes).astype(int), {*chosen.tolist()}
        names = {*self.decision.actions, *(action.name for action in ACTIONS)}
        if not seen <= names or seen <= {pos_label, *true.tolist()}:
            _, flagged = positive_and_flagged(true, chosen, pos_label, self.outcomes)
            return outcomes, flagged.astype(int)
        if unpriced := sorted(seen - set(self.decision.actions)):
            name = f'"{unpriced[0]}"'
            raise ValueError(
                f"Some cases get the action {name}. Give the metric a cost for {name}."
            )
        return outcomes, class_indexes(chosen, self.decision.actions)

    def to_dict(self) -> dict[str, Any]:
        """Standard harms are keys, and pairs of classes a list of {"true", "chosen", "cost"}.

        The owner's own actions give a list of [harm, cost], and the decision.
        """
        if not self.decision.is_standard:
            own = {"costs": list(self.costs.items()), "decision": self.decision.to_dict()}
            return {"name": self.name} | own | named_classes(self.outcomes)
        if not self.classes:
            return {"name": self.name, "costs": dict(self.costs)} | named_classes(self.outcomes)
        cells = [
            {"true": pair[0], "chosen": pair[1], "cost": cost} for pair, cost in self.costs.items()
        ]
        return {"name": self.name, "costs": cells}

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        try:
            costs, decision = fields["costs"], cast(Any, fields.get("decision"))
            if decision:
                decision = Decision.from_dict(decision)
                costs = {h if isinstance(h, str) else tuple(h): cost for h, cost in costs}
            elif not isinstance(costs, Mapping):
                costs = {(cell["true"], cell["chosen"]): cell["cost"] for cell in costs}
        except (KeyError, TypeError) as error:
            raise ValueError('This is not a metric of costs: it needs "costs".') from error
        return cls(costs, fields.get("classes"), decision)
