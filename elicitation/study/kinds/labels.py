"""Several labels for each case, which lead to one action. Each label's miss is a harm."""

from dataclasses import dataclass, replace

import numpy as np

from elicitation.lazy import lazy
from elicitation.study.kinds.least_cost import LeastCostTask
from elicitation.study.rules.choose_threshold import cheapest_threshold
from elicitation.study.rules.rows import Probabilities, Rows
from elicitation.study.rules.rules import Rule
from metrics import ChanceCurve
from metrics.decisions.decision import PASS, Decision
from metrics.decisions.regret import Metric

_SWEEPS = 3


@dataclass(frozen=True)
class ThresholdForEachLabel(Rule):
    """Give one action to a case that reaches any label's threshold, as is commonly done."""

    decision: Decision
    probabilities: Probabilities
    thresholds: tuple[float, ...]
    action: int

    kind = "threshold_for_each_label"

    def decide(self, rows: Rows) -> np.ndarray:
        reached = self.probabilities.of_labels(rows) >= self.thresholds
        return np.where(reached.any(axis=1), self.action, PASS)


class LabelsTask(LeastCostTask):
    name = "labels"
    forms = ("harms",)
    assumptions = ("limits", "reviews")
    MOST_ROWS_A_CLASS = 25_000

    @lazy
    def probabilities(self) -> Probabilities:
        rows, scores = self.sample, self.summary.settings.scores
        labels = tuple(
            map(self._of_label, self.decision.labels, scores or [None] * len(self._truth))
        )
        independent = Probabilities(scores, labels=labels)
        if rows.y.all():
            return replace(independent, curve=ChanceCurve((0.0, 1.0), (1.0, 1.0)))
        curve = ChanceCurve.fit(rows.y, independent(rows)[:, 1], rows.weights, rows.counts)
        return replace(independent, curve=curve)

    def _of_label(self, harm: str, score: str | None) -> Probabilities:
        rows, settings = self.sample, self.summary.settings
        if score is None:
            return Probabilities()
        reverse = score in settings.reverse
        if settings.probabilities:
            one_minus = ChanceCurve((-1.0, 0.0), (0.0, 1.0))
            return Probabilities((score,), reverse, one_minus if reverse else None)
        has_label, rising = rows.amounts[harm] > 0, rows.rising_scores(score, reverse)
        curve = ChanceCurve.fit(has_label, rising, rows.weights, rows.counts)
        return Probabilities((score,), reverse, curve)

    @property
    def _truth(self) -> list[np.ndarray]:
        return [self.sample.amounts[harm] > 0 for harm in self.decision.labels]

    @lazy
    def has_signal(self) -> bool:
        return any(map(self._ranks_well, self._truth, self.probabilities.of_labels(self.sample).T))

    def baselines(self, rule: Rule, metric: Metric) -> dict[str, Rule]:
        priced = self.own_metric(metric).harm_costs()
        costs = self.problem.realised_costs(priced)
        each = [self._tuned(action, costs, priced) for action in range(1, costs.shape[1])]
        best = min(each, key=lambda one: np.choose(one.decide(self.sample), costs.T).sum())
        return {"Best threshold for each label": best, **self._same_for_all()}

    def _tuned(self, action: int, costs: np.ndarray, priced: dict) -> ThresholdForEachLabel:
        """Tune each label's threshold on its own misses, and then on the rows that others leave."""
        by_label, labels = self.probabilities.of_labels(self.sample).T, self.decision.labels
        thresholds, extra = np.zeros(len(labels)), costs[:, action] - costs[:, PASS]
        for label, harm in enumerate(labels):
            own = self.problem.realised_costs(priced | {h: 0 for h in labels if h != harm})
            thresholds[label] = cheapest_threshold(by_label[label], own[:, action] - own[:, PASS])
        reached = (thresholds <= by_label.T).sum(axis=1)
        for label, probabilities in [*enumerate(by_label)] * _SWEEPS:
            reached -= probabilities >= thresholds[label]
            thresholds[label] = cheapest_threshold(probabilities, extra * (reached == 0))
            reached += probabilities >= thresholds[label]
        found = tuple(thresholds.tolist())
        return ThresholdForEachLabel(self.decision, self.probabilities, found, action)
