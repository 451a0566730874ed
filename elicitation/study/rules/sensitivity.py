"""The questions that a review meeting asks about a threshold, answered on the tuning rows."""

from dataclasses import dataclass

import numpy as np

from elicitation.study.rules.choose_threshold import ThresholdChooser
from elicitation.study.rules.rules import ThresholdRule
from metrics import Confusion, Constraints, RatioMetric, named_metric
from metrics.decisions.limits import NO_LIMITS
from metrics.decisions.regret import regret
from metrics.decisions.tally import Tally

NAMED = {
    "accuracy": "Accuracy",
    "am": "Balanced accuracy (AM)",
    "f0.5": "F0.5",
    "f1": "F1",
    "f2": "F2",
    "jaccard": "Jaccard",
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "npv": "Negative predictive value",
}
NEAR_BEST = 0.05


@dataclass(frozen=True, eq=False)
class Robustness:
    """One rule's regret, by prevalence (rows) and true cost ratio (columns).

    `near_best` is the run of cost ratios, around the one that the rule suits, in which its regret
    at the scenario's prevalence stays within `NEAR_BEST`.
    """

    ratios: np.ndarray
    prevalences: np.ndarray
    regrets: np.ndarray
    near_best: tuple[float, float] | None


def robustness(
    tuning: ThresholdChooser,
    rule: ThresholdRule,
    ratio: float,
    constraints: Constraints = NO_LIMITS,
) -> Robustness:
    """Regret against the rule that would have been chosen, had the truth been known.

    That rule keeps to the constraints too, as they stand at the scenario's prevalence.
    """
    ratios = np.clip(ratio, 1e-4, 1e4) * np.geomspace(1 / 10, 10, 81)
    odds = tuning.prevalence / (1 - tuning.prevalence) * np.geomspace(1 / 4, 4, 9)
    # Only the product of ratio and odds matters, so all prevalences share one range of ratios.
    effective = np.outer(odds / odds[4], ratios)
    kept, best = tuning.confusion(rule), tuning.chosen_for_ratios(rule.score, effective)
    if constraints:
        every = tuning.cuts[rule.score].confusions.at_prevalence(tuning.prevalence)
        allowed = every[constraints.allow(every) & (every.flagged > 0)]
        allowed = Confusion(*map(np.append, allowed, kept))
        within = allowed[np.argmin(effective[..., None] * allowed.fn + allowed.fp, axis=-1)]
        best = Confusion(
            *(np.where(constraints.allow(best), *two) for two in zip(best, within, strict=True))
        )

    def weighed(c: Confusion) -> Tally:
        """A cost ratio weighs on the errors just as so many times the positives would."""
        cells = np.broadcast_arrays(effective * c.tp, c.fp, effective * c.fn, c.tn)
        return Tally.of_confusion(Confusion(*cells))

    regrets = regret(named_metric("accuracy"), weighed(kept), weighed(best))

    near, centre, run = regrets[4] <= NEAR_BEST, len(ratios) // 2, None
    centre = centre if near[centre] else int(regrets[4].argmin())
    if near[centre]:
        same_run = np.flatnonzero(near & (np.cumsum(~near) == np.cumsum(~near)[centre]))
        run = float(ratios[same_run[0]]), float(ratios[same_run[-1]])
    return Robustness(ratios, odds / (1 + odds), regrets, run)


@dataclass(frozen=True)
class Rival:
    """A named metric's best rule, and how that does under the study's metric."""

    name: str
    metric: RatioMetric
    rule: ThresholdRule
    confusion: Confusion
    acts_like: float
    regret: float


def rivals(tuning: ThresholdChooser, metric: RatioMetric) -> list[Rival]:
    best = Tally.of_confusion(tuning.confusion(tuning.best(metric)))

    def rival(key: str) -> Rival:
        named = named_metric(key)
        rule = tuning.best(named)
        confusion = tuning.confusion(rule)
        acts_like = max(named.cost_ratio_at(confusion), 0)
        loss = float(regret(metric, Tally.of_confusion(confusion), best))
        return Rival(NAMED[key], named, rule, confusion, acts_like, loss)

    return [rival(key) for key in NAMED]
