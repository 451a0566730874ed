"""Where a threshold lies, which named metrics are like it, and what could move it."""

import math
from dataclasses import dataclass

import numpy as np

from elicitation.study.rules.choose_threshold import ThresholdChooser, rebased
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.rules.sensitivity import Rival, rivals
from metrics import Confusion, Constraints, LinearMetric, RatioMetric
from metrics.binary.calibration import cut_interval
from metrics.decisions.regret import regret
from metrics.decisions.tally import Tally

_RESAMPLES, _THRESHOLDS_TRIED = 200, 300


@dataclass(frozen=True, eq=False)
class Placement:
    """A threshold `rule` among all those of `tuning`, and its metric's `cost_ratio` there.

    It `is_best` unless a limit or the owner has moved it. `winners` holds each score column that
    is best over some run of cost ratios, with that run's ends. `lost_to_answers` and `lost_to_data`
    are the regret that the uncertainty in each may cause. `cut_range` is a 90% interval
    on the score's own scale, for a threshold that rests on a calibration.
    """

    tuning: ThresholdChooser
    rule: ThresholdRule
    is_best: bool
    cost_ratio: float
    nearest: tuple[Rival, ...]
    winners: tuple[tuple[str | None, float, float], ...]
    lost_to_answers: float | None
    lost_to_data: float
    cut_range: tuple[float, float] | None


def place(
    tuning: ThresholdChooser,
    metric: RatioMetric,
    rule: ThresholdRule,
    interval: tuple[float, float] | None,
    cases: np.ndarray,
    constraints: Constraints,
) -> Placement:
    """`interval` is that of the cost ratio, and `cases` how many of each class tuned `rule`."""
    best = tuning.best(metric)
    ratio = max(metric.cost_ratio_at(tuning.confusion(best)), 0)
    is_best = rule == tuning.only(rule.score).best(metric)
    return Placement(
        tuning=tuning,
        rule=rule,
        is_best=is_best,
        cost_ratio=ratio,
        nearest=_nearest_named(tuning, rule, metric, ratio)[:2],
        winners=tuple(winners(tuning)) if len(tuning.cuts) > 1 else (),
        lost_to_answers=interval and _lost_to_answers(tuning, rule, interval, constraints),
        lost_to_data=_lost_to_data(
            tuning, rule, metric, cases / tuning.cuts[rule.score].design_effect
        ),
        cut_range=_threshold_range(tuning, rule, metric) if is_best else None,
    )


def _threshold_range(
    tuning: ThresholdChooser, rule: ThresholdRule, metric: RatioMetric
) -> tuple[float, float] | None:
    thresholds = tuning.cuts[rule.score]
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


def winners(tuning: ThresholdChooser) -> list[tuple[str | None, float, float]]:
    ratios, names = np.geomspace(1e-3, 1e3, 601), list(tuning.cuts)
    each = [tuning.only(score).best_for_ratios(ratios) for score in names]
    costs = np.array([ratios * best.fn + best.fp for best in each])
    sharing_the_lead = (costs <= costs.min(axis=0) * (1 + 1e-9)).sum(axis=0)
    leader = np.where(sharing_the_lead == 1, costs.argmin(axis=0), -1)
    runs = np.split(np.arange(len(ratios)), np.flatnonzero(np.diff(leader)) + 1)
    won = [run for run in runs if leader[run[0]] >= 0]
    return [(names[leader[run[0]]], ratios[run[0]], ratios[run[-1]]) for run in won]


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


def _lost_to_answers(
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


def _lost_to_data(
    tuning: ThresholdChooser, rule: ThresholdRule, metric: RatioMetric, cases: np.ndarray
) -> float:
    """Return the 90th percentile, over resamples, of the regret of tuning on this many cases."""
    every, rng = tuning.cuts[rule.score].confusions, np.random.default_rng(0)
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
