"""Where a threshold lies, which named metrics are like it, and what could move it."""

import math
from dataclasses import dataclass

import numpy as np

from elicitation.lazy import lazy
from elicitation.study.rules.choose_threshold import ThresholdChooser, rebased
from elicitation.study.rules.rules import ThresholdRule
from metrics import Confusion, Constraints, LinearMetric, RatioMetric, named_metric
from metrics.binary.calibration import cut_interval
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
_RESAMPLES, _THRESHOLDS_TRIED = 200, 300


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
        every = tuning.by_score[rule.score].confusions.at_prevalence(tuning.prevalence)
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


def winners(tuning: ThresholdChooser) -> list[tuple[str | None, float, float]]:
    ratios, names = np.geomspace(1e-3, 1e3, 601), list(tuning.by_score)
    each = [tuning.only(score).best_for_ratios(ratios) for score in names]
    costs = np.array([ratios * best.fn + best.fp for best in each])
    sharing_the_lead = (costs <= costs.min(axis=0) * (1 + 1e-9)).sum(axis=0)
    leader = np.where(sharing_the_lead == 1, costs.argmin(axis=0), -1)
    runs = np.split(np.arange(len(ratios)), np.flatnonzero(np.diff(leader)) + 1)
    won = [run for run in runs if leader[run[0]] >= 0]
    return [(names[leader[run[0]]], ratios[run[0]], ratios[run[-1]]) for run in won]


@dataclass(frozen=True, eq=False)
class Placement:
    """A threshold `rule` among all those of `tuning`. Each figure is worked out when it is shown.

    `interval` is that of the cost ratio, and `cases` how many of each class tuned the rule.
    """

    tuning: ThresholdChooser
    metric: RatioMetric
    rule: ThresholdRule
    interval: tuple[float, float] | None
    cases: np.ndarray
    constraints: Constraints

    @lazy
    def is_best(self) -> bool:
        """Whether the rule is the best on its score, and no limit or owner has moved it."""
        return self.rule == self.tuning.only(self.rule.score).best(self.metric)

    @lazy
    def cost_ratio(self) -> float:
        best = self.tuning.confusion(self.tuning.best(self.metric))
        return max(self.metric.cost_ratio_at(best), 0)

    @lazy
    def nearest(self) -> tuple[Rival, ...]:
        return _nearest_named(self.tuning, self.rule, self.metric, self.cost_ratio)[:2]

    @lazy
    def winners(self) -> list[tuple[str | None, float, float]]:
        """Each score column that is best over some run of cost ratios, with that run's ends."""
        return winners(self.tuning) if len(self.tuning.by_score) > 1 else []

    @lazy
    def elicitation_regret(self) -> float | None:
        """The regret that the uncertainty in the answers may cause."""
        ends = self.interval
        return ends and _elicitation_regret(self.tuning, self.rule, ends, self.constraints)

    @lazy
    def sampling_regret(self) -> float:
        """The regret that the uncertainty in the data may cause."""
        cases = self.cases / self.tuning.by_score[self.rule.score].design_effect
        return _sampling_regret(self.tuning, self.rule, self.metric, cases)

    @lazy
    def threshold_range(self) -> tuple[float, float] | None:
        """A 90% interval on the score's own scale, for a threshold that rests on a calibration."""
        return _threshold_range(self.tuning, self.rule, self.metric) if self.is_best else None


def _threshold_range(
    tuning: ThresholdChooser, rule: ThresholdRule, metric: RatioMetric
) -> tuple[float, float] | None:
    thresholds = tuning.by_score[rule.score]
    if thresholds.are_probabilities or not metric.is_linear:
        return None
    delta, _ = metric.threshold(tuning.prevalence)
    if not 0 < delta < 1 or math.isinf(rule.threshold):
        return None
    y, scores, weights = thresholds.tuning_rows
    probability = float(rebased(delta, tuning.prevalence, thresholds.curve_prevalence))
    if (effect := thresholds.design_effect) > 1:  # Each row is then a fraction of a case.
        effective = 1 if thresholds.counts else weights.sum() / (weights @ weights)
        weights = weights * effective / effect
    ends = np.array(cut_interval(y, scores, probability, weights, thresholds.counts or effect > 1))
    low, high = np.sort(-ends if thresholds.reversed else ends).clip(*thresholds.range).tolist()
    return min(low, rule.shown), max(high, rule.shown)


def _nearest_named(
    tuning: ThresholdChooser, rule: ThresholdRule, metric: RatioMetric, ratio: float
) -> tuple[Rival, ...]:
    """Return the named metrics, the nearest in cost ratio first.

    A linear metric is compared at each one's best rule, and any other along the whole boundary.
    """
    corners = tuning.boundary(rule.score).upper
    recalls = np.array([0.2, 0.4, 0.6, 0.8, 0.95])
    alarms = np.interp(recalls, corners.recall, corners.false_alarm_rate) + 0.01
    places = Confusion(recalls, alarms, 1 - recalls, 1 - alarms).at_prevalence(tuning.prevalence)

    def all_along(of: RatioMetric) -> list[float]:
        return [of.cost_ratio_at(places[i]) for i in range(len(recalls))]

    def distance(rival: Rival) -> float:
        pair: list = [ratio, rival.acts_like]
        if not metric.is_linear:
            pair = [all_along(metric), all_along(rival.metric)]
        ours, theirs = np.log(np.clip(pair, 1e-4, 1e4))
        return round(float(np.mean(np.abs(ours - theirs))), 6)

    return tuple(sorted(rivals(tuning, metric), key=distance))


def _elicitation_regret(
    tuning: ThresholdChooser,
    rule: ThresholdRule,
    interval: tuple[float, float],
    constraints: Constraints,
) -> float:
    """Return the rule's regret within the limits, at the worse end of the ratio's interval."""

    def regret_at(ratio: float) -> float:
        metric = LinearMetric.from_costs(ratio, 1)
        ours, best = (tuning.expected(each) for each in (rule, tuning.best(metric, constraints)))
        return float(regret(metric, Tally.of_confusion(ours), Tally.of_confusion(best)))

    return max(map(regret_at, interval))


def _sampling_regret(
    tuning: ThresholdChooser, rule: ThresholdRule, metric: RatioMetric, cases: np.ndarray
) -> float:
    """Return the 90th percentile, over resamples, of the regret of tuning on this many cases."""
    every, rng = tuning.by_score[rule.score].confusions, np.random.default_rng(0)
    every = every[np.unique(np.linspace(0, len(every.tp) - 1, _THRESHOLDS_TRIED).astype(int))]

    def resampled(rates: np.ndarray, size: float) -> np.ndarray:
        draws, between = max(round(size), 1), np.diff(rates, prepend=0).clip(0)
        return rng.multinomial(draws, between, _RESAMPLES).cumsum(axis=1) / draws

    def best_of(confusions: Confusion) -> np.ndarray:
        return np.nan_to_num(metric(confusions), nan=-np.inf).argmax(axis=-1)

    recall = resampled(every.recall, cases[1])
    alarms = resampled(every.false_alarm_rate, cases[0])
    seen = Confusion(recall, alarms, 1 - recall, 1 - alarms).at_prevalence(tuning.prevalence)
    truth = every.at_prevalence(tuning.prevalence)
    chosen, best = (Tally.of_confusion(truth[best_of(each)]) for each in (seen, truth))
    return float(np.quantile(np.nan_to_num(regret(metric, chosen, best)), 0.9))
